"""Gaussian RBF networks: centres by k-means, widths from their neighbours, one linear solve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.engine.activations import exp
from inoculum.engine.bfgs import CONVERGED, DIVERGED
from inoculum.engine.jit import inlined, kernel, routine
from inoculum.engine.lanes import (
    BLOCK,
    Vector,
    aligned,
    at,
    filled,
    if_positive,
    keep_rolled,
    load,
    minimum,
    store,
    total,
)
from inoculum.engine.linear import solve_positive
from inoculum.engine.networks import Rows, beyond
from inoculum.engine.streams import uniforms

_LLOYD_ROUNDS = 10
_NEIGHBOURS = 3


@dataclass(frozen=True)
class RadialNetworks:
    """A row for each network. A unit gives exp(-sharpness · squared distance from its centre)."""

    centres: Array
    sharpness: Array
    weights: Array  # the bias, then one for each unit
    status: Integers


class _Scratch(NamedTuple):
    nearest: Array
    order: Integers
    sums: Floats
    units: Array
    design: Floats
    pull: Floats
    gram: Floats


@inlined
def _squared_distance(centres: Array, j: int, x: Array, block: int, inputs: int) -> Vector:
    distance = filled(load(x, 0), 0.0)
    for i in range(inputs):
        keep_rolled()
        gap = load(x, (block * inputs + i) * BLOCK) - at(centres, j * inputs + i)
        distance += gap * gap
    return distance


@routine
def _place_centres(centres: Array, draws: Floats, rows: Rows, scratch: _Scratch) -> None:
    (size, inputs), count, order, sums = centres.shape, rows.length, scratch.order, scratch.sums
    for row in range(count):
        order[row] = row
    for j in range(size):
        pick = j + int(draws[j] * (count - j))
        order[j], order[pick] = order[pick], order[j]
        for i in range(inputs):
            centres[j, i] = rows.x[(order[j] // BLOCK * inputs + i) * BLOCK + order[j] % BLOCK]
    for _ in range(_LLOYD_ROUNDS):
        for block in range(rows.blocks):
            least = _squared_distance(centres, 0, rows.x, block, inputs)
            nearest = filled(least, 0.0)
            for j in range(1, size):
                distance = _squared_distance(centres, j, rows.x, block, inputs)
                nearest, least = if_positive(least - distance, j, nearest), minimum(least, distance)
            store(scratch.nearest, block * BLOCK, nearest)
        for j in range(size):
            for i in range(inputs + 1):
                keep_rolled()
                sums[j, i] = 0.0
        moved = False
        for row in range(count):
            j = int(scratch.nearest[row])
            moved |= order[row] != count + j
            order[row] = count + j
            sums[j, inputs] += 1.0
            for i in range(inputs):
                keep_rolled()
                sums[j, i] += at(rows.x, (row // BLOCK * inputs + i) * BLOCK + row % BLOCK)
        if not moved:
            break
        for j in range(size):
            for i in range(inputs if sums[j, inputs] else 0):
                keep_rolled()
                centres[j, i] = sums[j, i] / sums[j, inputs]


@routine
def _set_widths(centres: Array, spread: float, sharpness: Array) -> None:
    """A unit's standard deviation is `spread` times the RMS distance to its nearest other centres."""
    size, inputs = centres.shape
    for j in range(size):
        first = second = third = 4.0 * inputs  # the diagonal of the scaled inputs
        for other in range(size):
            distance = 0.0
            for i in range(inputs):
                keep_rolled()
                distance += (centres[j, i] - centres[other, i]) ** 2
            if distance > 1e-10:
                third = min(third, max(second, distance))
                second = min(second, max(first, distance))
                first = min(first, distance)
        sharpness[j] = 0.5 * _NEIGHBOURS / (spread * spread * (first + second + third))


@inlined
def _unit(centres: Array, sharpness: Array, j: int, x: Array, block: int) -> Vector:
    return exp(-sharpness[j] * _squared_distance(centres, j, x, block, centres.shape[1]))


