"""A primary model's fit to each curve, with only the phases that the readings show."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.kinetics.fitting import Fits, fit_shape
from inoculum.kinetics.readings import NOISE_FLOOR, Readings
from inoculum.kinetics.shapes import Shape


@dataclass(frozen=True)
class Evidence:
    shape: Shape
    fits: Fits
    ended: Flags  # the plateau or tail was reached
    resolved: Flags  # the readings settle the rate
    seen: Flags  # the fitted rate is one that the curve really has somewhere between its readings
    aicc: Floats
    squares: Floats  # as `fits.squares`, but never down in the rounding error


def support(simple: Floats, fuller: Floats, spare: Integers) -> Floats:
    """About chi-squared, even for few readings, where the fuller model's added parameters are idle."""
    ratio: Floats = (np.maximum(spare, 0) + 0.5) * np.log(simple / fuller)
    return ratio


def weigh_each(shapes: list[Shape], readings: Readings, peaked: Flags) -> list[Evidence]:
    """`peaked` marks the curves that were cut where they began to fall, and so did reach their top."""
    return [_weigh(shape, readings, peaked, thorough=shape is shapes[0]) for shape in shapes]


def _weigh(shape: Shape, readings: Readings, peaked: Flags, thorough: bool) -> Evidence:
    rounding = 1e-9 * readings.count * np.ptp(readings.value, axis=1) ** 2
    fits = _fit_what_can_be(shape, readings, (), thorough)
    if shape.open_ended:
        settled = _progress(readings, fits.levels) > 0.95
        since = np.where(settled, readings.time, 1.0).min(1)
        doubtful = np.flatnonzero(~peaked & ((readings.times(settled) < 2) | (since > 0.9)))
        doubtful = np.union1d(doubtful, np.flatnonzero(~peaked & (readings.side[:, -1] != 0)))
        endless = _fit_what_can_be(shape, readings.take(doubtful), (shape.end,), thorough)
        spare = (readings.count - fits.free.sum(1))[doubtful]
        slack = rounding[doubtful]
        needed = support(endless.squares + slack, fits.squares[doubtful] + slack, spare) > 3.84
        fits.put(doubtful, endless, ~needed)

    pace = shape.parameters.index(shape.pace)
    rate, progress = fits.values[:, pace], _progress(readings, fits.levels)
    steps = np.diff(readings.time, axis=1)
    slopes = np.abs(np.diff(fits.levels, axis=1)) / np.where(steps > 0, steps, np.inf)
    last, before = (shape.curve(moment, *fits.values.T) for moment in (1.0, 0.999))
    slowing = np.abs(last - before) / 0.001 / slopes.max(1)
    ended, seen = np.zeros(len(rate), bool), np.ones(len(rate), bool)
    resolved = np.isfinite(fits.squares) & ~(
        fits.errors[:, pace] > rate * (3.0 if shape.pace == "delta" else 1.0)
    )
    if shape.end:
        bounded = fits.free[:, shape.parameters.index(shape.end)]
        ended = bounded & (peaked | (slowing < 0.3))
        on_the_way = (progress > 0.03) & (progress < 0.97) & (readings.side == 0)
        resolved &= on_the_way.any(1) | ~bounded
        # Baranyi's rate can run away on a small rise, where its lag and braking hide it.
        resolved &= rate < 4 * slopes.max(1)
        if readings.optical:
            slopes = slopes * (
                fits.levels[:, 1:] > np.log(np.maximum(NOISE_FLOOR, 3 * readings.least_noise))[:, None]
            )
        seen = (rate < 2 * slopes.max(1)) & (shape.open_ended | (slowing < 0.5))

    squares, size = fits.squares + rounding, fits.free.sum(1) + 1
    count = readings.count
    aicc = count * np.log(squares / count) + 2 * size * count / np.maximum(count - size - 1, 0.5)
    return Evidence(shape, fits, ended, resolved, seen, aicc, squares)


def _progress(readings: Readings, levels: Floats) -> Floats:
    """From 0 at the first reading to 1 at the last."""
    progress: Floats = (levels - levels[:, :1]) / (levels[:, -1:] - levels[:, :1])
    return np.where(readings.used, progress, 1.0)


def _fit_what_can_be(
    shape: Shape, readings: Readings, without: tuple[str | None, ...], thorough: bool
) -> Fits:
    """A curve that is one reading short is fitted without its lag or shoulder; a shorter one is not."""
    fits = Fits.absent(shape, readings)
    room = np.minimum(readings.times(readings.used & (readings.side == 0)), readings.count - 1)
    size = len(shape.parameters) - len(without)
    if (whole := np.flatnonzero(room >= size)).size:
        fits.put(whole, fit_shape(shape, readings.take(whole), without, thorough))
    if shape.open_ended and shape.wait:
        # With no reading before its end, a lag cannot be told from a lower start.
        unseen = fits.errors[:, shape.parameters.index(shape.wait)] > 2.0
        if (short := np.flatnonzero((room == size - 1) | unseen)).size:
            simpler = fit_shape(shape, readings.take(short), (*without, shape.wait), thorough)
            fits.put(short, simpler, simpler.squares < 1.001 * fits.squares[short])
    return fits
