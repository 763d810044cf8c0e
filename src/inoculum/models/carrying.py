"""Carrying a network's first layer over to inputs that are scaled anew, as after an update."""

from collections.abc import Callable

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.models.member import Member
from inoculum.models.samples import Samples

FIRST_INPUTS = "first_inputs"  # the named output of a formula that holds what its first layer is given
_PROBES = 256


def carried_weights(
    layer: Array, start: Member, samples: Samples, x_of: Callable[[Floats], Floats]
) -> Floats:
    """The weights that give the same net inputs from `x_of(raw)` as `layer` gave within `start`.

    The last axis of `layer` is a bias and a weight for each input. `start.formula` must take `samples.raw`.
    Wider ranges and new levels carry over exactly, and a changed log scale as nearly as it can.
    """
    # Each input is drawn by itself, so that inputs which moved together in the experiments stay apart here.
    random, rows = np.random.default_rng(0), _PROBES + 16 * samples.encoding.width
    columns = []
    for place in samples.encoding.places:
        seen = np.unique(samples.raw[:, place], axis=0)
        columns.append(seen[random.permutation(max(rows, len(seen)))[:rows] % len(seen)])
    raw, ones = np.hstack(columns), np.ones((rows, 1))
    old, new = np.hstack([ones, start.formula(raw, FIRST_INPUTS)]), np.hstack([ones, x_of(raw)])
    return np.asarray(layer @ np.linalg.lstsq(new, old, rcond=1e-9)[0].T)
