"""BFGS for any objective, in float32 or float64.

The optimiser never calls the objective. The caller does, and hands back the result, so each objective
is an ordinary cached kernel (or plain NumPy) and the optimiser is compiled once:

    restart(search, start)
    while advance(search, objective(search.trial, search.gradient), iterations) < CONVERGED:
        pass
    # search.point is the answer

Scale the parameters and the loss to about 1. A trial whose loss is NaN or infinite just shortens the step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from inoculum.common.arrays import Array
from inoculum.engine.jit import frugal_kernel, inlined, routine
from inoculum.engine.lanes import HALF, aligned, at, filled, keep_rolled, load_half, padded, store, total

# What `advance` answers. From CONVERGED on, the search is over.
TRYING, STEPPED, CONVERGED, ITERATIONS_SPENT, STOPPED_EARLY, DIVERGED = range(6)

LOSS, ITERATIONS, _STEP, _SLOPE, _TRIALS, _PAIRS, _SCALE, _TOLERANCE, _SLOW, _RESOLUTION = range(10)
_LAST_GRADIENT, _DIRECTION, _MOVE, _CHANGE, _PRODUCT = range(5)

_DENSE_UP_TO = 320  # weights; beyond, a dense inverse Hessian costs more than the objective
_HISTORY = 16
_FIRST_SCALE = 10.0  # suits a mean squared error of standardised values
_REACH = 2.0


class Search(NamedTuple):
    """The optimiser's memory. Vectors are padded with zeros to a multiple of HALF."""

    size: int
    trial: Array  # where the objective is wanted next
    gradient: Array  # where the caller writes its gradient
    point: Array  # the best so far
    vectors: Array
    curvature: Array  # the inverse Hessian, or the last steps of a large problem
    numbers: Array  # float64; LOSS and ITERATIONS are public


def new_search(size: int, dtype: DTypeLike = np.float32, tolerance: float = 0.0) -> Search:
    """Memory for one search at a time. It ends once three steps each gain under `tolerance` of the loss."""
    width = padded(size, HALF)
    curvature = width * width if size <= _DENSE_UP_TO else 2 * _HISTORY * width
    numbers = np.zeros(16 + 2 * _HISTORY)
    numbers[_TOLERANCE], numbers[_RESOLUTION] = tolerance, np.spacing(np.ones(1, dtype))[0] / 4
    trial, gradient, point = (aligned(width, dtype) for _ in range(3))
    return Search(size, trial, gradient, point, aligned(5 * width, dtype), aligned(curvature, dtype), numbers)


@inlined
def _dot(left: Array, left_start: int, right: Array, right_start: int, width: int) -> float:
    running = load_half(left, left_start) * load_half(right, right_start)
    for i in range(HALF, width, HALF):
        keep_rolled()
        running += load_half(left, left_start + i) * load_half(right, right_start + i)
    return float(total(running))


@inlined
def _add_scaled(
    target: Array, start: int, factor: float, source: Array, source_start: int, width: int
) -> None:
    for i in range(0, width, HALF):
        keep_rolled()
        store(target, start + i, load_half(target, start + i) + factor * load_half(source, source_start + i))


