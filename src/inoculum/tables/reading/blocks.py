"""Finding the tables on a sheet, among its titles, preambles and notes."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from inoculum.common.arrays import Integers
from inoculum.common.errors import InputError
from inoculum.tables.columns import plain
from inoculum.tables.reading.boundaries import table_starts
from inoculum.tables.reading.cells import AMOUNT, EMPTY, NATIVE, TEXT, is_text, is_value, shown
from inoculum.tables.reading.grid import Grid, letters
from inoculum.tables.reading.rows import Rows
from inoculum.tables.units import names_time


@dataclass(frozen=True)
class Block:
    """Where one table lies: its columns, its header rows and the rows under them."""

    grid: Grid
    columns: Integers
    head: list[int]
    body: Integers
    title: str = ""

    @property
    def top(self) -> int:
        return self.head[0] if self.head else int(self.body[0])

    @property
    def bottom(self) -> int:
        return int(self.body[-1]) if len(self.body) else self.head[-1]

    @property
    def span(self) -> str:
        return f"{letters(self.columns[0])}{self.top + 1}:{letters(self.columns[-1])}{self.bottom + 1}"

    @property
    def size(self) -> int:
        return len(self.body) * len(self.columns)

    def names(self) -> list[str]:
        """The header's words, in any of its rows."""
        where = np.ix_(np.array(self.head, np.int64), self.columns)
        return [plain(cell) for cell in self.grid.cells[where][self.grid.kinds[where] == TEXT]]


def blocks_of(grids: list[Grid], header_row: int | None) -> list[Block]:
    """The tables of all sheets. Sheets made from one template are searched once."""
    if len(grids) == 1:
        return find_blocks(grids[0], header_row)
    found: list[Block] = []
    templates: dict[tuple[object, ...], list[Block]] = {}
    for grid in grids:
        template = (grid.kinds.shape, grid.kinds.tobytes(), *grid.cells[grid.kinds != NATIVE])
        blocks = templates.get(template) or find_blocks(grid, header_row)
        if len(blocks) == 1 and blocks[0].head and not (grid.kinds[: blocks[0].head[-1] + 1] == NATIVE).any():
            templates[template] = blocks
        found += [replace(block, grid=grid) for block in blocks]
    return found


def find_blocks(grid: Grid, header_row: int | None = None) -> list[Block]:
    """The tables of a sheet, from top left. A preamble may be among them, as a small table of its own."""
    filled = grid.kinds != EMPTY
    if not filled.any():
        return []
    if header_row is not None:
        return [_under(grid, header_row - 1)]
    # A lone title or note may stand in the empty column between two tables.
    crowded = filled.sum(1) > 1
    used = np.flatnonzero(filled[crowded].any(0) | (is_value(grid.kinds).sum(0) > 1))
    if not len(used):
        used = np.array([filled.sum(0).argmax()])
    strips: list[tuple[Integers, list[Block]]] = []
    for columns in np.split(used, np.flatnonzero(np.diff(used) > 1) + 1):
        blocks = _in_strip(grid, columns)
        if strips and _only_spaced(strips[-1][1], blocks):
            columns = np.concatenate([strips.pop()[0], columns])
            blocks = _in_strip(grid, columns)
        strips.append((columns, blocks))
    found = [part for _, blocks in strips for block in blocks for part in _side_by_side(block)]
    return sorted(found, key=lambda block: (block.top, block.columns[0]))


def _under(grid: Grid, row: int) -> Block:
    filled = grid.kinds != EMPTY
    if not 0 <= row < len(filled) or not filled[row].any():
        raise InputError(f"Row {row + 1} is empty, and cannot be the header. Check --header-row.")
    body = row + 1 + np.flatnonzero(filled[row + 1 :].any(1))
    return Block(grid, np.flatnonzero(filled[row:].any(0)), [row], body)


