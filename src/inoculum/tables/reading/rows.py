"""What the rows of a sheet look like, for telling headers from data."""

import re

import numpy as np

from inoculum.common.arrays import Array, Flags, Integers
from inoculum.tables.columns import plain
from inoculum.tables.reactions import result_of
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import EMPTY, TEXT, holds_values, is_text, is_value, shown
from inoculum.tables.units import names_time, unit_in_cell

# So many rows show what the columns under a header hold.
AHEAD = 8
SIGNS = {"+", "-", "±"}


def is_unit_row(cells: Array) -> bool:
    """Whether the cells over a table's numbers could be their units."""
    texts = [text for cell in cells if (text := shown(cell)).strip("-–")]
    known = sum(unit_in_cell(text) is not None for text in texts)
    return known > 0 and 2 * known >= len(texts) and not set(texts) <= set("ABCDEFGH")


def names_a_row(cell: str | float) -> bool:
    """Whether a cell names the row to its right, as `Time [s]` and `Temp. [°C]` do in a sideways table."""
    text = shown(cell)
    return not re.search(r"\d", text) and (names_time(text) or words.is_context(text))


class Rows:
    """The rows of a strip of columns that hold two cells or more.

    Rows are counted among these, and `numbers` gives their rows on the sheet. A row is `apart` when an
    empty row or a lone cell stands above it. A `head` is the list of a table's header rows.
    """

    def __init__(self, cells: Array, kinds: Array, numbers: Integers) -> None:
        self.numbers, self.sheet_kinds = numbers, kinds
        self.cells, self.kinds = cells[numbers], kinds[numbers]
        self.filled, self.text, self.value = self.kinds != EMPTY, self.kinds == TEXT, is_value(self.kinds)
        self.apart = np.diff(numbers, prepend=-2) > 1

    def below(self, row: int, reach: int = AHEAD) -> slice:
        return slice(row + 1, row + 1 + reach)

    def lead(self, rows: int | slice) -> int:
        """The first column that is filled in these rows."""
        return int(np.atleast_2d(self.filled[rows]).any(0).argmax())

    def numeric_below(self, row: int, reach: int = AHEAD) -> Flags:
        below = self.below(row, reach)
        # Words after an empty row begin another table, whose numbers say nothing about this one.
        beyond = np.logical_or.accumulate(self.apart[below] & ~self.value[below].any(1))
        return holds_values(self.kinds[below][~beyond])

    def recurs(self, row: int, others: slice) -> bool:
        """Whether a label of this row stands in the same column of other rows of data, as a category does."""
        same = (self.cells[others] == self.cells[row]) & is_text(self.kinds[row])
        # A row that has words wherever this one has is the header of the next table.
        data = (self.value[others] & self.text[row]).any(1)
        return bool((same.any(1) & data).any())

    def begins_key(self, row: int, head: list[int]) -> bool:
        """Whether this row is a name under an empty corner, and then test results such as `+, d, 85`."""
        if not self.is_complete(head) or self.filled[head, : self.lead(row) + 1].any():
            return False
        name, *others = map(shown, self.cells[row][self.filled[row]])
        # `Time, +, -` heads columns with and without a treatment, and `unit, -, d` gives units.
        if words.is_identifier(name) or names_a_row(name) or plain(name) in ("unit", "units"):
            return False
        return bool(SIGNS & set(others)) and all(
            result_of(each) is not None or each.rstrip("%").isdecimal() for each in others
        )

    def is_preamble(self, head: list[int]) -> bool:
        """Whether these rows begin like `Operator:, JS` or `Wavelength, 600`, or there are none."""
        if not head:
            return True
        cells = self.cells[head[0]][self.filled[head[0]]]
        key = shown(cells[0])
        setting = len(cells) == 2 and (bool(self.value[head[0]].any()) or words.is_detail(key))
        return setting or key.endswith((":", "=")) or key.startswith("# ")

    def is_complete(self, head: list[int]) -> bool:
        """Whether these rows already give each column of the data a name of its own."""
        if not head:
            return False
        used = self.filled[self.below(head[-1])].any(0)
        for row in head:
            names = [plain(cell) for cell in self.cells[row][used]]
            if all(names[1:]) and len(set(names)) == len(names):
                return not self.is_preamble(head[-1:]) and not self.is_preamble([row])
        return False

    def new_columns(self, row: int, before: Flags) -> int:
        """How many columns that were not filled `before` begin in this row and go on below it."""
        below = self.filled[self.below(row, 3)]
        lasting = 2 * below.sum(0) > len(below)
        return int((self.filled[row] & lasting & ~before).sum())
