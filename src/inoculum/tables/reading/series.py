"""Recognising a wide table: which columns are the same reading for other wells, replicates or times."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from inoculum.common.arrays import Integers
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
from inoculum.tables.units import known_time_unit

_NUMBERED = re.compile(
    rf"(?P<stem>.*?)[ _.,-]*(?:(?<![^\W_])\(?(?P<word>{words.REPLICATE})(?:[ _.#-]*"
    rf"(?P<n>\d{{1,3}})|[ _.-]+(?P<a>[A-H]))\)?"
    r"|(?<!\d)(?<!\d[.,])(?P<bare>\d\d?))(?P<unit> ?[(\[][^()\[\]]+[)\]])?",
    re.I,
)
_TIMED = re.compile(
    r"(?:(?P<stem>.+?)[ _,-]+\(?)??(?:(?P<before>[^\W\d_]+) ?[=_]? ?)?(?P<n>\d+"
    r"(?:[.,]\d+)?)[ _]?(?P<after>[^\W\d_]+)?\)?"
)


@lru_cache(maxsize=4096)
def numbered(name: str) -> tuple[str, str, bool] | None:
    """`WT rep 2` gives its stem, its number, and whether a word says that it is a replicate."""
    found = _NUMBERED.fullmatch(name)
    if found is None:
        return None
    return (
        found["stem"] + (found["unit"] or ""),
        found["n"] or found["a"] or found["bare"],
        bool(found["word"]),
    )


def timed(name: str) -> tuple[str, str] | None:
    """`Day 3`, `24 h` and `OD t=2h` give their stem, and their time as it would be typed in a cell."""
    found = _TIMED.fullmatch(name)
    if found is None:
        return None
    before, after, stem = found["before"] or "", found["after"] or "", found["stem"] or ""
    unit = (
        known_time_unit(after)
        if after
        else known_time_unit(before)
        if before != "H" and before.lower() != "s"
        else None
    )
    if unit and after and before and before.casefold() not in ("t", "time"):
        stem = f"{stem} {before}".strip()
    if unit or (before.casefold() in ("t", "time") and not after):
        return stem, f"{found['n']} {unit or ''}".strip()
    return None


def is_plate(header: Header, columns: list[Column]) -> bool:
    """Whether the table is drawn as a plate, with rows A, B, C and columns 1, 2, 3."""
    if len(columns) < 3 or not len(header.labels) or len(columns[0].cells) < 2:
        return False
    rows = [str(cell).upper() for cell in columns[0].cells[:17]]
    across = [rough_number(cell) for cell in header.labels[-1, 1:]]
    lettered = all(len(row) == 1 and "A" <= row <= "P" for row in rows) and len(set(rows)) == len(
        columns[0].cells
    )
    steps = np.diff([number for number in across if np.isfinite(number)])
    return (
        lettered
        and len(steps) >= max(2, len(across) - 2)
        and bool((steps == 1).all())
        and across[0] in (1, 2)
    )


def find_series(header: Header, columns: list[Column], time: int | None, force: bool) -> Integers:
    """The columns to gather. None are, unless their headers show it or the user says so."""
    names = [header.name(at) for at in range(len(columns))]
    kinds = np.column_stack([column.kinds for column in columns])
    numeric = holds_values(kinds) | (kinds == EMPTY).all(0)
    once = ((kinds != EMPTY).sum(0) == 1) & (len(kinds) > 2)
    candidates = [
        at
        for at in np.flatnonzero(numeric).tolist()
        if at != time
        and not names[at].endswith("_censored")
        and not np.isin(kinds[0, at], (CLOCK, DATE))
        and not (names[at] and len(names[at].split()) > 1 and once[at] and not numbered(names[at]))
    ]
    summary = [at for at in candidates if words.is_average(names[at]) or words.is_spread(names[at])]
    candidates = [at for at in candidates if at not in summary]
    if len(header.labels) == 0 or len(candidates) + len(summary) < 2:
        return np.array([], np.int64)
    spread = header.labels[header.main, header.spread(header.main, np.arange(len(names)))]
    found = (
        _by_groups(
            header, list(map(shown, spread)) if len(header.labels) > 1 else names, candidates, summary, time
        )
        or (_along_time(header, names, candidates, time) if time is not None else [])
        or _by_replicate(names, candidates, columns, time)
        or (_across_time(header, names, candidates, columns) if time is None or _dated(columns[time]) else [])
    )
    if not found and force:
        found = [at for at in candidates if at > (time or 0) and not words.is_context(names[at])]
    return np.array(found, np.int64)


def _dated(column: Column) -> bool:
    return bool(column.kinds[0] == DATE)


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
    after = [
        at
        for at in candidates
        if (at > time or words.WELL.fullmatch(names[at]))
        and not (words.is_context(names[at]) and not words.WELL.fullmatch(names[at]))
    ]
    wells = [at for at, name in enumerate(names) if words.WELL.fullmatch(name)]
    numbers = [at for at in after if is_value(header.kinds[header.main, at])]
    controls = [at for at in after if re.match(r"(?i)(blank|control|ctrl)\b", names[at])]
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
    sizes = Counter(plain(stem) for stem, _, _ in parts.values())
    parts = {at: part for at, part in parts.items() if sizes[plain(part[0])] > 1}
    worded = [at for at, (stem, _, word) in parts.items() if word]
    if worded and (
        time is not None
        or len(worded) == len([at for at in candidates if at >= worded[0]])
        or "rep" in plain(names[worded[0]])
    ):
        blanks = [at for at in candidates if plain(names[at]) == "blank" and time is not None]
        return sorted(worded + blanks)
    if not parts or [at for at in candidates if at >= min(parts)] != list(parts):
        return []
    stems = {stem for stem, _, _ in parts.values()}
    if sorted({int(number) for _, number, _ in parts.values()}) != list(
        range(1, max(sizes[plain(stem)] for stem in stems) + 1)
    ):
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
    if len(stamped) >= 2 and stamped == [at for at in candidates if at >= stamped[0]] and stamped[0] > 0:
        # `T1, T2, T3` and `D1, D2` may be tests or factors, and D10 is a dose.
        terse = all(re.fullmatch(r"[A-Za-z]\d+", names[at]) for at in stamped)
        if not terse or rough_number(names[stamped[0]][1:]) == 0:
            return stamped
    numbers = [at for at in candidates if is_value(header.kinds[:, at]).any()]
    if len(numbers) < 2 or numbers != [at for at in candidates if at >= numbers[0]] or numbers[0] == 0:
        return []
    first = columns[0]
    named = any(cell != "" and names_a_row(cell) for cell in header.labels[:, : numbers[0] + 1].ravel())
    by_well = bool(len(first.cells)) and all(words.WELL.fullmatch(str(cell)) for cell in first.cells[:20])
    number = split_number(names[numbers[0]])
    amounts = (
        (header.kinds[header.main, numbers] == AMOUNT).any() and number is not None and number.unit != "nm"
    )
    return numbers if named or by_well or amounts or rough_number(names[numbers[0]]) == 0 else []
