"""A sheet's cells, and columns of them that remember where each came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inoculum.common.arrays import Array, Integers
from inoculum.common.errors import InputError
from inoculum.tables.reading.cells import EMPTY, classify

NOWHERE = -1


def letters(column: int) -> str:
    """A spreadsheet's name for a column that is counted from 0."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def place(sheet: int, rows: Integers | int, columns: Integers | int) -> Integers:
    """Cell addresses packed into integers, which follow their cells through any reshaping."""
    return np.asarray((sheet << 40) + (np.asarray(rows, np.int64) << 16) + columns, np.int64)


def unpack(packed: int) -> tuple[int, int, int]:
    return packed >> 40, packed >> 16 & 0xFFFFFF, packed & 0xFFFF


def address(sheets: Mapping[int, str], packed: int) -> str:
    """A cell's place in words. `sheets` names a workbook's sheets by their numbers."""
    if packed == NOWHERE:
        return "a heading"
    sheet, row, column = unpack(packed)
    where = f"of sheet '{sheets[sheet]}'" if sheet in sheets else f"(row {row + 1})"
    return f"cell {letters(column)}{row + 1} {where}"


@dataclass(frozen=True)
class Grid:
    """One sheet, or a text file (which has no name, and whose lines each have a count of `fields`)."""

    name: str
    number: int
    cells: Array
    kinds: Array
    fields: Integers | None = None


@dataclass(frozen=True)
class Column:
    """Cells that are not yet read as numbers, dates or labels."""

    name: str
    cells: Array
    kinds: Array
    places: Integers
    unit: str | None = None

    def take(self, rows: Array) -> "Column":
        return Column(self.name, self.cells[rows], self.kinds[rows], self.places[rows], self.unit)


def made_column(name: str, cells: Sequence[object] | Array, unit: str | None = None) -> Column:
    """A column of labels that no one cell of the file holds."""
    return Column(name, *classify(np.array(cells, object)), np.full(len(cells), NOWHERE), unit)


def gaps(rows: int) -> Column:
    return Column("", np.full(rows, "", object), np.full(rows, EMPTY, np.uint8), np.full(rows, NOWHERE))


def joined(columns: Sequence[Column]) -> Column:
    return replace(
        columns[0],
        cells=np.concatenate([each.cells for each in columns]),
        kinds=np.concatenate([each.kinds for each in columns]),
        places=np.concatenate([each.places for each in columns]),
        unit=next((each.unit for each in columns if each.unit), None),
    )


@dataclass(frozen=True)
class Piece:
    """One table of a file, in long form. `readings` names the columns that were gathered from wide form."""

    columns: list[Column]
    sheet: str
    span: str
    title: str = ""
    readings: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    # Why it cannot be read. That matters only if it turns out to be the data.
    problem: InputError | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name.casefold() == name.casefold()), None)


def free_name(name: str, taken: Sequence[str]) -> str:
    """`name`, or `name 2` and so on where it is taken."""
    used = {each.casefold() for each in taken}
    tries = (name if count == 1 else f"{name} {count}" for count in range(1, len(used) + 2))
    return next(each for each in tries if each.casefold() not in used)
