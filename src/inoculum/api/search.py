from typing import Any

from inoculum.api.model import Model
from inoculum.common.errors import InputError
from inoculum.common.work import Progress, Work
from inoculum.report.search import page
from inoculum.tables.columns import find_column, holds_numbers
from inoculum.tables.reading import Data, as_table
from inoculum.tables.roles import Names, as_names
from inoculum.workflows.request import FitRequest
from inoculum.workflows.search.space import Pairs, Sizes, Space, parse_pairs, parse_sizes
from inoculum.workflows.search.workflow import search_topologies


def search(
    data: Data,
    target: Names = None,
    *,
    inputs: Names = None,
    time: str | None = None,
    run: str | None = None,
    hidden: Sizes = "2:16",
    activations: Pairs = "all",
    rbf: Sizes = "2:50",
    restarts: int = 1000,
    iterations: int = 200,
    early_stop: bool = True,
    ensemble: int = 10,
    exclude: Names = None,
    hold_out: Names = None,
    scale: str | None = None,
    time_unit: str | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    scheduler: Any = None,
) -> Model:
    """Train every network topology many times over, and validate the best on experiments that took no part.

    `hidden` and `rbf` are sizes, such as 9, "2:16", [2, 9, 16] or None. The model is the mean of the winning
    topology's `ensemble` best restarts, and its `result.topologies` is a table of how each topology did.
    """
    if not as_names(target):
        raise InputError("Say what to predict with --target.")
    sizes, radial_sizes = parse_sizes(hidden, "--hidden"), parse_sizes(rbf, "--rbf")
    space = Space(sizes, parse_pairs(activations), radial_sizes, restarts, iterations, early_stop, ensemble)
    request = FitRequest(
        targets=as_names(target),
        inputs=None if inputs is None else as_names(inputs),
        time=time,
        run=run,
        seed=seed,
        exclude=as_names(exclude),
        hold_out=as_names(hold_out),
        scale=scale,
        time_unit=time_unit,
        tolerance=tolerance,
    )
    table = as_table(data)
    for name in (find_column(table, each) for each in request.targets):
        if not holds_numbers(table, name):
            raise InputError(
                f"'{name}' holds text, and a search is for numbers. `inoculum fit` makes a classifier."
            )
    with Work(jobs, progress, scheduler) as work:
        result = search_topologies(table, request, space, work)
    return Model(result.model, result, table.attrs.get("sources", ()), page)
