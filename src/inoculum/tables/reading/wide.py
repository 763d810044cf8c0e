"""Gathering a wide table's columns into long form."""

from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Integers
from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import EMPTY, holds_values, is_value, rough_number, shown
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import Column, Piece, free_name, gaps, joined
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.headings import VALUE, heading_labels, label_keys
from inoculum.tables.reading.limits import check_shape
from inoculum.tables.reading.plate_shapes import plate_rows, plate_wells
from inoculum.tables.reading.rows import names_a_row
from inoculum.tables.reading.runs import run_names
from inoculum.tables.units import names_time


def gather(piece: Piece, header: Header, series: Integers, time: int | None) -> Piece:
    """One row for each cell of the `series` columns. Their headers become columns."""
    columns, notes = piece.columns, list(piece.notes)
    others = [at for at in range(len(columns)) if at not in series]
    summaries = [
        at
        for at in others
        if at != time
        and (words.is_average(header.name(at)) or words.is_spread(header.name(at)))
        and at > min(series[0], time or 0)
    ]
    if summaries:
        names = dict.fromkeys(header.name(at) for at in summaries)
        notes.append(f"Left out {listed(names)}: they are summaries, not replicates.")
    fixed, corners = _fixed_columns(
        columns, header, [at for at in others if at not in summaries], series, time
    )
    span = np.array(sorted([*series, *(at for at in summaries if at > series[0])]))
    # A plate reader's wells are read over time.
    title = "time" if any(plain(column.name) == "well" for column in fixed) else piece.title
    labels = heading_labels(header, series, span, corners, title, time is not None)
    used = np.array([(columns[at].kinds != EMPTY).any() and not _unused_blank(columns[at]) for at in series])
    if used.any() and not used.all():
        notes.append(f"Left out columns without readings: {listed(header.name(at) for at in series[~used])}.")
        series, labels = series[used], [label.take(used) for label in labels]
    measure = next((label for label in labels if label.name == VALUE), None)
    labels = [label for label in labels if label is not measure]
    readings, first = _readings([columns[at] for at in series], measure, labels)
    labels = [label.take(first) for label in labels]
    kept = np.flatnonzero(np.any([columns[at].kinds != EMPTY for at in series], 0) | (not used.any()))
    check_shape(len(kept) * len(first), 1, "In long form, the table")
    long, rows, which = _crossed([column.take(kept) for column in fixed], labels, len(kept))
    long += [reading.take(which * piece.rows + kept[rows]) for reading in readings]
    for at, column in enumerate(long):
        long[at] = replace(column, name=free_name(column.name, [each.name for each in long[:at]]))
    names_read = tuple(column.name for column in long[-len(readings) :])
    # A block's readings may yet take its title for a name, so `value` is not promised here.
    made = listed(names_read) if len(readings) > 1 else "one"
    notes.append(
        f"Gathered {len(series)} columns of readings into {made}, "
        f"told apart by {listed(label.name for label in labels)}."
    )
    return replace(piece, columns=long, readings=names_read, notes=notes)


def _crossed(
    fixed: list[Column], labels: list[Column], height: int
) -> tuple[list[Column], Integers, Integers]:
    """Each row with each set of labels, one time course after another, and which row and set that is."""
    across = any(names_time(label.name) for label in labels)
    mesh = np.meshgrid(np.arange(height), np.arange(len(labels[0].cells)), indexing="ij" if across else "xy")
    rows, which = (each.ravel() for each in mesh)
    time = time_column(fixed)
    if time is not None and (on_plate := plate_rows(labels, fixed[time])) is not None:
        order = np.argsort(on_plate[rows], kind="stable")
        rows, which = rows[order], which[order]
        return [plate_wells(on_plate[rows], which), *(column.take(rows) for column in fixed)], rows, which
    by_row, by_column = [column.take(rows) for column in fixed], [label.take(which) for label in labels]
    long = by_row + by_column if across else by_column + by_row
    run = run_names(fixed, labels, rows, which, across)
    return [run, *long] if run else long, rows, which


def _unused_blank(column: Column) -> bool:
    """Bioscreen always writes a column for the blank, with zeros where none was set."""
    return plain(column.name) == "blank" and all(rough_number(cell) == 0 for cell in set(column.cells))


def _fixed_columns(
    columns: list[Column], header: Header, others: list[int], series: Integers, time: int | None
) -> tuple[list[Column], dict[int, str]]:
    """The columns that hold for a whole row, and the names that their header cells give to header rows."""
    fixed: list[Column] = []
    corners: dict[int, str] = {}
    for at in others:
        column = columns[at]
        if at < series[0] and (len(header.labels) > 1 or not holds_values(column.kinds)):
            cells = {row: shown(cell) for row, cell in enumerate(header.labels[:, at]) if cell != ""}
            if holds_values(column.kinds):
                own = [row for row in cells if at == time and names_time(cells[row])] or list(cells)
            else:
                own = [
                    row
                    for row in cells
                    if not (names_a_row(cells[row]) and is_value(header.kinds[row, series]).any())
                ]
            name = cells[header.main if header.main in own else own[-1]] if own else ""
            corners |= {row: text.rstrip(":") for row, text in cells.items() if text != name}
            column = replace(column, name=name)
        if not header.name(at) or not column.name:
            wells = all(words.WELL.fullmatch(str(cell)) for cell in column.cells[:20])
            unnamed = (
                "time" if at == time else "well" if wells else "sample" if at < series[0] else column.name
            )
            column = replace(column, name=unnamed)
        filled = np.flatnonzero(column.kinds != EMPTY)
        if len(filled) == 1 and at > series[-1] and header.name(at) and not words.is_remark(column.name):
            column = column.take(np.full(len(column.cells), filled[0]))
        if len(filled):
            fixed.append(column)
    return fixed, corners


def _readings(
    columns: list[Column], measure: Column | None, labels: list[Column]
) -> tuple[list[Column], Integers]:
    """A long column for each thing measured, and a gathered column that stands for each set of labels."""
    keys = label_keys(labels, len(columns))
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    order = sorted(first, key=first.__getitem__)
    names = [shown(cell) for cell in measure.cells] if measure else [VALUE] * len(columns)
    nothing = gaps(len(columns[0].cells))
    readings = []
    for name in dict.fromkeys(names):
        ours = {key: column for key, column, each in zip(keys, columns, names, strict=True) if each == name}
        if len(units := {column.unit for column in ours.values() if column.unit}) > 1:
            raise InputError(
                f"The columns of readings are in different units: {listed(sorted(units))}. "
                "Give them one unit, or keep them apart with --wide no."
            )
        readings.append(replace(joined([ours.get(key, nothing) for key in order]), name=name))
    return readings, np.array([first[key] for key in order])
