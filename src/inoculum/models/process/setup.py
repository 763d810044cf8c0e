"""How a table becomes runs: which columns are states, inputs and flows. It is saved with the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError, listed
from inoculum.common.records import Record
from inoculum.models.linguistic import memberships
from inoculum.models.process.layout import Layout, lay_out
from inoculum.models.process.runs import CONCENTRATION, DILUTION, FEED, VOLUME, Runs
from inoculum.models.process.stacking import Stacking
from inoculum.tables.censoring import censoring
from inoculum.tables.columns import find_column, insist_on_unit, labels, match_name, numbers
from inoculum.tables.encoding import Category, Encoding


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
    continuous: bool = False  # as much leaves as is fed, so the volume stays as it is
    volume_is_state: bool = False  # then only its first value is given, and the rest follow from the feed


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
    stacking: Stacking | None = None  # set where the training table was long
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
        inputs = [each.name for each in self.encoding.inputs if each.name != self.encoding.time]
        needs = {"time": [str(self.encoding.time)], "input": inputs + volume, "starting value": self.names}
        for kind, names in needs.items():
            if missing := [name for name in names if match_name(table.columns, name) is None]:
                many, remedy = ("s", "those columns") if len(missing) > 1 else ("", "that column")
                raise InputError(
                    f"The plan lacks the {kind}{many} {listed(missing)}, which the model needs. Add {remedy}."
                )
        for each in self.states:
            insist_on_unit(table, find_column(table, each.name), each.unit)

    def _run_labels(self, table: pd.DataFrame, time: Floats) -> Array:
        if self.encoding.run and match_name(table.columns, self.encoding.run):
            return labels(table, self.encoding.run)
        if self.stacking and self.is_long(table):
            own = self.stacking.rows_of(table, self.names)
            time = time[own[:, own.sum(axis=0).argmax()]]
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

    def _held_flows(self, table: pd.DataFrame, layout: Layout, times: Floats) -> Floats:
        titles, values = zip(*self._flows(table, layout.rows).values(), strict=True)
        flows = layout.held(np.column_stack(values), titles)[layout.last]
        if self.flows.volume_is_state:
            flows[..., VOLUME] = flows[:, :1, VOLUME]
        if self.flows.continuous:
            flows[..., DILUTION], flows[..., FEED] = flows[..., FEED] / flows[..., VOLUME], 0.0
        flows[..., VOLUME] = _volumes(times, flows)
        return flows

    def _readings(self, table: pd.DataFrame, rows: Integers) -> tuple[Floats, Array]:
        """Rows × states: the values above each state's floor, and on which side of a limit they lie."""
        columns = [find_column(table, name) for name in self.names]
        measured = np.column_stack([numbers(table, name)[rows] for name in columns])
        side = np.column_stack([censoring(table, name)[rows] for name in columns])
        return np.maximum(measured - self.floors, 0.0), side

    def is_long(self, table: pd.DataFrame) -> bool:
        return self.stacking is not None and self.stacking.suits(table)

    def arrange(self, table: pd.DataFrame) -> Arranged:
        """Rows with one time are replicates, and are averaged. An input holds until its next value."""
        if self.stacking and self.is_long(table):
            table = self.stacking.spread(table, self.names, self.encoding.run)
        self._check_columns(table)
        raw, clock = self.encoding.raw(table), self.encoding.time_column or 0
        time, label = raw[:, clock], self._run_labels(table, raw[:, clock])
        if not (~np.isnan(time) & (label != "")).any():
            raise InputError(f"No row has both a run and a time. Fill in '{self.encoding.time}'.")
        layout = lay_out(label, time, len(self.states) + raw.shape[1])
        rows, run, last = layout.rows, layout.run, layout.last
        pairs = zip(self.encoding.places, self.encoding.inputs, strict=True)
        raw = layout.held(
            raw[rows], [each.name for place, each in pairs for _ in range(place.start, place.stop)]
        )
        times = time[rows][last]
        origins = times[:, 0] if self.origin is None else np.minimum(times[:, 0], self.origin)
        times = times - origins[:, None]
        raw[:, clock] -= origins[run]
        flows = self._held_flows(table, layout, times)
        inputs = np.column_stack([raw[:, :0], *self.condition_columns(raw).values()])[last]
        measured, side = self._readings(table, rows)
        states = layout.averaged(measured)
        # A sample counts as beyond a limit only if all its replicates are.
        sides = np.trunc(np.nan_to_num(layout.averaged(np.where(np.isnan(measured), np.nan, side))))
        for place, state in np.argwhere(np.isnan(states).all(axis=1))[:1]:
            raise InputError(
                f"'{self.names[state]}' is never measured in run '{layout.names[place]}', "
                "so that run has no start. "
                "Give its first value (0 for a species that is absent), or leave the run out."
            )
        runs = Runs(times, layout.length, first_values(states, sides), states, sides, inputs, flows)
        outside = self.encoding.outside(raw)
        return Arranged(runs, layout.names, origins, rows, run, layout.slot, measured, side, outside)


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
