"""Recording ordinary NumPy code as a Formula, so that a model's arithmetic is written once."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from inoculum.common.arrays import Floats
from inoculum.models.formula import ELEMENTWISE, OUTPUT, Formula, Step

# NumPy functions that are spelt with the stored operations, which keeps the exporters small.
_SPELT: dict[str, Callable[..., Any]] = {
    "negative": lambda x: x * -1.0,
    "square": lambda x: x * x,
    "log10": lambda x: np.log(x) / np.log(10.0),
    "less": lambda left, right: np.greater(right, left),
    "less_equal": lambda left, right: 1.0 - np.greater(left, right),
    "greater_equal": lambda left, right: 1.0 - np.greater(right, left),
    "bitwise_and": np.multiply,
    "logical_and": np.multiply,
    "bitwise_or": np.maximum,
    "logical_or": np.maximum,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "matmul": lambda x, matrix: x.apply("matmul", values=np.reshape(matrix, (len(matrix), -1))),
}


class Value(NDArrayOperatorsMixin):
    """Stands for a matrix with a row for each case."""

    def __init__(self, steps: list[Step], width: int) -> None:
        self.steps, self.number, self.width = steps, len(steps), width

    def apply(self, op: str, *arguments: Any, values: Floats | None = None) -> "Value":
        given = [each if isinstance(each, Value) else self._constant(each) for each in arguments or [self]]
        return self._record(op, given, values)

    def _constant(self, numbers: Any) -> "Value":
        return self._record("constant", [], np.ravel(numbers))

    def _record(self, op: str, given: list["Value"], values: Floats | None) -> "Value":
        numbers = None if values is None else np.array(values, np.float64, order="C")
        if numbers is not None and not np.isfinite(numbers).all():
            raise FloatingPointError("a formula's numbers must be finite")
        step = Step(op, tuple(each.number for each in given), numbers)
        width = step.width([each.width for each in given])
        self.steps.append(step)
        return Value(self.steps, width)

    def __getitem__(self, index: tuple[slice, Any]) -> "Value":
        """`x[:, columns]`. A single column stays a matrix."""
        columns = np.atleast_1d(np.arange(self.width)[index[1]])
        return self if np.array_equal(columns, range(self.width)) else self.apply("columns", values=columns)

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on its input. Use np.where.")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Any, **_: Any) -> Any:
        if method == "__call__" and ufunc.__name__ in _SPELT:
            return _SPELT[ufunc.__name__](*arguments)
        if method == "__call__" and ufunc.__name__ in ELEMENTWISE:
            return self.apply(ufunc.__name__, *arguments)
        return NotImplemented

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: dict[str, Any]) -> Any:
        match function.__name__:
            case "hstack":
                parts = [
                    each if isinstance(each, Value) else self[:, 0] * 0.0 + each for each in arguments[0]
                ]
                return self.apply("hstack", *parts) if len(parts) > 1 else parts[0]
            case "sum" if options.get("axis") in (1, -1):
                return self.apply("sum") if self.width > 1 else self
            case "where":
                return self.apply("where", *arguments)
            case "clip":
                return _SPELT["clip"](*arguments)
        return NotImplemented


def trace(function: Callable[[Any], Any], width: int) -> Formula:
    """Record what `function` does to a raw matrix of `width` columns.

    It returns the output, or a dictionary of named outputs with the main one under OUTPUT.
    Numbers that are not finite raise FloatingPointError, which marks a failed fit.
    """
    steps: list[Step] = []
    raw = Value(steps, width)
    result = function(raw)
    outputs = {
        name: (value if isinstance(value, Value) else raw[:, 0] * 0.0 + value).number
        for name, value in (result if isinstance(result, Mapping) else {OUTPUT: result}).items()
    }
    return _without_dead_steps(width, steps, outputs)


def _without_dead_steps(width: int, steps: list[Step], outputs: dict[str, int]) -> Formula:
    needed = {0, *outputs.values()}
    for number in range(len(steps), 0, -1):
        if number in needed:
            needed.update(steps[number - 1].args)
    new = {old: place for place, old in enumerate(sorted(needed))}
    kept = [steps[old - 1] for old in new if old]
    renumbered = tuple(Step(each.op, tuple(new[old] for old in each.args), each.values) for each in kept)
    return Formula(width, renumbered, {name: new[old] for name, old in outputs.items()})
