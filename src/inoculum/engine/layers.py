"""A one-hidden-layer network on one block of rows, forward and backward. Objectives are built from these.

The weights are flat: for each hidden unit its bias and input weights, then for each output its bias and
hidden weights.
"""

from typing import NamedTuple

from inoculum.common.arrays import Array
from inoculum.engine.activations import activate, slope
from inoculum.engine.jit import inlined, routine
from inoculum.engine.lanes import (
    BLOCK,
    HALF,
    SUM,
    Vector,
    add_products,
    aligned,
    at,
    filled,
    keep_rolled,
    load,
    load_sum,
    padded,
    store,
    total,
    totals,
)


class Topology(NamedTuple):
    inputs: int
    hidden: int
    outputs: int
    hidden_activation: int
    output_activation: int

    @property
    def size(self) -> int:
        return (self.inputs + 1) * self.hidden + (self.hidden + 1) * self.outputs

    def split(self, weights: Array) -> tuple[Array, Array]:
        """Hidden and output weights as units × (1 + inputs to the layer), with the bias first."""
        cut, lead = (self.inputs + 1) * self.hidden, weights.shape[:-1]
        return (
            weights[..., :cut].reshape(*lead, self.hidden, self.inputs + 1),
            weights[..., cut : self.size].reshape(*lead, self.outputs, self.hidden + 1),
        )


class Scratch(NamedTuple):
    units: Array  # each hidden unit's activation in the block
    errors: Array  # the loss's derivative by each output's net input
    sums: Array  # a running sum for each weight's gradient


def new_scratch(topology: Topology, size: int) -> Scratch:
    return Scratch(
        aligned(topology.hidden * BLOCK), aligned(topology.outputs * BLOCK), aligned(padded(size, HALF) * SUM)
    )


@inlined
def net_input(weights: Array, first: int, values: Array, start: int, count: int) -> Vector:
    """A unit's bias at `first`, plus its weights times the `count` vectors from `start`."""
    z = at(weights, first) + at(weights, first + 1) * load(values, start)
    for i in range(1, count):
        keep_rolled()
        z += at(weights, first + 1 + i) * load(values, start + i * BLOCK)
    return z


@inlined
def add_gradient(sums: Array, first: int, error: Vector, values: Array, start: int, count: int) -> None:
    """The mirror of `net_input`: add a unit's share to the sums of its bias and weights."""
    add_products(sums, first * SUM, error, 1.0)
    for i in range(count):
        keep_rolled()
        add_products(sums, (first + 1 + i) * SUM, error, load(values, start + i * BLOCK))


@inlined
def forward(topology: Topology, weights: Array, x: Array, block: int, units: Array) -> None:
    inputs = topology.inputs
    for j in range(topology.hidden):
        keep_rolled()
        store(units, j * BLOCK, net_input(weights, j * (inputs + 1), x, block * inputs * BLOCK, inputs))
    for j in range(topology.hidden):
        keep_rolled()
        store(units, j * BLOCK, activate(topology.hidden_activation, load(units, j * BLOCK)))


@inlined
def output_start(topology: Topology, k: int) -> int:
    return (topology.inputs + 1) * topology.hidden + k * (topology.hidden + 1)


@inlined
def output(topology: Topology, weights: Array, units: Array, k: int) -> Vector:
    """Output k's net input, after `forward`."""
    return net_input(weights, output_start(topology, k), units, 0, topology.hidden)


@inlined
def backward(topology: Topology, weights: Array, x: Array, block: int, scratch: Scratch) -> None:
    """Carry `scratch.errors` back into `scratch.sums`."""
    inputs, (units, errors, sums) = topology.inputs, scratch
    for k in range(topology.outputs):
        keep_rolled()
        add_gradient(sums, output_start(topology, k), load(errors, k * BLOCK), units, 0, topology.hidden)
    for j in range(topology.hidden):
        keep_rolled()
        error = at(weights, output_start(topology, 0) + 1 + j) * load(errors, 0)
        for k in range(1, topology.outputs):
            keep_rolled()
            error += at(weights, output_start(topology, k) + 1 + j) * load(errors, k * BLOCK)
        error *= slope(topology.hidden_activation, load(units, j * BLOCK))
        add_gradient(sums, j * (inputs + 1), error, x, block * inputs * BLOCK, inputs)


@routine
def collect(sums: Array, weights: Array, decay: Array, gradient: Array) -> float:
    """Empty the sums into the gradient, with weight decay. Gives the decay's part of the loss."""
    penalty = filled(load_sum(weights, 0), 0.0)
    for i in range(0, len(gradient), SUM):
        keep_rolled()
        pull = load_sum(decay, i) * load_sum(weights, i)
        penalty += pull * load_sum(weights, i)
        store(gradient, i, totals(sums, i * SUM) + pull)
        zeros = filled(load(sums, 0), 0.0)
        for part in range(0, SUM * SUM, BLOCK):
            store(sums, i * SUM + part, zeros)
    return 0.5 * float(total(penalty))
