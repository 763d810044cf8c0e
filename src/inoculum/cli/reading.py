"""The options for reading a file, which every command that takes one shares."""

import sys
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    import pandas as pd


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file, where it does not say so itself.

    Parameters
    ----------
    sheet
        The sheet to read, by name or number. Repeat it to stack several.
    layout
        A plate key that says what each well holds: a file, or a sheet of the same workbook.
    detection_limit
        The limit for ND, BDL and zero counts, in the column's own units.
    encoding
        The text encoding, if not UTF-8, UTF-16 or Windows-1252.
    """

    sheet: Annotated[list[str] | None, Parameter(consume_multiple=False)] = None
    layout: str | None = None
    detection_limit: float | None = None
    encoding: str | None = None


def read_data(path: str | Path, reading: Reading | None = None) -> "pd.DataFrame":
    """Read a command's table, and say on stderr what was interpreted."""
    options: dict[str, Any] = asdict(reading or Reading())
    table: pd.DataFrame = import_module("inoculum.tables.reading").read_table(path, **options)
    for note in table.attrs["notes"]:
        print(note, file=sys.stderr)
    return table
