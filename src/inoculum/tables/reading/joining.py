"""Joining offline samples and a fermenter's log by time."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import labels, match_name, plain
from inoculum.tables.reading.context import Context
from inoculum.tables.times import elapsed
from inoculum.tables.units import names_time, time_unit


def joined_by_time(table: pd.DataFrame, other: pd.DataFrame, context: Context) -> pd.DataFrame:
    """A denser table is interpolated at our times. A sparser one adds its rows, since samples are not."""
    ours, theirs, our_times, their_times = _times(table, other)
    runs = [name for name in table.columns if plain(name) in ("run", "experiment", "batch", "reactor")]
    run = next((name for name in runs if match_name(other.columns, name)), None)
    their_run = match_name(other.columns, run) if run else None
    our_runs, their_runs = (
        np.array([plain(each) for each in labels(frame, name)]) if name else np.zeros(len(frame))
        for frame, name in ((table, run), (other, their_run))
    )
    added = other.drop(columns=[theirs, *filter(None, [their_run])])
    names = {name: f"joined {name}" if match_name(table.columns, name) else name for name in added.columns}
    added, parts, overlap = added.rename(columns=names), [], False
    for each in dict.fromkeys(our_runs):
        mine, yours = our_runs == each, (their_runs == each) & np.isfinite(their_times)
        times, others, part, extra = our_times[mine], their_times[yours], table[mine], added[yours]
        overlap |= bool(len(others)) and others.min() <= np.nanmax(times) and others.max() >= np.nanmin(times)
        if len(other) > len(table):
            parts.append(pd.concat([part.reset_index(drop=True), _at(extra, others, times)], axis="columns"))
            continue
        new = np.setdiff1d(others, times)
        inserted = _at(part, times, new)
        if table[ours].dtype.kind == "M":
            inserted[ours] = other[theirs][yours].groupby(others).first()[new].to_numpy()
        else:
            inserted[ours] = new
        if run:
            inserted[run] = part[run].iloc[0]
        both = pd.concat([part, inserted], ignore_index=True).set_axis(np.concatenate([times, new]))
        parts.append(both.sort_index(kind="stable").join(extra.set_axis(others)))
    if not overlap:
        raise InputError(
            f"The times in '{ours}' and in the joined file's '{theirs}' do not overlap. "
            "Check the files and their runs."
        )
    context.units |= {names[name]: unit for name, unit in other.attrs["units"].items() if name in names}
    context.faults |= {
        names.get(name, name): f"In the joined file: {fault}"
        for name, fault in other.attrs.get("faults", {}).items()
    }
    how = "interpolated at this file's times" if len(other) > len(table) else "each sample at its own time"
    context.notes.append(f"Joined {listed(added.columns)} by '{ours}' and '{theirs}', {how}.")
    return pd.concat(parts, ignore_index=True)


def _times(table: pd.DataFrame, other: pd.DataFrame) -> tuple[str, str, Floats, Floats]:
    dated = [[name for name in frame.columns if frame[name].dtype.kind == "M"] for frame in (table, other)]
    if all(dated):
        ours, theirs = (
            max(names, key=lambda name: frame[name].nunique())
            for names, frame in zip(dated, (table, other), strict=True)
        )
        origin = table[ours].min()
        one, two = (
            (stamps - origin).dt.total_seconds().to_numpy() for stamps in (table[ours], other[theirs])
        )
        return ours, theirs, one, two
    timed = [
        [name for name in frame.columns if names_time(name) and frame[name].dtype.kind in "if"]
        for frame in (table, other)
    ]
    if not all(timed):
        raise InputError("--join needs dates in both files, or a column of elapsed time in both.")
    ours, theirs = timed[0][0], timed[1][0]
    unit = time_unit(table, ours)
    if (unit is None) != (time_unit(other, theirs) is None):
        raise InputError(
            f"Only one of '{ours}' and '{theirs}' gives its unit of time. Add it to the "
            "other, as in 'time (h)'."
        )
    return ours, theirs, elapsed(table, ours)[0].round(9), elapsed(other, theirs, unit=unit)[0].round(9)


def _at(table: pd.DataFrame, times: Floats, wanted: Floats) -> pd.DataFrame:
    """Numbers interpolated, and anything else carried forward. Nothing is made up outside the times."""
    order = np.argsort(times, kind="stable")
    result = {}
    for name in table.columns:
        # A gap among labels ends the label before it, and a gap among numbers is bridged.
        usable = np.isfinite(times) & (table[name].notna().to_numpy() | (table[name].dtype.kind == "O"))
        rows = order[usable[order]]
        column = table[name].iloc[rows].reset_index(drop=True)
        if len(rows) and column.dtype.kind in "if":
            result[name] = pd.Series(np.interp(wanted, times[rows], column, np.nan, np.nan))
        else:
            before = np.searchsorted(times[rows], wanted, "right") - 1
            before[wanted > times[rows].max(initial=-np.inf)] = -1
            result[name] = column.reindex(np.where(np.isnan(wanted), -1, before)).reset_index(drop=True)
    return pd.DataFrame(result, index=range(len(wanted)))
