from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Columns, DataFile, FolderOut, Jobs, Json, Scheduler, Seed, given
from inoculum.cli.output import emit_model, output_folder, progress_bar
from inoculum.cli.reading import Reading, read_data


def search(
    data: DataFile,
    /,
    *,
    columns: Columns | None = None,
    hidden: tuple[str, ...] = ("2:16",),
    activations: tuple[str, ...] = ("all",),
    rbf: tuple[str, ...] = ("2:50",),
    restarts: int = 1000,
    iterations: int = 200,
    no_early_stop: Annotated[bool, Parameter(show_default=False)] = False,
    ensemble: int = 10,
    seed: Seed = 0,
    out: FolderOut = None,
    json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    reading: Reading | None = None,
) -> None:
    """Try every network topology, with many restarts of each.

    Parameters
    ----------
    hidden
        The MLP's numbers of hidden units: 9, 2:16, 2,9,16 or none.
    activations
        all, or hidden/output pairs of linear, logistic and tanh, such as tanh/linear.
    rbf
        The RBF network's numbers of units, or none.
    restarts
        Networks to train for each topology.
    iterations
        The most BFGS iterations for each MLP.
    no_early_stop
        Train on every row that is not held out, for all the iterations.
    ensemble
        Save the mean of this many of the winning topology's best restarts; 1 saves a single network.
    """
    table = read_data(data, reading)
    with output_folder(out, "result") as folder:
        with progress_bar() as progress:
            found = inoculum.search(
                table,
                hidden=",".join(hidden),
                activations=activations,
                rbf=",".join(rbf),
                restarts=restarts,
                iterations=iterations,
                early_stop=not no_early_stop,
                ensemble=ensemble,
                seed=seed,
                jobs=jobs,
                scheduler=scheduler,
                progress=progress,
                **given(columns),
            )
        emit_model(found, folder, json, table.attrs["notes"])
