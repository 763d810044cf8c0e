from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json
from inoculum.cli.output import emit_json, note, output_folder, progress_bar, say_verdicts


def demo(
    name: str = "rapeseed",
    /,
    *,
    out: Path | None = None,
    data_only: Annotated[bool, Parameter(show_default=False)] = False,
    json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Run a bundled example.

    Parameters
    ----------
    name
        rapeseed, chemostat, whey, identification or filter.
    out
        The folder for its data, model and reports. Default: a new inoculum-demo.
    data_only
        Write the data and stop.
    """
    with output_folder(out, "inoculum-demo") as folder, progress_bar() as progress:
        ran = inoculum.demo(name, out=folder, data_only=data_only, jobs=jobs, progress=progress)
    note(f"{ran.about}\n")
    for command, result in zip(ran.commands, ran.results, strict=True):
        note(f"$ {command}")
        say_verdicts(result.page)
    reports = [str(each) for each in sorted(folder.rglob("*.html"), key=lambda each: each.stat().st_mtime_ns)]
    note(f"Everything is in {folder}." + (f" Open {' and '.join(reports)} in a browser." if reports else ""))
    if json:
        summaries = [each.summary for each in ran.results]
        emit_json(
            {**(summaries[0] if summaries else {}), "about": ran.about, "folder": folder, "steps": summaries}
        )
