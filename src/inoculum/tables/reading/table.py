"""The way from a file to a tidy table."""

import os
import sys
from typing import IO, Any

import pandas as pd

from inoculum.common.files import PathLike

Source = PathLike | IO[bytes]
Data = PathLike | pd.DataFrame


def read_table(source: Source, **options: Any) -> pd.DataFrame:
    named = isinstance(source, str | os.PathLike) and source != "-"
    if named and str(source).endswith("xlsx"):
        table = pd.read_excel(source, engine="calamine")
    else:
        table = pd.read_csv(sys.stdin.buffer if source == "-" else source)
    table.attrs = {"notes": [], "units": {}, "sources": [str(source)] if named else []}
    return table


def as_table(data: Data) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        return read_table(data)
    table = data.rename(columns=str)
    table.attrs = {"notes": [], "units": {}, "sources": [], **data.attrs}
    return table
