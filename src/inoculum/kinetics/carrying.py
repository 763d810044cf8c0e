"""Growth under changing conditions, from curves that are known only at constant ones.

When conditions change, the culture goes on along the new condition's curve from the point that matches its
progress. Once it is growing, progress is its level. While it lags the level says next to nothing, so progress
is then the share of the lag that has been served. Where curves differ only in speed, as Baranyi's do, this is
the solution of their differential equation.
"""

from bisect import bisect_right

import numpy as np

from inoculum.common.arrays import Floats, Integers

_LAG_ENDS = 0.15  # of the whole rise: well clear of the ripples of a fitted curve
TINY = 1e-30  # keeps a divisor above 0, in any unit
FURTHER = np.geomspace(1.04, 30.0, 40)  # multiples of the longest experiment


def extend(times: Floats, curves: Floats, top: Floats, pace: float = 1.0) -> Floats:
    """Make conditions × times never fall, and go on towards `top` at `pace` times each one's last slope."""
    curves = np.maximum.accumulate(curves, axis=1)
    recent = int(np.searchsorted(times, 0.85 * times[-1]))
    slope = pace * (curves[:, -1:] - curves[:, recent, None]) / (times[-1] - times[recent])
    room, later = np.maximum(top - curves[:, -1:], TINY), times[-1] * FURTHER
    beyond = curves[:, -1:] + room * np.tanh(slope * (later - times[-1]) / room)
    return np.hstack([curves, beyond])


class Carrier:
    """Rising curves, conditions × times, ready to carry any history that begins at the level `start`."""

    def __init__(self, times: Floats, curves: Floats, start: float, rise: float) -> None:
        self.times, self.start = times, float(start)
        margin = _LAG_ENDS * max(rise, TINY)
        self.awake = self.start + margin
        # A condition's own starting level is no property of the culture that arrives in it.
        offset = curves[:, :1] - self.start
        self.curves = curves - offset + np.clip(offset, -margin / 3, margin / 3)
        lags = np.array([self._lag(curve) for curve in self.curves])[:, None]
        progress = np.where(times < lags, times / lags, 1.0 + (self.curves - self.awake) / margin)
        # The slight tilt lets a culture cross a flat stretch, which it would otherwise begin again and again.
        self._progress = (progress + 1e-7 * times / times[-1]).tolist()

    def _lag(self, curve: Floats) -> float:
        if curve[-1] > self.awake:
            after = int((curve > self.awake).argmax())
            return float(
                np.interp(self.awake, curve[after - 1 : after + 1], self.times[after - 1 : after + 1])
            )
        return float(self.times[-1] * (self.awake - curve[0]) / max(curve[-1] - curve[0], TINY))

    def follow(self, conditions: Integers, steps: Floats) -> tuple[Floats, Floats]:
        """The level before the first step and after each, and the age on each step's curve at its end."""
        changes = np.flatnonzero(np.diff(conditions, prepend=-1))
        stretch = np.repeat(np.arange(len(changes)), np.diff(changes, append=len(steps)))
        elapsed = steps.cumsum() - steps
        arrivals = self._arrivals(conditions[changes], np.add.reduceat(steps, changes))
        age = arrivals[stretch] + elapsed - elapsed[changes][stretch]
        before, after = self._level(conditions, age), self._level(conditions, age + steps)
        # In the lag, each step closes the same share of the gap to its end as it does on its own curve.
        gap = np.maximum(self.awake - after, 0.0) / np.maximum(self.awake - before, 1e-300)
        gap[(before == after) | (before >= self.awake)] = 1.0
        lagging = self.awake - (self.awake - self.start) * gap.cumprod()
        levels = np.where((after >= self.awake) & (after > before), after, lagging)
        return np.maximum.accumulate(np.concatenate([[self.start], levels])), age + steps

    def _level(self, conditions: Integers, age: Floats) -> Floats:
        place = np.interp(age, self.times, np.arange(len(self.times)))
        left = np.minimum(place.astype(int), len(self.times) - 2)
        low, high = self.curves[conditions, left], self.curves[conditions, left + 1]
        level: Floats = low + (place - left) * (high - low)
        return level

    def _arrivals(self, conditions: Integers, durations: Floats) -> Floats:
        """The age at which the culture joins each stretch's curve. Plain Python: each step needs the last."""
        times, reached, arrivals = self.times.tolist(), 0.0, []
        for condition, duration in zip(conditions.tolist(), durations.tolist(), strict=True):
            progress = self._progress[condition]
            if reached >= progress[-1]:
                arrivals.append(times[-1])
                continue
            k = bisect_right(progress, reached)
            age = times[k] - (times[k] - times[k - 1]) * (progress[k] - reached) / (
                progress[k] - progress[k - 1]
            )
            arrivals.append(age)
            age += duration
            k = bisect_right(times, age, k)
            if k == len(times):
                reached = progress[-1]
            else:
                reached = progress[k] - (progress[k] - progress[k - 1]) * (times[k] - age) / (
                    times[k] - times[k - 1]
                )
        return np.array(arrivals)


def moved_start(times: Floats, curve: Floats, shift: float) -> Floats:
    """A rising curve of logs from a higher or lower start, with the same lag, rate and plateau.

    The difference is cut out of the middle of the exponential phase, or let into it.
    """
    rise = curve[-1] - curve[0]
    if rise <= max(shift, 1e-9):
        return np.full_like(curve, curve[0] + shift)
    middle, half = curve[0] + rise / 2, shift / 2 if shift > 0 else rise / 10
    tilted = curve + 1e-12 * rise * np.arange(len(curve))
    early, late = np.interp([middle - half, middle + half], tilted, times)
    saved = (late - early) * shift / (2 * half)
    leave, rejoin = (early, late) if shift > 0 else ((early + late) / 2,) * 2
    corners = np.interp([leave, rejoin], times, curve)
    before, after = times < leave, times > rejoin
    moments = np.r_[times[before], leave, rejoin - saved, times[after] - saved]
    return np.interp(
        times, moments, np.r_[curve[before] + shift, corners[0] + shift, corners[1], curve[after]]
    )


def first_passing(times: Floats, levels: Floats, limit: float) -> float | None:
    """When a course that is meant to rise first reaches the limit."""
    after = int((levels >= limit).argmax())
    if not levels[after] >= limit:
        return None
    around = slice(max(after - 1, 0), after + 1)
    return float(np.interp(limit, levels[around], times[around]))
