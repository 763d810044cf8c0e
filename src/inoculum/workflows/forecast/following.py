"""The course of a model's target, with its band, under one store's conditions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.kinetics.carrying import FURTHER, TINY, Carrier, extend, first_passing, moved_start
from inoculum.kinetics.factors import TEMPERATURE, kind_of
from inoculum.models.kinetic.dynamics import Dynamics
from inoculum.models.regression import Response
from inoculum.models.samples import distinct_rows
from inoculum.tables.encoding import Encoding

_NODES = 72
# Curves are drawn at so many conditions; more are pooled with their neighbours.
_CONDITIONS_IN_ALL, _CONDITIONS_A_STORE = 640, (10, 160)
_PACE_DOUBT = 1.5  # after the last reading, the band allows for a pace this much faster or slower
_STEPS = 256  # at least, so that the time at a limit does not depend on how often conditions were logged
_MOST_EXACT = 4000
_LONGEST_STEPS = 32  # are cut as finely as a curve is drawn, since all the growth may fall within one
FROZEN = -12.0  # °C; no microbe is known to multiply in a food or a store below this


@dataclass(frozen=True)
class Path:
    """A history cut into steps, followed by its latest conditions held for long."""

    knots: Floats
    raw: Floats  # the conditions during each step
    known: int  # the knots up to the end of the history


@dataclass(frozen=True)
class Follower:
    """Bands are stacked as prediction, low and high, in modelled units."""

    encoding: Encoding
    response: Response

    @cached_property
    def dynamics(self) -> Dynamics | None:
        return Dynamics.of(self.response)

    @property
    def clock(self) -> int:
        return self.encoding.time_column or 0

    @property
    def longest(self) -> float:
        return self.encoding.numeric[self.clock].high

    @cached_property
    def sign(self) -> int:
        """1 if the trained curves rise, -1 if they fall."""
        if self.dynamics:
            return self.dynamics.shape.direction
        time, y = self.response.training.raw[:, self.clock], self.response.training.y
        early = time <= np.quantile(time, 0.05)
        return 1 if early.all() or y[~early].mean() >= y[early].mean() else -1

    @property
    def cautious_end(self) -> str:
        """Spoilage may come early. A kill may come late."""
        return "_early" if self.sign > 0 else "_late"

    @cached_property
    def times(self) -> Floats:
        """Close together at first, since the fastest runs may be over in a hundredth of the longest."""
        return self.longest * np.concatenate([np.linspace(0, 1, _NODES) ** 2.5, FURTHER])

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The model's furthest level where it was trained, turned to rise, and the rise to it."""
        training = self.response.training
        furthest = training.raw[np.argsort(self.sign * training.y)[-64:]]
        top = float(np.max(self.sign * self.response.expected(furthest)))
        early = training.raw[:, self.clock] <= np.quantile(training.raw[:, self.clock], 0.05)
        return top, max(top - float(np.median(self.sign * training.y[early])), TINY)

    def frozen(self, raw: Floats) -> Flags:
        """Rows too cold for growth, whatever a model that never saw such cold makes of them."""
        cold = np.zeros(len(raw), bool)
        if self.sign > 0 and self.response.target.scale != "linear":
            for column, each in self.encoding.numeric.items():
                kind = kind_of(each.name, raw[:, column], each.unit)
                if kind == TEMPERATURE and each.low > FROZEN and column != self.clock:
                    cold |= raw[:, column] <= FROZEN + (273.15 if each.low > 200 else 0.0)
        return cold

    def band(self, conditions: Floats, times: Floats) -> Floats:
        """3 × conditions × times, exactly as `predict` gives it."""
        raw = np.repeat(conditions, len(times), axis=0)
        raw[:, self.clock] = np.tile(times, len(conditions))
        return np.reshape(self.response.band(self.encoding, raw), (3, len(conditions), len(times)))

    def curves(self, conditions: Floats) -> Floats:
        """The band at `times`, turned to rise and never falling back."""
        band = self.sign * self.band(conditions, self.times[:_NODES])
        top, rise = self._span
        # Growth ends at a plateau. Death need not end at all.
        tops = top + (0.0 if self.sign > 0 else 10 * rise) + band[:, :, -1:] - band[:1, :, -1:]
        paces = _PACE_DOUBT ** (self.sign * np.array([0.0, -1.0, 1.0]))
        curves = np.array(
            [extend(self.times[:_NODES], *each) for each in zip(band, tops, paces, strict=True)]
        )
        if self.dynamics:
            # A kinetic model, unlike a network, means something beyond the last reading.
            curves[:, :, _NODES:] += (
                self.sign * self.band(conditions, self.times[_NODES:])[0] - curves[0, :, _NODES:]
            )
        return np.maximum.accumulate(curves, axis=2)

    def started(self, curves: Floats, first: float, start: float | None) -> Floats:
        """Curves moved from the level `first` to a measured start. The band keeps its width."""
        if start is None:
            return curves
        scale = self.response.target.scale
        if self.sign < 0 or scale == "linear":
            return np.asarray(curves + self.sign * start - first)
        if scale == "od":
            logs = np.log(np.maximum(curves[0], max(first, 1e-3)))
            moved = np.exp([moved_start(self.times, each, np.log(start) - each[0]) for each in logs])
        else:
            moved = np.array([moved_start(self.times, each, start - first) for each in curves[0]])
        return np.maximum.accumulate(curves - curves[0] + moved, axis=2)

    def cut(self, time: Floats, raw: Floats, ramp: bool) -> Path:
        """A row's conditions hold until the next row, or with `ramp` change evenly towards it."""
        begins, lengths = np.r_[0.0, time[:-1]], np.diff(time, prepend=0.0)
        long = np.argsort(lengths)[-_LONGEST_STEPS:, None]
        long = long[lengths[long[:, 0]] > time[-1] / _STEPS]
        within = (begins[long] + self.times)[self.times < lengths[long]]
        knots = np.unique(np.r_[time, np.linspace(0, time[-1], _STEPS), within])
        if ramp and len(time) < _MOST_EXACT:
            knots = np.union1d(knots, np.interp(np.arange(8 * len(time)) / 8, np.arange(len(time)), time))
        known = len(knots)
        knots = np.r_[knots, time[-1] + self.longest * np.geomspace(1e-4, FURTHER[-1], _STEPS)]
        middles = (knots[1:] + knots[:-1]) / 2
        steps = raw[np.maximum(np.searchsorted(time, middles, "right") - 1, 0)]
        for column in self.encoding.numeric if ramp else ():
            steps[:, column] = np.interp(middles, time, raw[:, column])
        return Path(knots, steps, known)

    def pool(self, raw: Floats, stores: int) -> tuple[Floats, Integers]:
        """A few conditions that stand for all of a store's rows, and which one stands for each."""
        most = int(np.clip(_CONDITIONS_IN_ALL // stores, *_CONDITIONS_A_STORE))
        changes = np.r_[True, (raw[1:] != raw[:-1]).any(axis=1)]
        first, number = distinct_rows(raw[changes])
        distinct, number = raw[changes][first], number[changes.cumsum() - 1]
        if len(distinct) <= most:
            return distinct, number
        numeric = list(self.encoding.numeric)
        spans = np.array([each.high - each.low or np.inf for each in self.encoding.numeric.values()])
        # The latest conditions stay by themselves, since the time that is left depends on them alone.
        apart = 2 * distinct_rows(np.delete(distinct, numeric, axis=1))[1] + (
            np.arange(len(distinct)) == number[-1]
        )
        mixer = np.random.default_rng(0).integers(1, 2**62, len(numeric) + 1)  # one number for each cell
        for cells in np.geomspace(200, 5, 14):
            places = np.column_stack([np.round(distinct[:, numeric] / spans * cells), apart]).astype(np.int64)
            cell = np.unique(places @ mixer, return_inverse=True)[1]
            if cell.max() < most:
                break
        # Each cell stands at the mean of its rows, so that the errors of its faster and slower ones cancel.
        cell = cell[number]
        means = np.column_stack([np.bincount(cell, column) for column in raw.T]) / np.bincount(cell)[:, None]
        return means, cell

    def follow(
        self, path: Path, cells: Integers, curves: Floats, start: float | None
    ) -> tuple[Floats, Floats]:
        """The band at each knot, and the age at which a constant run would be as far on."""
        frozen = self.frozen(path.raw)
        steps = np.diff(path.knots) * ~frozen
        curves = self.started(curves, curves[0, cells[0], 0], start)
        levels, age = Carrier(self.times, curves[0], curves[0, cells[0], 0], self._span[1]).follow(
            cells, steps
        )
        # The band is as wide as at the conditions under which things happened, not those that came first.
        shares = np.bincount(
            cells, np.diff(levels) * (np.arange(len(steps)) < path.known - 1), curves.shape[1]
        )
        shares[cells[0]] += 0.01 * self._span[1]
        begins = levels[0] + (curves[1:, :, 0] - curves[0, :, 0]) @ shares / shares.sum()
        ends = [
            Carrier(self.times, each, begin, self._span[1]).follow(cells, steps)[0]
            for each, begin in zip(curves[1:], begins, strict=True)
        ]
        band = self.sign * np.array([levels, *ends])
        if self.dynamics:
            band += self.dynamics.follow(path.raw, steps, start) - band[0]
        if start is None and (path.raw == path.raw[0]).all() and not frozen[0]:
            band = self._as_predicted(path, band)
        band[1], band[2] = np.minimum(band[0], band[1]), np.maximum(band[0], band[2])
        return self.response.target.bounded(band), np.r_[0.0, age]

    def _as_predicted(self, path: Path, carried: Floats) -> Floats:
        """A constant history has `predict`'s own band, and what lies ahead goes on from where that ends."""
        past, ahead = np.split(path.knots, [path.known])
        some = np.unique(np.r_[past[:: len(past) // _MOST_EXACT + 1], past[-1]])
        band = []
        for predicted, course in zip(self.band(path.raw[:1], some)[:, 0], self.sign * carried, strict=True):
            level, delay = self.sign * predicted[-1], 0.0
            # Past the longest experiment, a network may level off where the carried course goes on.
            if past[-1] > self.longest:
                delay = past[-1] - (first_passing(path.knots, course, level) or past[-1])
            later = np.maximum(np.interp(ahead - delay, path.knots, course), level)
            band.append(np.r_[np.interp(past, some, predicted), self.sign * later])
        return np.array(band)
