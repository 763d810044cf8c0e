from collections.abc import Mapping

from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.api.results import Result
from inoculum.common.errors import InputError
from inoculum.common.files import PathLike
from inoculum.common.work import Progress, Work
from inoculum.models.regression import Regression
from inoculum.report.rank import page
from inoculum.tables.reading import Data, as_table
from inoculum.workflows.design.factors import Levels, read_factors
from inoculum.workflows.rank.ranking import Ranking, rank_designs
from inoculum.workflows.rank.request import Limits, RankRequest


def rank(
    model: Model | PathLike,
    factors: Mapping[str, Levels] | None = None,
    *,
    candidates: Data | None = None,
    vary: Mapping[str, Levels] | None = None,
    log: Data | None = None,
    days: int = 170,
    profiles: int = 20,
    target: str | None = None,
    minimise: bool = False,
    keep: Mapping[str, Limits] | None = None,
    optimum: bool = False,
    propose: int | None = None,
    replicates: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result[Ranking]:
    """Simulate candidate designs and rank them. With `propose`, the table is a run sheet of what to try next.

    Each of `factors` has a list of levels to cross, or a tuple (low, high) to search for the optimum.
    Each of `vary` changes at random from day to day, alike for all designs; so do inputs found in `log`.
    `keep` holds other targets within (low, high), with None for an open end.
    """
    fitted = as_model(model)
    if not isinstance(fitted.record, Regression):
        raise InputError(
            f"Ranking needs a model of a number, and this is a {fitted.record.kind} model. Fit one with "
            "a numeric --target."
        )
    listed, logged = (None if each is None else as_table(each) for each in (candidates, log))
    request = RankRequest(
        factors=read_factors(factors),
        candidates=listed,
        vary=read_factors(vary, "--vary"),
        log=logged,
        days=days,
        profiles=profiles,
        target=target,
        minimise=minimise,
        keep=keep or {},
        optimum=optimum,
        propose=propose,
        replicates=replicates,
        seed=seed,
    )
    with Work(jobs, progress) as work:
        ranking = rank_designs(fitted.record, request, work)
    read = [path for each in (listed, logged) if each is not None for path in each.attrs.get("sources", ())]
    table = ranking.table if ranking.sheet is None else ranking.sheet
    return Result(ranking, table, ranking.summary(), page, ranking.notes, [*fitted.sources, *read])
