"""One primary model fitted to many curves at once, each by itself, from starts read off the curves."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.engine.marquardt import Marquardt, covariance, normal_equations
from inoculum.kinetics.primary import LN10, OUT_OF_REACH, Value
from inoculum.kinetics.readings import NOISE_FLOOR, Readings, landmarks
from inoculum.kinetics.shapes import Shape

_SEARCHED_AS_LOGS = ("mu_max", "k_max", "delta", "p")
_NUDGE = 1e-7
_BLOCK = 6000  # readings at a time, so that the arrays stay in the processor's cache
_OTHER_SHARES = ((0.1, 0.4), (0.5, 0.9))
_FEW = 30  # readings; fewer leave room for several local minima


@dataclass(frozen=True)
class Fits:
    """A row per curve. Levels are natural logs, and times are shares of the curve's duration."""

    values: Floats
    errors: Floats
    free: Flags
    squares: Floats  # infinite where there is no fit
    levels: Floats  # the fitted curve at each reading

    @classmethod
    def absent(cls, shape: Shape, readings: Readings) -> Self:
        count = len(readings.count)
        values = np.full((count, len(shape.parameters)), np.nan)
        levels = np.full(readings.time.shape, np.nan)
        return cls(values, values.copy(), np.zeros(values.shape, bool), np.full(count, np.inf), levels)

    def put(self, curves: Integers, other: Self, where: Flags | slice = slice(None)) -> None:
        """Take over `other`'s fits of those `curves` for which `where` holds."""
        for field in fields(self):
            getattr(self, field.name)[curves[where]] = getattr(other, field.name)[where]


def censored(residuals: Floats, side: Array) -> Floats:
    """Fitted less read values, with no penalty for lying beyond a limit that the truth also lies beyond."""
    return np.where(residuals * side > 0, 0.0, residuals) if side.any() else residuals


def fit_shape(shape: Shape, readings: Readings, without: tuple[str | None, ...], thorough: bool) -> Fits:
    """Least squares. `without` names parameters to do without: the wait, the end, or both."""
    fits = _fit_from(shape, readings, without, (0.25, 0.75))
    if len(shape.parameters) < 3:
        return fits
    # Many readings leave one minimum, unless the model is a poor match and has corners to catch on them.
    misfit = (fits.squares > 2.0 * readings.count * readings.noise**2) & shape.open_ended
    misfit &= thorough
    again = np.flatnonzero(misfit | (readings.count < _FEW))
    if again.size:
        doubtful = readings.take(again)
        for shares in _OTHER_SHARES:
            other = _fit_from(shape, doubtful, without, shares)
            fits.put(again, other, other.squares < fits.squares[again] * (1 - 1e-6))
    return fits


def _fit_from(
    shape: Shape, readings: Readings, without: tuple[str | None, ...], shares: tuple[float, float]
) -> Fits:
    start, low, high = _starts(shape, readings, without, shares)
    logs = np.isin(shape.parameters, _SEARCHED_AS_LOGS)
    reach = [
        0.25 if name == shape.wait else 1.0 if log else 4.0
        for name, log in zip(shape.parameters, logs, strict=True)
    ]
    tolerance = 1e-9 if readings.count.min() < _FEW else 1e-6  # either is far within a standard error
    search = Marquardt(start, low, high, iterations=60, tolerance=tolerance, reach=reach)
    block = max(_BLOCK // readings.time.shape[1], 1)
    while search.active.size:
        parts = [
            _linearised(shape, logs, search.trial[at : at + block], readings, search.active[at : at + block])
            for at in range(0, search.active.size, block)
        ]
        search.advance(*(np.concatenate(part) for part in zip(*parts, strict=True)))
    free = low < high
    values = np.where(logs, np.exp(search.point), search.point)
    spare = (readings.used & (readings.side == 0)).sum(1) - free.sum(1)
    variance = np.where(spare > 0, search.loss / np.maximum(spare, 1), np.nan)
    errors = np.sqrt(variance[:, None] * np.abs(covariance(search.curvature, free).diagonal(0, 1, 2)))
    levels = shape.curve(readings.time, *values.T[:, :, None])
    return Fits(values, errors * np.where(logs, values, 1.0), free, search.loss, levels)


def _linearised(
    shape: Shape, logs: Flags, trial: Floats, readings: Readings, curves: Integers
) -> tuple[Floats, Floats, Floats]:
    """The normal equations, with slopes by differences, so that each formula is written only once."""
    size = trial.shape[1]
    nudged = trial[:, None, :] + _NUDGE * np.eye(size + 1, size, -1)
    np.exp(nudged, out=nudged, where=logs)
    fitted = shape.curve(readings.time[curves, None, :], *nudged.transpose(2, 0, 1)[..., None])
    slopes, level = fitted[:, 1:] - fitted[:, :1], fitted[:, 0]
    weight = readings.weight[curves] / _NUDGE
    if readings.optical:
        # Residuals are taken before the log, which would blow up the noise of a density near 0.
        level = np.exp(level)
        weight *= level
    side = readings.side[curves]
    residuals = censored(level - readings.value[curves], side) * readings.weight[curves]
    weight *= (residuals != 0) | (side == 0)
    slopes *= weight[:, None, :]
    return normal_equations(residuals, slopes)


def _starts(
    shape: Shape, readings: Readings, without: tuple[str | None, ...], shares: tuple[float, float]
) -> Floats:
    """The start, lower bounds and upper bounds, each as curves × parameters."""
    sign = shape.direction
    guess = landmarks(readings, sign, shares)
    change = np.abs(guess.end - guess.start)
    middle, log_rate = 0.5 * (guess.start + guess.end), np.log(guess.rate)
    back = guess.start - sign * (2.0 * change + 1.0)
    if readings.optical and sign > 0:
        back = np.minimum(np.maximum(back, np.log(NOISE_FLOOR / 50)), guess.start)
    if readings.size and sign > 0:
        back = np.where(readings.value.min(1) >= 0, 0.0, back)
    ahead = guess.end + sign * np.minimum(2.0 * change + 2.0, OUT_OF_REACH)
    log_delta = np.log(guess.wait + LN10 / guess.rate)
    ranges: dict[str | None, tuple[Value, Value, Value]] = {
        "y0": (guess.start, back, middle),
        shape.end: (guess.end, middle + sign * 0.05 * change, ahead),
        shape.pace: (log_rate, log_rate - 5.0, log_rate + 3.0),
        shape.wait: (guess.wait, 0.0, 1.0),
        "delta": (log_delta, log_delta - 12.0, log_delta + 6.0),
        "p": (np.log1p(guess.wait * guess.rate / LN10), np.log(0.05), np.log(20.0)),
    }
    if shape.end in without:
        ranges[shape.end] = (guess.start + sign * OUT_OF_REACH,) * 3
    if shape.wait in without:
        ranges[shape.wait] = (0.0,) * 3
    table = np.empty((3, len(change), len(shape.parameters)))
    for place, name in enumerate(shape.parameters):
        start, one, other = ranges[name]
        table[0, :, place] = start
        table[1, :, place], table[2, :, place] = np.minimum(one, other), np.maximum(one, other)
    return table
