"""Many curves side by side in one array, and what can be read off them without a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers

# An optical density this small is within a plate reader's error of the blank.
NOISE_FLOOR = 0.005
SPARSE = 12  # with fewer readings than this, a spike cannot be told from the curve


@dataclass(frozen=True)
class Readings:
    """Curves × readings, in order of time. A short curve repeats its last reading to fill its row."""

    time: Floats
    value: Floats  # natural logs, or optical densities as they were read
    side: Array  # -1 or 1 where the truth lies below or above the value
    count: Integers
    optical: bool
    weight: Floats  # of each residual, and 0 in the filling
    size: bool = False  # plain sizes, such as diameters, which start below 0 only if a reading does

    @classmethod
    def gather(
        cls, time: Floats, value: Floats, side: Array, first: Integers, count: Integers, optical: bool
    ) -> Self:
        """From rows sorted by curve and time, of which each curve has `count` from its `first` on."""
        place = np.arange(count.max())
        rows = first[:, None] + np.minimum(place, count[:, None] - 1)
        return cls(
            time[rows], value[rows], side[rows], count, optical, (place < count[:, None]).astype(np.float64)
        )

    def take(self, curves: Integers | slice) -> Self:
        rows = {name: getattr(self, name)[curves] for name in ("time", "value", "side", "count", "weight")}
        return replace(self, **rows)

    def part(self, first: Integers, count: Integers) -> Self:
        if (count == self.count).all():
            return self
        first = first + np.arange(len(count)) * self.time.shape[1]
        return self.gather(
            self.time.ravel(), self.value.ravel(), self.side.ravel(), first, count, self.optical
        )

    @cached_property
    def used(self) -> Flags:
        return self.weight > 0

    def times(self, among: Flags) -> Integers:
        """How many different times the chosen readings of each curve have."""
        latest = np.maximum.accumulate(np.where(among, self.time, -np.inf), axis=1)
        different: Integers = among[:, 0] + (latest[:, 1:] > latest[:, :-1]).sum(1)
        return different

    @cached_property
    def noise(self) -> Floats:
        """The scatter of single readings, from second differences. A coarse curve's bends inflate it."""
        bends = np.diff(self.value, 2, axis=1) ** 2 * self.used[:, 2:]
        noise: Floats = np.sqrt(bends.sum(1) / np.maximum(self.count - 2, 1) / 6)
        return noise

    @cached_property
    def least_noise(self) -> Floats:
        """The same from the median difference, which a few bends do not sway."""
        bends = np.sort(np.where(self.used[:, 2:], np.abs(np.diff(self.value, 2, axis=1)), np.inf), axis=1)
        return np.asarray(bends[np.arange(len(bends)), (self.count - 2) // 2] / 1.65)

    @cached_property
    def smooth(self) -> Floats:
        """The values without single spikes, averaged over about a twelfth of the curve."""
        value = self.value.copy()
        before, after = self.value[:, :-2], self.value[:, 2:]
        median = np.clip(value[:, 1:-1], np.minimum(before, after), np.maximum(before, after))
        value[:, 1:-1] = np.where(self.count[:, None] >= SPARSE, median, value[:, 1:-1])
        last, half = self.count[:, None] - 1, self.count[:, None] // 24
        place = np.minimum(np.arange(value.shape[1]), last)
        low, high = np.maximum(place - half, 0), np.minimum(place + half, last) + 1
        sums = np.pad(value.cumsum(1), ((0, 0), (1, 0)))
        smooth: Floats = (np.take_along_axis(sums, high, 1) - np.take_along_axis(sums, low, 1)) / (high - low)
        return smooth

    @cached_property
    def level(self) -> Floats:
        """The smoothed values as natural logs."""
        if not self.optical:
            return self.smooth
        level: Floats = np.log(np.maximum(self.smooth, NOISE_FLOOR / 2))
        return level


@dataclass(frozen=True)
class Landmarks:
    """A first guess at each curve, in natural logs."""

    start: Floats
    end: Floats  # the furthest level in the curve's direction
    rate: Floats  # never negative
    wait: Floats


def landmarks(readings: Readings, direction: int, shares: tuple[float, float] = (0.25, 0.75)) -> Landmarks:
    """Draw a line through the points at which two shares of the whole change are first passed."""
    time, level = readings.time, direction * readings.level
    curves, peak = np.arange(len(time)), level.argmax(1)
    before_peak = np.arange(level.shape[1]) <= peak[:, None]
    start = 0.5 * (level[:, 0] + np.where(before_peak, level, np.inf).min(1))
    change = np.maximum(level[curves, peak] - start, 1e-6)
    reached = np.maximum.accumulate(level - level[:, :1], axis=1)
    # A level counts as passed once the curve stays past it, which an early blip does not.
    kept = np.minimum.accumulate(np.where(before_peak, level, np.inf)[:, ::-1], axis=1)[:, ::-1]
    reached = 0.5 * (reached + np.minimum(kept - start[:, None], change[:, None]))

    def passing(share: float) -> Floats:
        wanted = share * reached[curves, peak]
        after = (reached >= wanted[:, None]).argmax(1)
        before = np.maximum(after - 1, 0)
        part = (wanted - reached[curves, before]) / (reached[curves, after] - reached[curves, before] + 1e-12)
        moment: Floats = time[curves, before] + part.clip(0, 1) * (time[curves, after] - time[curves, before])
        return moment

    early, late = passing(shares[0]), passing(shares[1])
    taken = np.maximum(late - early, 0.2 * time[:, -1] / readings.count + 1e-12)
    rate = (shares[1] - shares[0]) * change / taken
    wait = np.maximum(early - shares[0] * change / rate, 0.0)
    return Landmarks(direction * start, direction * (start + change), rate, wait)
