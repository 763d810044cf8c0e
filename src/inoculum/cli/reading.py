"""The options for reading a file, which every command that takes one shares."""

from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from inoculum.cli.output import note

if TYPE_CHECKING:
    import pandas as pd

# One value at a time, so that the option does not swallow the file's name.
Repeated = Annotated[list[str] | None, Parameter(consume_multiple=False)]


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file, where it does not say so itself.

    Parameters
    ----------
    sheet
        The sheet to read, by name or number. Give several to stack them.
    block
        One of several tables on a sheet, by number, title or first cell.
    header_row
        The row that names the columns, counted from 1.
    wide
        Whether columns are wells or replicates, to be gathered into long form.
    layout
        A plate key that says what each well holds: a file, or a sheet of the same workbook.
    blank
        A well or label whose mean reading is subtracted at each time.
    join
        Offline samples or a fermenter's log, to be joined by time.
    decimal
        The decimal mark, where numbers such as 1,234 leave it open.
    dates
        The order in dates such as 03/04/2025.
    gaps
        A further text that stands for a missing value.
    labels
        Whether labels that differ only in case are one category.
    detection_limit
        The limit for ND, BDL and zero counts.
    counting_limit
        The limit for TNTC.
    colonies
        The column of colonies, for working out CFU per mL.
    diluted
        The column of dilutions, for CFU per mL.
    plated
        The plated volume for CFU per mL: a column, or a number of mL.
    encoding
        The text encoding, if not UTF-8, UTF-16 or Windows-1252.
    """

    sheet: Repeated = None
    block: str | None = None
    header_row: int | None = None
    wide: Literal["auto", "yes", "no"] = "auto"
    layout: str | None = None
    blank: Repeated = None
    join: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"
    dates: Literal["auto", "day-first", "month-first"] = "auto"
    gaps: Repeated = None
    labels: Literal["merge", "exact"] = "merge"
    detection_limit: float | None = None
    counting_limit: float | None = None
    colonies: str | None = None
    diluted: str | None = None
    plated: str | None = None
    encoding: str | None = None


def read_data(path: str | Path, reading: Reading | None = None) -> "pd.DataFrame":
    """Read a command's table, and say on stderr what was interpreted."""
    options: dict[str, Any] = asdict(reading or Reading())
    table: pd.DataFrame = import_module("inoculum.tables.reading").read_table(path, **options)
    for each in table.attrs["notes"]:
        note(each)
    return table
