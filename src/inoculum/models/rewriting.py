"""The same formula in fewer steps, with other operations, or in single precision."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.models.formula import OUTPUT, Formula
from inoculum.models.tracing import trace


def _log1p(x: Any) -> Any:
    return np.where(np.absolute(x) > 1e-5, np.log(1.0 + x), x - 0.5 * x * x)


# For formats that lack an operation. Each keeps its precision near zero.
_STAND_INS: dict[str, Callable[..., Any]] = {
    "expm1": lambda x: np.tanh(0.5 * x) * (np.exp(x) + 1.0),
    "log1p": _log1p,
    "logaddexp": lambda a, b: np.maximum(a, b) + _log1p(np.exp(-np.absolute(a - b))),
    "greater": lambda a, b: np.where(a > b, 1.0, 0.0),  # of the same type as the constants
    "logistic": lambda x: np.tanh(0.5 * x) * 0.5 + 0.5,
    "distances": lambda x, centres: np.maximum(
        x @ (-2.0 * centres.T) + np.sum(x * x, axis=1, keepdims=True) + np.sum(centres * centres, axis=1), 0.0
    ),
}
NEUTRAL = {"add": 0.0, "subtract": 0.0, "multiply": 1.0, "divide": 1.0}


def simplified(formula: Formula, without: Collection[str] = ()) -> Formula:
    """The same output with no step repeated or idle, and with stand-ins for the operations `without`."""

    def replay(raw: Any) -> Any:
        values, done = [raw], {}
        for step in formula.steps:
            arguments, own = [values[each] for each in step.args], step.values
            key = step.op, tuple(map(id, arguments)), None if own is None else (own.shape, own.tobytes())
            if key not in done:
                done[key] = _replayed(raw, step.op, arguments, own, step.op in without)
            values.append(done[key])
        return values[formula.outputs[OUTPUT]]

    return trace(replay, formula.width)


def _replayed(raw: Any, op: str, arguments: list[Any], values: Floats | None, standing_in: bool) -> Any:
    if op == "constant":
        return values
    if standing_in:
        return _STAND_INS[op](*arguments, *([] if values is None else [values]))
    last = arguments[-1]
    neutral = isinstance(last, np.ndarray) and (last == NEUTRAL.get(op)).all()
    return (
        arguments[0]
        if neutral and len(last) <= arguments[0].width
        else raw.apply(op, *arguments, values=values)
    )


def in_single_precision(formula: Formula) -> Callable[[Floats], Floats]:
    """About twice as quick, and good to about five digits where the inputs are of order 1."""
    exact = simplified(formula, ("greater",))
    steps = [
        each if each.values is None else replace(each, values=each.values.astype(np.float32))
        for each in exact.steps
    ]
    single = replace(exact, steps=tuple(steps))
    return lambda raw: single(raw.astype(np.float32)).astype(np.float64)
