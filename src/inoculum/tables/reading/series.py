"""Recognising a wide table: which columns are the same reading for other wells, replicates or times."""

import re
from collections import Counter

import numpy as np

from inoculum.common.arrays import Integers
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    AMOUNT,
    CLOCK,
    DATE,
    EMPTY,
    holds_values,
    is_value,
    rough_number,
    shown,
    split_number,
)
from inoculum.tables.reading.grid import Column
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.rows import names_a_row
from inoculum.tables.reading.titles import numbered, timed


def find_series(
    header: Header, columns: list[Column], time: int | None, force: bool
) -> tuple[Integers, list[int]]:
    """The columns to gather, and those of them whose header is damaged or missing.

    None are gathered, unless their headers show it or the user says so.
    """
    names = [header.name(at) for at in range(len(columns))]
    candidates = [at for at in _readings(names, columns) if at != time]
    if len(header.labels) == 0 or len(candidates) < 2:
        return np.array([], np.int64), []
    summary = [at for at in candidates if words.is_average(names[at]) or words.is_spread(names[at])]
    candidates = [at for at in candidates if at not in summary]
    groups = names
    if len(header.labels) > 1:
        spread = header.spread(header.main, np.arange(len(names)))
        groups = [shown(label) for label in header.labels[header.main, spread]]
    if found := _by_groups(header, groups, candidates, summary, time):
        return np.array(found, np.int64), []
    misnamed = _misnamed(names, candidates, time)
    named = [at for at in candidates if at not in misnamed]
    found = _along_time(header, names, named, time) if time is not None else []
    if found := found or _by_replicate(names, named, columns, time):
        return np.union1d(found, misnamed).astype(np.int64), misnamed
    if time is None or columns[time].kinds[0] == DATE:
        found = _across_time(header, names, candidates, columns)
    if force and not found:
        found = [at for at in candidates if at > (time or 0) and not words.is_context(names[at])]
    return np.array(found, np.int64), []


def _readings(names: list[str], columns: list[Column]) -> list[int]:
    """The columns that hold numbers or nothing, other than flags, times and settings that are given once."""
    kinds = np.column_stack([column.kinds for column in columns])
    numeric = holds_values(kinds) | (kinds == EMPTY).all(0)
    once = ((kinds != EMPTY).sum(0) == 1) & (len(kinds) > 2)
    return [
        at
        for at in np.flatnonzero(numeric).tolist()
        if not names[at].endswith(SUFFIX)
        and kinds[0, at] not in (CLOCK, DATE)
        and not (once[at] and " " in names[at] and not numbered(names[at]))
    ]


def _misnamed(names: list[str], candidates: list[int], time: int | None) -> list[int]:
    """Columns that stand where a well or a replicate should, as in `A1, A2, A 3x, A4` and `Rep1, , Rep3`."""
    wells = [at for at in candidates if words.WELL.fullmatch(names[at]) or names[at].isdecimal()]
    others = [
        at
        for at in sorted(set(candidates) - set(wells))
        if not any(known(names[at]) for known in (words.is_context, words.is_condition, words.is_control))
    ]
    if time is not None and len(wells) > 2:
        odd = [
            at
            for at in others
            if wells[0] < at < wells[-1]
            or (at in (wells[0] - 1, wells[-1] + 1) and re.match(r"[A-P]\W*\d\d?\D", names[at]))
        ]
        # Among a few numbers, such as doses, a word is no slip.
        return odd if (8 if names[wells[0]].isdecimal() else 3) * len(odd) <= len(wells) else []
    replicates = {
        at: int(part.number)
        for at in candidates
        if (part := numbered(names[at])) and part.worded and part.number.isdecimal()
    }
    return [
        at
        for at in others
        if at not in replicates and replicates.get(at - 1, np.nan) + 2 == replicates.get(at + 1)
    ]


def _by_groups(
    header: Header, names: list[str], candidates: list[int], summary: list[int], time: int | None
) -> list[int]:
    """Columns that share a name, or stand unnamed under one."""
    after = [at for at in candidates if at > (time or 0)]
    if not after:
        averages = [at for at in summary if words.is_average(names[at])]
        return averages if len(averages) > 1 and len({plain(names[at]) for at in averages}) == 1 else []
    counts = Counter(plain(names[at]) for at in after)
    shared = [at for at in after if counts[plain(names[at])] > 1 and names[at]]
    if shared:
        rest = [at for at in after if at >= shared[0] or plain(names[at]) == "blank"]
        if time is not None and len(header.labels) > 1:
            rest = [
                at
                for at in after
                if at in rest or not (words.is_context(names[at]) or words.is_condition(names[at]))
            ]
        if 3 * len(shared) > 2 * len(rest) and not (
            len(shared) == 2 and words.is_condition(names[shared[0]])
        ):
            return rest
    unnamed = [at for at in after if not names[at]]
    if unnamed and unnamed[0] - 1 in after:
        rest = [at for at in after if at >= unnamed[0] - 1]
        sizes = np.diff([*(number for number, at in enumerate(rest) if names[at]), len(rest)])
        if len(set(sizes)) == 1 and len(rest) > 2:
            return rest
    return []


