"""Telling header rows from data rows."""

import re

import numpy as np

from inoculum.common.arrays import Array, Flags, Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    AMOUNT,
    CLOCK,
    DATE,
    EMPTY,
    GAP,
    TEXT,
    holds_values,
    is_text,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.units import names_time, unit_in_cell

_AHEAD = 8
_MOST_HEADER_ROWS = 8


def is_unit_row(cells: Array) -> bool:
    """Whether the cells over a table's numbers are their units."""
    texts = [text for cell in cells if (text := shown(cell)).strip("-–")]
    known = sum(unit_in_cell(text) is not None for text in texts)
    return known > 0 and 2 * known >= len(texts) and not set(texts) <= set("ABCDEFGH")


def names_a_row(cell: str | float) -> bool:
    """Whether a cell names the row to its right, as `Time [s]` and `Temp. [°C]` do in a sideways table."""
    text = shown(cell)
    return not re.search(r"\d", text) and (names_time(text) or words.is_context(text))


class Rows:
    """The rows of a strip that hold two cells or more. Methods count in these rows."""

    def __init__(self, cells: Array, kinds: Array, numbers: Integers) -> None:
        self.numbers, self.all_kinds = numbers, kinds
        self.cells, self.kinds = cells[numbers], kinds[numbers]
        self.filled, self.text, self.value = self.kinds != EMPTY, self.kinds == TEXT, is_value(self.kinds)
        self.apart = np.diff(numbers, prepend=-2) > 1

    def headers(self) -> list[tuple[int, list[int]]]:
        """The first row of each table and its header rows, as rows of the sheet."""
        # Most rows look like the one before and are not worth a closer look.
        odd = self.apart.copy()
        odd[:-1] |= (self.text[:-1] & ~self.text[1:]).any(1)
        odd[1:] |= (self.filled[1:] & ~np.logical_or.accumulate(self.filled)[:-1]).any(1)
        odd[1:] |= (self.text[1:] & self.value[:-1]).any(1)
        found: list[tuple[int, list[int]]] = []
        start: int | None = 0
        floor = 0
        while start is not None:
            head = [start]
            while len(head) < _MOST_HEADER_ROWS and self._continues_header(head):
                head.append(head[-1] + 1)
            first = head[-1] + 1
            if len(head) == 1 and self._is_data(start):
                head, first = [], start
            rows = self._with_rows_above(head, start, floor)
            top = min([*rows, int(self.numbers[start])])
            while found and found[-1][0] >= top:
                found.pop()
            if found:
                found[-1] = (found[-1][0], [row for row in found[-1][1] if row < top])
            found.append((top, rows))
            key = head[-1] if head else start
            lead = int(self.filled[key].argmax())
            later = slice(max(first, start + 1), None)
            suspects = later.start + np.flatnonzero(
                odd[later] | (self.cells[later, lead] == self.cells[key, lead])
            )
            previous = start
            start = next((int(row) for row in suspects if self._starts_table(int(row), head, first)), None)
            floor = (
                start
                if start is not None
                and (start - first > 2 or self._is_complete(head))
                and not self._is_preamble(head)
                else previous
            )
        return found

    def _below(self, row: int) -> slice:
        return slice(row + 1, row + 1 + _AHEAD)

    def _numeric_below(self, row: int, reach: int = _AHEAD) -> Flags:
        below = slice(row + 1, row + 1 + reach)
        # Words after an empty row begin another table, whose numbers say nothing about this one.
        beyond = np.logical_or.accumulate(self.apart[below] & ~self.value[below].any(1))
        return holds_values(self.kinds[below][~beyond])

    def _recurs(self, row: int, others: slice) -> bool:
        """Whether a label of this row stands in the same column of the other rows, as a category would."""
        same = (self.cells[others] == self.cells[row]) & is_text(self.kinds[row])
        # A row that repeats every word is the header of the next table.
        return bool(
            (same.any(1) & self.value[others].any(1) & (self.value[others] & self.text[row]).any(1)).any()
        )

    def _is_preamble(self, head: list[int]) -> bool:
        if not head:
            return True
        cells = self.cells[head[0]][self.filled[head[0]]]
        key = shown(cells[0])
        dated = len(cells) == 2 and bool(self.value[head[0]].any())
        return (
            key.endswith((":", "="))
            or key.startswith("# ")
            or dated
            or (len(cells) == 2 and words.is_detail(key))
        )

    def _is_complete(self, head: list[int]) -> bool:
        """Whether these rows already give each column of the data a name of its own."""
        if not head:
            return False
        used = self.filled[head[-1] + 1 : head[-1] + 1 + _AHEAD].any(0)
        for row in head:
            names = [plain(cell) for cell in self.cells[row][used]]
            if all(names[1:]) and len(set(names)) == len(names):
                return not self._is_preamble(head[-1:]) and not self._is_preamble([row])
        return False

    def _widens(self, row: int, earlier: slice, head: list[int]) -> tuple[int, int]:
        """How many columns begin in this row and go on below it, and how many there were before."""
        before = self.filled[earlier].any(0) | self.filled[head].any(0)
        below = self.filled[row + 1 : row + 4]
        lasting = 2 * below.sum(0) > len(below)
        return int((self.filled[row] & lasting & ~before).sum()), int(before.sum())

    def _continues_header(self, head: list[int]) -> bool:
        row = head[-1] + 1
        if row + 1 >= len(self.cells) or self.numbers[row] - self.numbers[row - 1] > 2:
            return False
        numeric = self._numeric_below(row)
        if not numeric.any() or self._recurs(row, self._below(row)):
            return False
        if is_unit_row(self.cells[row][numeric]) and not (self.kinds[row][numeric] > AMOUNT).any():
            return True
        if (self.apart[row] and self.filled[row, 0]) or self._widens(row, slice(0, 0), head)[0] >= max(
            2, self.filled[head].any(0).sum()
        ):
            return False
        if self._is_preamble(head):
            return False
        complete = self._is_complete(head)
        anchor = int(self.filled[self._below(row)].any(0).argmax())
        if not self.value[row].any():
            over = self.cells[row][numeric & is_text(self.kinds[row])]
            if not complete:
                return len(over) > 0 or bool(self.kinds[row, anchor] <= GAP)
            worded = (numeric & self.text[row]).sum()
            if worded and all(words.is_measure(cell) or words.is_condition(cell) for cell in over):
                return True
            return bool(2 * worded >= numeric.sum() and (len(set(over)) > 1 or not self.filled[row, anchor]))
        labels = self.cells[row][: int(self.value[row].argmax())]
        label = shown(next((cell for cell in labels[::-1] if cell != ""), ""))
        sideways = self.value[head].any() or not complete
        if (
            label
            and names_a_row(label)
            and (sideways or numeric[anchor])
            and not self.text[row][len(labels) :].any()
        ):
            return bool(sideways or not any(names_time(shown(cell)) for cell in self.cells[head, anchor]))
        if self.value[row, anchor]:
            return False
        if not self.filled[row, anchor]:
            return not complete
        corner = shown(self.cells[row, anchor])
        known = names_time(corner) or words.is_condition(corner) or words.is_identifier(corner)
        return corner == self.cells[row - 1, anchor] or bool(
            numeric[anchor] and self.text[row, anchor] and (known or not complete)
        )

    def _is_data(self, row: int) -> bool:
        """Whether a table's first row is no header at all."""
        numeric = self._numeric_below(row) if row + 1 < len(self.cells) else self.value[row]
        if not numeric.any() or (numeric & is_text(self.kinds[row])).any():
            return False
        lead = int(self.filled[row : row + 1 + _AHEAD].any(0).argmax())
        if self.value[row, lead] and numeric[lead]:
            return True
        if not self.filled[row, lead] or not self.value[row].any():
            return False
        # `Strain, 0, 2, 4` is a header, and `K12, 0.31, 0.28` is not.
        corner = shown(self.cells[row, lead])
        if words.is_identifier(corner) or names_a_row(corner) or corner == "<>":
            return False
        if np.isin(self.kinds[row][self.value[row]], (CLOCK, DATE, AMOUNT)).all():
            return bool(self.kinds[row + 1 : row + 2].tolist() == [self.kinds[row].tolist()])
        steps = np.diff([rough_number(cell) for cell in self.cells[row][self.value[row]]])
        return not (len(steps) > 1 and (steps > 0).all()) or bool(words.WELL.fullmatch(corner))

    def _with_rows_above(self, head: list[int], start: int, floor: int) -> list[int]:
        """The header as rows of the sheet, with the sparser rows of group names that stand on it."""
        rows = [int(self.numbers[row]) for row in head]
        top = start
        while (
            top > floor
            and (not self.apart[top] or self.cells[top - 1, 0] == "Label")
            and len(rows) < _MOST_HEADER_ROWS
        ):
            top -= 1
            lead = int(self.filled[start : start + _AHEAD].any(0).argmax())
            grouping = self.filled[top, lead + 1 :].sum() > 1 or not self.filled[top, lead] or not rows
            if not grouping and not (rows and not self.filled[start, lead]):
                break
            if self.value[top, lead] or (rows and self._is_preamble([top]) and self.filled[top, lead]):
                break
            rows.insert(0, int(self.numbers[top]))
        above = int(self.numbers[start]) - 1
        if not rows and above >= 0 and is_text(self.all_kinds[above]).any() and self.filled[start].sum() == 2:
            return [above] if len(self.all_kinds[above]) == 2 and self.all_kinds[above, 0] == EMPTY else []
        return rows

    def _numbers_a_plate(self, row: int) -> bool:
        numbers = [shown(cell) for cell in self.cells[row][self.value[row]]]
        counting = len(numbers) > 2 and numbers == [str(each + 1) for each in range(len(numbers))]
        return (
            counting
            and not (self.cells[row] == "A").any()
            and bool((self.cells[row + 1 : row + 2] == "A").any())
        )

    def _is_detail(self, row: int) -> bool:
        return shown(self.cells[row, self.filled[row].argmax()]).endswith(":")

    def _starts_table(self, row: int, head: list[int], first: int) -> bool:
        for above in head[:1] + head[-1:]:
            named = self.filled[above]
            same = (self.cells[row] == self.cells[above])[named]
            if self.apart[row] and len(same) > 3 and same[1:].all() and self.value[above].any():
                return True
            if same[0] and 2 * same.sum() > len(same) and (self.text[above].any() or self.apart[row]):
                return bool(same.all() or self.text[above][named][0])
        if self.apart[row] and (
            self._numbers_a_plate(row) or (self._is_detail(row) and not self._is_detail(row - 1))
        ):
            return True
        if head and not self.apart[row] and self._numbers_a_plate(head[-1]):
            return False
        earlier = slice(max(first, row - 30), row)
        numeric = holds_values(self.kinds[earlier])
        new, old = self._widens(row, earlier, head)
        preamble = self._is_preamble(head) or (row == first and not self._is_complete(head))
        if new >= max(2, old):
            return bool(preamble or (old <= 3 and self.apart[row]) or not (self.value[row] & numeric).any())
        if self._recurs(row, earlier) or self._recurs(row, self._below(row)):
            return False
        turned = self.text[row] & self._numeric_below(row, 3)
        lead = int(self.filled[row].argmax())
        if self.value[row].any():
            if not self.text[row, lead]:
                return bool(new and self.apart[row] and self._is_preamble(head))
            if (
                self.apart[row]
                and names_a_row(self.cells[row, lead])
                and not any(
                    names_a_row(cell) and not cell.endswith(":")
                    for cell in map(shown, self.cells[earlier, lead])
                )
            ):
                return True
            fresh = turned[lead] and (names_time(self.cells[row, lead]) or not numeric[lead])
            return bool((fresh and (self.apart[row] or new or preamble)) or (new and self._is_preamble(head)))
        if new or (self._is_preamble(head) and (self.apart[row] or turned.any())):
            return True
        if self.apart[row]:
            # A row of words under numbers: the next header, or notes.
            worded = (self.text[row] & numeric).sum()
            return bool(
                ((turned & ~numeric).any() and row > first) or 2 * worded > numeric.sum() or turned.sum() > 1
            )
        return bool(turned[lead] and turned.sum() > 1 and len(set(self.cells[row][turned])) > 1) or bool(
            turned[lead] and not numeric[lead] and row > first
        )
