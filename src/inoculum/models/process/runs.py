"""Runs as padded arrays: what every process family trains on and simulates."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers

# The columns of `Runs.flows`. Where no volume is known, VOLUME is what has been fed so far.
FEED, CONCENTRATION, VOLUME, DILUTION = range(4)


@dataclass(frozen=True)
class Runs:
    """Arrays of runs × rows × .., with replicates merged. Short runs repeat their last time and inputs."""

    time: Floats  # since the run began
    length: Integers
    start: Floats  # runs × states
    states: Floats  # NaN in gaps and padding
    side: Array  # -1 or 1 where a state lies beyond a detection limit
    inputs: Floats  # scaled to [-1, 1]; each holds until the next row
    flows: Floats

    def __len__(self) -> int:
        return len(self.time)

    def take(self, chosen: Array) -> "Runs":
        rows = self.length[chosen].max()
        by_row = (each[chosen, :rows] for each in (self.states, self.side, self.inputs, self.flows))
        return Runs(self.time[chosen, :rows], self.length[chosen], self.start[chosen], *by_row)

    @property
    def scored(self) -> Flags:
        """The measurements that a simulation is not handed: all but each state's first."""
        measured = ~np.isnan(self.states)
        later: Flags = measured & (measured.cumsum(axis=1) > 1)
        return later

    @property
    def peak(self) -> Floats:
        return np.asarray(np.fmax(np.fmax.reduce(self.states, axis=1), self.start))

    @property
    def spans(self) -> Floats:
        return self.time[:, -1] - self.time[:, 0]

    def onward(self, run: Integers, row: Integers, start: Floats, rows: Integers | int) -> "Runs":
        """From `row` of each `run`, for at most `rows` rows, with a new start."""
        length = np.minimum(self.length[run] - row, rows)
        ahead = np.arange(length.max())
        place = run[:, None], row[:, None] + np.minimum(ahead, length[:, None] - 1)
        states = np.where((ahead < length[:, None])[..., None], self.states[place], np.nan)
        rest = (each[place] for each in (self.side, self.inputs, self.flows))
        return Runs(self.time[place], length, start, states, *rest)

    def row_at(self, times: Floats) -> Integers:
        """The row in force at each of runs × times."""
        span = 2.0 * max(self.time.max(), times.max()) + 1.0
        shift = span * np.arange(len(self))[:, None]
        found = np.searchsorted((self.time + shift).ravel(), times + shift, side="right") - 1
        rows: Integers = found - self.time.shape[1] * np.arange(len(self))[:, None]
        return np.maximum(rows, 0)

    def at(self, times: Floats) -> tuple["Runs", Integers]:
        """The same plans with rows at these runs × times as well, and where those rows are."""
        merged = np.hstack([self.time, times])
        order = np.argsort(merged, axis=1, kind="stable")
        time = np.take_along_axis(merged, order, axis=1)
        run, row = np.arange(len(self))[:, None], self.row_at(time)
        flows = self.flows[run, row]
        flows[..., VOLUME] += flows[..., FEED] * (time - self.time[run, row])
        length, unknown = (
            np.full(len(self), time.shape[1]),
            np.broadcast_to(np.nan, (*time.shape, self.start.shape[1])),
        )
        denser = Runs(time, length, self.start, unknown, self.side[run, row], self.inputs[run, row], flows)
        return denser, np.argsort(order, axis=1)[:, self.time.shape[1] :]

    def evenly(self, step: float) -> tuple[Floats, Floats]:
        """The states interpolated to even steps, and how near a measurement each is, from 0 to 1."""
        nodes = self.time[:, :1] + step * np.arange(self.steps(step) + 1)
        values = np.zeros((*nodes.shape, self.start.shape[1]))
        nearness = np.zeros(values.shape)
        for run, state in np.ndindex(self.start.shape):
            known = ~np.isnan(self.states[run, :, state])
            times = self.time[run, known]
            values[run, :, state] = self.start[run, state]
            if known.any():
                values[run, :, state] = np.interp(nodes[run], times, self.states[run, known, state])
                nearest = times[np.rint(np.interp(nodes[run], times, np.arange(len(times)))).astype(int)]
                inside = nodes[run] <= times[-1] + step / 2
                nearness[run, :, state] = inside / (1 + np.abs(nodes[run] - nearest) / step)
        return values, nearness

    def steps(self, step: float) -> int:
        return max(int(np.ceil(self.spans.max() / step - 1e-9)), 1)

    def averages(self, step: float) -> tuple[Floats, Floats]:
        """The inputs and flows over each even step. Averaging keeps the whole of a short pulse."""
        edges = self.time[:, :1] + step * np.arange(self.steps(step) + 1)
        held = np.concatenate([self.inputs, self.flows], axis=2)
        areas = held * np.diff(self.time, append=self.time[:, -1:])[..., None]
        run, row = np.arange(len(self))[:, None], self.row_at(edges)
        since = edges - self.time[run, row]
        totals = (areas.cumsum(axis=1) - areas)[run, row] + held[run, row] * since[..., None]
        inputs, flows = np.split(np.diff(totals, axis=1) / step, [self.inputs.shape[2]], axis=2)
        volume = self.flows[run, row, VOLUME] + self.flows[run, row, FEED] * since
        flows[..., VOLUME] = (volume[:, 1:] + volume[:, :-1]) / 2
        return inputs, np.maximum(flows, 0.0)

    def between(self, step: float, nodes: Floats) -> Floats:
        """From .. × runs × even steps × variables to the runs' own rows."""
        position = (self.time - self.time[:, :1]) / step
        node = np.minimum(position.astype(int), nodes.shape[-2] - 2)
        run, share = np.arange(len(self))[:, None], (position - node)[..., None]
        return np.asarray((1 - share) * nodes[..., run, node, :] + share * nodes[..., run, node + 1, :])
