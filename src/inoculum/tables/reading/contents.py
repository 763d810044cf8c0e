"""Deciding whether a column holds numbers, labels, dates or clock times."""

import re
from typing import Literal

import numpy as np

from inoculum.tables.censoring import SUFFIX
from inoculum.tables.reactions import result_of
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    AMOUNT,
    BEYOND,
    CLOCK,
    DATE,
    GAP,
    MUDDLED,
    NATIVE,
    ORNATE,
    PADDED,
    POINT,
    TEXT,
    WHOLE,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.context import Context, Distinct
from inoculum.tables.units import names_time

Content = Literal["numbers", "labels", "dates", "clock"]

# How identification keys write a test's result.
_RESULT = re.compile(r"[(\[]?[-+−–±/]{1,3}[)\]]?[a-z]?|[(\[]?[vdw][)\]]?[-+]?|\d\d? ?[-–] ?\d{1,3} ?%?", re.I)
# A test has no more distinct results than the percentages and a few signs.
_MOST_RESULTS = 110


def holds_tests(every: list[Distinct]) -> bool:
    """Whether the table holds results of tests, among which `-`, `v`, ND and `11-89` are results too."""
    if len(every) < 3 or any(names_time(cells.name) for cells in every):
        return False
    if sum(len(cells.cells) < _MOST_RESULTS and "+" in cells.cells for cells in every) > 1:
        return True
    if len(every) == 3 or is_value(every[0].kinds).any() or any(words.is_count(each.name) for each in every):
        return False
    # A name in each row, and whole percentages from about 0 to about 100.
    numbers = np.array(
        [
            rough_number(cell)
            for each in every[1:30]
            for cell in each.cells[each.kinds >= WHOLE][:_MOST_RESULTS]
        ]
    )
    spanning = len(numbers) > 5 and 0 <= numbers.min() <= 5 and 95 <= numbers.max() <= 100
    return bool(spanning and (numbers % 1 == 0).all())


def content_of(cells: Distinct, tests: bool, context: Context) -> Content:
    """What most of a column's cells are. The rest are then slips, which are reported."""
    name = cells.name
    rows = np.bincount(cells.kinds, cells.counts, NATIVE + 1)
    text, numbers = rows[TEXT] + rows[MUDDLED], rows[AMOUNT:].sum()
    if name.endswith(SUFFIX) or (name in ("run", "block", "sheet") and rows[AMOUNT]):
        return "labels"
    if rows[DATE] >= max(1, text + numbers + rows[CLOCK]) and not words.is_identifier(name):
        return "dates"
    if rows[CLOCK] >= max(1, text, numbers - rows[AMOUNT]):
        # `1:10` may be a dilution or a ratio.
        long = any(cell.count(":") > 1 for cell in cells.cells[cells.kinds == CLOCK][:20])
        return "clock" if (long or names_time(name)) and not words.is_dilution(name) else "labels"
    others = text + rows[CLOCK] + rows[DATE]
    signs = any(map(_RESULT.fullmatch, cells.cells[cells.of(GAP, TEXT, MUDDLED)]))
    if not numbers:
        return "labels" if others or signs or (tests and rows[BEYOND]) else "numbers"
    tested = tests and (rows[BEYOND] or signs) and not words.is_measure(name) and not words.is_condition(name)
    named = words.is_identifier(name) or words.is_remark(name) or words.is_dilution(name)
    # A treatment is often a dose, and one slip must not make categories of it.
    slip = others == rows[MUDDLED] == 1 and _may_be_dose(name)
    mixed = named and not slip and (others or rows[BEYOND])
    if others > numbers + rows[BEYOND] or tested or mixed or _are_codes(cells) or _are_results(cells):
        return "labels"
    if rows[TEXT] and not rows[MUDDLED] and _words_recur(cells):
        context.notes.append(f"'{name}' has both numbers and recurring words, and was read as categories.")
        return "labels"
    return "numbers"


def _may_be_dose(name: str) -> bool:
    return bool(re.search(r"(?i)treatment|condition", name))


def _are_results(cells: Distinct) -> bool:
    """Whether 0 and 1 stand among a test's results, as in `1, 0, pos, w, ND`."""
    if len(cells.cells) > 20 or words.is_measure(cells.name) or names_time(cells.name):
        return False
    worded = cells.cells[cells.of(TEXT, MUDDLED, BEYOND)]
    binary = {shown(cell) for cell in cells.cells[cells.kinds > BEYOND]} <= {"0", "1"}
    return binary and len(worded) > 0 and all(result_of(cell) is not None for cell in worded)


def _words_recur(cells: Distinct) -> bool:
    """`control` among a few doses recurs as they do, which a slip does not."""
    levels = cells.counts[cells.filled]
    if len(levels) > 12 or np.median(levels) <= 1 or words.is_measure(cells.name) or names_time(cells.name):
        return False
    return bool(cells.counts[cells.kinds == TEXT].min() >= max(2, np.median(levels) / 2))


def _are_codes(cells: Distinct) -> bool:
    """Whether digits would lose something as numbers, as `0104140` and the runs `1.1` and `1.10` would."""
    name, named = cells.name, words.is_identifier(cells.name)
    padded = cells.cells[cells.kinds == PADDED]
    if len(padded) and not ((cells.kinds > WHOLE) & (cells.kinds != NATIVE)).any():
        lengths = {len(shown(cell)) for cell in cells.cells[cells.filled]}
        long = (len(lengths) == 1 and min(lengths) > 2) or len(padded[0]) > 4
        return named or (long and not names_time(name) and not words.is_measure(name))
    if not named:
        return False
    fractions = [value for cell in cells.cells[cells.of(POINT, ORNATE)] if (value := rough_number(cell)) % 1]
    # The samples `1d` and `2e3` are no amounts.
    lettered = any(
        re.fullmatch(r"\d+ ?[A-Za-z]\d*", cell) for cell in cells.cells[cells.of(POINT, AMOUNT)][:50]
    )
    return len(set(fractions)) < len(fractions) or (lettered and not _may_be_dose(name))
