"""From a block of a sheet to a table in long form."""

from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Array, Integers
from inoculum.common.errors import InputError, listed
from inoculum.tables.reading.blocks import Block
from inoculum.tables.reading.cells import EMPTY, holds_values
from inoculum.tables.reading.filling import fill_down, time_column
from inoculum.tables.reading.grid import Column, Piece, free_name, made_column, place
from inoculum.tables.reading.headers import Header, column_names, counts_rows, read_header, realigned
from inoculum.tables.reading.margins import data_rows
from inoculum.tables.reading.plate_shapes import from_plate, is_plate
from inoculum.tables.reading.series import find_series
from inoculum.tables.reading.titles import title_columns
from inoculum.tables.reading.wide import gather


def read_block(block: Block, wide: str) -> Piece:
    where = np.ix_(block.body, block.columns)
    keep, sections, notes = data_rows(block.grid.cells[where], block.grid.kinds[where], block.body)
    piece, header = _as_written(block, block.body[keep], notes)
    if not keep.any() or piece.problem:
        return piece
    if wide != "no" and is_plate(header, piece.columns):
        return from_plate(piece, header)
    piece = _filled(piece, keep_rows=sections is not None)
    own = piece.columns
    if sections is not None:
        piece, header = _with_sections(piece, header, sections)
    if wide == "no":
        return _with_unique_names(piece)
    time = time_column(own)
    axis_first = block.head and len(own) > 2 and holds_values(own[0].kinds)
    if time is None and axis_first and (not header.name(0) or wide == "yes"):
        time = 0
    series, misnamed = find_series(header, own, time, wide == "yes")
    if misnamed:
        header = header.with_slips(misnamed)
        note = f"Gathered {listed(header.slips)} with the columns on either side. Check the header there."
        piece = replace(piece, notes=[*piece.notes, note])
    if len(series):
        return gather(piece, header, series, time)
    if wide == "yes" and block.size > 20:
        raise InputError(
            "--wide yes needs a time or a label in the first column and numbers in the rest, "
            f"and {block.span} has no such columns."
        )
    return _with_unique_names(piece)


def _as_written(block: Block, rows: Integers, notes: list[str]) -> tuple[Piece, Header]:
    """The block's rows of data as named columns, and the header of those columns."""
    grid, where = block.grid, np.ix_(rows, block.columns)
    cells, kinds = grid.cells[where], grid.kinds[where]
    header, unit_notes = read_header(block, kinds)
    problem = None
    try:
        header, field_notes = realigned(block, rows, header)
    except InputError as error:
        problem, field_notes = error, []
    notes = notes + unit_notes + field_notes
    if not block.head:
        notes.append("The table has no header, so its columns are named by their letters.")
    names = column_names(header, block.columns)
    present = (kinds != EMPTY).any(0) | (header.kinds != EMPTY).any(0)
    worded = len(names) > 1 and all(header.name(at)[:1].isalpha() for at in range(1, len(names)))
    if worded and not header.name(0) and len(rows) > 1 and counts_rows(cells[:, 0]):
        present[0] = False
        notes.append("Left out the unnamed first column, which only numbers the rows.")
    header = header.select(present)
    columns = [
        Column(names[at], cells[:, at], kinds[:, at], place(grid.number, rows, block.columns[at]), unit)
        for at, unit in zip(np.flatnonzero(present), header.units, strict=True)
    ]
    return Piece(columns, grid.name, block.span, block.title, notes=notes, problem=problem), header


def _filled(piece: Piece, keep_rows: bool) -> Piece:
    columns, filled = fill_down(piece.columns)
    if not filled:
        return piece
    # A label that had a row to itself has now been passed on, and its row can go.
    results = [column.kinds != EMPTY for column in columns if column.name not in filled]
    if results and not keep_rows:
        used = np.any(results, 0)
        columns = [column.take(used) for column in columns]
    note = f"Filled down {listed(filled)}, written once for each group of rows."
    return replace(piece, columns=columns, notes=[*piece.notes, note])


def _with_sections(piece: Piece, header: Header, sections: Array) -> tuple[Piece, Header]:
    """Columns for the title that each row stands under, and for the conditions in those titles."""
    titles, which = np.unique(sections.astype(str), return_inverse=True)
    taken = [column.name for column in piece.columns]
    added = [
        replace(column, name=free_name(column.name, taken)).take(which)
        for column in (made_column("block", titles.tolist()), *title_columns(titles.tolist()))
    ]
    header = header.select(np.array([*range(len(taken)), *[0] * len(added)]))
    header.labels[:, len(taken) :] = [column.name for column in added]
    note = f"Took the titles between the rows as a column: {listed(titles)}."
    return replace(piece, columns=piece.columns + added, notes=[*piece.notes, note]), header


def _with_unique_names(piece: Piece) -> Piece:
    names = [column.name for column in piece.columns]
    if len(set(names)) == len(names):
        return piece
    columns, notes, seen = list(piece.columns), list(piece.notes), set()
    for at, column in enumerate(columns):
        if column.name in seen:
            columns[at] = replace(column, name=free_name(column.name, names))
            names.append(columns[at].name)
            notes.append(
                f"There is more than one column '{column.name}'. The next is now '{columns[at].name}'."
            )
        seen.add(column.name)
    return replace(piece, columns=columns, notes=notes)
