"""A logger file or a planned profile, as each store's conditions in order of time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import (
    find_column,
    group_codes,
    holds_numbers,
    labels,
    match_name,
    numbers,
    plain,
)
from inoculum.tables.encoding import Encoding
from inoculum.tables.guessing import guess_run
from inoculum.tables.times import elapsed
from inoculum.tables.units import convert_time, names_time, time_unit
from inoculum.workflows.forecast.conditions import read_conditions
from inoculum.workflows.forecast.request import ForecastRequest, by_input, declared_unit

_LONG_GAP = 8  # usual steps
_STORE = re.compile(
    r"(store|silo|bin|site|room|lot|logger|sensor|location|shipment|pallet)s?( ?(id|no|name))?"
)


@dataclass(frozen=True)
class Store:
    name: str | None
    rows: pd.DataFrame  # the history's own, in order
    time: Floats  # in the model's unit, since storage began
    raw: Floats
    origin: float  # time 0 on the history's own clock, in the model's unit
    zero: pd.Timestamp | None  # and as a date
    unit: str | None  # of the model's time
    gaps: tuple[tuple[float, float], ...]

    def moment(self, time: float | None) -> str | None:
        """The date at a time, if the history has dates and the calendar reaches so far."""
        if self.zero is None or self.unit is None or time is None:
            return None
        if (seconds := float(convert_time(time, self.unit, "s"))) > 3e9:
            return None
        return (self.zero + pd.Timedelta(seconds=round(seconds))).round("min").strftime("%Y-%m-%d %H:%M")

    def place(self, time: float) -> str:
        return self.moment(time) or f"{time:.4g} {self.unit or ''}".strip()


@dataclass(frozen=True)
class History:
    stores: tuple[Store, ...]
    run: str | None
    unit: str | None  # of the model's time
    per_own_unit: float  # the model's units in one of the history's
    notes: tuple[str, ...]


def read_history(table: pd.DataFrame, encoding: Encoding, request: ForecastRequest) -> History:
    if table.empty:
        raise InputError("The history has no rows.")
    columns, notes = by_input(encoding, request.columns), list[str]()
    clock = _time_column(table, encoding, request.time or columns.get(encoding.time or ""), notes)
    conditions, taken = read_conditions(table, encoding, columns, by_input(encoding, request.fixed), notes)
    run = _store_column(table, encoding, request.run, clock, taken, notes)
    time, unit, per_own_unit = _times(table, encoding, clock, run, request.time_unit)
    notes += encoding.new_levels(conditions)
    raw = encoding.raw(conditions)
    if (undated := int(np.isnan(time).sum())) == len(time):
        raise InputError(f"'{clock}' is empty throughout. Name the column of times with --time.")
    if undated:
        notes.append(f"{undated} row(s) without a time are left out.")

    store = group_codes(table, [run] if run else [])
    known = np.flatnonzero(~np.isnan(time))
    order = known[np.lexsort((time[known], store[known]))]
    same = np.diff(store[order]) == 0
    if (np.diff(order)[same] < 0).any():
        notes.append("The history was not in order of time, and has been sorted.")
    repeated = np.r_[same & (np.diff(time[order]) == 0), False]
    if repeated.any() and not request.ramp:
        notes.append(f"{repeated.sum()} time(s) are repeated: the last row of each counts.")
        order = order[~repeated]

    names, longest = labels(table, run) if run else None, encoding.numeric[encoding.time_column or 0].high
    table = table.assign(
        **{
            str(name): conditions[name].to_numpy()
            for name in conditions
            if name not in (*table, encoding.time)
        }
    )
    stores: list[Store] = []
    for rows in np.split(order, np.flatnonzero(np.diff(store[order])) + 1):
        own, name = time[rows], None if names is None else str(names[rows[0]])
        # Plain times count from the start of storage, as in `predict`, unless they cannot.
        if request.start is not None or not 0 <= own[0] < longest:
            if own[0] != 0 and not stores:
                notes.append("Storage is taken to begin at the first row, and times count from there.")
            own = own - own[0]
        elif own[0] > 0 and not stores:
            notes.append(
                "The history begins after time 0: its first conditions are taken to have held until then."
            )
        filled, read = _filled(raw[rows], encoding, name, notes)
        zero = table[clock].iloc[rows[0]] if table[clock].dtype.kind == "M" else None
        stores.append(
            Store(name, table.iloc[rows], own, filled, time[rows[0]] - own[0], zero, unit, _gaps(own, read))
        )
    return History(tuple(stores), run, unit, per_own_unit, tuple(notes))


def _time_column(table: pd.DataFrame, encoding: Encoding, named: str | None, notes: list[str]) -> str:
    if named or (named := match_name(table.columns, encoding.time or "")):
        return find_column(table, named)
    dated = [name for name in table.columns if table[name].dtype.kind in "Mm"]
    # Of a date and a time of day, the reader makes the second whole.
    finest = sorted(dated, key=lambda name: table[name].nunique())[-1:]
    found = finest or [name for name in table.columns if names_time(name)]
    if len(found) != 1:
        raise InputError(
            f"Say which column of the history holds the time with --time. It has {listed(table.columns, 20)}."
        )
    notes.append(f"'{found[0]}' is taken as the time.")
    return find_column(table, found[0])


def _times(
    table: pd.DataFrame, encoding: Encoding, clock: str, run: str | None, declared: str | None
) -> tuple[Floats, str | None, float]:
    """`declared` is the unit of whichever time does not give its own: the model's, or else the history's."""
    dated, own = table[clock].dtype.kind in "Mm", time_unit(table, clock)
    declared = declared_unit(declared, encoding.time_unit, encoding.time_unit if dated else own)
    unit = encoding.time_unit or declared
    if unit is None and (dated or own):
        raise InputError(
            f"The history's '{clock}' is in {'dates or clock times' if dated else own}, "
            f"but the model does not know the unit of its '{encoding.time}'. Give it with --time-unit."
        )
    if dated:
        return elapsed(table, clock, run, unit)[0], unit, 1.0
    own = own or declared
    if unit and not own and not match_name([clock], encoding.time or ""):
        raise InputError(
            f"The model's time is in {unit}, but the unit of '{clock}' is unknown. Give it with --time-unit."
        )
    factor = float(convert_time(1.0, own, unit)) if own and unit else 1.0
    elapsed(table, clock)  # for its message about text
    return numbers(table, clock) * factor, unit, factor


def _store_column(
    table: pd.DataFrame, encoding: Encoding, named: str | None, clock: str, taken: set[str], notes: list[str]
) -> str | None:
    if named:
        return find_column(table, named)
    free = [name for name in table.columns if name != clock and 1 < table[name].nunique() <= len(table) / 2]
    likely = [match_name(free, encoding.run or ""), guess_run(table[free], list(taken))]
    likely += [name for name in free if _STORE.fullmatch(plain(name.replace("_", " ")))]
    if table[clock].nunique() <= 0.75 * len(table):
        texts = (name for name in free if not holds_numbers(table, name))
        likely += [name for name in texts if table.duplicated([name, clock]).mean() < 0.05]
    if found := next((name for name in likely if name), None):
        notes.append(f"'{found}' is taken to name the stores.")
    return found


def _filled(raw: Floats, encoding: Encoding, store: str | None, notes: list[str]) -> tuple[Floats, Flags]:
    """Each blank takes the reading before it. Also says which rows were whole."""
    blank, where = np.isnan(raw), f" for '{store}'" if store else ""
    if blank.any():
        for place, each in zip(encoding.places, encoding.inputs, strict=True):
            if (count := int(blank[:, place.start].sum())) == len(raw):
                raise InputError(
                    f"'{each.name}' has no value{where}. Fill it in, or give --set {each.name}=VALUE."
                )
            if count:
                notes.append(
                    f"'{each.name}' is blank in {count} row(s){where}: the reading before holds there."
                )
        raw = pd.DataFrame(raw).ffill().bfill().to_numpy(copy=True)
    return raw, np.asarray(~blank.any(axis=1))


def _gaps(time: Floats, whole: Flags) -> tuple[tuple[float, float], ...]:
    moments = np.unique(np.r_[time[0], time[whole], time[-1]])
    steps = np.diff(moments)
    if len(steps) < 3:
        return ()
    long = np.flatnonzero(steps > _LONG_GAP * np.median(steps))
    return tuple((float(moments[each]), float(moments[each + 1])) for each in long)
