"""A fitted model as plain arithmetic: data to store, to evaluate with NumPy, and to export.

Every value is a matrix with a row for each case. Value 0 is the raw input, and step i makes value i + 1.
A value one column wide stands for every column when it meets a wider one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.records import Numbers

OUTPUT = "output"
_WIDEST, _MOST_COLUMNS, _MOST_OUTPUTS = 100_000, 2_000_000, 100
_CELLS_AT_ONCE = 1 << 17  # of the widest value: the work then stays in the processor's cache


def logistic(z: Any) -> Any:
    return z.apply("logistic") if hasattr(z, "apply") else 0.5 + 0.5 * np.tanh(0.5 * z)


def distances(x: Any, centres: Floats) -> Any:
    """The squared distance from each row to each centre."""
    if hasattr(x, "apply"):
        return x.apply("distances", values=centres)
    squares = x @ (-2.0 * centres.T)
    squares += np.sum(x * x, axis=1, keepdims=True)
    squares += np.sum(centres * centres, axis=1)
    return np.maximum(squares, 0.0, out=squares)


# Operations on each element, with the number of arguments. `greater` gives 1 or 0; `where` tests for not 0.
ELEMENTWISE: dict[str, tuple[int, Callable[..., Any]]] = {
    **{name: (1, getattr(np, name)) for name in ("tanh", "exp", "expm1", "log", "log1p", "sqrt", "absolute")},
    **{name: (2, getattr(np, name)) for name in ("add", "subtract", "multiply", "divide", "power")},
    **{name: (2, getattr(np, name)) for name in ("maximum", "minimum", "logaddexp")},
    "logistic": (1, logistic),
    "greater": (2, lambda left, right: np.greater(left, right) * 1.0),
    "where": (3, np.where),
}

# Operations across columns, given their arguments and the step's own numbers.
_ACROSS: dict[str, Callable[[list[Any], Any], Any]] = {
    "constant": lambda _, values: values[None, :],
    "matmul": lambda arguments, values: arguments[0] @ values,
    "columns": lambda arguments, values: arguments[0][:, values.astype(np.int64)],
    "distances": lambda arguments, values: distances(arguments[0], values),
    "sum": lambda arguments, _: np.sum(arguments[0], axis=1, keepdims=True),
    "hstack": lambda arguments, _: np.hstack(arguments),
}


@dataclass(frozen=True, eq=False)
class Step:
    op: str
    args: tuple[int, ...] = ()
    values: Numbers | None = None

    def width(self, given: Sequence[int]) -> int:
        """How wide the result is, for arguments of the given widths."""
        values = np.zeros(()) if self.values is None else self.values
        match self.op, list(given), values.shape:
            case op, widths, () if op in ELEMENTWISE and len(widths) == ELEMENTWISE[op][0]:
                if set(widths) <= {1, max(widths)}:
                    return max(widths)
            case "constant", [], (count,):
                return int(count)
            case "matmul", [width], (rows, count) if rows == width:
                return int(count)
            case "columns", [width], (count,) if ((values >= 0) & (values < width)).all():
                return int(count)
            case "distances", [width], (count, columns) if columns == width:
                return int(count)
            case "sum", [_], ():
                return 1
            case "hstack", widths, ():
                return sum(widths)
        raise ValueError(f"the step '{self.op}' does not fit its arguments")


@dataclass(frozen=True, eq=False)
class Formula:
    width: int
    steps: tuple[Step, ...]
    outputs: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        widths = self.widths()
        if OUTPUT not in self.outputs or not all(0 <= each < len(widths) for each in self.outputs.values()):
            raise ValueError("the formula has no output")
        if (
            min(widths) < 1
            or max(widths) > _WIDEST
            or sum(widths) > _MOST_COLUMNS
            or len(self.outputs) > _MOST_OUTPUTS
        ):
            raise ValueError("the formula is of an impossible size")

    def widths(self) -> list[int]:
        """The width of every value."""
        widths, constant = [self.width], set()
        for step in self.steps:
            if not all(0 <= each < len(widths) for each in step.args):
                raise ValueError(f"the step '{step.op}' uses a value that does not exist yet")
            fixed = [each in constant for each in step.args]
            if step.op == "constant":
                constant.add(len(widths))
            elif all(fixed) or (step.op == "hstack" and any(fixed)):
                raise ValueError(f"the step '{step.op}' does not depend on the input")
            widths.append(step.width([widths[each] for each in step.args]))
        return widths

    @cached_property
    def _rows_at_once(self) -> int:
        widths = self.widths()
        return max(_CELLS_AT_ONCE // max(widths), min(128, 16 * _MOST_COLUMNS // sum(widths)))

    @cached_property
    def _last_uses(self) -> dict[str, dict[int, int]]:
        """For each output, the values that it needs and the last step that needs each."""
        found = {name: {last: last} for name, last in self.outputs.items()}
        for number in range(len(self.steps), 0, -1):
            for last_use in found.values():
                for each in self.steps[number - 1].args if number in last_use else ():
                    last_use.setdefault(each, number)
        return found

    def __call__(self, raw: Any, output: str = OUTPUT) -> Any:
        """An output, as rows × columns. It can be traced, to build one formula from others."""
        last, last_use, rows = self.outputs[output], self._last_uses[output], self._rows_at_once
        if not isinstance(raw, np.ndarray) or len(raw) <= rows:
            return self._run(raw, last, last_use)
        return np.vstack([self._run(raw[at : at + rows], last, last_use) for at in range(0, len(raw), rows)])

    def _run(self, raw: Any, last: int, last_use: dict[int, int]) -> Any:
        values = {0: raw}
        # The branch of a `where` that is not taken may overflow or divide by zero.
        with np.errstate(all="ignore"):
            for number, step in enumerate(self.steps[:last], 1):
                if number not in last_use:
                    continue
                arguments = [values[each] for each in step.args]
                if step.op in ELEMENTWISE:
                    values[number] = ELEMENTWISE[step.op][1](*arguments)
                else:
                    values[number] = _ACROSS[step.op](arguments, step.values)
                for each in step.args:
                    if last_use[each] == number:
                        values.pop(each, None)
        return values[last]
