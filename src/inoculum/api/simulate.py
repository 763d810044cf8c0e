from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.api.results import Result
from inoculum.common.files import PathLike
from inoculum.report.process_simulation import page
from inoculum.tables.reading import Data, as_table
from inoculum.workflows.simulate import Goals, Simulation, simulate_plan


def simulate(
    model: Model | PathLike, plan: Data, *, restart: bool = False, until: Goals | None = None
) -> Result[Simulation]:
    """Run a process model from each state's first value in each run. An input holds until the next row.

    With `restart`, a run in progress goes on from its latest sample. `until={"glucose": 0.5}` asks when a
    state reaches a value; the answers are in `summary["reached"]`.
    """
    fitted, table = as_model(model), as_table(plan)
    found = simulate_plan(fitted.record, table, restart, until or {})
    sources = [*fitted.sources, *table.attrs.get("sources", ())]
    return Result(found, found.table, found.summary(), page, found.notes, sources)
