"""Reading clock times, durations and dates."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.tables.reading.cells import (
    AMOUNT,
    CLOCK,
    CLOCK_TIME,
    DATE,
    DATED,
    SPELLED_TIME,
    rough_number,
    simplified,
    split_number,
)
from inoculum.tables.reading.context import Context, Distinct
from inoculum.tables.units import SECONDS, convert_time, header_time_unit, known_time_unit

_MONTHS = {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12} | {
    name: number for number, name in enumerate(re.findall("...", "janfebmaraprmayjunjulaugsepoctnovdec"), 1)
}


def _seconds(parts: dict[str, str | None]) -> float:
    days, hours, minutes, seconds = (float((parts.get(key) or "0").replace(",", ".")) for key in "dhms")
    if half := parts.get("half"):
        hours = hours % 12 + 12 * (half.lower() == "p")
    return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * (-1 if parts.get("minus") else 1)


def durations(cells: Distinct, context: Context) -> Floats:
    """Each distinct cell in the unit that the header gives, or else in hours."""
    stated = known_time_unit(cells.column.unit or "") or header_time_unit(cells.name)
    brief = stated in ("min", "s") or bool(
        re.search(r"(?i)(?<![:\w])(mm?|min):s", f"{cells.name} {cells.column.unit}")
    )
    unit = stated or "h"
    seconds = np.full(len(cells.cells), np.nan)
    short = False
    for at in np.flatnonzero(cells.filled):
        cell = cells.cells[at]
        if cells.kinds[at] == CLOCK and (
            found := CLOCK_TIME.fullmatch(simplified(cell)) or SPELLED_TIME.fullmatch(simplified(cell))
        ):
            two_parts = ":" in cell and not found["s"] and not found["d"]
            short |= two_parts
            seconds[at] = _seconds(found.groupdict()) / (60 if two_parts and brief else 1)
        elif (
            cells.kinds[at] == AMOUNT
            and (number := split_number(cell))
            and (own := known_time_unit(number.unit))
        ):
            seconds[at] = rough_number(cell) * SECONDS[own]
        elif rough_number(cell) == 0:
            seconds[at] = 0
    if (bad := cells.filled & np.isnan(seconds)).any():
        context.fault(cells, bad, "which is not a time like the others. Correct it.")
    context.units[cells.name] = unit
    form = f", taking 1:30 for {'minutes and seconds' if brief else 'hours and minutes'}" * short
    context.notes.append(f"Read the times in '{cells.name}' as numbers in {unit}{form}.")
    return convert_time(seconds, "s", unit)


def dates(cells: Distinct, context: Context) -> Array:
    found = {
        int(at): match
        for at in np.flatnonzero(cells.kinds == DATE)
        if (match := DATED.fullmatch(simplified(cells.cells[at])))
    }
    loose = {at: match for at, match in found.items() if match["a"] and len(match["a"]) < 4}
    day_first = _day_first(cells, loose, context) if loose else True
    stamps = np.full(len(cells.cells), np.datetime64("NaT", "us"))
    if day_first is None:
        return stamps
    zones = len({match["zone"] for match in found.values()}) > 1
    if zones:
        context.notes.append(
            f"The times in '{cells.name}' have more than one offset, and are now all in UTC."
        )
    for at, match in found.items():
        stamps[at] = _stamp(match, day_first, zones)
    if (bad := cells.filled & np.isnat(stamps)).any():
        context.fault(cells, bad, "which is not a date like the others. Correct it.")
    # A spreadsheet in another locale swaps day and month where it can, and leaves the rest as text.
    native = [at for at, match in found.items() if at not in loose and match["a"]]
    backwards = (np.diff(stamps[list(found)]) < np.timedelta64(0, "us")).any()
    if loose and native and backwards and all(int(found[at]["c"]) <= 12 for at in native):
        context.fault(
            cells,
            np.isin(np.arange(len(stamps)), native),
            "among dates typed as text, and may have its day and month swapped. "
            "Write all the dates in one way.",
        )
    return stamps


def _stamp(match: re.Match[str], day_first: bool, zones: bool) -> np.datetime64:
    """NaT for a date that does not exist. Times are put into one zone only where `zones` differ."""
    if match["a"]:
        a, b, c = int(match["a"]), int(match["b"]), int(match["c"])
        year, month, day = (a, b, c) if len(match["a"]) == 4 else (c, b, a) if day_first else (c, a, b)
    else:
        year, day = int(match["year"] or match["year2"]), int(match["day"] or match["day2"])
        month = _MONTHS[(match["month"] or match["month2"])[:3].lower()]
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    seconds = _seconds(match.groupdict())
    if zones and (zone := match["zone"]):
        seconds -= int(zone[:3]) * 3600 + int(zone[0] + zone[-2:]) * 60
    if int(match["h"] or 0) <= 24 and int(match["m"] or 0) <= 59:
        with suppress(ValueError):
            return np.datetime64(f"{year:04}-{month:02}-{day:02}") + np.timedelta64(
                round(seconds * 1e6), "us"
            )
    return np.datetime64("NaT", "us")


def _day_first(cells: Distinct, loose: dict[int, re.Match[str]], context: Context) -> bool | None:
    pairs = {at: (int(match["a"]), int(match["b"])) for at, match in loose.items()}
    days, months = sum(a > 12 for a, _ in pairs.values()), sum(b > 12 for _, b in pairs.values())
    unlike = [at for at, (a, b) in pairs.items() if a != b]
    # Where dates are written with points, the day comes first.
    dotted = all(match["mark"] == "." for match in loose.values())
    if context.options.dates != "auto":
        day_first = context.options.dates == "day-first"
    elif days or months or dotted or not unlike:
        day_first = days >= months
    else:
        doubtful = np.isin(np.arange(len(cells.cells)), unlike)
        context.fault(
            cells,
            doubtful,
            "and no date shows whether the day or the month comes first. Say which with "
            "--dates day-first or --dates month-first.",
        )
        return None
    context.notes.append(
        f"Read the dates in '{cells.name}' with the {'day' if day_first else 'month'} first."
    )
    return day_first


def from_serial(numbers: Floats) -> Array:
    """Dates that a spreadsheet wrote as its count of days."""
    return (pd.Timestamp("1899-12-30") + pd.to_timedelta(np.round(numbers * 86400), "s")).to_numpy(
        "datetime64[us]"
    )


def past_midnight(table: pd.DataFrame, name: str, day: float) -> Floats | None:
    """Times of day that go on into the next day, counted on. None where they never do."""
    times = table[name].to_numpy(np.float64)
    steps = np.diff(times)
    if not (steps < 0).any() or not (steps > 0).any() or np.nanmax(times) >= day:
        return None
    usual = np.median(steps[steps > 0])
    result, start = times.copy(), 0
    for row in (np.flatnonzero(steps < 0) + 1).tolist():
        before = table.iloc[start:row].drop(columns=name)
        # A column that was constant and changes here marks a new run.
        new_run = ((before.nunique() == 1) & (before.iloc[-1] != table.iloc[row].drop(name))).any()
        if new_run or abs(steps[row - 1] + day - usual) > usual / 2:
            result[row:], start = times[row:], row
        else:
            result[row:] += day
    return None if np.array_equal(result, times, equal_nan=True) else result
