from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json, ReportOut, Seed, TableOut
from inoculum.cli.output import emit_result
from inoculum.cli.pairs import pairs


def design(
    kind: str,
    /,
    *,
    factor: list[str] | None = None,
    runs: int | None = None,
    resolution: str | None = None,
    centre_points: Annotated[int | None, Parameter(alias="--center-points")] = None,
    alpha: str | None = None,
    replicates: int = 1,
    response: list[str] | None = None,
    seed: Seed = 0,
    out: TableOut = None,
    report: ReportOut = None,
    json: Json = False,
    jobs: Annotated[Jobs, Parameter(show=False)] = None,
) -> None:
    """Plan experiments: a run sheet in random order, to fill in and give to fit.

    Parameters
    ----------
    kind
        taguchi, factorial, fractional, plackett-burman, box-behnken, central-composite or latin-hypercube.
    factor
        A factor and its levels, as temperature=25,30,37 or sugar=glucose,lactose; or its range, as pH=5:7.
    runs
        The number of runs before replicates. Default: the fewest that fit; in a Latin hypercube, 10 a factor.
    resolution
        The least resolution of a fraction, as 5 or V. Default: IV.
    centre_points
        Runs with every factor at its middle.
    alpha
        Where a central composite's star points lie: rotatable, face or a number.
    replicates
        How often the whole design is run.
    response
        The names of the empty columns for the results.
    """
    result = inoculum.design(
        kind,
        pairs("--factor", factor, "temperature=25,30,37"),
        runs=runs,
        resolution=resolution,
        centre_points=centre_points,
        alpha=alpha,
        replicates=replicates,
        response=response,
        seed=seed,
    )
    emit_result(result, out, report, json)
