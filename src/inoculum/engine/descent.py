"""Plain gradient descent on two logistic layers: the classic backpropagation of the worked examples.

It takes a million tiny steps where BFGS takes a hundred, so it runs in float64. Online learning has
one row at a time, so the vectors run along a layer's units.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.engine.jit import kernel, routine
from inoculum.engine.lanes import (
    HALF,
    aligned,
    at,
    keep_rolled,
    load_half,
    maximum,
    minimum,
    padded,
    store,
    total,
)
from inoculum.engine.layers import Topology

_CURVE_POINTS = 300


class Schedule(NamedTuple):
    """How to descend. The rate moves in a straight line from `rate` to `last_rate` over `epochs`."""

    epochs: int
    rate: float
    last_rate: float
    online: bool = False  # step after each row, in the order given, rather than after each epoch
    hidden_gain: float = 1.0  # a unit gives 1 / (1 + exp(-gain · S))
    output_gain: float = 1.0
    fixed_bias: bool = False  # biases keep their starting values
    goal: float = 0.0  # stop once the sum of squared errors is this low


@dataclass(frozen=True)
class Descent:
    """The weights reached, and their error curve: `errors` is the sum of squares after each of `epochs`."""

    weights: Floats
    epochs: Integers
    errors: Floats


class _Layer(NamedTuple):
    """`values` and `errors` hold the rows of one step: all of them, or one in online learning."""

    inputs: int
    width: int  # the units, padded
    weights: Floats  # (1 + inputs) × width, the biases first
    values: Floats
    errors: Floats


@routine
def _respond(layer: _Layer, given: Floats, start: int, stride: int, gain: float) -> None:
    for row in range(len(layer.values) // layer.width):
        for j in range(0, layer.width, HALF):
            keep_rolled()
            net = load_half(layer.weights, j)
            for i in range(layer.inputs):
                keep_rolled()
                net += at(given, start + row * stride + i) * load_half(
                    layer.weights, (i + 1) * layer.width + j
                )
            store(layer.values, row * layer.width + j, net)
    for j in range(0, len(layer.values), HALF):
        keep_rolled()
        # exp(z) as the 256th power of a short series: within 1e-9, and a vector at a time.
        z = minimum(maximum(-gain * load_half(layer.values, j), -36.0), 36.0) * (1 / 256)
        u = z * z
        e = (1.0 + z) + u * (0.5 + z * (1 / 6))
        e += u * u * ((1 / 24 + z * (1 / 120)) + u * (1 / 720 + z * (1 / 5040)))
        e = (e * e) * (e * e)
        e = (e * e) * (e * e)
        e = (e * e) * (e * e)
        store(layer.values, j, 1.0 / (1.0 + (e * e) * (e * e)))


@routine
def _correct(layer: _Layer, given: Floats, start: int, stride: int, fixed_bias: bool) -> None:
    rows = len(layer.values) // layer.width
    for j in range(0, layer.width, HALF):
        for i in range(int(fixed_bias), layer.inputs + 1):
            keep_rolled()
            weights = load_half(layer.weights, i * layer.width + j)
            for row in range(rows):
                keep_rolled()
                value = at(given, start + row * stride + i - 1) if i else 1.0
                weights += value * load_half(layer.errors, row * layer.width + j)
            store(layer.weights, i * layer.width + j, weights)


@routine
def _carry_back(hidden: _Layer, out: _Layer, gain: float) -> None:
    for row in range(len(out.values) // out.width):
        for j in range(out.inputs):
            keep_rolled()
            errors, weights = row * out.width, (j + 1) * out.width
            back = load_half(out.errors, errors) * load_half(out.weights, weights)
            for k in range(HALF, out.width, HALF):
                keep_rolled()
                back += load_half(out.errors, errors + k) * load_half(out.weights, weights + k)
            unit = at(hidden.values, row * hidden.width + j)
            hidden.errors[row * hidden.width + j] = gain * total(back) * (unit - unit * unit)


@routine
def _epoch(
    hidden: _Layer, out: _Layer, x: Floats, y: Floats, known: Floats, plan: Schedule, rate: float
) -> float:
    squares, origin = 0.0, 0 * len(x)  # a literal 0 would have its callees compiled twice
    for row in range(0, len(y) // out.width, len(out.values) // out.width):
        _respond(hidden, x, row * hidden.inputs, hidden.inputs, plan.hidden_gain)
        _respond(out, hidden.values, origin, hidden.width, plan.output_gain)
        for k in range(0, len(out.values), HALF):
            keep_rolled()
            value, place = load_half(out.values, k), row * out.width + k
            miss = (load_half(y, place) - value) * load_half(known, place)
            squares += total(miss * miss)
            store(out.errors, k, rate * plan.output_gain * miss * (value - value * value))
        if rate != 0.0 and (plan.online or squares > plan.goal):
            _carry_back(hidden, out, plan.hidden_gain)
            _correct(out, hidden.values, origin, hidden.width, plan.fixed_bias)
            _correct(hidden, x, row * hidden.inputs, hidden.inputs, plan.fixed_bias)
    return squares


@kernel
def _descend(
    hidden: _Layer, out: _Layer, x: Floats, y: Floats, known: Floats, plan: Schedule, first: int, last: int
) -> tuple[int, float]:
    """Run from epoch `first` to `last`, or to the goal. Gives the epoch reached and the error there."""
    epoch = first
    while True:
        rate = plan.rate + (plan.last_rate - plan.rate) * epoch / max(plan.epochs - 1, 1)
        squares = _epoch(hidden, out, x, y, known, plan, rate if epoch < last else 0.0)
        if epoch == last or not (plan.online or squares > plan.goal):
            return epoch, squares
        epoch += 1
        if squares <= plan.goal:
            # Online, the weights moved while that sum was taken, so take it again with them held still.
            squares = _epoch(hidden, out, x, y, known, plan, 0.0 * rate)
            if squares <= plan.goal:
                return epoch, squares


def _flat(matrix: Floats, width: int) -> Floats:
    flat = aligned(len(matrix) * width, np.float64)
    flat.reshape(-1, width)[:, : matrix.shape[1]] = matrix
    return flat


def _layer(weights: Floats, rows: int) -> _Layer:
    width = padded(len(weights), HALF)
    values, errors = aligned(rows * width, np.float64), aligned(rows * width, np.float64)
    return _Layer(weights.shape[1] - 1, width, _flat(weights.T, width), values, errors)


def descend(topology: Topology, start: Floats, x: Floats, y: Floats, schedule: Schedule) -> Descent:
    """Move the weights from `start` down the gradient of half the sum of squared errors.

    Weights are laid out as in `layers`. `y` is rows × outputs within 0 to 1, with NaN for gaps.
    """
    # One set of types, so that the kernel is compiled once whatever numbers the caller wrote.
    plan = Schedule(
        *(kind(value) for kind, value in zip(Schedule.__annotations__.values(), schedule, strict=True))
    )
    weights = np.array(start, np.float64)
    parts = topology.split(weights)
    hidden, out = (_layer(part, 1 if plan.online else len(x)) for part in parts)
    rows = np.array(x, np.float64).ravel()
    targets, known = _flat(np.nan_to_num(y), out.width), _flat(1.0 - np.isnan(y), out.width)
    marks = np.unique(np.geomspace(1, plan.epochs + 1, _CURVE_POINTS).round().astype(int) - 1)
    epochs, errors = [0], []
    for mark in marks.tolist():
        epoch, error = _descend(hidden, out, rows, targets, known, plan, epochs[-1], mark)
        epochs.append(epoch)
        errors.append(error)
        if not error > plan.goal:
            break
    for part, layer in zip(parts, (hidden, out), strict=True):
        part[:] = layer.weights.reshape(-1, layer.width)[:, : len(part)].T
    return Descent(weights, np.array(epochs[1:]), np.array(errors))


def respond(topology: Topology, weights: Floats, x: Floats, schedule: Schedule) -> Floats:
    """The outputs for the rows of `x`, in NumPy code that can be traced."""
    for layer, gain in zip(
        topology.split(weights), (schedule.hidden_gain, schedule.output_gain), strict=True
    ):
        x = 0.5 + 0.5 * np.tanh(0.5 * gain * (x @ layer[:, 1:].T + layer[:, 0]))
    return x
