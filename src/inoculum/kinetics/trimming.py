"""The parts of a growth curve that would mislead a fit."""

from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.kinetics.readings import NOISE_FLOOR, SPARSE, Readings


def without_strays(readings: Readings) -> tuple[Readings, Flags]:
    """Leave out first densities that have nothing to do with those that follow.

    Many readings at the noise floor average out, but one or two would pass for a burst of growth. A first
    reading far above the next few is a bubble or a misted lid.
    """
    if not readings.optical:
        return readings, np.zeros(len(readings.count), bool)
    value, count = readings.value, readings.count
    low = (value <= NOISE_FLOOR) & readings.used
    skipped = low.sum(1)
    following = np.take_along_axis(value, np.minimum(skipped, count - 1)[:, None], 1)[:, 0]
    floored = (skipped <= 2) & (low.cumprod(1).sum(1) == skipped) & (count - skipped >= 3)
    floored &= following > 3 * np.where(low, value, 0.0).max(1)
    # Where readings are few and the rest do not rise, the low first ones are all that shows the growth.
    floored &= (count >= SPARSE) | (value.max(1) > 2 * following)
    misted = (count >= SPARSE) & (value[:, 0] > 1.5 * value[:, 1:4].max(1) + 0.05)
    skipped = np.where(misted, 1, skipped * floored)
    return readings.part(skipped, count - skipped), skipped > 0


def up_to_the_peak(readings: Readings, least: Floats) -> tuple[Readings, Flags]:
    """Cut off a death phase, which no growth model describes. `least` is the least change that counts."""
    smooth = readings.smooth
    top, rise = smooth.max(1), smooth.max(1) - smooth[:, 0]
    past_peak = np.arange(smooth.shape[1]) > smooth.argmax(1)[:, None]
    kept = (past_peak & (smooth < (top - 0.1 * rise)[:, None])).argmax(1)
    peaked = (top - smooth[:, -1] > np.maximum(0.25 * rise, 3 * readings.least_noise)) & (kept >= 4)
    peaked &= (rise > 3 * least) & (readings.time[np.arange(len(kept)), kept - 1] > 0)
    return readings.part(np.zeros_like(kept), np.where(peaked, kept, readings.count)), peaked


def evened(readings: Readings) -> Readings:
    """Densities weighted by their relative error, for a curve that no model follows to within its noise.

    A second phase or a creeping plateau would otherwise decide the fit, and the exponential phase, which has
    small densities, would get too low a rate.
    """
    floor = np.maximum(0.05 * readings.smooth.max(1), 10 * readings.least_noise)[:, None]
    logs = -np.log(np.hypot(floor, readings.smooth))
    typical = (logs * readings.used).sum(1, keepdims=True) / readings.count[:, None]
    return replace(readings, weight=np.exp(logs - typical) * readings.used)
