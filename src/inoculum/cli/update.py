import inoculum
from inoculum.cli.options import DataFile, FolderOut, Jobs, Json, ModelFile
from inoculum.cli.output import emit_model, output_folder, progress_bar
from inoculum.cli.reading import Reading, read_data
from inoculum.common.files import refuse_inputs


def update(
    model: ModelFile,
    data: DataFile,
    /,
    *,
    exclude: list[str] | None = None,
    seed: int | None = None,
    out: FolderOut = None,
    json: Json = False,
    jobs: Jobs = None,
    reading: Reading | None = None,
) -> None:
    """Score a model on new experiments, train it further on old and new, and write a new model.

    Parameters
    ----------
    exclude
        Runs or wells of the new data to leave out.
    seed
        Default: the model's own.
    """
    old, table = inoculum.load(model), read_data(data, reading)
    with output_folder(out, "updated") as folder:
        refuse_inputs(folder / "model.json", old.sources)
        with progress_bar() as progress:
            updated = inoculum.update(old, table, exclude=exclude, seed=seed, jobs=jobs, progress=progress)
        emit_model(updated, folder, json, table.attrs["notes"])
