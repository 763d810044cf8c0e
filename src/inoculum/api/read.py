"""Reading a lab file."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from inoculum.common.errors import InputError
from inoculum.tables.reading import Data, Source, read_table


def read(
    source: Source,
    *,
    sheet: str | int | Sequence[str | int] | None = None,
    block: str | int | None = None,
    header_row: int | None = None,
    wide: Literal["auto", "yes", "no"] = "auto",
    layout: Data | None = None,
    blank: str | Sequence[str] | None = None,
    join: Data | None = None,
    decimal: Literal["auto", "point", "comma"] = "auto",
    dates: Literal["auto", "day-first", "month-first"] = "auto",
    gaps: str | Sequence[str] | None = None,
    labels: Literal["merge", "exact"] = "merge",
    detection_limit: float | None = None,
    counting_limit: float | None = None,
    colonies: str | None = None,
    diluted: str | None = None,
    plated: str | float | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a lab file as a tidy table. `attrs["notes"]` says what was interpreted.

    Parameters
    ----------
    source
        A path, "-" for standard input, or a binary file object.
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
    # The arguments are the only locals so far.
    table = read_table(**locals())
    if faults := list(table.attrs["faults"].values()):
        more = f" {len(faults) - 1} more column(s) also need a look." if len(faults) > 1 else ""
        raise InputError(faults[0] + more)
    return table
