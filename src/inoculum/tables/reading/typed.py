"""Deciding what each column holds, and reading it as numbers, dates or labels."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.reading import words
from inoculum.tables.reading.beyond import censor
from inoculum.tables.reading.cells import (
    AMOUNT,
    BEYOND,
    CLOCK,
    DATE,
    GAP,
    MUDDLED,
    NATIVE,
    ORNATE,
    PADDED,
    POINT,
    TEXT,
    WHOLE,
    is_text,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.clocks import dates, durations, from_serial, past_midnight
from inoculum.tables.reading.context import Context, Distinct, distinct
from inoculum.tables.reading.grid import Column, made_column
from inoculum.tables.reading.labels import RESULT, labels
from inoculum.tables.reading.numerals import Numerals
from inoculum.tables.units import SECONDS, known_time_unit, names_time

_SIDES = np.array([None, "above", "below"], object)


def read_columns(columns: list[Column], context: Context) -> dict[str, Any]:
    """An array for each column, followed by its column of censoring flags where it needs one."""
    every = [_without_prefix(distinct(column, context.options), context) for column in columns]
    keyed = _is_key(every)
    roles = [_role(cells, keyed, context) for cells in every]
    numerals = {
        cells.name: Numerals(cells) for cells, role in zip(every, roles, strict=True) if role == "numbers"
    }
    votes = sum((each.votes() for each in numerals.values()), Counter[str]())
    read: dict[str, Any] = {}
    for cells, role in zip(every, roles, strict=True):
        name = cells.name
        if name in read and not cells.filled.any():
            continue
        if role == "labels":
            texts = labels(cells, context, keyed and len(set(map(shown, cells.cells)) & {"d", "D"}) > 1)[
                cells.codes
            ]
            if name in read:
                texts = np.where(pd.isna(texts), np.asarray(read[name], object), texts)
            read[name] = pd.array(texts, "str")
        elif role == "dates":
            read[name] = dates(cells, context)[cells.codes]
        elif role == "clock":
            read[name] = durations(cells, context)[cells.codes]
        else:
            read |= _numbers(numerals[name], votes, context)
    clocks = [cells.name for cells, role in zip(every, roles, strict=True) if role == "clock"]
    for name in clocks:
        read[name] = _on_the_calendar(read, name, context)
    return read


def whole_if_possible(values: Floats) -> Array:
    whole = (
        len(values)
        and values[0] % 1 == 0
        and (np.rint(values) == values).all()
        and np.abs(values).max() < 2**53
    )
    return values.astype(np.int64) if whole else values


def _numbers(numerals: Numerals, votes: Counter[str], context: Context) -> dict[str, Any]:
    cells, name = numerals.cells, numerals.cells.name
    if cells.column.unit:
        context.units[name] = known_time_unit(cells.column.unit) or cells.column.unit
    if (bad := is_text(cells.kinds) | cells.of(CLOCK, DATE)).any():
        context.fault(
            cells,
            bad,
            "which is not a number. Correct the cell, or name such a text with --gaps to read it as a gap.",
        )
    if (gaps := cells.kinds == GAP).any():
        context.notes += [f"Read '{text}' among numbers as a gap." for text in cells.cells[gaps][:3]]
    values = numerals.values(votes, context)
    sides = censor(numerals, values, context)
    known = values[np.isfinite(values)]
    if words.is_date(name) and len(known) and known.min() > 20_000 and known.max() < 80_000:
        context.notes.append(f"Read the numbers in '{name}' as a spreadsheet's dates.")
        return {name: from_serial(values)[cells.codes]}
    read: dict[str, Any] = {name: whole_if_possible(values)[cells.codes]}
    if sides.any():
        read[name + SUFFIX] = pd.array(_SIDES[sides][cells.codes], "str")
    return read


def _is_key(every: list[Distinct]) -> bool:
    """Whether the table holds results of tests, among which `-`, `v`, ND and `11-89` are results too."""
    signed = [cells for cells in every if len(cells.cells) < 110 and (cells.cells == "+").any()]
    if len(every) < 3 or any(names_time(cells.name) for cells in every):
        return False
    if len(signed) > 1:
        return True
    numbers = np.array(
        [rough_number(cell) for cells in every[1:30] for cell in cells.cells[cells.kinds >= WHOLE][:110]]
    )
    percentages = (
        len(numbers) > 5
        and 0 <= numbers.min() <= 5
        and 95 <= numbers.max() <= 100
        and (numbers % 1 == 0).all()
    )
    counted = any(words.is_count(cells.name) for cells in every)
    return bool(percentages and not counted and len(every) > 3 and not is_value(every[0].kinds).any())


def _role(cells: Distinct, keyed: bool, context: Context) -> str:
    name = cells.name
    rows = np.bincount(cells.kinds, cells.counts, NATIVE + 1)
    text, numbers = rows[TEXT] + rows[MUDDLED], rows[AMOUNT:].sum()
    if name.endswith(SUFFIX) or (name in ("run", "block", "sheet") and rows[AMOUNT]):
        return "labels"
    if rows[DATE] > 0 and rows[DATE] >= text + numbers + rows[CLOCK] and not words.is_identifier(name):
        return "dates"
    if rows[CLOCK] > 0 and rows[CLOCK] >= text and (rows[CLOCK] >= numbers - rows[AMOUNT]):
        long = any(cell.count(":") > 1 for cell in cells.cells[cells.kinds == CLOCK][:20])
        return "clock" if (long or names_time(name)) and not words.is_dilution(name) else "labels"
    odd = cells.cells[is_text(cells.kinds) | (cells.kinds == GAP)]
    if not numbers:
        signs = any(RESULT.fullmatch(cell) for cell in odd[:20])
        return (
            "labels" if text or rows[CLOCK] or rows[DATE] or signs or (keyed and rows[BEYOND]) else "numbers"
        )
    others = text + rows[CLOCK] + rows[DATE]
    if others > numbers + rows[BEYOND]:
        return "labels"
    if (
        keyed
        and (rows[BEYOND] or any(RESULT.fullmatch(cell) for cell in odd))
        and not words.is_measure(name)
        and not words.is_condition(name)
    ):
        return "labels"
    named = words.is_identifier(name) or words.is_remark(name) or words.is_dilution(name)
    # A treatment is often a dose, and one slip must not make categories of it.
    slip = others == rows[MUDDLED] == 1 and re.search(r"(?i)treatment|condition", name)
    if (named and not slip and (others or rows[BEYOND])) or _are_codes(cells, words.is_identifier(name)):
        return "labels"
    levels = cells.counts[cells.filled]
    # `control` among doses recurs as they do, which a slip does not.
    if (
        text
        and not rows[MUDDLED]
        and len(levels) <= 12
        and cells.counts[cells.kinds == TEXT].min() >= max(2, np.median(levels) / 2)
        and np.median(levels) > 1
        and not words.is_measure(name)
        and not names_time(name)
    ):
        context.notes.append(f"'{name}' has both numbers and recurring words, and was read as categories.")
        return "labels"
    return "numbers"


def _are_codes(cells: Distinct, named: bool) -> bool:
    """Whether digits would lose something as numbers, as `0104140` and the runs `1.1` and `1.10` would."""
    if (padded := cells.cells[cells.kinds == PADDED]).size and not (cells.kinds > WHOLE)[
        cells.kinds != NATIVE
    ].any():
        lengths = {len(shown(cell)) for cell in cells.cells[cells.filled]}
        even = len(lengths) == 1 and min(lengths) > 2
        return named or (
            not names_time(cells.name) and not words.is_measure(cells.name) and (even or len(padded[0]) > 4)
        )
    if not named:
        return False
    typed = cells.cells[cells.of(POINT, ORNATE)]
    fractions = [value for cell in typed if (value := rough_number(cell)) % 1]
    lettered = any(
        re.fullmatch(r"\d+ ?[A-Za-z]\d*", cell) for cell in cells.cells[cells.of(POINT, AMOUNT)][:50]
    )
    return (lettered and not re.search(r"(?i)condition|treatment", cells.name)) or len(set(fractions)) < len(
        fractions
    )


def _without_prefix(cells: Distinct, context: Context) -> Distinct:
    """`T5` under Temperature, `pH 7` under pH and `Day 3` under Time are numbers."""
    timed = names_time(cells.name)
    texts = cells.cells[cells.kinds == TEXT]
    if not len(texts) or len(texts) < cells.filled.sum() or not (timed or words.is_condition(cells.name)):
        return cells
    found = [re.fullmatch(r"([^\W\d_]+) ?[=_]? ?(-?\d.*)", text) for text in texts]
    prefixes = {match[1].casefold() if match else "" for match in found}
    prefix = prefixes.pop()
    unit = (known_time_unit(prefix) or "") if timed else ""
    if prefixes or not prefix or not (unit or cells.name.casefold().startswith(prefix)):
        return cells
    bare = made_column("", [f"{match[2]} {unit}".strip() for match in found if match])
    if not is_value(bare.kinds).all():
        return cells
    values, kinds = cells.cells.copy(), cells.kinds.copy()
    values[cells.kinds == TEXT], kinds[cells.kinds == TEXT] = bare.cells, bare.kinds
    context.notes.append(f"Read cells such as '{texts[0]}' in '{cells.name}' as numbers.")
    return replace(cells, cells=values, kinds=kinds)


def _on_the_calendar(read: dict[str, Any], name: str, context: Context) -> Array:
    """Times of day get the date that stands beside them, or else are counted on past midnight."""
    values: Floats = read[name]
    names, scale = list(read), SECONDS[context.units[name]]
    at = names.index(name)
    daily = (values * scale < 86400)[np.isfinite(values)].all() and not re.search(
        r"(?i)elapsed|age|duration", name
    )
    for other in names[max(at - 1, 0) : at + 2]:
        days = read[other]
        if daily and days.dtype.kind == "M" and (days == days.astype("datetime64[D]"))[~np.isnat(days)].all():
            del context.units[name]
            context.notes.append(f"Added the dates in '{other}' to the times of day in '{name}'.")
            stamps: Array = days + pd.to_timedelta(np.round(values * scale, 3), "s").to_numpy(
                "timedelta64[us]"
            )
            return stamps
    if daily and (counted := past_midnight(pd.DataFrame(read), name, 86400 / scale)) is not None:
        context.notes.append(f"The times in '{name}' pass midnight, and were counted on.")
        values = counted
    return whole_if_possible(values)
