"""Training of hybrid models: a network turns conditions into the parameters of a two-phase curve.

    y = start + 2·logistic(2·gain) · Σ height · rise(shape · (log time + speed - delay))

Each parameter is a linear term in the conditions plus a few tanh units. On log time, a curve that runs a
hundred times as fast is the same curve shifted. A lane holds one condition, and its times come in turn.
"""

from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.engine import bfgs
from inoculum.engine.activations import LINEAR, TANH, exp, logistic
from inoculum.engine.jit import inlined, kernel, routine
from inoculum.engine.lanes import BLOCK, Vector, aligned, block_count, filled, in_blocks, load, store, total
from inoculum.engine.layers import (
    Scratch,
    Topology,
    add_gradient,
    backward,
    collect,
    forward,
    net_input,
    new_scratch,
    output,
)
from inoculum.engine.networks import Rows, beyond, pack_rows

START, SPEED, GAIN, HEIGHT, SHAPE, SECOND_HEIGHT, SECOND_SHAPE, DELAY = range(8)
PARAMETERS = 8
USUAL_SHAPE = 2.0
RISES = ("hill", "weibull")


class Curves(NamedTuple):
    """`rows.x` has the lanes' conditions. Log times and readings have a column for each turn."""

    turns: int
    log_time: Array
    rows: Rows


def hybrid_topology(conditions: int, hidden: int) -> Topology:
    """The tanh part. After its weights come the linear terms: for each parameter, a bias and its slopes."""
    return Topology(conditions, hidden, PARAMETERS, TANH, LINEAR)


def pack_curves(
    x: Floats, condition: Integers, log_time: Floats, y: Floats, weight: Floats, side: Array
) -> Curves:
    """`x` has a row for each condition. A long curve is spread over several lanes, so that few stay idle."""
    sizes = np.bincount(condition)
    options = np.unique(np.ceil(sizes.max() / np.arange(1, 65)).astype(int))
    # A block's network costs about as much as six turns.
    turns = int(min(options, key=lambda each: block_count(np.sum(-(-sizes // each))) * (each + 6)))
    lanes = -(-sizes // turns)
    order = np.argsort(condition, kind="stable")
    slot = np.arange(len(y)) + np.repeat(
        (np.cumsum(lanes) - lanes) * turns - (np.cumsum(sizes) - sizes), sizes
    )

    def spread(values: Array) -> Floats:
        slots = np.zeros(lanes.sum() * turns)
        slots[slot] = values[order]
        return slots.reshape(-1, turns)

    rows = pack_rows(np.repeat(x, lanes, axis=0), spread(y), None, spread(side))
    return Curves(
        turns, in_blocks(spread(log_time)), rows._replace(weight=in_blocks(spread(weight / weight.sum())))
    )


@inlined
def _rise(weibull: bool, z: Vector) -> tuple[Vector, Vector]:
    """From 0 to 1, and its derivative."""
    power = exp(z)
    if weibull:
        left = exp(0.0 - power)
        return 1.0 - left, left * power
    left = 1.0 / (1.0 + power)
    return 1.0 - left, left * (1.0 - left)


@routine
def _loss(topology: Topology, weibull: bool, weights: Array, curves: Curves, scratch: Scratch) -> float:
    rows, inputs, values = curves.rows, topology.inputs, scratch.errors
    linear = (inputs + 1) * topology.hidden + (topology.hidden + 1) * PARAMETERS
    squares = zero = filled(load(values, 0), 0.0)
    for block in range(rows.blocks):
        first = block * inputs * BLOCK
        forward(topology, weights, rows.x, block, scratch.units)
        for k in range(PARAMETERS):
            straight = net_input(weights, linear + k * (inputs + 1), rows.x, first, inputs)
            store(values, k * BLOCK, straight + output(topology, weights, scratch.units, k))
        start, speed, delay = (
            load(values, START * BLOCK),
            load(values, SPEED * BLOCK),
            load(values, DELAY * BLOCK),
        )
        gain = 2.0 * logistic(2.0 * load(values, GAIN * BLOCK))
        height, height2 = gain * load(values, HEIGHT * BLOCK), gain * load(values, SECOND_HEIGHT * BLOCK)
        shape = USUAL_SHAPE * exp(load(values, SHAPE * BLOCK))
        shape2 = USUAL_SHAPE * exp(load(values, SECOND_SHAPE * BLOCK))
        by_start = by_height = by_height2 = by_z = by_z2 = by_shape = by_shape2 = zero
        for turn in range(curves.turns):
            place = (block * curves.turns + turn) * BLOCK
            clock = load(curves.log_time, place) + speed
            z, z2 = shape * clock, shape2 * (clock - delay)
            rise, slope = _rise(weibull, z)
            rise2, slope2 = _rise(weibull, z2)
            miss = beyond(start + height * rise + height2 * rise2, rows, place)
            error = miss * load(rows.weight, place)
            squares += error * miss
            by_start, by_height, by_height2 = (
                by_start + error,
                by_height + error * rise,
                by_height2 + error * rise2,
            )
            by_z, by_shape = by_z + error * slope, by_shape + error * slope * z
            by_z2, by_shape2 = by_z2 + error * slope2, by_shape2 + error * slope2 * z2
        store(values, START * BLOCK, by_start)
        store(values, SPEED * BLOCK, by_z * height * shape + by_z2 * height2 * shape2)
        store(values, GAIN * BLOCK, (by_height * height + by_height2 * height2) * (2.0 - gain))
        store(values, HEIGHT * BLOCK, by_height * gain)
        store(values, SHAPE * BLOCK, by_shape * height)
        store(values, SECOND_HEIGHT * BLOCK, by_height2 * gain)
        store(values, SECOND_SHAPE * BLOCK, by_shape2 * height2)
        store(values, DELAY * BLOCK, 0.0 - by_z2 * height2 * shape2)
        for k in range(PARAMETERS):
            add_gradient(
                scratch.sums, linear + k * (inputs + 1), load(values, k * BLOCK), rows.x, first, inputs
            )
        backward(topology, weights, rows.x, block, scratch)
    return 0.5 * float(total(squares))


@kernel
def _train(
    topology: Topology,
    weibull: bool,
    weights: Array,
    curves: Curves,
    decay: Array,
    iterations: int,
    search: bfgs.Search,
    scratch: Scratch,
    losses: Floats,
) -> None:
    for network in range(len(weights)):
        bfgs.restart(search, weights[network])
        status = bfgs.TRYING
        while status < bfgs.CONVERGED:
            loss = _loss(topology, weibull, search.trial, curves, scratch)
            loss += collect(scratch.sums, search.trial, decay, search.gradient)
            status = bfgs.advance(search, loss, iterations)
        losses[network] = search.numbers[bfgs.LOSS]
        for i in range(search.size):
            weights[network, i] = search.point[i]


def train_hybrids(
    topology: Topology, rise: str, starts: Array, curves: Curves, decay: Floats, iterations: int
) -> tuple[Array, Floats]:
    """The weights reached from each row of `starts`, and their losses: infinite where one diverged."""
    weights, size = np.array(starts, np.float32, order="C"), len(decay)
    search, losses = bfgs.new_search(size, tolerance=2e-5), np.empty(len(starts))
    decays = aligned(len(search.trial))
    decays[:size] = decay
    _train(
        topology,
        rise == "weibull",
        weights,
        curves,
        decays,
        iterations,
        search,
        new_scratch(topology, size),
        losses,
    )
    return weights, losses
