from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.common.files import PathLike
from inoculum.common.work import Progress, Work
from inoculum.report.update import page
from inoculum.tables.reading import Data, as_table
from inoculum.tables.roles import Names, as_names
from inoculum.workflows.update import update_model


def update(
    model: Model | PathLike,
    data: Data,
    *,
    exclude: Names = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Model:
    """Score a model on new experiments, then train it further on its earlier rows and these.

    The result is a new model, which cannot be saved over the old one. Its `summary` has `before` and `after`.
    """
    old, table = as_model(model), as_table(data)
    with Work(jobs, progress) as work:
        result = update_model(old.record, table, as_names(exclude), seed, work)
    return Model(result.model, result, [*old.sources, *table.attrs.get("sources", ())], page)
