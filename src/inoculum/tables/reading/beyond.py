"""Cells that lie beyond a limit: `<10`, `>300`, ND and TNTC."""

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import BELOW, BEYOND, OVERFLOW
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.numerals import Numerals

# The most colonies that are usually counted on a plate.
_COUNTABLE = 300.0


def censor(numerals: Numerals, values: Floats, context: Context) -> Array:
    """The side (-1, 0 or 1) of each distinct cell. Words for a limit get that limit in `values`."""
    cells, options, name = numerals.cells, context.options, numerals.cells.name
    sides = np.zeros(len(values), np.int8)
    for at, number in numerals.ornate.items():
        sides[at] = number.side
    worded = np.flatnonzero(cells.kinds == BEYOND)
    for at in worded.tolist():
        sides[at] = -1 if BELOW.fullmatch(cells.cells[at]) else 1
    if len(worded) and words.is_always_detected(name):
        sides[worded] = sides[worded].clip(0)
        context.notes.append(f"Read ND in '{name}' as not determined, which is a gap.")
    if not sides.any():
        return sides
    measured = values[(sides == 0) & np.isfinite(values)]
    below, above = ((sides == side) & np.isnan(values) for side in (-1, 1))
    stated_below, stated_above = (values[(sides == side) & np.isfinite(values)] for side in (-1, 1))
    if below.any():
        stated = stated_below.max() if len(stated_below) else np.nan
        values[below] = stated if options.detection_limit is None else options.detection_limit
    if above.any():
        overflow = all(OVERFLOW.fullmatch(cell) for cell in cells.cells[above])
        values[above] = _upper_limit(measured, stated_above, overflow, name, options.counting_limit)
    _logged(values, sides != 0, measured, name, context)
    for side, word, option in ((-1, "below", "--detection-limit"), (1, "above", "--counting-limit")):
        if (count := cells.counts[sides == side].sum()) > 0:
            limits = np.unique(values[sides == side])
            limit = (
                f"a limit that {option} can give"
                if np.isnan(limits).any()
                else " or ".join(f"{each:g}" for each in limits[:4])
            )
            context.notes.append(
                f"{count} value(s) of '{name}' lie {word} {limit}, as '{name}{SUFFIX}' says."
            )
    return sides


def _upper_limit(measured: Floats, stated: Floats, overflow: bool, name: str, given: float | None) -> float:
    if given is not None:
        return given
    if len(stated):
        return float(stated.min())
    if overflow and len(measured):
        return float(measured.max())
    colonies = not words.is_log10(name) and (measured % 1 == 0).all() and (measured <= 2 * _COUNTABLE).all()
    return float(measured.max(initial=_COUNTABLE)) if colonies else np.nan


def _logged(values: Floats, limits: Flags, measured: Floats, name: str, context: Context) -> None:
    """Among log counts, `<10` and `<100` are counts, and not logs."""
    counts = limits & (values >= 10) & (values % 10 == 0)
    if len(measured) and (words.is_log10(name) or words.is_ln(name)):
        counts &= values > (np.median(measured) if words.is_log10(name) else measured.max())
        if counts.any() and measured.min() < 10:
            values[counts] = (np.log10 if words.is_log10(name) else np.log)(values[counts])
            context.notes.append(f"The limits in '{name}' were counts among logs, and were logged.")
