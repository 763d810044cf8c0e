"""From a block's header rows to the names and units of its columns."""

from dataclasses import dataclass, replace

import numpy as np

from inoculum.common.arrays import Array, Flags, Integers
from inoculum.common.errors import InputError
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.blocks import Block
from inoculum.tables.reading.cells import (
    AMOUNT,
    EMPTY,
    GAP,
    POINT,
    POINT_OR_GROUP,
    TEXT,
    holds_values,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.grid import letters, place, unpack
from inoculum.tables.reading.rows import is_unit_row
from inoculum.tables.units import names_time, unit_in_cell

# Whole headers of a column of times, though most are units too.
_TIME_HEADERS = ("time", "day", "days", "hour", "hours", "week", "weeks", "minutes")


@dataclass(frozen=True)
class Header:
    """The rows of a header other than its units. `main` is the one that tells most columns apart."""

    labels: Array
    kinds: Array
    places: Integers
    units: list[str | None]
    main: int
    # Labels in the main row that stand where a well's or a replicate's should.
    slips: tuple[str, ...] = ()

    def name(self, column: int) -> str:
        """The main row's word for a column, or the nearest above or below it."""
        rows = sorted(range(len(self.labels)), key=lambda row: abs(row - self.main))
        return next((shown(self.labels[row, column]) for row in rows if self.labels[row, column] != ""), "")

    def spread(self, row: int, columns: Integers) -> Integers:
        """For each of `columns`, the column whose label holds for it: a group's name is written once."""
        written = self.kinds[row, columns] != EMPTY
        return columns[np.maximum.accumulate(np.where(written, np.arange(len(columns)), 0))]

    def with_slips(self, columns: list[int]) -> "Header":
        """The header with these columns marked as misnamed. Those with no name get their letters."""
        labels, kinds = self.labels.copy(), self.kinds.copy()
        slips = tuple(
            shown(labels[self.main, at]) or f"column {letters(unpack(int(self.places[self.main, at]))[2])}"
            for at in columns
        )
        labels[self.main, columns], kinds[self.main, columns] = slips, TEXT
        return replace(self, labels=labels, kinds=kinds, slips=slips)

    def select(self, columns: Flags | Integers) -> "Header":
        units = list(np.array(self.units, object)[columns])
        return Header(
            self.labels[:, columns], self.kinds[:, columns], self.places[:, columns], units, self.main
        )


def read_header(block: Block, body_kinds: Array) -> tuple[Header, list[str]]:
    where = np.ix_(np.array(block.head, np.int64), block.columns)
    labels, kinds = block.grid.cells[where], block.grid.kinds[where]
    places = place(block.grid.number, where[0], where[1])
    numeric = holds_values(body_kinds)
    units: list[str | None] = [None] * len(block.columns)
    notes = []
    for row in range(len(labels) - 1, 0, -1):
        if _gives_units(labels[: row + 1], kinds[: row + 1], numeric):
            units = [
                (unit_in_cell(text) or text) if wanted and (text := shown(cell)).strip("-–()[] ") else None
                for cell, wanted in zip(labels[row], numeric, strict=True)
            ]
            labels, kinds, places = (np.delete(each, row, 0) for each in (labels, kinds, places))
            notes.append(f"Took the units from row {block.head[row] + 1}.")
            break
    if len(labels) > 1 and (worded := (kinds > GAP).any(1)).any():
        labels, kinds, places = labels[worded], kinds[worded], places[worded]
    variety = [len({plain(cell) for cell in row if cell != ""}) for row in labels]
    main = max(range(len(labels)), key=lambda row: (variety[row], row), default=0)
    return Header(labels, kinds, places, units, main), notes


def _gives_units(labels: Array, kinds: Array, numeric: Flags) -> bool:
    """Whether the last of these header rows is units. `day, count` and `time, pH` only look like them."""
    if not is_unit_row(labels[-1][numeric]) or (kinds[-1] > AMOUNT).any():
        return False
    texts, above = ([shown(cell) for cell in row] for row in (labels[-1], labels[-2]))
    full = (kinds != EMPTY).all(1)
    if full[-1] and not full[:-1].any():
        # No other row could name every column.
        return all(map(unit_in_cell, texts))
    if not full[-1] or any(names_time(text) or words.is_duration(text) for text in above):
        return True
    times = [text for text in texts if plain(text) in _TIME_HEADERS]
    names = [text for text in texts if words.is_measure(text) or words.is_condition(text)]
    only_units = any(unit_in_cell(text) for text in texts if text not in times + names)
    return only_units or not (times or any(words.is_condition(text) for text in names if text != "pH"))


def realigned(block: Block, rows: Integers, header: Header) -> tuple[Header, list[str]]:
    """Deal with lines of a text file that have more fields than its header, or fewer."""
    grid = block.grid
    if grid.fields is None or not block.head or not len(rows):
        return header, []
    fields, named = grid.fields[rows], int(grid.fields[block.head].max())
    extra = block.columns >= named
    cells, kinds = (each[np.ix_(rows, block.columns)] for each in (grid.cells, grid.kinds))
    hollow = np.flatnonzero((kinds == EMPTY).all(0))
    if hollow.tolist() == [len(extra) - 2] and not header.name(-1) and holds_values(kinds[:, -1]):
        # A separator at the end of the header hides that it is one field short.
        extra[-1] = True
    spilt = (kinds[:, extra] != EMPTY).any(1)
    if not spilt.any():
        short = rows[fields < named]
        if 0 < len(short) <= len(rows) // 4 and header.kinds[header.main, -1] != EMPTY:
            return header, [f"Row {short[0] + 1} has fewer fields than the header. Its last cells are gaps."]
        return header, []
    order, everywhere = np.arange(len(extra)), (fields > block.columns[-1]).all()
    if everywhere and len(hollow) == extra.sum():
        order[np.setdiff1d(order, hollow)], order[hollow] = np.flatnonzero(~extra), np.flatnonzero(extra)
        note = "The rows have an empty field that the header lacks, and it was left out."
        return header.select(order), [note]
    # R writes no name over its row names. Decimal points show that the extra field is no split decimal comma.
    first = cells[:, 0]
    row_names = len(set(first)) == len(first) and (not holds_values(kinds[:, 0]) or counts_rows(first))
    if everywhere and extra.sum() == 1 and row_names and np.isin(kinds, (POINT, POINT_OR_GROUP)).any():
        return header.select(np.roll(order, 1)), ["The header has no name for the first column."]
    misplaced = (kinds[:, ~extra] == TEXT)[:, holds_values(kinds[:, ~extra])].any(1)
    if (shifted := spilt & (is_value(kinds[:, extra]).any(1) | misplaced)).any():
        row = rows[shifted][0]
        raise InputError(
            f"Row {row + 1} has {grid.fields[row]} fields and the header has {named}, so its values cannot "
            "be matched to their columns. A decimal comma, or a comma in a text, may have split a cell: "
            "put that cell in quotation marks, or name the extra columns."
        )
    return header, []


def counts_rows(cells: Array) -> bool:
    """Whether cells only number their rows, as the first column that R and pandas write does."""
    if len(cells) == 0 or rough_number(cells[0]) not in (0, 1):
        return False
    return bool((np.diff([rough_number(cell) for cell in cells]) == 1).all())


def column_names(header: Header, columns: Integers) -> list[str]:
    """A name for each column. Those that share one are told apart by the names of their groups."""
    names = [header.name(at) for at in range(len(columns))]
    everything = np.arange(len(columns))
    for row in sorted(range(len(header.labels)), key=lambda row: abs(row - header.main))[1:]:
        keys = [plain(name) for name in names]
        if len(set(keys)) == len(keys):
            break
        groups = header.labels[row, header.spread(row, everything)]
        for at, group in enumerate(map(shown, groups)):
            if keys.count(keys[at]) > 1 and group != names[at]:
                names[at] = (f"{group} {names[at]}" if row < header.main else f"{names[at]} {group}").strip()
    return [name or f"column {letters(column)}" for name, column in zip(names, columns, strict=True)]
