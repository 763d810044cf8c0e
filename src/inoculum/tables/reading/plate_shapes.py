"""Readings that are drawn as a plate, in rows A, B, C and columns 1, 2, 3."""

from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading.cells import EMPTY, TEXT, rough_number, shown
from inoculum.tables.reading.grid import Column, Piece, joined, made_column
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.headings import VALUE


def is_plate(header: Header, columns: list[Column]) -> bool:
    if len(columns) < 3 or not len(header.labels) or not 2 <= len(columns[0].cells) <= 16:
        return False
    rows = [str(cell).upper() for cell in columns[0].cells]
    lettered = len(set(rows)) == len(rows) and set(rows) <= set("ABCDEFGHIJKLMNOP")
    across = [rough_number(cell) for cell in header.labels[-1, 1:]]
    steps = np.diff([number for number in across if np.isfinite(number)])
    counted = across[0] in (1, 2) and len(steps) >= max(2, len(across) - 2) and bool((steps == 1).all())
    return lettered and counted


def from_plate(piece: Piece, header: Header) -> Piece:
    """A table that is drawn as a plate, with a row for each well."""
    rows, *others = piece.columns
    numbers = {
        at: shown(label) for at, label in enumerate(header.labels[-1, 1:]) if np.isfinite(rough_number(label))
    }
    wells = [
        f"{str(row).upper()}{rough_number(number):.0f}" for number in numbers.values() for row in rows.cells
    ]
    values = replace(joined([others[at] for at in numbers]), name=VALUE)
    order = np.arange(len(wells)).reshape(len(numbers), -1).T.ravel()
    order = order[values.kinds[order] != EMPTY]
    corner = shown(header.labels[-1, 0])
    return replace(
        piece,
        columns=[made_column("well", wells).take(order), values.take(order)],
        title=corner if len(corner) > 2 and plain(corner) not in ("row", "well", "rows") else piece.title,
        readings=(VALUE,),
        notes=[*piece.notes, "Read the plate-shaped table as a row for each well."],
    )


def plate_rows(labels: list[Column], time: Column) -> Integers | None:
    """The row of the plate that each row of the table is, where each time has a whole plate under it."""
    if len(labels) != 1 or labels[0].name != "well" or labels[0].kinds[0] == TEXT:
        return None
    height = {12: 8, 24: 16}.get(len(labels[0].cells))
    if height is None or len(time.cells) % height:
        return None
    same_time = (time.cells.reshape(-1, height) == time.cells[::height, None]).all()
    return np.arange(len(time.cells)) % height if same_time else None


def plate_wells(rows: Integers, columns: Integers) -> Column:
    """The wells at these rows and columns of a plate, both counted from 0."""
    names = [f"{row}{column}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]
    return made_column("well", names).take(rows * 24 + columns)
