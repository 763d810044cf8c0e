"""An LSTM over the rows of runs. JAX trains it, and NumPy alone runs it.

Given a `start`, the network is closed on itself: it reads its own last output, and adds a change to it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.extras import require
from inoculum.engine.streams import uniforms

Weights = dict[str, Any]  # "gates" and "output", each (1 + inputs) × units with the biases first

_CHANGE = 0.1  # of a closed network's output in one row, per unit of its last layer


def _cell(xp: Any, weights: Weights, closed: bool, carry: tuple[Any, Any, Any], x: Any) -> tuple[Any, Any]:
    """One row. `xp` is numpy or jax.numpy."""
    hidden, memory, last = carry
    seen = xp.concatenate([x, hidden, last] if closed else [x, hidden], axis=-1)
    admit, keep, show, news = xp.split(xp.tanh(seen @ weights["gates"][1:] + weights["gates"][0]), 4, axis=-1)
    # (1 + tanh) / 2 is the logistic function of twice the input.
    memory = 0.5 * ((1 + keep) * memory + (1 + admit) * news)
    hidden = 0.5 * (1 + show) * xp.tanh(memory)
    output = hidden @ weights["output"][1:] + weights["output"][0]
    output = last + _CHANGE * output if closed else output
    return (hidden, memory, output), output


def _at_rest(xp: Any, weights: Weights, runs: int, start: Any) -> tuple[Any, Any, Any]:
    units, outputs = weights["output"].shape
    rest = xp.zeros((runs, units - 1))
    return rest, rest, xp.zeros((runs, outputs)) if start is None else start


def run_lstm(weights: Weights, inputs: Floats, start: Floats | None = None) -> Floats:
    """From runs × rows × inputs to runs × rows × outputs."""
    carry, outputs = _at_rest(np, weights, len(inputs), start), []
    for row in inputs.swapaxes(0, 1):
        carry, output = _cell(np, weights, start is not None, carry, row)
        outputs.append(output)
    return np.stack(outputs, axis=1)


@cache
def _trainer(epochs: int) -> Callable[..., Any]:
    jax, optax = require("deep", "jax"), require("deep", "optax")
    xp = jax.numpy

    def loss(weights: Weights, inputs: Any, targets: Any, weight: Any, start: Any, decay: Any) -> Any:
        rest = _at_rest(xp, weights, inputs.shape[1], start)
        outputs = jax.lax.scan(
            lambda carry, x: _cell(xp, weights, start is not None, carry, x), rest, inputs
        )[1]
        penalty = sum(xp.sum(each[1:] ** 2) for each in weights.values())
        return xp.sum(weight * (outputs - targets) ** 2) + decay * penalty

    def train(weights: Weights, rate: Any, *rows: Any) -> Any:
        adam = optax.chain(
            optax.clip_by_global_norm(1.0), optax.adam(optax.cosine_decay_schedule(rate, epochs))
        )

        def epoch(_: Any, carry: Any) -> Any:
            changes, state = adam.update(jax.grad(loss)(carry[0], *rows), carry[1])
            return optax.apply_updates(carry[0], changes), state

        return jax.lax.fori_loop(0, epochs, epoch, (weights, adam.init(weights)))[0]

    compiled: Callable[..., Any] = jax.jit(train)
    return compiled


def _rounded_up(array: Floats, axes: int) -> Any:
    """Padded to one of a few sizes, so that the folds of a validation share their compiled code."""
    grains = [max(2 ** (size.bit_length() - 2), 8) for size in array.shape[:axes]]
    padding = [(0, int(-size % grain)) for size, grain in zip(array.shape, grains, strict=False)]
    return np.pad(array, padding + [(0, 0)] * (array.ndim - axes)).astype(np.float32)


def train_lstm(
    inputs: Floats,
    targets: Floats,
    *,
    weight: Floats | None = None,
    start: Floats | None = None,
    hidden: int = 16,
    epochs: int = 400,
    rate: float = 0.02,
    decay: float = 1e-4,
    seed: int = 0,
) -> Weights:
    """Least squares by Adam on all runs at once. Arrays are runs × rows × .., scaled to about 1.

    `targets` is NaN in gaps and padding, where `inputs` must still be finite.
    """
    known = ~np.isnan(targets)
    weight = known * (1.0 if weight is None else weight) / known.sum()
    outputs = targets.shape[2]
    seen = inputs.shape[2] + hidden + (0 if start is None else outputs)
    gates, output = (
        (2 * uniforms(seed, range(first, first + 1 + count), units) - 1) / np.sqrt(count)
        for first, count, units in ((0, seen, 4 * hidden), (seen + 1, hidden, outputs))
    )
    gates[0, hidden : 2 * hidden] += 0.5  # remember by default
    rows = [_rounded_up(each, 2).swapaxes(0, 1) for each in (inputs, np.nan_to_num(targets), weight)]
    first = None if start is None else _rounded_up(start, 1)
    trained = _trainer(epochs)({"gates": gates, "output": 0.1 * output}, rate, *rows, first, decay)
    return {name: np.asarray(each, np.float64) for name, each in trained.items()}
