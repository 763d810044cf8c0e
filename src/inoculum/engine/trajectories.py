"""Training on whole trajectories: a taped step run forward through time, and its gradient run back.

Each slot of the tape is a vector of HALF runs, so an instruction's cost is shared among them.
"""

from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.engine import bfgs
from inoculum.engine.jit import inlined, kernel, routine
from inoculum.engine.lanes import (
    HALF,
    SUM,
    aligned,
    at,
    filled,
    if_positive,
    keep_rolled,
    load_half,
    maximum,
    padded,
    store,
)
from inoculum.engine.layers import collect
from inoculum.engine.playback import add_to, backward, forward
from inoculum.engine.tape import (
    Tape,
)

_BEND = 0.5  # a weighted residual beyond this costs in proportion, so that one wild sample cannot rule


class Observed(NamedTuple):
    """Measurements, each `position` steps from its run's start. `side` is -1 or 1 past a detection limit."""

    run: Integers
    state: Integers
    position: Floats
    value: Floats
    spread: Floats
    side: Array


class _Problem(NamedTuple):
    states: int
    drives: int
    result: int
    nodes: int
    once: Integers
    each_step: Integers
    steps: Integers  # of each block of runs
    drive: Array  # blocks × nodes × drives × HALF
    course: Array  # blocks × nodes × states × HALF
    pull: Array  # the loss's derivative by `course`
    place: Integers  # in `course`, of the node before each measurement
    measured: Floats  # the share of the next node, the value, 1/spread and the side
    values: Array
    adjoints: Array
    mean: Array
    decay: Array
    weights: Array
    sums: Array


@routine
def _copy(target: Array, start: int, source: Array, source_start: int, count: int) -> None:
    for i in range(0, count * HALF, HALF):
        keep_rolled()
        store(target, start + i, load_half(source, source_start + i))


@routine
def _step(problem: _Problem, node: int) -> None:
    states, drives = problem.states, problem.drives
    _copy(problem.values, 0 * node, problem.course, node * states * HALF, states)
    _copy(problem.values, states * HALF, problem.drive, node * drives * HALF, drives)
    forward(problem.each_step, problem.values, problem.weights)


@inlined
def _misfit(problem: _Problem) -> float:
    """The mean of a loss that is a half square near zero and linear far out. Fills `pull`."""
    course, pull, measured, stride = problem.course, problem.pull, problem.measured, problem.states * HALF
    for i in range(len(pull)):
        pull[i] = 0
    loss, count = 0.0, len(problem.place)
    for i in range(count):
        place, share, weight = at(problem.place, i), at(measured, 4 * i), at(measured, 4 * i + 2)
        predicted = (1 - share) * at(course, place) + share * at(course, place + stride)
        miss = weight * (predicted - at(measured, 4 * i + 1))
        if miss * at(measured, 4 * i + 3) > 0:
            continue
        root = np.sqrt(1 + (miss / _BEND) ** 2)
        loss += _BEND * _BEND * (root - 1)
        slope = weight * miss / (root * count)
        pull[place] += (1 - share) * slope
        pull[place + stride] += share * slope
    return loss / count


@routine
def _objective(problem: _Problem, offsets: Array, gradient: Array) -> float:
    values, adjoints, weights, stride = (
        problem.values,
        problem.adjoints,
        problem.weights,
        problem.states * HALF,
    )
    for i in range(0, len(offsets), HALF):
        store(weights, i, load_half(problem.mean, i) + load_half(offsets, i))
    forward(problem.once, values, weights)
    for block in range(len(problem.steps)):
        for node in range(block * problem.nodes, block * problem.nodes + problem.steps[block]):
            _step(problem, node)
            _copy(problem.course, (node + 1) * stride, values, problem.result * HALF, problem.states)
    loss = _misfit(problem)
    for i in range(len(adjoints)):
        adjoints[i] = 0
    for block in range(len(problem.steps)):
        first = block * problem.nodes
        for node in range(first + problem.steps[block] - 1, first - 1, -1):
            # Only the states were kept, so the step is taken again to get what lay between.
            _step(problem, node)
            _copy(adjoints, problem.result * HALF, problem.pull, (node + 1) * stride, problem.states)
            backward(problem.each_step, values, adjoints, weights, problem.sums)
            for i in range(0, stride, HALF):
                keep_rolled()
                g = load_half(adjoints, i)
                # The rounding drops adjoints so small that the processor would slow down on them.
                add_to(problem.pull, node * stride + i, if_positive(maximum(g, 0.0 - g) - 1e-18, g, 0.0 * g))
                store(adjoints, i, filled(g, 0.0))
    backward(problem.once, values, adjoints, weights, problem.sums)
    loss += collect(problem.sums, offsets, problem.decay, gradient)
    for i in range(len(gradient)):
        loss += 0.0 * gradient[i]  # a gradient that overflowed must spoil the trial too
    return loss


