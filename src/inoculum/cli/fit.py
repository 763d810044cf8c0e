from typing import Annotated, Any

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Columns, DataFile, FolderOut, Jobs, Json, Scheduler, Seed, given
from inoculum.cli.output import emit_model, output_folder, progress_bar
from inoculum.cli.process import ProcessRoles
from inoculum.cli.reading import Reading, read_data


def fit(
    data: DataFile,
    /,
    *,
    columns: Columns | None = None,
    states: Annotated[list[str] | None, Parameter(group="Columns")] = None,
    classify: Annotated[bool, Parameter(show_default=False)] = False,
    model: str = "auto",
    validation: str = "auto",
    seed: Seed = 0,
    out: FolderOut = None,
    json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    process: ProcessRoles | None = None,
    reading: Reading | None = None,
    **settings: Annotated[str, Parameter(consume_multiple=False)],
) -> None:
    """Fit a model and validate it on experiments that it has not seen.

    Parameters
    ----------
    states
        In place of --target: the states of a fermentation or community, to predict from a run's start.
    classify
        Treat a numeric target, such as 0 and 1 for growth, as classes.
    model
        auto, or one family: hybrid, mlp, rbf, gp, polynomial, baranyi, gompertz, mafart and others.
    validation
        auto holds out whole experiments. runs, rows and leave-one-out are the papers' optimistic ways.
    settings
        A setting of the family named by --model, such as --degree 2, --hidden 9 or --decay 0.001.
        Any regression also takes --transform yeo-johnson, --lags N and --repeats N.
    """
    table = read_data(data, reading)
    own: dict[str, Any] = {name.replace("-", "_"): value for name, value in settings.items()}
    with output_folder(out, "result") as folder:
        with progress_bar() as progress:
            fitted = inoculum.fit(
                table,
                states=states,
                classify=classify,
                model=model,
                validation=validation,
                seed=seed,
                jobs=jobs,
                scheduler=scheduler,
                progress=progress,
                **given(columns, process),
                **own,
            )
        emit_model(fitted, folder, json, table.attrs["notes"])
