"""Deep ReLU networks trained on mini-batches by JAX, on a GPU where it finds one.

A layer is a matrix of (1 + inputs) × units, with the biases first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.extras import require

_UNITS_AT_ONCE = 1 << 20  # dropout draws in one call of the compiled loop
_INPUT_GRAIN = 8  # inputs are padded to a multiple of this, so that tables share their compiled code


@dataclass(frozen=True)
class Course:
    """`optimiser` is "rmsprop" (centred, at a steady rate) or "adam" (whose rate falls to zero)."""

    optimiser: str
    rate: float
    batch: int
    steps: int
    dropout: float = 0.0
    decay: float = 0.0


def starting_layers(sizes: Sequence[int], random: np.random.Generator, spread: float | None) -> list[Floats]:
    """Normal weights cut at two SDs, which are `spread` or else He's. The output's are Glorot's."""
    layers = []
    for inputs, units in pairwise(sizes):
        weights = random.standard_normal((inputs, units))
        while (far := np.abs(weights) > 2).any():
            weights[far] = random.standard_normal(far.sum())
        layers.append(np.pad(weights * (spread or np.sqrt(2 / inputs)), ((1, 0), (0, 0))))
    layers[-1][1:] = random.uniform(-1, 1, (sizes[-2], 1)) * np.sqrt(6 / (sizes[-2] + 1))
    return layers


def _rmsprop(xp: Any, gradient: Any, memory: Any, rate: Any, _: Any) -> tuple[Any, Any]:
    """As Keras has it, with rho 0.99, momentum 0.05 and epsilon 1e-7."""
    mean, square = 0.99 * memory[0] + 0.01 * gradient, 0.99 * memory[1] + 0.01 * gradient**2
    move = 0.05 * memory[2] + rate * gradient / xp.sqrt(xp.maximum(square - mean**2, 0.0) + 1e-7)
    return move, (mean, square, move)


def _adam(xp: Any, gradient: Any, memory: Any, rate: Any, step: Any) -> tuple[Any, Any]:
    mean, square = 0.9 * memory[0] + 0.1 * gradient, 0.99 * memory[1] + 0.01 * gradient**2
    return rate * xp.sqrt(1 - 0.99**step) / (1 - 0.9**step) * mean / (xp.sqrt(square) + 1e-8), (mean, square)


_OPTIMISERS = {"rmsprop": (_rmsprop, 3), "adam": (_adam, 2)}


@cache
def _loop(jax: Any, optimiser: str) -> Callable[..., Any]:
    xp, update = jax.numpy, _OPTIMISERS[optimiser][0]

    def loss(parts: Any, x: Any, y: Any, weight: Any, side: Any, kept: Any) -> Any:
        for bias, matrix, mask in zip(parts[::2], parts[1::2], kept, strict=False):
            x = jax.nn.relu(x @ matrix + bias) * mask
        miss = (x @ parts[-1] + parts[-2])[:, 0] - y
        return xp.mean(weight * xp.where(side * miss > 0, 0.0, miss) ** 2)

    def loop(state: Any, batches: Any, rates: Any, numbers: Any, count: Any, decay: Any) -> Any:
        def step(at: Any, state: Any) -> Any:
            parts, memories = state
            gradients = jax.grad(loss)(parts, *(each[at] for each in batches))
            moves = [
                update(xp, *each, rates[at], numbers[at]) for each in zip(gradients, memories, strict=True)
            ]
            shrunk = [each * (1 - rates[at] * decay) if each.ndim > 1 else each for each in parts]
            return [each - move for each, (move, _) in zip(shrunk, moves, strict=True)], [m for _, m in moves]

        return jax.lax.fori_loop(0, count, step, state)

    compiled: Callable[..., Any] = jax.jit(loop, donate_argnums=0)
    return compiled


def _batches(rows: int, shape: tuple[int, int], random: np.random.Generator) -> Iterator[Integers]:
    """Row numbers, shuffled anew for each epoch."""
    waiting, size = np.zeros(0, np.int64), shape[0] * shape[1]
    while True:
        epochs = np.tile(np.arange(rows), (max(-((len(waiting) - size) // rows), 0), 1))
        waiting = np.r_[waiting, random.permuted(epochs, axis=1).ravel()]
        yield waiting[:size].reshape(shape)
        waiting = waiting[size:]


def train_deep(
    layers: Sequence[Floats],
    x: Floats,
    y: Floats,
    weight: Floats,
    side: Array,
    course: Course,
    random: np.random.Generator,
) -> list[Floats]:
    """Weighted least squares from `layers`, where a row beyond a limit pulls only from the wrong side."""
    loop, padding = _loop(require("deep", "jax"), course.optimiser), -x.shape[1] % _INPUT_GRAIN
    columns = [each.astype(np.float32) for each in (np.pad(x, ((0, 0), (0, padding))), y, weight, side)]
    padded = [np.pad(layers[0], ((0, padding), (0, 0))), *layers[1:]]
    parts = [part.astype(np.float32) for layer in padded for part in (layer[0], layer[1:])]
    state = (
        parts,
        [tuple(np.zeros_like(each) for _ in range(_OPTIMISERS[course.optimiser][1])) for each in parts],
    )
    units = (len(layers) - 1, course.batch, layers[0].shape[1])
    stride = int(np.clip(_UNITS_AT_ONCE // np.prod(units), 1, 256))
    kept = np.ones((stride, units[0], 1, 1), np.float32)
    batches = _batches(len(y), (stride, course.batch), random)
    for first, rows in zip(range(0, course.steps, stride), batches, strict=False):
        numbers = np.arange(first + 1, first + stride + 1, dtype=np.float32)
        falling = np.cos(np.pi / 2 * numbers / course.steps) ** 2
        rates = course.rate * (falling if course.optimiser == "adam" else np.ones_like(numbers))
        if course.dropout:
            draws = random.integers(1 << 16, size=(stride, *units), dtype=np.uint16)
            kept = (draws >= round(course.dropout * (1 << 16))) * np.float32(1 / (1 - course.dropout))
        # One stride is prepared while the last one trains, and no more: the queue would fill the memory.
        np.asarray(state[0][-2])
        data = (*(each[rows] for each in columns), kept)
        state = loop(state, data, rates, numbers, min(stride, course.steps - first), course.decay)
    trained = [np.vstack(pair, dtype=np.float64) for pair in zip(state[0][::2], state[0][1::2], strict=True)]
    return [trained[0][: len(layers[0])], *trained[1:]]
