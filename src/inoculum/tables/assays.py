"""Columns of test results as numbers: 1 positive, 0 negative, 0.5 doubtful, and NaN for a test not done."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats, Integers
from inoculum.common.errors import InputError, listed, unknown
from inoculum.common.records import Record
from inoculum.tables.columns import find_column, holds_numbers, labels, match_name
from inoculum.tables.reactions import (
    API_20E,
    NEGATIVE,
    POSITIVE,
    is_familiar,
    is_undone,
    pair_names,
    reactions_of,
    result_of,
    tidied,
    usual_reaction,
)

_PROFILE = re.compile(
    r"(?:api ?(?:20 ?e)? ?)?profile(?: (?:number|no\.?|code))?|api ?20 ?e(?: (?:code|number))?"
)
_USUAL_RESULTS = ("+", "-", "positive", "negative", "pos", "neg", "1", "0", "weak", "w", "+/-", "not done")


class Assay(Record):
    """One test. One with `reactions`, such as litmus milk, has a column for each."""

    name: str
    reactions: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [f"{self.name}: {each}" for each in self.reactions] or [self.name]

    def read(self, text: str) -> list[float]:
        """One cell. Where a test with reactions was done, those that the cell leaves out did not happen."""
        result = result_of(text)
        if not self.reactions:
            if result is None:
                raise unknown(f"{self.name} result", text, _USUAL_RESULTS)
            return [result]
        if is_undone(text):
            return [np.nan] * len(self.reactions)
        seen = (
            {} if result == NEGATIVE else reactions_of(text) or ({} if result is None else {text: POSITIVE})
        )
        for name in seen:
            if name not in self.reactions:
                raise unknown(f"{self.name} result", name, self.reactions)
        return [seen.get(name, NEGATIVE) for name in self.reactions]


def distinct_cells(table: pd.DataFrame, column: str) -> tuple[Integers, list[str]]:
    """Each row's place among the column's distinct cells, and those as text. The last stands for a gap."""
    codes, values = pd.factorize(table[find_column(table, column)])
    return codes, [*(f"{each:.15g}" if isinstance(each, float) else str(each) for each in values), ""]


def holds_results(table: pd.DataFrame, column: str) -> bool:
    """Whether a column holds test results, a few mistyped ones aside."""
    if column in table.attrs.get("faults", {}) or table[column].dtype.kind in "Mm":
        return False
    if table[column].dtype.kind in "iuf":
        return bool(table[column].dropna().isin([0, 1]).all() and table[column].notna().any())
    codes, texts = distinct_cells(table.iloc[:2000], column)
    done = np.array([not is_undone(text) for text in texts])[codes]
    results = np.array([result_of(text) is not None for text in texts])[codes]
    return bool(done.any() and results[done].mean() >= 0.75)


def describe_assay(table: pd.DataFrame, column: str) -> Assay | None:
    """The test that a column holds, or None for numbers and ordinary labels."""
    if holds_results(table, column):
        return Assay(name=column)
    if holds_numbers(table, column):
        return None
    cells = [reactions_of(text) for text in distinct_cells(table, column)[1] if not is_undone(text)]
    reactions = sorted({name for cell in cells for name in cell})
    # A category such as `glucose+xylose` is a label, and not two reactions.
    known = sum(usual_reaction(name) is not None for name in reactions)
    combined = 2 * known > len(reactions) and any(len(cell) > 1 for cell in cells)
    return Assay(name=column, reactions=tuple(reactions)) if combined else None


def assay_columns(assays: Sequence[Assay]) -> list[str]:
    return [column for assay in assays for column in assay.columns]


def read_results(assays: Sequence[Assay], table: pd.DataFrame, columns: Mapping[str, str]) -> Floats:
    """Rows × the assays' columns. `columns` says where each test is; one that it leaves out was not done."""
    parts = [np.empty((len(table), 0))]
    for assay in assays:
        if assay.name not in columns:
            parts.append(np.full((len(table), len(assay.columns)), np.nan))
            continue
        codes, texts = distinct_cells(table, columns[assay.name])
        cells = []
        for code, text in enumerate(texts):
            try:
                cells.append(assay.read(text))
            except InputError as error:
                place = f"Data row {np.argmax(codes == code) + 1}: " if len(table) > 1 else ""
                raise InputError(f"{place}{error}") from None
        parts.append(np.array(cells)[codes])
    return np.hstack(parts)


def profile_column(table: pd.DataFrame) -> str | None:
    """The column of API 20E profile numbers, if there is one."""
    named = (name for name in table.columns if _PROFILE.fullmatch(tidied(name)))
    return next(
        (name for name in named if any(re.match(r"\d", text) for text in labels(table, name)[:100])), None
    )


def decode_profiles(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The 21 tests behind API 20E profile numbers, but for any that has its own column.

    Each digit is three tests, whose positives score 1, 2 and 4.
    """
    codes, texts = distinct_cells(table, column)
    digits = np.full((len(texts), 7), -1)
    for code, text in enumerate(texts):
        # A spreadsheet drops leading zeros. A lone number typed too short is a slip.
        bare = re.sub(r"[ -]", "", text)
        if bare.isdigit() and (len(table) > 1 or holds_numbers(table, column)):
            bare = bare.zfill(7)
        if re.fullmatch("[0-7]{7}", bare):
            digits[code] = list(map(int, bare))
        elif not is_undone(text):
            place = f" in data row {np.argmax(codes == code) + 1}" if len(table) > 1 else ""
            raise InputError(
                f"'{text}'{place} is no API 20E profile. That is 7 digits from 0 to 7, as 5144572."
            )
    bits = np.where(digits[:, :, None] < 0, 2, digits[:, :, None] >> np.arange(3) & 1).reshape(-1, 21)
    signs = pd.DataFrame(np.array(["-", "+", None], object)[bits[codes]], table.index, list(API_20E))
    return signs.drop(columns=list(pair_names(API_20E, table.columns)))


def find_results(
    assays: Sequence[Assay], table: pd.DataFrame, taken: Sequence[str] = ()
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The table with any profile numbers decoded, the column of each test that it has, and notes.

    `taken` are columns with another use.
    """
    names, decoded = [each.name for each in assays], []
    if names and (profiles := profile_column(table)) and profiles not in taken:
        signs = decode_profiles(table, profiles)
        table, decoded = table.assign(**{str(name): signs[name] for name in signs}), list(signs.columns)
    used = {match_name(table.columns, name) for name in taken}
    free = [str(name) for name in table.columns if name not in used]
    columns = pair_names(names, free)
    absent = [name for name in names if name not in columns]
    strangers = [name for name in free if name not in columns.values()] if names else []
    for name in strangers:
        # A slip in a heading would quietly turn a result into a test not done.
        near = get_close_matches(tidied(name), map(tidied, absent), 1, 0.8)
        if near and not is_familiar(name) and describe_assay(table, name):
            raise InputError(f"{unknown('test', name, names)} Correct that heading, or remove the column.")
    unused = [name for name in strangers if name in decoded or holds_results(table, name)]
    notes = [f"The key lacks these tests, so they are not used: {listed(unused, 21)}."] * bool(unused)
    notes += [f"Taken as not done: {listed(absent)}."] * bool(absent and len(table) > 1)
    return table, columns, notes
