"""Putting like sheets and blocks together as one table."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from inoculum.common.arrays import Integers
from inoculum.common.errors import listed
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import holds_values, shown
from inoculum.tables.reading.choosing import signature, wells_of
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import Column, Piece, free_name, gaps, joined, made_column
from inoculum.tables.reading.headings import VALUE, label_keys
from inoculum.tables.reading.limits import check_shape
from inoculum.tables.reading.titles import title_columns


def combine(pieces: list[Piece], as_key: bool = False) -> Piece:
    """One piece from many: different readings of the same wells side by side, anything else stacked."""
    for piece in pieces:
        if piece.problem:
            raise piece.problem
    notes = list(dict.fromkeys(note for piece in pieces for note in piece.notes))
    sheets: dict[str, list[Piece]] = {}
    for piece in pieces:
        sheets.setdefault(piece.sheet, []).append(piece)
    each_sheet = [
        _combine(group, [piece.title for piece in group], "block", notes, as_key) for group in sheets.values()
    ]
    whole = _combine(each_sheet, list(sheets), "sheet", notes, as_key)
    return replace(whole, notes=notes)


def _combine(pieces: list[Piece], titles: list[str], kind: str, notes: list[str], as_key: bool) -> Piece:
    if _are_readings(pieces, titles, kind, as_key):
        if len(pieces) > 1:
            notes.append(
                f"The {kind}s {listed(titles)} are readings of the same samples, and became columns."
            )
        return _beside(pieces, titles)
    return pieces[0] if len(pieces) == 1 else _stack(pieces, titles, kind, notes)


def _are_readings(pieces: list[Piece], titles: list[str], kind: str, as_key: bool) -> bool:
    if (
        any(piece.readings != (VALUE,) for piece in pieces)
        or not all(titles)
        or len(set(titles)) < len(titles)
    ):
        return False
    if as_key:
        return kind == "block" or len(pieces) > 1
    measured = all(
        len(title) < 40 and (words.is_measure(title) or re.fullmatch(r"\d{3}(,\d{3})?( ?nm)?", title))
        for title in titles
    )
    if len(pieces) == 1:
        return measured and kind == "block" and len(titles[0].split()) <= 3 and "data" not in plain(titles[0])
    stems = {re.sub(r"(?i)\b(plate|rep\w*|run|exp\w*|day|cycle)\W*\d+", "", title) for title in titles}
    if len(stems) < len(titles) or title_columns(titles):
        return False
    if measured:
        return len({title.split()[0] for title in titles}) > 1 or kind == "block" or bool(wells_of(pieces[0]))
    # One plate cannot be in two conditions, but two plates on one sheet can.
    timed = [time_column(piece.columns) for piece in pieces]
    staggered = (
        None not in timed
        and len({shown(p.columns[at or 0].cells[0]) for p, at in zip(pieces, timed, strict=True)}) > 1
    )
    return (
        kind == "block"
        and bool(wells_of(pieces[0]))
        and (staggered or all(re.match(r"(?i)label", t) for t in titles))
    )


def _beside(pieces: list[Piece], titles: list[str]) -> Piece:
    """A column for each piece's readings, matched by the well or run and the count of its reading."""
    keys = []
    for piece in pieces:
        course = piece.column("run") or piece.column("well") or piece.columns[0]
        labels = pd.Series(course.cells).astype(str)
        keys.append(pd.MultiIndex.from_arrays([labels, labels.groupby(labels).cumcount()]))
    every = keys[0]
    for key in keys[1:]:
        every = every.union(key, sort=False)
    columns: dict[str, Column] = {}
    for piece, title, key in zip(pieces, titles, keys, strict=True):
        rows = key.get_indexer(every)
        for column in piece.columns:
            column = joined([column, gaps(1)]).take(rows)
            name = title if column.name == VALUE else column.name
            if (known := columns.get(name)) is not None:
                unset = known.cells == ""
                if ((known.cells == column.cells) | unset | (rows < 0)).all():
                    columns[name] = joined([known, column]).take(np.arange(len(rows)) + unset * len(rows))
                    continue
                name = free_name(f"{title} {name}", list(columns))
            columns[name] = replace(column, name=name)
    return replace(pieces[0], columns=list(columns.values()), readings=tuple(titles))


def _stack(pieces: list[Piece], titles: list[str], kind: str, notes: list[str]) -> Piece:
    sizes = [piece.rows for piece in pieces]
    check_shape(sum(sizes), 1, "Stacked, the table")
    pieces = _with_one_reading(pieces)
    columns = _under_each_other(pieces)
    stacked, time = replace(pieces[0], columns=columns, title=""), time_column(columns)
    if not any(titles[1:]) and not stacked.readings and len({piece.span[0] for piece in pieces}) == 1:
        labelled = any(not holds_values(each.kinds) or words.is_identifier(each.name) for each in columns)
        if labelled or (time is not None and len(set(columns[time].cells)) == sum(sizes)):
            notes.append(f"Joined {len(pieces)} parts of the table that repeat its header.")
            return stacked
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        names.append(f"{title} ({number})" if title in names else title or str(number))
    which = np.repeat(np.arange(len(pieces)), sizes)
    taken = [column.name for column in columns]
    conditions = [
        column
        for column in title_columns(titles)
        if plain(column.name) not in map(plain, taken) and (column.name != "time" or time is None)
    ]
    added = [column.take(which) for column in (made_column(free_name(kind, taken), names), *conditions)]
    course = stacked.column("run") or stacked.column("well")
    if course is not None and stacked.readings and time is not None:
        # Where the numbers say all that the titles do, the titles would only be the same input again.
        redundant = conditions and len(set(label_keys(conditions, len(pieces)))) == len(pieces)
        added = [_runs_within(names, which, course), *(added[1:] if redundant else added)]
        columns = [column for column in columns if column.name != "run"]
    found = f" Their names give {listed(column.name for column in conditions)}." if conditions else ""
    notes.append(f"Stacked {len(pieces)} {kind}s with the same columns: {listed(names, 4)}.{found}")
    return replace(stacked, columns=added + columns)


def _with_one_reading(pieces: list[Piece]) -> list[Piece]:
    """Readings that only some pieces name, in a row over their header, are the same as the unnamed ones."""
    names = Counter(piece.readings for piece in pieces)
    if len(names) != 2 or (VALUE,) not in names or any(len(each) != 1 for each in names):
        return pieces
    (usual,), _ = names.most_common(1)[0]
    return [
        replace(
            piece,
            columns=[
                replace(each, name=usual) if each.name in piece.readings else each for each in piece.columns
            ],
            readings=(usual,),
        )
        for piece in pieces
    ]


def _under_each_other(pieces: list[Piece]) -> list[Column]:
    """Every column that any piece has, under its first spelling, with gaps where a piece lacks it."""
    by_name = [{signature(column.name, piece): column for column in piece.columns} for piece in pieces]
    columns = []
    for key in dict.fromkeys(key for each in by_name for key in each):
        parts = [each.get(key) or gaps(piece.rows) for each, piece in zip(by_name, pieces, strict=True)]
        columns.append(replace(joined(parts), name=next(each[key].name for each in by_name if key in each)))
    return columns


def _runs_within(names: list[str], which: Integers, course: Column) -> Column:
    """Runs named by their piece and by their own name in it, as `pH 7 / 2`."""
    codes, own = pd.factorize(course.cells)
    rows, pairs = pd.factorize(which * len(own) + codes)
    runs = [f"{names[pair // len(own)]} / {shown(own[pair % len(own)])}" for pair in pairs]
    return made_column("run", runs).take(rows)
