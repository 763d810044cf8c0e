"""Conditions that were written once, at the top of the rows that they hold for."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import CLOCK, DATE, EMPTY, GAP, holds_values, rough_number
from inoculum.tables.reading.grid import Column
from inoculum.tables.reading.titles import timed
from inoculum.tables.units import names_time

_DITTO = ('"', "''", "〃", "”", "ditto")


def time_column(columns: list[Column]) -> int | None:
    """The first column that holds times, by its header or by its cells."""
    for at, column in enumerate(columns):
        kinds = column.kinds[:50]
        named = names_time(column.name) and holds_values(kinds) and not timed(column.name)
        if named or CLOCK in kinds or DATE in kinds:
            return at
    return None


def fill_down(columns: list[Column]) -> tuple[list[Column], list[str]]:
    """The columns with such cells filled, and the names of those that changed.

    A result that was measured now and then looks much the same, so a column is filled only if it leads the
    table or names a condition, and if its cells begin groups of rows that the other columns bear out.
    """
    columns, changed = list(columns), []
    rows = len(columns[0].cells)
    time = time_column(columns)
    # Where a column to the left takes a new value.
    breaks = np.zeros(rows, bool)
    leading = True
    for at, column in enumerate(columns):
        written = column.kinds != EMPTY
        if rows > 1 and (dittos := _dittos(column)).any():
            written = ~dittos
        elif written.all() or not written[:1].any() or not _written_once(columns, at, time, leading, breaks):
            written = np.ones(rows, bool)
        if not written.all():
            columns[at] = column.take(np.maximum.accumulate(np.where(written, np.arange(rows), 0)))
            changed.append(column.name)
        if leading and rows > 1:
            breaks[1:] |= columns[at].cells[1:] != columns[at].cells[:-1]
            leading = 2 * breaks.sum() < rows
    return columns, changed


def _dittos(column: Column) -> Flags:
    marks = (column.cells[:40] == '"') | (column.cells[:40] == "〃")
    return pd.Series(column.cells).isin(_DITTO).to_numpy() if marks.any() else marks


def _written_once(columns: list[Column], at: int, time: int | None, leading: bool, breaks: Flags) -> bool:
    column = columns[at]
    written = column.kinds != EMPTY
    sparse = 3 * written.sum() <= 2 * len(written)
    # Whoever writes NA for a missing value, or + for a positive one, means the empty cells to be empty.
    deliberate = (column.kinds == GAP).any() or column.cells[0] == "+"
    stray = at > 0 and not leading and column.name.startswith("column ")
    aside = stray or words.is_remark(column.name) or column.name.endswith(SUFFIX)
    if not sparse or deliberate or aside or not any((each.kinds != EMPTY).mean() > 0.6 for each in columns):
        return False
    labels = not holds_values(column.kinds)
    named = words.is_identifier(column.name) or words.is_condition(column.name)
    spaced_out = not (written[1:] & written[:-1]).any()
    # It is written again wherever a column to its left changes.
    nested = not (breaks & ~written).any()
    if time is None or time == at:
        if not leading or at == len(columns) - 1:
            return False
        grouped = spaced_out and nested and (written.sum() > 1 or labels or named)
        return bool(grouped or (at == 0 and labels and named and 2 * written.sum() <= len(written)))
    starts = _run_starts(columns[time])
    if (written & ~starts).any():
        return bool(at < time and leading and spaced_out and (labels or named))
    if at < time:
        return bool(leading and (nested or named or labels))
    # To the right of the time, a number at the start of each run may be the starting value of a result.
    return bool(labels or (named and "ph" not in words.spaced(column.name).split()))


def _run_starts(time: Column) -> Flags:
    """The rows in which the time starts again."""
    codes, distinct = pd.factorize(time.cells)
    numbers = np.array([rough_number(cell) for cell in distinct])
    # Clock times and dates are ranked by when they first appear.
    order = (numbers if np.isfinite(numbers).mean() > 0.5 else np.arange(len(distinct)))[codes]
    known = pd.Series(np.where(time.kinds == EMPTY, np.nan, order)).ffill().to_numpy()
    return np.concatenate([[True], known[1:] < known[:-1]])
