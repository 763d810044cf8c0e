"""Putting like sheets and blocks together as one table."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from inoculum.common.errors import listed
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import holds_values, shown
from inoculum.tables.reading.choosing import signature, wells_of
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import Column, Piece, free_name, joined, made_column
from inoculum.tables.reading.headings import VALUE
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
    gap = made_column("", [""])
    columns: dict[str, Column] = {}
    for piece, title, key in zip(pieces, titles, keys, strict=True):
        rows = key.get_indexer(every)
        for column in piece.columns:
            column = joined([column, gap]).take(rows)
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
    by_name = [{signature(column.name, piece): column for column in piece.columns} for piece in pieces]
    first = {key: column for columns in reversed(by_name) for key, column in columns.items()}
    gap = made_column("", [""])
    columns = [
        replace(
            joined(
                [
                    each.get(key) or gap.take(np.zeros(size, int))
                    for each, size in zip(by_name, sizes, strict=True)
                ]
            ),
            name=first[key].name,
        )
        for key in dict.fromkeys(key for each in by_name for key in each)
    ]
    stacked = replace(pieces[0], columns=columns, title="")
    labelled = any(not holds_values(column.kinds) or words.is_identifier(column.name) for column in columns)
    time = time_column(columns)
    goes_on = (
        time is not None
        and len(set(columns[time].cells)) == sum(sizes)
        and len({p.span[0] for p in pieces}) == 1
    )
    if (
        not any(titles[1:])
        and not stacked.readings
        and (labelled or goes_on)
        and len({p.span[0] for p in pieces}) == 1
    ):
        notes.append(f"Joined {len(pieces)} parts of the table that repeat its header.")
        return stacked
    distinct: list[str] = []
    for number, title in enumerate(titles, 1):
        distinct.append(f"{title} ({number})" if title in distinct else title or str(number))
    which = np.repeat(np.arange(len(pieces)), sizes)
    taken = [column.name for column in columns]
    conditions = [
        column
        for column in title_columns(titles)
        if plain(column.name) not in map(plain, taken) and (column.name != "time" or time is None)
    ]
    added = [made_column(free_name(kind, taken), distinct), *conditions]
    course = (
        (stacked.column("run") or stacked.column("well")) if stacked.readings and time is not None else None
    )
    if course is not None:
        codes, pairs = pd.factorize(which * len(which) + (coded := pd.factorize(course.cells))[0])
        names = [f"{distinct[pair // len(which)]} / {shown(coded[1][pair % len(which)])}" for pair in pairs]
        columns = [column for column in columns if column.name != "run"]
        # Where the numbers say all that the titles do, the titles would only be the same input again.
        if conditions and len(set(zip(*(each.cells for each in conditions), strict=True))) == len(pieces):
            added = conditions
    columns = [*(column.take(which) for column in added), *columns]
    if course is not None:
        columns.insert(0, made_column("run", names).take(codes))
    found = f" Their names give {listed(column.name for column in conditions)}." if conditions else ""
    notes.append(f"Stacked {len(pieces)} {kind}s with the same columns: {listed(distinct, 4)}.{found}")
    return replace(stacked, columns=columns)
