import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json, ModelFile
from inoculum.cli.output import emit_json, note, progress_bar
from inoculum.common.errors import InputError


def export(
    model: ModelFile,
    /,
    *,
    to: str | None = None,
    out: Path | None = None,
    compact: Annotated[bool, Parameter(show_default=False)] = False,
    hidden: int | None = None,
    json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Write a model as a file that needs no Inoculum. It takes raw inputs and gives raw outputs.

    Parameters
    ----------
    to
        xlsx, onnx, c, python or equation. Default: as the ending of --out says.
    out
        The file to write. Without it, text is printed. An equation in a .tex file is LaTeX alone.
    compact
        In place of the exact model, write one small network that imitates it, and state the deviation.
    hidden
        The compact network's hidden units. Default: the fewest that stray little.
    """
    if out is None and (json or (to or "").casefold() in ("xlsx", "onnx")):
        raise InputError("Name the file to write with --out.")
    with progress_bar() as progress:
        made = inoculum.export(model, to, out, compact=compact, hidden=hidden, jobs=jobs, progress=progress)
    for each in made.notes:
        note(each)
    if out is None:
        sys.stdout.buffer.write(made.content)
        return
    note(f"Wrote {out}")
    if json:
        emit_json(made.summary | {"out": str(out)})
