"""A table's rows sorted into curves."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.errors import InputError, listed
from inoculum.kinetics.primary import LN10
from inoculum.kinetics.readings import NOISE_FLOOR
from inoculum.tables.censoring import flag_columns
from inoculum.tables.columns import find_column, group_codes, holds_numbers, match_name
from inoculum.tables.guessing import guess_run
from inoculum.tables.roles import exclude_runs
from inoculum.tables.targets import Target, describe_target, read_target
from inoculum.tables.times import elapsed
from inoculum.tables.units import names_time, parse_time_unit

_BARE_READING = re.compile(r"(value|reading|read \d+:\s*\d{3}|\d{3}( ?nm)?)", re.I)


@dataclass(frozen=True)
class CurvesRequest:
    """Column names are as the user typed them. The time and the run are guessed where they are left out."""

    target: str | None = None
    time: str | None = None
    run: tuple[str, ...] = ()
    model: str = "auto"
    by: tuple[str, ...] = ()
    control: str | None = None
    exclude: tuple[str, ...] = ()
    scale: str | None = None
    time_unit: str | None = None


@dataclass(frozen=True)
class Plate:
    """Readings in order of curve and time. Curve i has `count[i]` of them, from `first[i]` on."""

    curves: pd.DataFrame  # what names each curve, and every other column that is constant within curves
    keys: tuple[str, ...]
    target: Target
    time_name: str
    time_unit: str | None
    time: Floats
    value: Floats  # in modelled units
    side: Array
    first: Integers
    count: Integers
    notes: tuple[str, ...]

    @property
    def gain(self) -> float:
        """From modelled units to natural logs; 1 for densities and plain sizes."""
        return LN10 * self.target.log10_per_unit if self.target.log10_per_unit else 1.0

    @property
    def rate_unit(self) -> str:
        per = (self.target.unit or self.target.name) if self.target.scale == "linear" else "ln"
        return f"{per}/{self.time_unit or 'time unit'}"

    def rows(self, curve: int) -> slice:
        return slice(int(self.first[curve]), int(self.first[curve] + self.count[curve]))

    def rates_between_points(self) -> pd.DataFrame:
        """The specific growth rate from each time to the next, with readings at one time averaged.

        It is left empty beside a reading that is censored or at the noise floor.
        """
        curve = np.repeat(np.arange(len(self.count)), self.count)
        starts = np.flatnonzero((np.diff(curve, prepend=-1) != 0) | (np.diff(self.time, prepend=np.nan) != 0))
        level = np.add.reduceat(np.where(self.side == 0, self.value, np.nan), starts) / np.diff(
            starts, append=len(curve)
        )
        level = (
            np.log(np.where(level > NOISE_FLOOR, level, np.nan))
            if self.target.scale == "od"
            else level * self.gain
        )
        curve, time = curve[starts], self.time[starts]
        steps = np.flatnonzero(np.diff(curve) == 0)
        rates = np.diff(level)[steps] / np.diff(time)[steps]
        named = self.curves[list(self.keys)].iloc[curve[steps]].reset_index(drop=True)
        return named.assign(
            time_from=time[steps], time_to=time[steps + 1], rate=rates, rate_unit=self.rate_unit
        )


def _roles(table: pd.DataFrame, request: CurvesRequest) -> tuple[str, str, list[str], list[str]]:
    notes, keys = [], list(dict.fromkeys(find_column(table, name) for name in request.run))
    target = find_column(table, request.target) if request.target else None
    free = [name for name in table.columns if name not in (target, *keys, *flag_columns(table))]
    if request.time:
        time = find_column(table, request.time)
    elif clocks := [name for name in free if names_time(name) or table[name].dtype.kind in "Mm"]:
        time = find_column(table, max(clocks, key=lambda name: table[name].nunique()))
        notes.append(f"'{time}' is taken as the time.")
    else:
        raise InputError(
            f"Say which column holds the time with --time. The columns are {listed(table.columns, 20)}."
        )
    if not keys and (run := guess_run(table, [time, target or ""])):
        keys = [run]
        notes.append(f"'{run}' is taken as the run.")
    if target is None:
        groups = group_codes(table, keys)
        numeric = [name for name in free if name not in (time, *keys) and holds_numbers(table, name)]
        moving = [name for name in numeric if table[name].groupby(groups).nunique().max() > 1]
        if len(moving) != 1:
            raise InputError(
                f"Say which column to fit with --target. It could be {listed(moving or free, 20)}."
            )
        target = find_column(table, moving[0])
        notes.append(f"'{target}' is taken as the target.")
    if len({target, time, *keys}) < 2 + len(keys):
        raise InputError("--target, --time and --run must name different columns.")
    return target, time, keys, notes


def _from_plate_reader(table: pd.DataFrame, target: Target, per_curve: float) -> bool:
    """Nameless readings in the range of a photometer, from wells or too many to have been taken by hand."""
    if target.scale != "linear" or target.unit or not _BARE_READING.fullmatch(target.name):
        return False
    values = table[target.name]
    in_range = -0.2 < values.min() < 0.4 and 0.05 < values.max() < 10
    return bool(in_range and (per_curve >= 24 or match_name(table.columns, "well")))


def lay_out(table: pd.DataFrame, request: CurvesRequest) -> Plate:
    if table.empty:
        raise InputError("The table has no rows to fit.")
    name, time_name, keys, notes = _roles(table, request)
    table, said = exclude_runs(table, keys[0] if keys else None, request.exclude)
    target, curve = describe_target(table, name, request.scale), group_codes(table, keys)
    if not request.scale and _from_plate_reader(table, target, len(table) / (curve.max() + 1)):
        target = describe_target(table, name, "od")
        notes.append(f"'{name}' is taken as an optical density. If it is something else, give --scale.")
    readings = read_target(table, target)
    notes += [*said, *readings.notes]
    if not request.scale and target.scale == "linear":
        notes.append(
            f"'{name}' is taken as a plain size, with rates in its own unit. "
            "For specific growth rates, give --scale od or count."
        )

    steady = _constant_columns(table, curve, {name, time_name, *keys, *flag_columns(table)})
    # Replicate 1 of one strain is not replicate 1 of another.
    if splitting := [
        each for each in (find_column(table, by) for by in request.by) if each not in (*keys, *steady)
    ]:
        keys += splitting
        curve = group_codes(table, keys)
        steady = _constant_columns(table, curve, {name, time_name, *keys, *flag_columns(table)})
    unit = parse_time_unit(request.time_unit) if request.time_unit else None
    clock = pd.DataFrame({time_name: table[time_name].to_numpy(), "\0": curve})
    clock.attrs = {"units": table.attrs.get("units", {})}
    time, own_unit = elapsed(clock, time_name, "\0", unit)

    known = np.flatnonzero(np.isfinite(time) & np.isfinite(readings.values))
    if not known.size:
        raise InputError(f"No row has both a '{time_name}' and a '{name}'.")
    if len(known) < len(table):
        notes.append(f"{len(table) - len(known)} row(s) without a time or a reading are left out.")
    rows = known[np.lexsort((time[known], curve[known]))]
    count = np.bincount(curve[rows], minlength=curve.max() + 1)
    first, time = count.cumsum() - count, time[rows]
    began = np.repeat(time[first[count > 0]], count[count > 0])
    if (began > 3 * (time.max() - began)).all() or time.max() <= 0:
        time = time - began
        notes.append(f"'{time_name}' does not start near 0, so each curve is timed from its first reading.")
    if not keys and len(np.unique(time)) < len(time) / 2:
        notes.append("All rows are fitted as one curve. If they are several, name their column with --run.")

    curves = table[[*keys, *steady]].iloc[np.unique(curve, return_index=True)[1]].reset_index(drop=True)
    if not keys:
        keys = ["curve" if "curve" not in curves else "curve number"]
        curves.insert(0, keys[0], 1)
    values, side = readings.values[rows], readings.side[rows]
    return Plate(
        curves,
        tuple(keys),
        target,
        time_name,
        own_unit or unit,
        time,
        values,
        side,
        first,
        count,
        tuple(notes),
    )


def _constant_columns(table: pd.DataFrame, curve: Integers, taken: set[str]) -> list[str]:
    first = np.unique(curve, return_index=True)[1][curve]
    codes = {name: pd.factorize(table[name])[0] for name in table.columns if name not in taken}
    return [name for name, code in codes.items() if (code == code[first]).all()]