@routine
def _forget(search: Search) -> None:
    """Start again downhill, with a multiple of the identity as the inverse Hessian."""
    width, vectors = len(search.trial), search.vectors
    search.numbers[_PAIRS], search.numbers[_SCALE] = 0, _FIRST_SCALE
    for i in range(width):
        keep_rolled()
        vectors[_DIRECTION * width + i] = -_FIRST_SCALE * vectors[_LAST_GRADIENT * width + i]
        vectors[_MOVE * width + i] = vectors[_CHANGE * width + i] = 0
    if search.size <= _DENSE_UP_TO:
        for i in range(len(search.curvature)):
            search.curvature[i] = 0
        for i in range(search.size):
            keep_rolled()
            search.curvature[(i // HALF * width + i) * HALF + i % HALF] = 1


@inlined
def _turn_dense(search: Search, step: float) -> None:
    """The next direction, in one pass over the inverse Hessian H.

    The pass adds the last iteration's update, H += move·change' + change·move', while it multiplies by the
    new gradient. This iteration's update reaches the direction through dot products, and H next time.
    H is stored divided by its scale.
    """
    width, vectors, inverse, gradient = len(search.trial), search.vectors, search.curvature, search.gradient
    move, change, direction, product = _MOVE * width, _CHANGE * width, _DIRECTION * width, _PRODUCT * width
    scale = search.numbers[_SCALE]
    sy = yhy = sg = hyg = filled(load_half(gradient, 0), 0.0)
    for column in range(0, width, HALF):
        moves, changes = load_half(vectors, move + column), load_half(vectors, change + column)
        even = odd = filled(moves, 0.0)
        for row in range(0, search.size, 2):
            keep_rolled()
            place = column * width + row * HALF
            first = load_half(inverse, place) + moves * at(vectors, change + row)
            first += changes * at(vectors, move + row)
            second = load_half(inverse, place + HALF) + moves * at(vectors, change + row + 1)
            second += changes * at(vectors, move + row + 1)
            store(inverse, place, first)
            store(inverse, place + HALF, second)
            even += first * at(gradient, row)
            odd += second * at(gradient, row + 1)
        hg, d, g = scale * (even + odd), load_half(vectors, direction + column), load_half(gradient, column)
        store(vectors, product + column, hg)
        y = g - load_half(vectors, _LAST_GRADIENT * width + column)
        sy, yhy, sg, hyg = sy + d * y, yhy + (hg + d) * y, sg + d * g, hyg + (hg + d) * g
    curving, along = step * total(sy), step * total(sg)
    # Where the loss curves downward an update would spoil H, so it is left out.
    rho = 1.0 / curving if curving > 1e-30 else 0.0
    # BFGS is slow to enlarge an H that is too small, so it is scaled up as well (Al-Baali's self-scaling).
    grow = min(max(-step * step * search.numbers[_SLOPE] * rho, 1.0), 2.0) if rho else 2.0
    share = 0.5 * rho * (1.0 + rho * grow * total(yhy))
    rho *= grow
    scale *= grow
    search.numbers[_SCALE] = scale
    change_along = share * along - rho * total(hyg)
    for i in range(0, width, HALF):
        keep_rolled()
        hg, d = load_half(vectors, product + i), load_half(vectors, direction + i)
        moves = step * d
        changes = share * moves - rho * (hg + d)
        store(vectors, move + i, moves)
        store(vectors, change + i, changes * (1.0 / scale))
        store(vectors, direction + i, 0.0 - (grow * hg + change_along * moves + along * changes))
    search.numbers[_PAIRS] += 1


@routine
def _turn_limited(search: Search, step: float) -> None:
    """The next direction from the last few steps alone (Nocedal's two loops)."""
    width, vectors, history, numbers = len(search.trial), search.vectors, search.curvature, search.numbers
    pairs, direction, rhos, alphas = int(numbers[_PAIRS]), _DIRECTION * width, 16, 16 + _HISTORY
    for i in range(0, width, HALF):
        keep_rolled()
        g = load_half(search.gradient, i)
        store(vectors, _MOVE * width + i, step * load_half(vectors, direction + i))
        store(vectors, _CHANGE * width + i, g - load_half(vectors, _LAST_GRADIENT * width + i))
        store(vectors, direction + i, 0.0 - g)
    curving = _dot(vectors, _MOVE * width, vectors, _CHANGE * width, width)
    if curving > 1e-30:
        slot = pairs % _HISTORY
        for i in range(0, 2 * width, HALF):
            store(history, 2 * slot * width + i, load_half(vectors, _MOVE * width + i))
        numbers[rhos + slot] = 1.0 / curving
        numbers[_SCALE] = curving / _dot(vectors, _CHANGE * width, vectors, _CHANGE * width, width)
        pairs += 1
        numbers[_PAIRS] = pairs
    oldest = max(pairs - _HISTORY, 0)
    for pair in range(pairs - 1, oldest - 1, -1):
        slot = pair % _HISTORY
        alpha = numbers[rhos + slot] * _dot(history, 2 * slot * width, vectors, direction, width)
        numbers[alphas + slot] = alpha
        _add_scaled(vectors, direction, -alpha, history, (2 * slot + 1) * width, width)
    for i in range(0, width, HALF):
        store(vectors, direction + i, numbers[_SCALE] * load_half(vectors, direction + i))
    for pair in range(oldest, pairs):
        slot = pair % _HISTORY
        beta = numbers[rhos + slot] * _dot(history, (2 * slot + 1) * width, vectors, direction, width)
        _add_scaled(vectors, direction, numbers[alphas + slot] - beta, history, 2 * slot * width, width)


@inlined
def _propose(search: Search, step: float) -> None:
    width = len(search.trial)
    search.numbers[_STEP] = step
    for i in range(0, width, HALF):
        keep_rolled()
        direction = load_half(search.vectors, _DIRECTION * width + i)
        store(search.trial, i, load_half(search.point, i) + step * direction)


@inlined
def _set_out(search: Search) -> bool:
    """Propose the first trial along the direction, if it leads downhill."""
    width, vectors = len(search.trial), search.vectors
    slope = _dot(vectors, _DIRECTION * width, vectors, _LAST_GRADIENT * width, width)
    squared_length = _dot(vectors, _DIRECTION * width, vectors, _DIRECTION * width, width)
    if not (slope < 0 and squared_length < np.inf):
        return False
    search.numbers[_SLOPE], search.numbers[_TRIALS] = slope, 0
    # Parameters are scaled to about 1, so a much longer step would only saturate units.
    _propose(search, 1.0 if squared_length < _REACH * _REACH else _REACH / np.sqrt(squared_length))
    return True


@frugal_kernel
def restart(search: Search, start: Array) -> None:
    for i in range(search.size):
        search.trial[i] = search.point[i] = start[i]
    search.numbers[LOSS], search.numbers[ITERATIONS], search.numbers[_SLOW] = np.inf, -1, 0


@frugal_kernel
def advance(search: Search, loss: float, iterations: int) -> int:
    """Take the loss and gradient at `search.trial`, and put the next trial there."""
    numbers, width = search.numbers, len(search.trial)
    step, slope, gain = numbers[_STEP], numbers[_SLOPE], numbers[LOSS] - loss
    first = numbers[ITERATIONS] < 0
    if first and not abs(loss) < np.inf:
        return DIVERGED
    if not (first or 0 < -1e-4 * step * slope <= gain < np.inf):
        numbers[_TRIALS] += 1
        if numbers[_TRIALS] < 24 and -step * slope > numbers[_RESOLUTION] * abs(numbers[LOSS]):
            # The lowest point of the parabola through what is known, kept within safe bounds.
            lowest = 0.5 * step * slope / (gain + step * slope)
            _propose(search, step * (min(lowest, 0.5) if lowest > 0.1 else 0.1))
            return TRYING
        if numbers[_PAIRS] < 2:
            return CONVERGED
        _forget(search)
        return TRYING if _set_out(search) else CONVERGED
    if not first:
        if search.size <= _DENSE_UP_TO:
            _turn_dense(search, step)
        else:
            _turn_limited(search, step)
    for i in range(0, width, HALF):
        keep_rolled()
        store(search.point, i, load_half(search.trial, i))
        store(search.vectors, _LAST_GRADIENT * width + i, load_half(search.gradient, i))
    numbers[LOSS] = loss
    numbers[ITERATIONS] += 1
    numbers[_SLOW] = numbers[_SLOW] + 1 if gain < numbers[_TOLERANCE] * abs(loss) else 0
    if numbers[_SLOW] >= 3:
        return CONVERGED
    if numbers[ITERATIONS] >= iterations:
        return ITERATIONS_SPENT
    if first or numbers[_SCALE] > 1e18 or not _set_out(search):
        _forget(search)
        if not _set_out(search):
            # Nowhere is downhill: either the gradient is zero, or it is not a number and nothing was learnt.
            steepness = _dot(search.gradient, 0, search.gradient, 0, width)
            return DIVERGED if first and not steepness < np.inf else CONVERGED
    return STEPPED
