"""Mass balances, integrated by Rodas4: an adaptive implicit method, since aeration and starvation are stiff.

Each vector holds SUM variants of one run. All take the steps that suit the first, so differences between
them are smooth, and give the slopes for fitting at little more than the cost of one.
"""

from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.engine.jit import inlined, kernel, routine
from inoculum.engine.lanes import SUM, Vector, at, filled, if_positive, keep_rolled, load_sum, maximum, store

# The constants: these, then the second lot for each state after biomass and substrate.
KS, CONTOIS, HALDANE, NEED, MAINTENANCE, DEATH, LAG, FED, VESSEL, RETAINED, SHARED = range(11)
GROWING, FEEDING, STARVING, TRANSFER, SATURATION, INHIBITION, LIMITING, EACH = range(8)
TRACE = 1e-5  # uptake fades out below this level, so that nothing is taken that is not there

_MOST_STEPS = 20_000  # between two rows
# Hairer and Wanner, Solving Ordinary Differential Equations II, section VI.4. Row by row, below the diagonal.
_LAST = (1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895)
_A = np.array(
    [
        *(1.544, 0.9466785280815826, 0.2557011698983284),
        *(3.314825187068521, 2.896124015972201, 0.9986419139977817, *_LAST, *_LAST, 1.0),
    ]
)
_C = np.array(
    [
        *(-5.6688, -2.430093356833875, -0.2063599157091915),
        *(-0.1073529058151375, -9.594562251023355, -20.47028614809616),
        *(7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616),
        *(8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054),
    ]
)


class _Work(NamedTuple):
    size: int  # the states, and time as the last of them
    constants: Floats
    held: Floats  # mu_max, then the four flows and the time of the row in force
    y: Floats
    trial: Floats
    slope: Floats
    stages: Floats
    matrix: Floats


@inlined
def _get(array: Floats, place: int) -> Vector:
    return load_sum(array, place * SUM)


@inlined
def _put(array: Floats, place: int, value: Vector) -> None:
    store(array, place * SUM, value)


@inlined
def _size(value: Vector) -> Vector:
    return maximum(value, 0.0 - value)


@routine
def _rates(work: _Work, out: Floats, first: int) -> None:
    """The balances at `work.trial`. A trial below zero is pushed back, which keeps them smooth there."""
    y, c, held, last = work.trial, work.constants, work.held, work.size - 1
    cells, sugar, time = _get(y, 0), _get(y, 1), _get(y, last)
    feed, concentration, volume = at(held, SUM), at(held, SUM + 1), at(held, SUM + 2)
    volume = _get(c, VESSEL) + _get(c, RETAINED) * (volume + feed * (time - at(held, SUM + 4)))
    dilution = feed / volume + at(held, SUM + 3)
    half = _get(c, KS) + _get(c, CONTOIS) * _size(cells) + _get(c, HALDANE) * sugar * sugar
    waiting = _get(c, LAG) / (_get(c, LAG) + time * (1 / 3) + 1e-100)
    awake = 1.0 - (waiting * waiting) * (waiting * waiting)
    mu, room = _get(held, 0) * awake * sugar / (half + _size(sugar)), filled(cells, 1.0)
    for i in range(2, last):
        keep_rolled()
        own, level = SHARED + (i - 2) * EACH, _get(y, i)
        room -= _get(c, own + INHIBITION) * level
        if at(c, (own + LIMITING) * SUM) > 0:
            mu *= level / (_get(c, own + LIMITING) + _size(level))
    mu *= maximum(room, 0.0)
    fed = sugar / (TRACE + _size(sugar))
    uptake = mu * _get(c, NEED) + _get(c, MAINTENANCE) * fed
    _put(out, first, (mu - _get(c, DEATH) - dilution) * cells)
    _put(out, first + 1, dilution * (concentration * _get(c, FED) - sugar) - uptake * cells)
    for i in range(2, last):
        keep_rolled()
        own, level = SHARED + (i - 2) * EACH, _get(y, i)
        made = (
            _get(c, own + GROWING) * mu + _get(c, own + FEEDING) * fed + _get(c, own + STARVING) * (1.0 - fed)
        )
        made *= if_positive(made, cells, cells * level / (TRACE + _size(level)))
        _put(
            out,
            first + i,
            made + _get(c, own + TRANSFER) * (_get(c, own + SATURATION) - level) - dilution * level,
        )
    _put(out, first + last, filled(cells, 1.0))


