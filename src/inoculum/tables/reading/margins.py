"""Rows among and under a table's data that are not data: notes, means, totals and section titles."""

import re

import numpy as np

from inoculum.common.arrays import Array, Flags, Integers
from inoculum.common.errors import listed
from inoculum.tables.reading.cells import (
    AMOUNT,
    EMPTY,
    GAP,
    MUDDLED,
    TEXT,
    holds_values,
    is_text,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.words import spaced

_SURELY_SUMMARY = re.compile(
    r"(?:overall |grand |column )?(?:means?|averages?|avg|median|st ?dev|std(?: dev)?"
    r"|standard (?:deviation|error)"
    r"|mittelwert|moyenne|promedio|stabw|sub ?total|totals|grand total|summe|gesamt)(?: .*)?"
)
# SD is also a medium, and Total a kind of count.
_MAYBE_SUMMARY = re.compile(r"total|sum|sd|s d|sem?|cv|cv %|% cv|n|count|min|max|minimum|maximum|range")
_NOTE = re.compile(
    r"(?:notes?|n\.b\.|comments?|source|legend|end of)\b|[*#†~`]|.*(?:[:=] |\w \w.* \w.* \w.* \w)", re.I
)


def data_rows(cells: Array, kinds: Array, numbers: Integers) -> tuple[Flags, Array | None, list[str]]:
    """Which rows are data, the title of the section that each lies in (if there are sections), and notes."""
    keep = np.ones(len(cells), bool)
    if not len(cells):
        return keep, None, []
    numeric = holds_values(kinds)
    apart = np.diff(numbers, prepend=numbers[0] - 1) > 1
    notes = []
    # Lines that are drawn with dashes.
    for row in np.flatnonzero(((kinds == GAP) | (kinds == TEXT)).all(1) & (cells[:, 0] != "-")):
        keep[row] = not all(re.fullmatch(r":?[-=_]{3,}:?", cell) for cell in cells[row])
    # A row of units in which no column has one. Among tests, the dashes would be results.
    tests = ((kinds == GAP) | (cells == "+")).all(0)
    if kinds.shape[1] > 1 and (kinds[0] <= GAP).all() and 2 * numeric.sum() > tests.sum():
        keep[0] = False
    summaries = _summaries(cells, kinds, numeric, apart)
    keep[list(summaries)] = False
    if summaries:
        notes.append(f"Left out the summary rows: {listed(dict.fromkeys(summaries.values()))}.")
    remarks = (_remarks(cells, kinds, numeric, apart) | _split_notes(cells, kinds, numeric, apart)) & keep
    texts = {int(row): " ".join(filter(None, map(shown, cells[row]))) for row in np.flatnonzero(remarks)}
    keep &= ~remarks
    sections = None
    last = int(np.flatnonzero(keep)[-1]) if keep.any() else -1
    titles = [row for row in texts if row < last and keep[row + 1]]
    if len(titles) > 1 and not keep[: titles[0]].any():
        starts = np.searchsorted(titles, np.flatnonzero(keep)) - 1
        sections = np.array([texts.pop(row) for row in titles], object)[starts]
    if texts:
        quoted = listed((text[:60] for text in texts.values()), 3)
        where = ", ".join(str(numbers[row] + 1) for row in list(texts)[:8])
        notes.append(f"Left out the notes in {'rows' if len(texts) > 1 else 'row'} {where}: {quoted}.")
    return keep, sections, notes


def _remarks(cells: Array, kinds: Array, numeric: Flags, apart: Flags) -> Flags:
    """Rows with a single text in them, where that cannot be a row whose results are still to come."""
    filled = kinds != EMPTY
    remarks = np.zeros(len(cells), bool)
    alone = filled.sum(1) == 1
    full = np.flatnonzero(~alone)
    if kinds.shape[1] == 1 or not len(full):
        full = np.flatnonzero(is_value(kinds).any(1))
        if not len(full):
            return remarks
        alone[: full[-1] + 1] = False
    # With the lone rows left out, since titles among few rows could outnumber the numbers.
    numeric = numeric | holds_values(kinds[full])
    for row in np.flatnonzero(alone):
        column = int(filled[row].argmax())
        kind, text, under = kinds[row, column], shown(cells[row, column]), row > full[-1]
        detached = under and apart[full[-1] + 1 : row + 1].any()
        if kind == TEXT and numeric[column]:
            remarks[row] = kinds.shape[1] > 1 or detached or bool(_NOTE.match(text))
        elif kind == AMOUNT or (kind == MUDDLED and numeric[column]):
            titlelike = kind == AMOUNT or " " in text
            remarks[row] = not under and titlelike and kind not in kinds[full[:50], column]
        elif is_text(kind) and not (cells[full[-50:], column] == text).any():
            # Under a label that has a row to itself, the column stays empty: it is filled down later.
            headed = not under and row < full[0] and filled[full[0], column]
            remarks[row] = (
                detached
                or bool(_NOTE.match(text))
                or (headed and alone[: full[-1]].sum() > 1 and _all_titles(alone, apart))
            )
    return remarks


def _split_notes(cells: Array, kinds: Array, numeric: Flags, apart: Flags) -> Flags:
    """Notes under the table that take a few cells, as `Note:, plate dried` or a sentence with commas does."""
    notes = np.zeros(len(cells), bool)
    if not numeric.any():
        return notes
    end = int(np.flatnonzero(is_value(kinds).any(1))[-1]) + 1
    for row in end + np.flatnonzero((is_text(kinds[end:]) & numeric).any(1)):
        texts = cells[row][kinds[row] != EMPTY]
        detached = apart[end : row + 1].any() and len(texts) < len(numeric)
        notes[row] = 1 < len(texts) <= 3 and (detached or bool(_NOTE.match(", ".join(texts))))
    return notes


def _all_titles(alone: Flags, apart: Flags) -> bool:
    """Whether lone rows lead groups of full rows, rather than being scattered among them."""
    rows = np.flatnonzero(alone)
    return bool(len(set(np.diff([*rows, len(alone)]))) == 1 or apart[rows[1:]].all())


def _summaries(cells: Array, kinds: Array, numeric: Flags, apart: Flags) -> dict[int, str]:
    """The rows of means and totals, with their labels. A word alone is not enough, since it may be a name."""
    found: dict[int, str] = {}
    if not numeric.any() or len(cells) < 3:
        return found
    filled, text = kinds != EMPTY, kinds == TEXT
    named = {
        label
        for label in set(cells[text])
        if len(label) < 40
        and (_SURELY_SUMMARY.fullmatch(word := spaced(label)) or _MAYBE_SUMMARY.fullmatch(word))
    }
    last = int(np.flatnonzero(is_value(kinds).any(1))[-1])
    start = 0
    for row, column in np.argwhere(text & np.isin(cells, list(named))) if named else ():
        label = cells[row, column]
        if row - 1 in found:
            found[row] = label
            start = row + 1
        if row in found or row < 2:
            continue
        sure = bool(_SURELY_SUMMARY.fullmatch(spaced(label)))
        once = row >= last - 6 and (cells[:, column] == label).sum() == 1
        sparser = (filled[start:row].all(0) & ~filled[row]).any()
        in_place_of_number = numeric[column] and not is_value(kinds[row, :column]).any()
        set_off = apart[row] or (sparser and (sure or row == last))
        closing = sure and row >= last - 3 and text[row].sum() == 1 and column == 0
        if (
            in_place_of_number
            or (once and (set_off or closing))
            or (row - start < 10_000 and (sure or once) and _sums_up(cells[start:row], cells[row], numeric))
        ):
            found[row] = label
            start = row + 1
    unlabelled = last not in found and not filled[last, 0] and filled[:last, 0].all() and not text[last].any()
    if unlabelled and last > 2 and _sums_up(cells[:last], cells[last], numeric, every=True):
        found[last] = "the unlabelled last row"
    return found


def _sums_up(above: Array, row: Array, numeric: Flags, every: bool = False) -> bool:
    """Whether a row holds the means or the sums of the rows above it."""
    agree = []
    for column in np.flatnonzero(numeric)[:12]:
        stated = rough_number(row[column])
        values = np.array([rough_number(cell) for cell in above[:, column]])
        values = values[np.isfinite(values)]
        if np.isfinite(stated) and len(set(values)) > 1:
            decimals = len(shown(stated).partition(".")[2])
            slack = 1e-6 * abs(stated) + (0.51 * 10.0**-decimals if decimals and not every else 0)
            agree.append(min(abs(stated - values.mean()), abs(stated - values.sum())) <= slack)
    return bool(agree) and (all(agree) if every else 2 * sum(agree) > len(agree))
