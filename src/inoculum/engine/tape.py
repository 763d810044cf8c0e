"""One time step of a process model, recorded as instructions that `trajectories` runs both ways.

A step is ordinary NumPy code, `step(layer, state, drive) -> state`, whose last axis is the variables. It may
use + - * /, exp, log, tanh, maximum, minimum, slices, `concatenate` and `sum`, and gets its weights from
`layer`. The same code is traced here for training, and called on arrays for exact predictions.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from inoculum.common.arrays import Floats, Integers

ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM, MINIMUM, EXP, LOG, TANH, COPY, TOTAL, DENSE = range(12)
_UFUNCS = (np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum, np.exp, np.log, np.tanh)


@dataclass(frozen=True)
class Prior:
    """What is expected of a layer's weights. Each number broadcasts to outputs, or to outputs × inputs."""

    bias: Any = 0.0
    weight: Any = 0.0
    bias_decay: Any = 0.0
    weight_decay: Any = 1.0
    spread: float = 0.1  # of the random start


# layer(name, x, outputs, prior) is bias + weights·x, or the bias if x is None. One name, one set of weights.
Layer = Callable[[str, Any, int, Prior], Any]
Step = Callable[[Layer, Any, Any], Any]


@dataclass
class Tape:
    """Slots hold the state, then the drive, then whatever the step computes."""

    states: int
    drives: int
    slots: int = 0
    result: int = 0
    once: list[tuple[int, ...]] = field(default_factory=list)  # what depends on the weights alone
    each_step: list[tuple[int, ...]] = field(default_factory=list)
    constants: dict[tuple[float, ...], int] = field(default_factory=dict)
    layers: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # first weight, outputs, inputs
    priors: Floats = field(default_factory=lambda: np.zeros((3, 0)))  # mean, decay and spread of each weight

    def take(self, width: int, fixed: bool) -> "Slots":
        self.slots += width
        return Slots(self, self.slots - width, width, fixed)

    def emit(self, operation: int, out: "Slots", *operands: int) -> "Slots":
        (self.once if out.fixed else self.each_step).append((operation, out.first, out.width, *operands))
        return out

    def operand(self, value: Any) -> "Slots":
        if isinstance(value, Slots):
            return value
        numbers = tuple(np.atleast_1d(value).astype(float))
        if numbers not in self.constants:
            self.constants[numbers] = self.take(len(numbers), True).first
        return Slots(self, self.constants[numbers], len(numbers), True)

    def layer(self, name: str, x: "Slots | None", outputs: int, prior: Prior) -> "Slots":
        x = Slots(self, 0, 0, True) if x is None else x
        if name not in self.layers:
            self.layers[name] = self.priors.shape[1], outputs, x.width
            priors = np.full((3, outputs, 1 + x.width), prior.spread)
            priors[0, :, 0], priors[0, :, 1:] = prior.bias, prior.weight
            priors[1, :, 0], priors[1, :, 1:] = prior.bias_decay, prior.weight_decay
            self.priors = np.hstack([self.priors, priors.reshape(3, -1)])
        return self.emit(DENSE, self.take(outputs, x.fixed), x.first, x.width, self.layers[name][0], 0)

    def instructions(self) -> tuple[Integers, Integers]:
        once, each_step = (np.array(each, np.int64).reshape(-1, 7) for each in (self.once, self.each_step))
        return once, each_step


@dataclass(frozen=True, eq=False)
class Slots(NDArrayOperatorsMixin):
    """Stands for an array while a step is traced."""

    tape: Tape
    first: int
    width: int
    fixed: bool

    @property
    def shape(self) -> tuple[int]:
        return (self.width,)

    def __getitem__(self, key: tuple[Any, slice]) -> "Slots":
        start, stop, _ = key[1].indices(self.width)
        return Slots(self.tape, self.first + start, stop - start, self.fixed)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> "Slots":
        a, b = self.tape.operand(given[0]), self.tape.operand(given[-1])
        (width,) = np.broadcast_shapes(a.shape, b.shape)
        out = self.tape.take(width, a.fixed and b.fixed)
        strides = int(a.width > 1), int(b.width > 1)
        return self.tape.emit(_UFUNCS.index(ufunc), out, a.first, strides[0], b.first, strides[1])

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> "Slots":
        if function is np.sum:
            return self.tape.emit(TOTAL, self.tape.take(1, self.fixed), self.first, self.width, 0, 0)
        if function is not np.concatenate:
            raise TypeError(f"A step cannot use {function.__name__}.")
        out = self.tape.take(sum(part.width for part in given[0]), False)
        place = 0
        for part in given[0]:
            self.tape.emit(COPY, out[..., place : place + part.width], part.first, 1, 0, 0)
            place += part.width
        return out


def record(step: Step, states: int, drives: int) -> Tape:
    tape = Tape(states, drives)
    tape.result = step(tape.layer, tape.take(states, False), tape.take(drives, False)).first
    return tape


def exact_layers(tape: Tape, weights: Floats) -> Layer:
    """The `layer` for arrays of members × runs × variables, given a row of weights for each member."""
    matrices = {}
    for name, (first, outputs, inputs) in tape.layers.items():
        block = weights[:, first : first + outputs * (1 + inputs)].reshape(len(weights), outputs, 1 + inputs)
        matrices[name] = block[:, None, :, 0].copy(), block[:, :, 1:].transpose(0, 2, 1).copy()

    def layer(name: str, x: Any, outputs: int, prior: Prior) -> Any:
        bias, matrix = matrices[name]
        return bias if x is None else x @ matrix + bias

    return layer