def _along_time(header: Header, names: list[str], candidates: list[int], time: int) -> list[int]:
    """Columns named by a well or by a number."""
    wells = [at for at, name in enumerate(names) if words.WELL.fullmatch(name)]
    after = [at for at in candidates if at in wells or (at > time and not words.is_context(names[at]))]
    numbers = [at for at in after if is_value(header.kinds[header.main, at])]
    controls = [at for at in after if words.is_control(names[at])]
    gases = len(wells) <= 5 and {names[at].upper() for at in wells} & {"O2", "N2", "H2"}
    if (
        len(set(wells) & set(after)) >= 2
        and len(set(after) - {*wells, *controls}) <= len(wells) // 8
        and not gases
    ):
        return sorted(wells + controls)
    if len(numbers) >= 2 and len(numbers) + len(controls) >= len(after) - len(numbers) // 8:
        return sorted({*numbers, *controls})
    # `pH 5, pH 6, pH 7`: one quantity at several levels.
    levels = [re.fullmatch(r"(\D+?) ?=? ?\d[\d.,]* ?\D*", names[at]) for at in after if at not in controls]
    stems = {found[1] if found else None for found in levels}
    if len(levels) > 1 and len(stems) == 1 and (stem := stems.pop()) and plain(stem) in ("ph", "aw"):
        return after
    return []


def _by_replicate(
    names: list[str], candidates: list[int], columns: list[Column], time: int | None
) -> list[int]:
    """Columns such as `Rep1`, `OD 2` and `WT_3`."""
    parts = {at: part for at in candidates if (part := numbered(names[at]))}
    sizes = Counter(plain(part.stem) for part in parts.values())
    parts = {at: part for at, part in parts.items() if sizes[plain(part.stem)] > 1}
    if worded := [at for at, part in parts.items() if part.worded]:
        if time is not None:
            return sorted(worded + [at for at in candidates if plain(names[at]) == "blank"])
        if _are_last(worded, candidates) or "rep" in plain(names[worded[0]]):
            return worded
    if not parts or not _are_last(list(parts), candidates):
        return []
    stems = {part.stem for part in parts.values()}
    most = max(sizes[plain(stem)] for stem in stems)
    if {int(part.number) for part in parts.values()} != set(range(1, most + 1)):
        return []
    if all(words.is_measure(stem) for stem in stems):
        return list(parts)
    # Several stems over one time course: `feed_1, feed_2, temp_1, temp_2` in a table of runs is not that.
    alone = time is not None and len(columns) - len(parts) == 1
    return list(parts) if alone and len(stems) > 1 and all(len(stem) > 1 for stem in stems) else []


def _across_time(header: Header, names: list[str], candidates: list[int], columns: list[Column]) -> list[int]:
    """Columns that are points in time, with a row for each sample."""
    stamped = [
        at for at in candidates if timed(names[at]) or np.isin(header.kinds[:, at], (CLOCK, DATE)).any()
    ]
    if len(stamped) >= 2 and _are_last(stamped, candidates) and stamped[0] > 0:
        # `T1, T2, T3` and `D1, D2` may be tests or factors, and D10 is a dose.
        terse = all(re.fullmatch(r"[A-Za-z]\d+", names[at]) for at in stamped)
        if not terse or rough_number(names[stamped[0]][1:]) == 0:
            return stamped
    numbers = [at for at in candidates if is_value(header.kinds[:, at]).any()]
    if len(numbers) < 2 or not _are_last(numbers, candidates) or numbers[0] == 0:
        return []
    first = columns[0]
    named = any(cell != "" and names_a_row(cell) for cell in header.labels[:, : numbers[0] + 1].ravel())
    by_well = bool(len(first.cells)) and all(words.WELL.fullmatch(str(cell)) for cell in first.cells[:20])
    number = split_number(names[numbers[0]])
    amounts = (
        (header.kinds[header.main, numbers] == AMOUNT).any() and number is not None and number.unit != "nm"
    )
    return numbers if named or by_well or amounts or rough_number(names[numbers[0]]) == 0 else []


def _are_last(some: list[int], candidates: list[int]) -> bool:
    return some == candidates[-len(some) :]
