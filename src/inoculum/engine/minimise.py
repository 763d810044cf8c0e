"""The optimiser, for an objective written in NumPy."""

from collections.abc import Callable

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine import bfgs


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    curvature: Floats,
    iterations: int = 60,
) -> Floats:
    """The lowest point of a loss of about 1, given with its gradient.

    `curvature` is a rough second derivative for each parameter, by which they are brought to one scale.
    """
    scale = np.sqrt(0.1 / curvature)
    search, size = bfgs.new_search(len(start), tolerance=1e-5), len(start)
    bfgs.restart(search, np.zeros(size, np.float32))
    status = bfgs.TRYING
    while status < bfgs.CONVERGED:
        loss, gradient = objective(start + scale * search.trial[:size])
        search.gradient[:size] = scale * gradient
        status = bfgs.advance(search, float(loss), iterations)
    if status == bfgs.DIVERGED:
        raise FloatingPointError("its loss is not a number")
    return np.asarray(start + scale * search.point[:size])
