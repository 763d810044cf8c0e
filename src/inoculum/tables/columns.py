"""Finding columns by the names that people type, and reading what they hold."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.errors import InputError, unknown
from inoculum.tables.units import column_unit, known_time_unit

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")
_ORGANISM = re.compile(
    r"(strain|isolate|species|organism|serovar|serotype|genotype|clone)( ?(no|nr|number|code))?"
)


def plain(name: object) -> str:
    """A name or label without the case and spacing that people do not mean."""
    return " ".join(str(name).split()).casefold()


def header_words(name: str) -> str:
    """A header as plain words: `sampleID` and `sample_id` are `sample id`."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.:\-]", " ", name))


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


def _plain_unit(unit: str) -> str:
    spelt = re.sub(r"[°º\s]|^deg(rees?)?|^o(?=[cf]$)", "", unit.casefold())
    return known_time_unit(unit) or spelt.replace("μ", "u").replace("celsius", "c")


def insist_on_unit(table: pd.DataFrame, column: str, unit: str | None) -> None:
    """Stop where a column says that it is in another unit than a model's."""
    own = column_unit(table, column)
    if own and unit and _plain_unit(own) != _plain_unit(unit):
        raise InputError(
            f"'{column}' is in {own} here, but the model has it in {unit}. Convert it to {unit}."
        )


def holds_numbers(table: pd.DataFrame, column: str) -> bool:
    return table[column].dtype.kind in "iufb"


def holds_labels(table: pd.DataFrame, column: str) -> bool:
    """Text, or numbers that only name organisms: strain 2 does not lie between strains 1 and 3."""
    if not holds_numbers(table, column):
        return True
    return bool(_ORGANISM.fullmatch(header_words(column)) and (table[column].dropna() % 1 == 0).all())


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


def group_codes(table: pd.DataFrame, columns: Sequence[str]) -> Integers:
    """A number for each distinct combination of the columns, in order of appearance."""
    if not columns:
        return np.zeros(len(table), np.int64)
    return np.asarray(table.groupby(list(columns), sort=False, dropna=False).ngroup(), np.int64)


def constant_within(table: pd.DataFrame, column: str, run: str) -> bool:
    return bool(table[column].groupby(table[run].to_numpy()).nunique().max() <= 1)
