"""Finding columns by the names that people type."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import InputError, unknown

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def plain(name: object) -> str:
    """A name or label without the case and spacing that people do not mean."""
    return " ".join(str(name).split()).casefold()


def match_name(names: Iterable[str], name: str) -> str | None:
    """The one of `names` that `name` means: itself if it is there, else regardless of case and space."""
    names = list(names)
    if name in names:
        return name
    wanted = plain(name)
    alike = [each for each in names if plain(each) == wanted]
    # `Time` and `Time (h)` are one column, but `Time (min)` is another.
    bare = _UNIT.sub("", wanted)
    unitless = [each for each in names if _UNIT.sub("", plain(each)) == wanted or plain(each) == bare]
    return alike[0] if alike else unitless[0] if len(unitless) == 1 else None


def find_column(table: pd.DataFrame, name: str) -> str:
    found = match_name(table.columns, name)
    if found is None:
        raise unknown("column", name, table.columns)
    # A typo among a column's numbers stops only the jobs that use that column.
    if fault := table.attrs.get("faults", {}).get(found):
        raise InputError(fault)
    return found


def holds_numbers(table: pd.DataFrame, column: str) -> bool:
    return table[column].dtype.kind in "iufb"


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column that must be numeric, with NaN for its gaps."""
    column = table[find_column(table, name)]
    values: Floats = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    bad = (~np.isfinite(values) | (column.dtype.kind == "M")) & column.notna().to_numpy()
    if bad.any():
        row = int(bad.argmax())
        raise InputError(
            f"'{column.name}' must hold numbers, but data row {row + 1} has '{column.iloc[row]}'. "
            "Correct that cell or leave it empty."
        )
    return values


def labels(table: pd.DataFrame, name: str) -> Array:
    """A column as text, with "" for its gaps. Whole numbers read the same from any file: 7, never 7.0."""
    codes, values = pd.factorize(table[find_column(table, name)])
    texts = [f"{each:.15g}" if isinstance(each, float) else str(each) for each in values]
    return np.array([*texts, ""], object)[codes]
