"""From a block of a sheet to a table in long form."""

from dataclasses import replace

import numpy as np

from inoculum.common.errors import InputError, listed
from inoculum.tables.reading.blocks import Block
from inoculum.tables.reading.cells import EMPTY, holds_values
from inoculum.tables.reading.filling import fill_down, time_column
from inoculum.tables.reading.grid import Column, Piece, free_name, made_column, place
from inoculum.tables.reading.headers import column_names, counts_rows, read_header, realigned
from inoculum.tables.reading.margins import data_rows
from inoculum.tables.reading.series import find_series, is_plate
from inoculum.tables.reading.titles import title_columns
from inoculum.tables.reading.wide import from_plate, gather


def read_block(block: Block, wide: str) -> Piece:
    grid = block.grid
    where = np.ix_(block.body, block.columns)
    keep, sections, notes = data_rows(grid.cells[where], grid.kinds[where], block.body)
    rows = block.body[keep]
    cells, kinds = grid.cells[where][keep], grid.kinds[where][keep]
    header, unit_notes = read_header(block, kinds)
    problem = None
    try:
        header, field_notes = realigned(block, rows, header)
    except InputError as error:
        problem, field_notes = error, []
    notes += unit_notes + field_notes
    if not block.head:
        notes.append("The table has no header, so its columns are named by their letters.")
    names = column_names(header, block.columns)
    present = (kinds != EMPTY).any(0) | (header.kinds != EMPTY).any(0)
    if block.head and not header.name(0) and len(names) > 1 and header.name(1) and counts_rows(cells[:, 0]):
        present[0] = not all(header.name(at)[:1].isalpha() for at in range(1, len(names))) or len(rows) < 2
        notes += [] if present[0] else ["Left out the unnamed first column, which only numbers the rows."]
    header = header.select(present)
    columns = [
        Column(names[at], cells[:, at], kinds[:, at], place(grid.number, rows, block.columns[at]), unit)
        for at, unit in zip(np.flatnonzero(present), header.units, strict=True)
    ]
    piece = Piece(columns, grid.name, block.span, block.title, notes=notes, problem=problem)
    if not len(rows) or problem:
        return piece
    if wide != "no" and is_plate(header, columns):
        return from_plate(piece, header)
    columns, filled = fill_down(columns)
    if filled:
        notes.append(f"Filled down {listed(filled)}, written once for each group of rows.")
        # A label that had a row to itself has now been passed on.
        results = [column.kinds != EMPTY for column in columns if column.name not in filled]
        if results and sections is None:
            columns = [column.take(np.any(results, 0)) for column in columns]
    if sections is not None:
        titles, which = np.unique(sections.astype(str), return_inverse=True)
        made = [made_column("block", titles.tolist()), *title_columns(titles.tolist())]
        columns += [replace(each, name=free_name(each.name, names)).take(which) for each in made]
        header = header.select(np.array([*range(len(header.units)), *[0] * len(made)]))
        header.labels[:, -len(made) :] = [column.name for column in columns[-len(made) :]]
        notes.append(f"Took the titles between the rows as a column: {listed(titles)}.")
    piece = replace(piece, columns=columns)
    if wide == "no":
        return _with_unique_names(piece)
    own = columns[: len(columns) - (len(made) if sections is not None else 0)]
    time = time_column(own)
    if time is None and len(own) > 2 and holds_values(own[0].kinds) and (not header.name(0) or wide == "yes"):
        time = 0 if block.head else None
    series = find_series(header, own, time, wide == "yes")
    if len(series):
        return gather(piece, header, series, time)
    if wide == "yes" and block.size > 20:
        raise InputError(
            "--wide yes needs a time or a label in the first column and numbers in the "
            f"rest, and {block.span} "
            "has no such columns."
        )
    return _with_unique_names(piece)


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