@kernel
def _train(problem: _Problem, start: Array, iterations: int, search: bfgs.Search) -> int:
    bfgs.restart(search, start)
    status = bfgs.TRYING
    while status < bfgs.CONVERGED:
        status = bfgs.advance(search, _objective(problem, search.trial, search.gradient), iterations)
    return status


def _in_lanes(array: Floats) -> Array:
    """Runs × anything as blocks × anything × HALF. Spare lanes repeat the last run, and are never scored."""
    lanes = array[np.minimum(np.arange(padded(len(array), HALF)), len(array) - 1)]
    flat = aligned(lanes.size)
    flat[:] = lanes.reshape(len(lanes) // HALF, HALF, -1).transpose(0, 2, 1).ravel()
    return flat


def _lay_out(tape: Tape, start: Floats, drive: Floats, observed: Observed, decay: Floats) -> _Problem:
    nodes, width = drive.shape[1] + 1, padded(tape.priors.shape[1], HALF)
    course = np.zeros((len(start), nodes, tape.states))
    course[:, 0] = start
    node = np.clip(np.ceil(observed.position - 1e-9).astype(np.int64) - 1, 0, nodes - 2)
    block, lane = np.divmod(observed.run, HALF)
    steps = np.zeros(padded(len(start), HALF) // HALF, np.int64)
    np.maximum.at(steps, block, node + 1)
    place = ((block * nodes + node) * tape.states + observed.state) * HALF + lane
    measured = np.column_stack([observed.position - node, observed.value, 1 / observed.spread, observed.side])
    values, adjoints = aligned(tape.slots * HALF), aligned(tape.slots * HALF)
    for numbers, first in tape.constants.items():
        values[first * HALF : (first + len(numbers)) * HALF] = np.repeat(numbers, HALF)
    mean, decays, weights = aligned(width), aligned(width), aligned(width)
    mean[: tape.priors.shape[1]], decays[: tape.priors.shape[1]] = tape.priors[0], decay
    once, each_step = (code.ravel() for code in tape.instructions())
    drives, lanes = _in_lanes(np.concatenate([drive, drive[:, -1:]], axis=1)), _in_lanes(course)
    return _Problem(
        *(tape.states, tape.drives, tape.result, nodes, once, each_step, steps),
        *(drives, lanes, aligned(len(lanes)), place, measured.ravel(), values, adjoints),
        *(mean, decays, weights, aligned(width * SUM)),
    )


def train_trajectories(
    tape: Tape,
    start: Floats,
    drive: Floats,
    observed: Observed,
    weights: Floats,
    decay: Floats,
    iterations: int,
) -> tuple[Floats, float]:
    """Train on from `weights`, with each pulled toward its prior by its `decay`.

    `start` is runs × states, and `drive` runs × steps × drives. Gives the weights and their loss without
    that pull, which is infinite if training diverged.
    """
    problem, search = (
        _lay_out(tape, start, drive, observed, decay),
        bfgs.new_search(len(weights), tolerance=1e-5),
    )
    _train(problem, (weights - tape.priors[0]).astype(np.float32), iterations, search)
    offsets = search.point[: len(weights)].astype(np.float64)
    return tape.priors[0] + offsets, max(search.numbers[bfgs.LOSS] - 0.5 * decay @ offsets**2, 0.0)


def run_trajectories(tape: Tape, start: Floats, drive: Floats, weights: Floats) -> Floats:
    """Runs × nodes × states as training computes them, which is quick but good to five digits only."""
    run = np.arange(len(start))
    ones = np.ones(len(run))
    ends = Observed(run, 0 * run, drive.shape[1] * ones, ones, ones, ones)
    problem = _lay_out(tape, start, drive, ends, 0 * weights)
    _train(problem, (weights - tape.priors[0]).astype(np.float32), 0, bfgs.new_search(len(weights)))
    lanes = problem.course.reshape(-1, problem.nodes, tape.states, HALF).transpose(0, 3, 1, 2)
    return lanes.reshape(-1, problem.nodes, tape.states)[: len(start)].astype(np.float64)
