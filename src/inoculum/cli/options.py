"""Options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

DataFile = Annotated[
    Path, Parameter(allow_leading_hyphen=True, help="A CSV, text or workbook file; - for stdin.")
]
ModelFile = Annotated[Path, Parameter(help="A model.json, or the folder that holds it.")]
TableOut = Annotated[Path | None, Parameter(help="Write the table to this CSV or xlsx file.")]
FolderOut = Annotated[
    Path | None, Parameter(help="The folder for model.json and report.html. Default: a new one.")
]
ReportOut = Annotated[Path | None, Parameter(help="Write an HTML report to this file.")]
Json = Annotated[bool, Parameter(help="Print one JSON object.", show_default=False)]
Jobs = Annotated[int | None, Parameter(help="Use at most this many cores.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same result.")]
Scheduler = Annotated[str | None, Parameter(help="Spread the work over the Dask cluster at this address.")]


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Columns:
    """What the columns mean.

    Parameters
    ----------
    target
        The column or columns to predict.
    inputs
        The columns to predict from. Left out, sensible ones are chosen and listed.
    time
        The time column.
    run
        The column that names each experiment, well or strain.
    exclude
        Runs or wells to leave out.
    hold_out
        Validate on these runs alone.
    scale
        What the target's numbers are: count, log10, ln, od or linear.
    time_unit
        The unit of time: s, min, h, d or week.
    tolerance
        The error that still counts as right, for the report.
    """

    target: list[str] | None = None
    inputs: list[str] | None = None
    time: str | None = None
    run: str | None = None
    exclude: list[str] | None = None
    hold_out: list[str] | None = None
    scale: str | None = None
    time_unit: str | None = None
    tolerance: float | None = None


def given(*groups: Any) -> dict[str, Any]:
    """The options of these groups that the user gave, as keywords."""
    return {
        name: value for group in groups if group for name, value in asdict(group).items() if value is not None
    }
