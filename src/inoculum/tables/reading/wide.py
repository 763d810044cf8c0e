"""Gathering a wide table's columns into long form."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Integers
from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    CLOCK,
    DATE,
    EMPTY,
    TEXT,
    holds_values,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import NOWHERE, Column, Piece, free_name, joined, made_column
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.limits import check_shape
from inoculum.tables.reading.rows import names_a_row
from inoculum.tables.reading.series import numbered, timed
from inoculum.tables.reading.titles import title_columns
from inoculum.tables.units import names_time

VALUE = "value"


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
    labels = _labels(header, series, span, corners, piece.title, time is not None)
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
    across = any(names_time(label.name) for label in labels)
    rows, which = (
        each.ravel() for each in np.meshgrid(kept, np.arange(len(first)), indexing="ij" if across else "xy")
    )
    long = [*(label.take(which) for label in labels), *(column.take(rows) for column in fixed)]
    if across:
        long = long[len(labels) :] + long[: len(labels)]
    long = _with_plate_rows(long, labels, fixed, kept, rows, which)
    if run := _run_names(long, fixed, labels, rows, which, across):
        long.insert(0, run)
    long += [reading.take(which * piece.rows + rows) for reading in readings]
    for at, column in enumerate(long):
        long[at] = replace(column, name=free_name(column.name, [each.name for each in long[:at]]))
    names_read = tuple(column.name for column in long[-len(readings) :])
    notes.append(
        f"Made the table long: {len(series)} columns of readings became {listed(names_read)}, "
        f"told apart by {listed(label.name for label in labels)}."
    )
    return replace(piece, columns=long, readings=names_read, notes=notes)


def _unused_blank(column: Column) -> bool:
    """Bioscreen always writes a column for the blank, with zeros where none was set."""
    return plain(column.name) == "blank" and all(rough_number(cell) == 0 for cell in set(column.cells))


def _fixed_columns(
    columns: list[Column], header: Header, others: list[int], series: Integers, time: int | None
) -> tuple[list[Column], dict[int, str]]:
    """The columns that hold for a whole row, and the names that their header cells give to header rows."""
    fixed, corners = [], {}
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


def _labels(
    header: Header, series: Integers, span: Integers, corners: dict[int, str], title: str, along: bool
) -> list[Column]:
    """What the header says about each gathered column. The label named VALUE says what was measured."""
    labels: list[Column] = []
    for row in range(len(header.labels)):
        # Labels of single wells are not group names, and hold for no other well.
        spread = len(header.labels) == 1 or plain(corners.get(row, "")) not in ("label", "info")
        source = header.spread(row, span)[np.isin(span, series)] if spread else series
        label = Column(
            corners.get(row, ""),
            header.labels[row, source],
            header.kinds[row, source],
            header.places[row, source],
        )
        if (label.kinds != EMPTY).any():
            labels += [label] if label.name else _interpret(label, len(header.labels) > 1, along)
    for at, label in enumerate(labels):
        heading = shown(label.cells[0])
        if (
            at + 1 < len(labels)
            and len(set(label.cells)) == 1
            and labels[at + 1].name in ("condition", "replicate", "well")
        ):
            if names_time(heading) or words.is_condition(heading):
                labels[at + 1], labels[at] = replace(labels[at + 1], name=heading), replace(label, name="")
    labels = [label for label in labels if label.name]
    if (
        not along
        and not any(names_time(label.name) for label in labels)
        and labels
        and labels[-1].name == "condition"
    ):
        courselike = len(series) >= 8 and not labels[-1].unit and is_value(labels[-1].kinds).all()
        if names_time(title) or words.is_condition(title):
            labels[-1] = replace(
                labels[-1], name=title if len(title) < 20 else "time" if names_time(title) else "condition"
            )
        elif courselike:
            labels[-1] = replace(labels[-1], name="time")
    keys = list(zip(*(label.cells for label in labels), strict=True)) or [()] * len(series)
    if len(set(keys)) < len(keys) or all(label.name == VALUE for label in labels):
        seen: Counter[tuple[object, ...]] = Counter()
        counts = []
        for key in keys:
            seen[key] += 1
            counts.append(seen[key])
        labels.append(made_column("replicate", counts))
    return labels


def _interpret(label: Column, stacked: bool, along: bool) -> list[Column]:
    """Name a row of the header by what it holds, splitting labels such as `WT rep 2` in two."""
    texts = [shown(cell) for cell in label.cells]
    distinct = [text for text in dict.fromkeys(texts) if plain(text) not in ("blank", "control", "ctrl")]
    if np.isin(label.kinds, (CLOCK, DATE)).any() and not along:
        return [replace(label, name="time")]
    if not along and all(times := [timed(text) for text in texts]):
        return [
            *_stems([each[0] for each in times if each]),
            made_column("time", [each[1] for each in times if each]),
        ]
    if distinct and all(words.WELL.fullmatch(text) for text in distinct) and len(set(texts)) == len(texts):
        return [replace(label, name="well")]
    numbers = sorted(rough_number(text) for text in distinct)
    if distinct and np.isfinite(numbers).all():
        counted = (
            all(text.isdecimal() for text in distinct) and (np.diff(numbers) == 1).all() and numbers[0] > 0
        )
        many = (
            len(distinct) >= 12
            and len(set(texts)) == len(texts)
            and all(text.isdecimal() for text in distinct)
        )
        if along and many and (counted or len(distinct) > 24 or numbers[0] > 100):
            return [replace(label, name="well")]
        return [replace(label, name="replicate" if counted and numbers[0] == 1 else "condition")]
    if distinct and all(text in "ABCDEFGH" for text in distinct) and len(set(texts)) < len(texts) and stacked:
        return [replace(label, name="replicate" if texts[0] != texts[1] else "sample")]
    parts = [numbered(text) or (text, "1", False) for text in texts]
    stems = {part[0] for part in parts}
    if (
        distinct
        and all(numbered(text) for text in distinct)
        and (
            all(part[2] for part in map(numbered, distinct) if part)
            or len(set(texts)) == len(texts) > len(stems)
        )
    ):
        name = "well" if plain(distinct[0]).startswith("well") else "replicate"
        if not title_columns(distinct) or parts[0][2]:
            if stems == {"", *(text for text in texts if text not in distinct)} and len(stems) > 1:
                return [
                    made_column(
                        name,
                        [
                            text if text not in distinct else part[1]
                            for text, part in zip(texts, parts, strict=True)
                        ],
                    )
                ]
            return [*_stems([part[0] for part in parts]), made_column(name, [part[1] for part in parts])]
    return _stems(texts)


def _stems(texts: list[str]) -> list[Column]:
    """Labels in words: what was measured, or else the sample and any conditions in its name."""
    distinct = list(dict.fromkeys(texts))
    if distinct == [""]:
        return []
    if all(words.is_average(text) for text in distinct):
        return []
    bare = not any(words.is_identifier(text) for text in distinct)
    if (
        bare
        and any(words.is_measure(text) for text in distinct)
        and (len(distinct) == 1 or len(distinct) < len(texts))
        and len(distinct) <= 8
    ):
        return [made_column(VALUE, texts)]
    which = np.array([distinct.index(text) for text in texts])
    return [made_column("sample", texts), *(column.take(which) for column in title_columns(distinct))]


def _readings(
    columns: list[Column], measure: Column | None, labels: list[Column]
) -> tuple[list[Column], Integers]:
    """A long column for each thing measured, and a gathered column that stands for each set of labels."""
    keys = list(zip(*(label.cells for label in labels), strict=True)) or [()] * len(columns)
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    order = sorted(first, key=first.__getitem__)
    names = [shown(cell) for cell in measure.cells] if measure else [VALUE] * len(columns)
    rows = len(columns[0].cells)
    nothing = Column("", np.full(rows, "", object), np.zeros(rows, np.uint8), np.full(rows, NOWHERE))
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


def _with_plate_rows(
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


def _run_names(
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
        repeated = len(set(fixed[time].cells)) < len(fixed[time].cells) and not (
            labels[0].name == "well" and len(labels[0].cells) in (12, 24) and labels[0].kinds[0] != TEXT
        )
        by_row = [each for at, each in enumerate(fixed) if repeated and at != time and _groups_rows(each)]
        by_column = labels
    by_row, by_column = ([each for each in side if len(set(each.cells)) > 1] for side in (by_row, by_column))
    wells = any(plain(column.name) == "well" for column in long)
    if wells and (not by_column if across else not by_row):
        return None
    row_names, column_names = (
        _names(by_row, len(fixed[0].cells) if fixed else 1),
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
