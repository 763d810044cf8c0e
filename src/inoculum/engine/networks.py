"""Least-squares training of many one-hidden-layer networks in one call."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.engine import bfgs
from inoculum.engine.activations import LOGISTIC, activate, slope
from inoculum.engine.jit import inlined, kernel, routine
from inoculum.engine.lanes import (
    BLOCK,
    Vector,
    aligned,
    block_count,
    filled,
    in_blocks,
    load,
    maximum,
    minimum,
    store,
    total,
)
from inoculum.engine.layers import Scratch, Topology, backward, collect, forward, new_scratch, output
from inoculum.engine.streams import uniforms

PATIENCE = 20  # iterations without a new best on the monitoring rows before training stops


class Rows(NamedTuple):
    """Rows laid out for the kernels. A prediction between `low` and `high` costs nothing."""

    length: int
    blocks: int
    x: Array
    low: Array
    high: Array
    weight: Array


def pack_rows(x: Floats, y: Floats, weight: Floats | None = None, side: Array | None = None) -> Rows:
    """`y` is rows × outputs, with NaN for gaps. `side` is -1 where the truth is below y, 1 where above."""
    known = ~np.isnan(y)
    weights = known * (1.0 if weight is None else weight[:, None])
    side = np.zeros(y.shape) if side is None else side.reshape(y.shape)
    values = np.where(known, y, 0.0)
    low, high = np.where(side < 0, -np.inf, values), np.where(side > 0, np.inf, values)
    packed = [in_blocks(each) for each in (x, low, high, weights / (weights.sum() or 1.0))]
    return Rows(len(x), block_count(len(x)), *packed)


@dataclass(frozen=True)
class Trained:
    """A row for each network. `status` is one of bfgs's; a diverged network's weights are NaN."""

    weights: Array
    status: Integers
    iterations: Integers


@inlined
def beyond(predicted: Vector, rows: Rows, place: int) -> Vector:
    """The residual, which is zero on the far side of a detection limit."""
    return predicted - minimum(maximum(predicted, load(rows.low, place)), load(rows.high, place))


@routine
def _squared_error(
    topology: Topology, weights: Array, rows: Rows, scratch: Scratch, learn: bool | np.bool_
) -> float:
    """The weighted mean squared error. With `learn`, half its gradient goes to `scratch.sums`."""
    squares = filled(load(scratch.errors, 0), 0.0)
    for block in range(rows.blocks):
        forward(topology, weights, rows.x, block, scratch.units)
        for k in range(topology.outputs):
            place = (block * topology.outputs + k) * BLOCK
            predicted = activate(topology.output_activation, output(topology, weights, scratch.units, k))
            miss = beyond(predicted, rows, place)
            weighted = miss * load(rows.weight, place)
            squares += weighted * miss
            store(scratch.errors, k * BLOCK, weighted * slope(topology.output_activation, predicted))
        if learn:
            backward(topology, weights, rows.x, block, scratch)
    return float(total(squares))


@kernel
def _errors(
    topology: Topology, weights: Array, rows: Rows, scratch: Scratch, learn: bool, errors: Floats
) -> None:
    for network in range(len(weights)):
        errors[network] = _squared_error(topology, weights[network], rows, scratch, learn)


@kernel
def _train(
    topology: Topology,
    weights: Array,
    rows: Rows,
    monitor: Rows,
    decay: Array,
    iterations: int,
    search: bfgs.Search,
    scratch: Scratch,
    outcomes: Integers,
) -> None:
    for network in range(len(weights)):
        bfgs.restart(search, weights[network])
        best, best_iteration, status = np.inf, 0, bfgs.TRYING
        while status < bfgs.CONVERGED:
            loss = 0.5 * _squared_error(topology, search.trial, rows, scratch, np.bool_(True))
            loss += collect(scratch.sums, search.trial, decay, search.gradient)
            status = bfgs.advance(search, loss, iterations)
            done = int(search.numbers[bfgs.ITERATIONS])
            keep = status >= bfgs.CONVERGED
            if monitor.blocks and status != bfgs.TRYING:
                error = _squared_error(topology, search.point, monitor, scratch, np.bool_(False))
                keep = error < best
                if keep:
                    best, best_iteration = error, done
                elif done - best_iteration >= PATIENCE and status == bfgs.STEPPED:
                    status = bfgs.STOPPED_EARLY
            if keep:
                for i in range(search.size):
                    weights[network, i] = search.point[i]
        outcomes[network, 0], outcomes[network, 1] = status, max(int(search.numbers[bfgs.ITERATIONS]), 0)


def starting_weights(topology: Topology, seed: int, restarts: range) -> Array:
    """Random weights that put the units' bends among inputs scaled to [-1, 1] (Nguyen and Widrow)."""
    weights = 2.0 * uniforms(seed, restarts, topology.size) - 1.0
    hidden, outputs = topology.split(weights)
    steepness = 0.7 * topology.hidden ** (1 / max(topology.inputs, 2))
    hidden[..., 1:] /= np.linalg.norm(hidden[..., 1:], axis=-1, keepdims=True)
    hidden *= steepness * (2.0 if topology.hidden_activation == LOGISTIC else 1.0)
    outputs /= np.sqrt(topology.hidden)
    return weights.astype(np.float32)


def train_networks(
    topology: Topology,
    starts: Array,
    rows: Rows,
    *,
    decay: float | Floats = 0.0,
    iterations: int = 200,
    monitor: Rows | None = None,
    tolerance: float = 0.0,
) -> Trained:
    """Minimise (mean squared error + Σ decay·weight²) / 2 from each row of `starts`.

    With `monitor`, each network keeps the weights that did best on those rows.
    """
    weights = np.array(starts, np.float32, order="C")
    search = bfgs.new_search(topology.size, tolerance=tolerance)
    decays = aligned(len(search.trial))
    decays[: topology.size] = decay
    outcomes = np.zeros((len(weights), 2), np.int64)
    monitor = rows._replace(length=0, blocks=0) if monitor is None else monitor
    scratch = new_scratch(topology, topology.size)
    _train(topology, weights, rows, monitor, decays, iterations, search, scratch, outcomes)
    weights[outcomes[:, 0] == bfgs.DIVERGED] = np.nan
    return Trained(weights, outcomes[:, 0], outcomes[:, 1])


def mean_squared_errors(topology: Topology, weights: Array, rows: Rows) -> Floats:
    errors = np.empty(len(weights))
    weights = np.ascontiguousarray(weights, np.float32)
    _errors(topology, weights, rows, new_scratch(topology, topology.size), False, errors)
    return errors
