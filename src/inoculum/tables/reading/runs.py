"""Naming the time courses of a table that was made long."""

from collections import Counter

import pandas as pd

from inoculum.common.arrays import Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import shown
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import NOWHERE, Column, made_column
from inoculum.tables.reading.rows import names_a_row


def run_names(
    fixed: list[Column], labels: list[Column], rows: Integers, which: Integers, across: bool
) -> Column | None:
    """A name for each time course, unless its well is that name. `across` says that the labels are times."""
    if across:
        by_row = [column for column in fixed if not words.is_remark(column.name)]
        by_column = [label for label in labels if not names_a_row(label.name)]
    elif (time := time_column(fixed)) is not None:
        restarts = len(set(fixed[time].cells)) < len(fixed[time].cells)
        by_row = [each for at, each in enumerate(fixed) if restarts and at != time and _groups_rows(each)]
        by_column = labels
    else:
        return None
    by_row, by_column = ([each for each in side if len(set(each.cells)) > 1] for side in (by_row, by_column))
    wells = any(plain(column.name) == "well" for column in fixed + labels)
    if wells and not (by_column if across else by_row):
        return None
    width = len(labels[0].cells)
    row_names, column_names = _names(by_row, int(rows.max()) + 1), _names(by_column, width)
    if across:
        counts = Counter(row_names)
        row_names = [
            name if counts[name] == 1 else f"{name} {at + 1}".strip() for at, name in enumerate(row_names)
        ]
    codes, pairs = pd.factorize(rows * width + which if by_row or across else which)
    names = [_linked([row_names[pair // width], column_names[pair % width]]) or "1" for pair in pairs]
    return made_column("run", names).take(codes)


def _groups_rows(column: Column) -> bool:
    """Whether a column is a condition that several rows share."""
    return not words.is_remark(column.name) and 2 * len(set(column.cells)) <= len(column.cells)


def _names(columns: list[Column], count: int) -> list[str]:
    if any(column.name == "sample" for column in columns):
        # Conditions that were made from a sample's name would only repeat it.
        columns = [
            each for each in columns if each.places[0] != NOWHERE or each.name in ("sample", "replicate")
        ]
    return [_linked([shown(column.cells[at]) for column in columns]) for at in range(count)]


def _linked(parts: list[str]) -> str:
    return " / ".join(filter(None, parts))
