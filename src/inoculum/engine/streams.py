"""A random stream for each network, so that a seed gives the same model on any number of threads."""

import numpy as np

from inoculum.common.arrays import Array

_STEP = np.uint64(0x9E3779B97F4A7C15)


def _mix(z: Array) -> Array:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def uniforms(seed: int, restarts: range, count: int) -> Array:
    """`count` draws from [0, 1) for each restart. A row depends on the seed and its own number alone."""
    # SplitMix64 is a function of its counter, so all the streams come from a few array operations.
    origin = _mix(np.array([seed % 2**64], np.uint64) + _STEP)
    starts = _mix(origin + np.array(restarts, np.uint64) * _STEP)
    draws = _mix(starts[:, None] + np.arange(1, count + 1, dtype=np.uint64) * _STEP)
    return (draws >> np.uint64(11)) * 2.0**-53
