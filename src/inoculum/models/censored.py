"""Linear fits that honour readings beyond a limit."""

from collections.abc import Callable

import numpy as np

from inoculum.common.arrays import Array, Floats


def one_sided(
    solve: Callable[[Floats], Floats], design: Floats, y: Floats, weight: Floats, side: Array
) -> Floats:
    """The coefficients from `solve(row weights)`, where a censored row pulls only from the wrong side."""
    pulling = np.ones(len(y), bool)
    for _ in range(30):
        coefficients = solve(weight * pulling)
        wanted = side * (design @ coefficients - y) <= 0 if side.any() else pulling
        if np.array_equal(wanted, pulling) or not wanted.any():
            break
        pulling = wanted
    return coefficients