def _in_strip(grid: Grid, columns: Integers) -> list[Block]:
    """The tables that lie under each other in some columns."""
    cells, kinds = grid.cells[:, columns], grid.kinds[:, columns]
    widths = (kinds != EMPTY).sum(1)
    used, wide = np.flatnonzero(widths), np.flatnonzero(widths > 1)
    lone = used[used > wide[-1]] if len(wide) else used
    blocks = []
    # A table of one column, by itself or under a wider preamble.
    if not len(wide) or (len(lone) > len(wide) and lone[0] > wide[-1] + 1 and (kinds[lone[0]] == TEXT).any()):
        column = (kinds[lone] != EMPTY).sum(0).argmax()
        if not len(wide) or is_value(kinds[lone, column]).any():
            blocks.append(_one_column(grid, columns[[column]], lone[kinds[lone, column] != EMPTY]))
            used = used[used < lone[0]]
    heads = table_starts(Rows(cells, kinds, wide)) if len(wide) else []
    starts = [*(start for start, _ in heads), len(kinds)]
    ceiling = -1
    for number, (start, head) in enumerate(heads):
        body = used[(used > head[-1] if head else used >= start) & (used < starts[number + 1])]
        title = _title(grid, columns, used[(used < start) & (used > ceiling)], start)
        if title is not None and number:
            blocks[-1] = replace(blocks[-1], body=blocks[-1].body[blocks[-1].body < title[0]])
        present = (kinds[[*head, *body[widths[body] > 1]]] != EMPTY).any(0) | is_value(kinds[body]).any(0)
        blocks.append(Block(grid, columns[present], head, body, title[1] if title else ""))
        ceiling = max(head[-1] if head else start, wide[wide < starts[number + 1]][-1] - 3)
    return blocks


def _one_column(grid: Grid, column: Integers, rows: Integers) -> Block:
    kinds = grid.kinds[rows, column[0]]
    # Titles stand apart from the header, or at least are longer than it.
    first = int(is_value(kinds).argmax()) if 2 * is_value(kinds[-6:]).sum() >= len(kinds[-6:]) else 1
    apart = np.flatnonzero(np.diff(rows[: max(first, 2)]) > 1)
    header = int(apart[-1]) + 1 if len(apart) and apart[-1] + 2 < len(rows) else 0
    while header + 1 < first and len(shown(grid.cells[rows[header], column[0]]).split()) > 3:
        header += 1
    if is_value(kinds[header]):
        return Block(grid, column, [], rows) if not header else Block(grid, column, [rows[0]], rows[1:])
    return Block(grid, column, [int(rows[header])], rows[header + 1 :])


def _title(grid: Grid, columns: Integers, above: Integers, start: int) -> tuple[int, str] | None:
    """The row and the text of the title that stands just above a header."""
    if not len(above) or start - above[-1] > 3:
        return None
    row = int(above[-1])
    # A title may stand to the left of its table.
    reach = np.arange(max(columns[0] - 1, 0), columns[-1] + 1)
    kinds = grid.kinds[row, reach]
    cells = [shown(cell) for cell in grid.cells[row, reach][kinds != EMPTY]]
    apart = len(above) == 1 or above[-2] < row - 1
    if len(cells) == 1 and (apart or (is_text(kinds) | (kinds == AMOUNT)).any()):
        return row, cells[0]
    if len(cells) == 2 and apart and kinds[kinds != EMPTY][0] == TEXT:
        return row, " ".join(cells)
    return None


def _only_spaced(left: list[Block], right: list[Block]) -> bool:
    """Whether an empty column is only spacing inside a table, rather than the edge between two."""
    one, other = (max(blocks, key=lambda block: block.size) for blocks in (left, right))
    if not other.head or not one.head:
        return bool(len(one.body) and len(other.body)) and one.bottom == other.bottom
    if not set(one.head) & set(other.head):
        return one.bottom == other.bottom and abs(one.top - other.top) <= 3 and not _own_axis(one, other)
    fits = other.bottom <= one.bottom and (
        len(other.columns) == 1 or len(other.body) <= 1 or len(other.body) > 0.8 * len(one.body)
    )
    return (fits or len(one.columns) == 1) and not _own_axis(one, other)


def _own_axis(one: Block, other: Block) -> bool:
    """Whether the table on the right starts again with a time or with the left one's first column."""
    ours, theirs = one.names(), other.names()
    again = bool(ours and theirs) and (theirs[0] == ours[0] or names_time(theirs[0]))
    return again and (theirs[0] == ours[0] or any(map(names_time, ours)))


def _side_by_side(block: Block) -> list[Block]:
    """Split tables that touch, as in `Time, OD, Time, OD`."""
    if not block.head:
        return [block]
    for row in block.head:
        names = [plain(shown(cell)) for cell in block.grid.cells[row, block.columns]]
        edges = [at for at, name in enumerate(names) if name == names[0]]
        if len(edges) > 1 and names_time(names[0]) and min(np.diff([*edges, len(names)])) > 1:
            break
    else:
        return [block]
    parts = []
    above = [each for each in block.head if each < row]
    for start, stop in pairwise([*edges, len(names)]):
        columns = block.columns[start:stop]
        body = block.body[(block.grid.kinds[np.ix_(block.body, columns)] != EMPTY).any(1)]
        title = " ".join(filter(None, map(shown, block.grid.cells[above[-1], columns]))) if above else ""
        parts.append(Block(block.grid, columns, block.head[len(above) :], body, title))
    return parts
