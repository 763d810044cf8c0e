"""Cross-entropy training of one-hidden-layer classifier networks."""

from typing import NamedTuple

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.engine import bfgs
from inoculum.engine.activations import exp, log
from inoculum.engine.jit import kernel, routine
from inoculum.engine.lanes import (
    BLOCK,
    aligned,
    block_count,
    filled,
    in_blocks,
    keep_rolled,
    load,
    maximum,
    store,
    total,
)
from inoculum.engine.layers import Scratch, Topology, backward, collect, forward, new_scratch, output
from inoculum.engine.networks import Trained


class Labelled(NamedTuple):
    """Rows laid out for the kernel. `shares` holds each row's weight under its class, and 0 elsewhere."""

    blocks: int
    x: Array
    shares: Array
    weight: Array


def pack_labelled(x: Floats, labels: Integers, classes: int, weight: Floats) -> Labelled:
    column = weight[:, None] / weight.sum()
    shares = (labels[:, None] == np.arange(classes)) * column
    return Labelled(block_count(len(x)), in_blocks(x), in_blocks(shares), in_blocks(column))


@routine
def _cross_entropy(topology: Topology, weights: Array, rows: Labelled, scratch: Scratch) -> float:
    """The weighted mean cross-entropy. Its gradient goes to `scratch.sums`."""
    errors, classes = scratch.errors, topology.outputs
    loss = filled(load(errors, 0), 0.0)
    for block in range(rows.blocks):
        forward(topology, weights, rows.x, block, scratch.units)
        highest, odds = filled(loss, -np.inf), filled(loss, 0.0)
        for k in range(classes):
            keep_rolled()
            score = output(topology, weights, scratch.units, k)
            highest = maximum(score, highest)
            store(errors, k * BLOCK, score)
        for k in range(classes):
            keep_rolled()
            behind = load(errors, k * BLOCK) - highest
            loss -= behind * load(rows.shares, (block * classes + k) * BLOCK)
            store(errors, k * BLOCK, exp(behind))
            odds += load(errors, k * BLOCK)
        weight = load(rows.weight, block * BLOCK)
        loss += weight * log(odds)
        scale = weight / odds
        for k in range(classes):
            keep_rolled()
            share = load(rows.shares, (block * classes + k) * BLOCK)
            store(errors, k * BLOCK, load(errors, k * BLOCK) * scale - share)
        backward(topology, weights, rows.x, block, scratch)
    return float(total(loss))


@kernel
def _train(
    topology: Topology,
    weights: Array,
    rows: Labelled,
    decay: Array,
    iterations: int,
    search: bfgs.Search,
    scratch: Scratch,
    outcomes: Integers,
) -> None:
    for network in range(len(weights)):
        bfgs.restart(search, weights[network])
        status = bfgs.TRYING
        while status < bfgs.CONVERGED:
            loss = _cross_entropy(topology, search.trial, rows, scratch)
            loss += collect(scratch.sums, search.trial, decay, search.gradient)
            status = bfgs.advance(search, loss, iterations)
        for i in range(search.size):
            weights[network, i] = search.point[i]
        outcomes[network, 0], outcomes[network, 1] = status, max(int(search.numbers[bfgs.ITERATIONS]), 0)


def train_classifiers(
    topology: Topology,
    starts: Array,
    rows: Labelled,
    *,
    decay: float | Floats = 0.0,
    iterations: int = 200,
    tolerance: float = 0.0,
) -> Trained:
    """Minimise mean cross-entropy + Σ decay·weight² / 2 from each row of `starts`."""
    weights = np.array(starts, np.float32, order="C")
    search = bfgs.new_search(topology.size, tolerance=tolerance)
    decays = aligned(len(search.trial))
    decays[: topology.size] = decay
    outcomes = np.zeros((len(weights), 2), np.int64)
    _train(
        topology, weights, rows, decays, iterations, search, new_scratch(topology, topology.size), outcomes
    )
    weights[outcomes[:, 0] == bfgs.DIVERGED] = np.nan
    return Trained(weights, outcomes[:, 0], outcomes[:, 1])
