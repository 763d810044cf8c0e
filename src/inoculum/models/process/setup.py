"""How a table becomes runs: which columns are states, inputs and flows. It is saved with the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError, listed
from inoculum.common.records import Record
from inoculum.models.linguistic import memberships
from inoculum.models.process.runs import CONCENTRATION, DILUTION, FEED, VOLUME, Runs
from inoculum.tables.censoring import censoring
from inoculum.tables.columns import labels, match_name, numbers
from inoculum.tables.encoding import Category, Encoding

_MOST_CELLS = 20_000_000


class State(Record):
    name: str
    unit: str | None = None
    floor: float = 0.0  # below zero only for a signed state, such as a redox potential


class Flows(Record):
    """Columns by name, or numbers. Each factor brings a column to the units of the volume and the time."""

    feed: str | None = None
    concentration: str | float | None = None
    volume: str | float | None = None
    dilution: str | None = None
    feed_factor: float = 1.0
    concentration_factor: float = 1.0
    dilution_factor: float = 1.0


@dataclass(frozen=True)
class Arranged:
    """A table as runs. `rows` are its rows that have a time; `run`, `slot` and `measured` follow them."""

    runs: Runs
    names: Array
    origins: Floats  # each run's time zero, on the table's clock
    rows: Integers
    run: Integers
    slot: Integers  # the row within the run
    measured: Floats  # above each state's floor
    side: Array
    outside: Flags  # whether an input or the time is beyond the trained range


class Setup(Record):
    encoding: Encoding  # the inputs, flows among them, and the time
    states: tuple[State, ...] = Field(min_length=1)
    conditions: tuple[str, ...]  # the inputs that act on the rates
    terms: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    flows: Flows = Flows()
    # Set where all runs were timed from about the same moment, so that a plan may begin later on that clock.
    origin: float | None = None

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.states]

    @property
    def floors(self) -> Floats:
        return np.array([each.floor for each in self.states])

    def condition_columns(self, raw: Floats) -> dict[str, Floats]:
        """Numbers on [-1, 1], and for words their memberships, centred so that zeros mean a typical one."""
        scaled = self.encoding.scaled(raw)
        found: dict[str, Floats] = {}
        for place, each in zip(self.encoding.places, self.encoding.inputs, strict=True):
            if each.name in self.conditions and isinstance(each, Category):
                degrees = memberships(each, self.terms.get(each.name))
                centred = raw[:, place] @ (degrees - degrees.mean(axis=0))
                found |= {
                    f"{each.name} {level}": own for level, own in zip(each.levels, centred.T, strict=True)
                }
            elif each.name in self.conditions:
                found[each.name] = np.clip(scaled[:, place.start], -2.0, 2.0)
        return found

    def _check_columns(self, table: pd.DataFrame) -> None:
        volume = [self.flows.volume] if isinstance(self.flows.volume, str) else []
        needs = {"input": [each.name for each in self.encoding.inputs] + volume, "starting value": self.names}
        for kind, names in needs.items():
            if missing := [name for name in names if match_name(table.columns, name) is None]:
                raise InputError(
                    f"The plan lacks the {kind} {listed(missing)}, which the model needs. Add that column."
                )

    def _run_labels(self, table: pd.DataFrame, time: Floats) -> Array:
        if self.encoding.run and match_name(table.columns, self.encoding.run):
            return labels(table, self.encoding.run)
        known = time[~np.isnan(time)]
        if (np.diff(known) < 0).any() and len(np.unique(known)) < len(known):
            remedy = (
                f"Add the column '{self.encoding.run}'."
                if self.encoding.run
                else "Name their column with --run."
            )
            raise InputError(f"The times start over, so the table seems to hold several runs. {remedy}")
        return np.full(len(table), "run", object)

    def _flows(self, table: pd.DataFrame, rows: Integers) -> dict[int, tuple[str, Floats]]:
        """Each flow's name and values, with gaps."""
        flows, found = self.flows, {}
        for place, source, factor in (
            (FEED, flows.feed or 0.0, flows.feed_factor),
            (
                CONCENTRATION,
                1.0 if flows.concentration is None else flows.concentration,
                flows.concentration_factor,
            ),
            (VOLUME, flows.volume or 0.0, 1.0),
            (DILUTION, flows.dilution or 0.0, flows.dilution_factor),
        ):
            values = numbers(table, source)[rows] if isinstance(source, str) else np.full(len(rows), source)
            if (wrong := values <= 0 if place == VOLUME and source else values < 0).any():
                raise InputError(
                    f"'{source}' cannot be {values[wrong][0]:g}, in data row {rows[wrong][0] + 1}. "
                    "Correct that cell."
                )
            found[place] = str(source), values * factor
        return found

    def arrange(self, table: pd.DataFrame) -> Arranged:
        """Rows with one time are replicates, and are averaged. An input holds until its next value."""
        self._check_columns(table)
        raw = self.encoding.raw(table)
        time = raw[:, self.encoding.time_column or 0]
        label = self._run_labels(table, time)
        rows = np.flatnonzero(~np.isnan(time) & (label != ""))
        if not len(rows):
            raise InputError(f"No row has both a run and a time. Fill in '{self.encoding.time}'.")
        run, names = pd.factorize(label[rows])
        order = np.lexsort((time[rows], run))
        rows, run = rows[order], run[order]
        sample = np.cumsum(np.r_[True, (np.diff(run) != 0) | (np.diff(time[rows]) != 0)]) - 1
        slot = sample - sample[np.searchsorted(run, run)]
        length = np.zeros(len(names), np.int64)
        length[run] = slot + 1
        if (length < 2).any():
            raise InputError(
                f"Run {listed(names[length < 2])} has only one time point. "
                "Add rows for later times, or leave it out."
            )
        if len(names) * length.max() * (len(self.states) + raw.shape[1]) > _MOST_CELLS:
            raise InputError(
                f"Runs × rows × columns is past the limit of {_MOST_CELLS:,} values. Thin the longest runs."
            )
        ahead = np.minimum(np.arange(length.max()), length[:, None] - 1)
        last = np.zeros(ahead.shape, np.int64)
        last[run, slot] = np.arange(len(rows))
        last = np.take_along_axis(last, ahead, axis=1)

        def held(values: Floats, titles: list[str]) -> Floats:
            filled = pd.DataFrame(values).groupby(run).ffill().groupby(run).bfill().to_numpy()
            for row, column in np.argwhere(np.isnan(filled))[:1]:
                raise InputError(
                    f"Run '{names[run[row]]}' has no value for the input '{titles[column]}'. Fill it in."
                )
            return np.array(filled)

        pairs = zip(self.encoding.places, self.encoding.inputs, strict=True)
        raw = held(raw[rows], [each.name for place, each in pairs for _ in range(place.start, place.stop)])
        times = time[rows][last]
        origins = times[:, 0] if self.origin is None else np.minimum(times[:, 0], self.origin)
        times = times - origins[:, None]
        raw[:, self.encoding.time_column or 0] -= origins[run]
        titles, values = zip(*self._flows(table, rows).values(), strict=True)
        flows = held(np.column_stack(values), list(titles))[last]
        flows[..., VOLUME] = _volumes(times, flows)
        inputs = np.column_stack([raw[:, :0], *self.condition_columns(raw).values()])[last]
        measured = np.maximum(
            np.column_stack([numbers(table, name)[rows] for name in self.names]) - self.floors, 0.0
        )
        side = np.column_stack(
            [censoring(table, match_name(table.columns, name) or name)[rows] for name in self.names]
        )
        states, sides = (
            np.full((*ahead.shape, len(self.states)), np.nan),
            np.zeros((*ahead.shape, len(self.states))),
        )
        states[run, slot] = pd.DataFrame(measured).groupby(sample).mean().to_numpy()[sample]
        sides[run, slot] = np.trunc(
            pd.DataFrame(np.where(np.isnan(measured), np.nan, side))
            .groupby(sample)
            .mean()
            .fillna(0)
            .to_numpy()
        )[sample]
        for place, state in np.argwhere(np.isnan(states).all(axis=1))[:1]:
            raise InputError(
                f"'{self.names[state]}' is never measured in run '{names[place]}', so that run has no start. "
                "Give its first value (0 for a species that is absent), or leave the run out."
            )
        runs = Runs(times, length, first_values(states, sides), states, sides, inputs, flows)
        return Arranged(runs, names, origins, rows, run, slot, measured, side, self.encoding.outside(raw))


def first_values(states: Floats, side: Array) -> Floats:
    """Each state's first measured value in each run. One below a detection limit is taken as half of it."""
    first = (~np.isnan(states)).argmax(axis=1)[:, None]
    return np.asarray(np.take_along_axis(states * np.where(side < 0, 0.5, 1.0), first, axis=1)[:, 0])


def _volumes(time: Floats, flows: Floats) -> Floats:
    """The feed adds to the volume last given. A value that is only repeated is no new reading."""
    fed = np.cumsum(flows[..., FEED] * np.diff(time, append=time[:, -1:]), axis=1)
    fed = np.hstack([np.zeros((len(time), 1)), fed[:, :-1]])
    given = flows[..., VOLUME]
    read = np.maximum.accumulate(
        (np.diff(given, prepend=given[:, :1]) != 0) * np.arange(time.shape[1]), axis=1
    )
    return np.asarray(given + fed - np.take_along_axis(fed, read, axis=1))
