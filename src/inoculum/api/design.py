from collections.abc import Mapping

from inoculum.api.results import Result
from inoculum.report.design import page
from inoculum.tables.roles import Names, as_names
from inoculum.workflows.design.factors import Levels, read_factors
from inoculum.workflows.design.plans import Wishes, read_resolution
from inoculum.workflows.design.sheet import Design, plan_design


def design(
    kind: str,
    factors: Mapping[str, Levels] | None = None,
    *,
    runs: int | None = None,
    resolution: int | str | None = None,
    centre_points: int | None = None,
    alpha: str | float | None = None,
    replicates: int = 1,
    response: Names = None,
    seed: int = 0,
) -> Result[Design]:
    """Plan experiments. The result's `table` is a run sheet, which goes into `fit` once it is filled in.

    `kind` is taguchi, factorial, fractional, plackett-burman, box-behnken, central-composite or
    latin-hypercube. Each of `factors` has a list of levels, or a tuple (low, high) for a range.
    """
    wishes = Wishes(runs, read_resolution(resolution), centre_points, alpha)
    responses = as_names(response) or ("response",)
    planned = plan_design(kind, read_factors(factors), wishes, responses, replicates, seed)
    return Result(planned, planned.sheet, planned.summary(), page, (planned.headline, *planned.plan.notes))