@routine
def _attempt(work: _Work, h: float, tolerance: float) -> float:
    """Step from `y` to `trial`, and give the first variant's error as a share of what is allowed."""
    # The zero is computed, since a literal would have the rates compiled a second time.
    size, y, trial, stages, matrix, zero = (
        work.size,
        work.y,
        work.trial,
        work.stages,
        work.matrix,
        0 * work.size,
    )
    for i in range(size):
        keep_rolled()
        _put(trial, i, _get(y, i))
    _rates(work, work.slope, zero)
    # The matrix is 4/h - J, stored by columns, and then its LU factors with the pivots inverted.
    for j in range(size):
        nudge = 1e-7 * (at(y, j * SUM) + 1e-4)
        _put(trial, j, _get(y, j) + nudge)
        _rates(work, matrix, j * size)
        _put(trial, j, _get(y, j))
        for i in range(size):
            keep_rolled()
            entry = (_get(work.slope, i) - _get(matrix, j * size + i)) * (1 / nudge)
            _put(matrix, j * size + i, entry + (4 / h if i == j else 0.0))
    for k in range(size):
        pivot = 1.0 / _get(matrix, k * size + k)
        _put(matrix, k * size + k, pivot)
        for i in range(k + 1, size):
            factor = _get(matrix, k * size + i) * pivot
            _put(matrix, k * size + i, factor)
            for j in range(k + 1, size):
                keep_rolled()
                _put(matrix, j * size + i, _get(matrix, j * size + i) - factor * _get(matrix, j * size + k))
    for stage in range(6):
        first, row = stage * size, stage * (stage - 1) // 2
        if stage:
            for i in range(size):
                value = _get(y, i)
                for j in range(stage):
                    keep_rolled()
                    value += _A[row + j] * _get(stages, j * size + i)
                _put(trial, i, value)
            _rates(work, work.slope, zero)
        for i in range(size):
            value = _get(work.slope, i)
            for j in range(stage):
                keep_rolled()
                value += (_C[row + j] / h) * _get(stages, j * size + i)
            for j in range(i):
                keep_rolled()
                value -= _get(matrix, j * size + i) * _get(stages, first + j)
            _put(stages, first + i, value)
        for i in range(size - 1, -1, -1):
            value = _get(stages, first + i)
            for j in range(i + 1, size):
                keep_rolled()
                value -= _get(matrix, j * size + i) * _get(stages, first + j)
            _put(stages, first + i, value * _get(matrix, i * size + i))
    error = 0.0
    for i in range(size):
        keep_rolled()
        value = _get(trial, i) + _get(stages, 5 * size + i)
        _put(trial, i, value)
        # Growth multiplies an early error in the biomass, so that one is judged in relative terms.
        allowed = tolerance * (at(y, i * SUM) + (1e-2 if i else 1e-9))
        error += ((abs(at(stages, (5 * size + i) * SUM)) + max(-at(trial, i * SUM), 0.0)) / allowed) ** 2
    return float(np.sqrt(error))


@kernel
def _integrate(
    work: _Work,
    time: Floats,
    length: Integers,
    flows: Floats,
    mu_max: Floats,
    course: Floats,
    tolerance: float,
) -> None:
    states, y, held = work.size - 1, work.y, work.held
    for run in range(len(time)):
        for i in range(states * SUM):
            y[i] = course[run, 0, i]
        h, now = 1e-3, time[run, 0]
        for row in range(length[run] - 1):
            for i in range(SUM):
                held[i], y[states * SUM + i] = mu_max[run, row, i], now
            for i in range(4):
                held[SUM + i] = flows[run, row, i]
            held[SUM + 4], end, steps = now, time[run, row + 1], 0
            while end - now > 1e-13 and steps < _MOST_STEPS:
                step = end - now if 1.05 * h > end - now else h
                error = _attempt(work, step, tolerance)
                proposed = (
                    step * min(max(0.85 / np.sqrt(np.sqrt(error)), 0.15), 5.0) if error >= 0 else step / 8
                )
                if error <= 1:
                    for i in range(work.size):
                        _put(y, i, maximum(_get(work.trial, i), 0.0))
                    now += step
                h, steps = max(proposed, h) if error <= 1 and step < h else proposed, steps + 1
            if steps == _MOST_STEPS:
                break
            now = end
            for i in range(states * SUM):
                course[run, row + 1, i] = y[i]


def integrate(
    constants: Floats,
    mu_max: Floats,
    start: Floats,
    time: Floats,
    length: Integers,
    flows: Floats,
    tolerance: float,
) -> Floats:
    """Runs × rows × states × variants, for states and times of about 1. NaN where it failed, and in padding.

    The last axis of `constants`, `mu_max` (runs × rows) and `start` (runs × states) is the variants, or 1.
    `flows` has each row's feed, its concentration, the volume and the dilution rate.
    """
    (runs, rows), states, variants = time.shape, start.shape[1], constants.shape[-1]
    if len(constants) != SHARED + (states - 2) * EACH or states < 2 or variants > SUM:
        raise ValueError("the constants do not suit the states")
    lanes = np.minimum(np.arange(SUM), variants - 1)
    size, course = states + 1, np.full((runs, rows, states, SUM), np.nan)
    course[:, 0] = start.take(lanes, axis=-1, mode="clip")
    vectors = (np.zeros(count * SUM) for count in (2, size, size, size, 6 * size, size * size))
    work = _Work(size, constants.take(lanes, axis=-1).ravel(), *vectors)
    time, flows, mu_max = (
        np.array(each, order="C") for each in (time, flows, mu_max.take(lanes, -1, mode="clip"))
    )
    _integrate(work, time, np.array(length), flows, mu_max, course.reshape(runs, rows, -1), tolerance)
    return course[..., :variants]