@routine
def _solve(design: Floats, rows: Rows, decay: float, pull: Floats, gram: Floats, weights: Floats) -> bool:
    """Ridge regression. It is repeated only while censored rows change between pulling and not."""
    size, count = len(weights), len(pull)
    for row in range(count):
        pull[row] = rows.weight[row]
        design[size, row] = rows.low[row] if rows.low[row] > -np.inf else rows.high[row]
    for _ in range(20):
        for j in range(size + 1):
            for k in range(min(j + 1, size)):
                product = 0.0
                for row in range(count):
                    product += pull[row] * design[j, row] * design[k, row]
                gram[j, k] = product + (decay if 0 < j == k else 0.0)
        for j in range(size):
            weights[j] = gram[size, j]
        if not solve_positive(gram, weights):
            return False
        settled, pulling = True, 0.0
        for row in range(count):
            if rows.low[row] < rows.high[row]:
                predicted = 0.0
                for j in range(size):
                    predicted += weights[j] * design[j, row]
                wanted = 0.0 if rows.low[row] < predicted < rows.high[row] else rows.weight[row]
                settled &= wanted == pull[row]
                pull[row] = wanted
            pulling += pull[row]
        if settled or not pulling:
            break
    return True


@kernel
def _train(
    rows: Rows,
    draws: Floats,
    spread: float,
    decay: float,
    scratch: _Scratch,
    found: tuple[Array, Array, Floats, Integers],
) -> None:
    centres, sharpness, weights, status = found
    for network in range(len(draws)):
        own_centres, own_sharpness = centres[network], sharpness[network]
        _place_centres(own_centres, draws[network], rows, scratch)
        _set_widths(own_centres, spread, own_sharpness)
        for j in range(len(own_centres)):
            for block in range(rows.blocks):
                store(scratch.units, block * BLOCK, _unit(own_centres, own_sharpness, j, rows.x, block))
            for row in range(len(scratch.units)):
                scratch.design[j + 1, row] = scratch.units[row]
        solved = _solve(scratch.design, rows, decay, scratch.pull, scratch.gram, weights[network])
        status[network] = CONVERGED if solved else DIVERGED


@kernel
def _errors(centres: Array, sharpness: Array, weights: Floats, rows: Rows, errors: Floats) -> None:
    for network in range(len(errors)):
        own_centres, own_sharpness = centres[network], sharpness[network]
        squares = filled(load(rows.x, 0), 0.0)
        for block in range(rows.blocks):
            predicted = filled(squares, weights[network, 0])
            for j in range(len(own_centres)):
                predicted += weights[network, j + 1] * _unit(own_centres, own_sharpness, j, rows.x, block)
            miss = beyond(predicted, rows, block * BLOCK)
            squares += miss * miss * load(rows.weight, block * BLOCK)
        errors[network] = total(squares)


def train_radial(
    rows: Rows, size: int, seed: int, restarts: range, *, spread: float = 1.5, decay: float = 1e-7
) -> RadialNetworks:
    """Networks of `size` units, which may not exceed the number of rows, for one output."""
    if size > rows.length:
        raise ValueError(f"{size} centres cannot be placed among {rows.length} rows")
    length, networks = rows.blocks * BLOCK, len(restarts)
    inputs = len(rows.x) // length
    scratch = _Scratch(
        aligned(length),
        np.zeros(length, np.int64),
        np.zeros((size, inputs + 1)),
        aligned(length),
        aligned((size + 2) * length, np.float64).reshape(size + 2, length),
        aligned(length, np.float64),
        np.zeros((size + 2, size + 1)),
    )
    scratch.design[0] = 1.0
    centres, sharpness = (
        np.zeros((networks, size, inputs), np.float32),
        np.zeros((networks, size), np.float32),
    )
    weights, status = np.zeros((networks, size + 1)), np.zeros(networks, np.int64)
    draws = uniforms(seed, restarts, size)
    _train(rows, draws, float(spread), float(decay), scratch, (centres, sharpness, weights, status))
    weights[status == DIVERGED] = np.nan
    return RadialNetworks(centres, sharpness, weights, status)


def radial_errors(networks: RadialNetworks, rows: Rows) -> Floats:
    """Each network's weighted mean squared error."""
    errors = np.empty(len(networks.status))
    _errors(networks.centres, networks.sharpness, networks.weights, rows, errors)
    return errors
