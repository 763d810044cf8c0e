"""Naming the time courses of a table that was made long."""

from collections import Counter

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    TEXT,
    shown,
)
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import NOWHERE, Column, made_column
from inoculum.tables.reading.rows import names_a_row


def with_plate_rows(
    long: list[Column],
    labels: list[Column],
    fixed: list[Column],
    kept: Integers,
    rows: Integers,
    which: Integers,
) -> list[Column]:
    """Name the wells where each time has a plate of 8 rows by 12 columns, or of 16 by 24, under it."""
    time = time_column(fixed)
    if len(labels) != 1 or time is None or labels[0].name != "well" or len(labels[0].cells) not in (12, 24):
        return long
    height = len(labels[0].cells) * 2 // 3
    times = fixed[time].cells[kept]
    if (
        len(times) % height
        or not (times.reshape(-1, height) == times[::height, None]).all()
        or labels[0].kinds[0] == TEXT
    ):
        return long
    wells = made_column(
        "well", [f"{chr(65 + row)}{at + 1}" for at in range(height * 3 // 2) for row in range(height)]
    )
    named = wells.take(which * height + np.searchsorted(kept, rows) % height)
    order = np.lexsort((rows, which, np.searchsorted(kept, rows) % height))
    rows[:], which[:] = rows[order], which[order]
    return [column.take(order) for column in (named, *long[1:])]


def run_names(
    long: list[Column],
    fixed: list[Column],
    labels: list[Column],
    rows: Integers,
    which: Integers,
    across: bool,
) -> Column | None:
    """A name for each time course, unless its well is that name."""
    time = time_column(fixed)
    if time is None and not across:
        return None
    if across:
        by_row = [column for column in fixed if not words.is_remark(column.name)]
        by_column = [label for label in labels if not names_a_row(label.name)]
    else:
        assert time is not None
        repeated = len(set(fixed[time].cells[rows])) < len(np.unique(rows)) and not (
            labels[0].name == "well" and len(labels[0].cells) in (12, 24) and labels[0].kinds[0] != TEXT
        )
        by_row = [each for at, each in enumerate(fixed) if repeated and at != time and _groups_rows(each)]
        by_column = labels
    by_row, by_column = ([each for each in side if len(set(each.cells)) > 1] for side in (by_row, by_column))
    wells = any(plain(column.name) == "well" for column in long)
    if wells and (not by_column if across else not by_row):
        return None
    row_names, column_names = (
        _names(by_row, int(rows.max()) + 1),
        _names(by_column, len(labels[0].cells)),
    )
    if across:
        counts = Counter(row_names)
        row_names = np.array(
            [name if counts[name] == 1 else f"{name} {at + 1}".strip() for at, name in enumerate(row_names)],
            object,
        )
    codes, pairs = pd.factorize(rows * len(column_names) + which if by_row or across else which)
    names = [
        " / ".join(
            filter(None, (row_names[pair // len(column_names)], column_names[pair % len(column_names)]))
        )
        or "1"
        for pair in pairs
    ]
    return made_column("run", names).take(codes)


def _groups_rows(column: Column) -> bool:
    """Whether a column is a condition that several rows share."""
    return not words.is_remark(column.name) and 2 * len(set(column.cells)) <= len(column.cells)


def _names(columns: list[Column], count: int) -> Array:
    if any(column.name == "sample" for column in columns):
        columns = [
            column
            for column in columns
            if column.places[0] != NOWHERE or column.name in ("sample", "replicate")
        ]
    return np.array(
        [" / ".join(filter(None, (shown(column.cells[at]) for column in columns))) for at in range(count)],
        object,
    )
