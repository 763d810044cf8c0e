"""Reading each column as numbers, dates or labels."""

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
from inoculum.tables.reading.cells import CLOCK, DATE, GAP, TEXT, is_text, is_value
from inoculum.tables.reading.clocks import dates, durations, from_serial, past_midnight
from inoculum.tables.reading.contents import content_of, holds_tests
from inoculum.tables.reading.context import Context, Distinct, distinct
from inoculum.tables.reading.grid import Column, made_column
from inoculum.tables.reading.labels import labels
from inoculum.tables.reading.numerals import Numerals
from inoculum.tables.units import SECONDS, known_time_unit, names_time

# By side: 0, 1 and -1.
_SIDES = np.array([None, "above", "below"], object)


def read_columns(columns: list[Column], context: Context) -> dict[str, Any]:
    """An array for each column, followed by its column of censoring flags where it needs one."""
    every = [_without_prefix(distinct(column, context.options), context) for column in columns]
    tests = holds_tests(every)
    contents = {cells.name: content_of(cells, tests, context) for cells in every}
    numerals = {cells.name: Numerals(cells) for cells in every if contents[cells.name] == "numbers"}
    votes = sum((each.votes() for each in numerals.values()), Counter[str]())
    read: dict[str, Any] = {}
    for cells in every:
        name = cells.name
        if name in numerals:
            read |= _numbers(numerals[name], votes, context)
        elif contents[name] == "labels":
            # In identification keys, d and D are different results.
            texts = labels(cells, context, exact=tests and {"d", "D"} <= set(cells.cells))[cells.codes]
            if name in read:
                # The file has flags of its own, and its numbers have given more.
                texts = np.where(pd.isna(texts), np.asarray(read[name], object), texts)
            read[name] = pd.array(texts, "str")
        else:
            read[name] = (dates if contents[name] == "dates" else durations)(cells, context)[cells.codes]
    for name in contents:
        if contents[name] == "clock":
            read[name] = _on_the_calendar(read, name, context)
    return read


def whole_if_possible(values: Floats) -> Array:
    # The first value settles most columns at no cost.
    if (
        len(values)
        and values[0] % 1 == 0
        and (np.rint(values) == values).all()
        and np.abs(values).max() < 2**53
    ):
        return values.astype(np.int64)
    return values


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
    within_a_day = (values * scale < 86400)[np.isfinite(values)].all()
    daily = within_a_day and not re.search(r"(?i)elapsed|age|duration", name)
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
