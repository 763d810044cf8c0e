"""The safe-storage map: the time to the limit over one or two conditions, each held constant."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.kinetics.carrying import first_passing
from inoculum.models.file import StoredModel
from inoculum.tables.encoding import Category, Input, Numeric
from inoculum.workflows.forecast.conditions import fixed_value, only_value
from inoculum.workflows.forecast.following import Follower
from inoculum.workflows.forecast.request import (
    ForecastRequest,
    as_number,
    by_input,
    choose_response,
    declared_unit,
    modelled_level,
)

_MOST_CELLS = 10_000


@dataclass(frozen=True)
class StorageMap:
    axes: dict[str, list[Any]]
    held: dict[str, Any]  # the other inputs
    table: pd.DataFrame  # a row for each combination, the last axis changing fastest
    target: str
    limit: float  # in the target's own units
    unit: str | None
    cautious: str  # the column of the early end for growth, and of the late end for a wanted death
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        found = {"target": self.target, "limit": self.limit, "time_unit": self.unit}
        return found | {"axes": self.axes, "held": self.held, "notes": list(self.notes)}


def storage_map(model: StoredModel, request: ForecastRequest) -> StorageMap:
    """Over `request.axes`, or else the first two inputs that are not fixed."""
    follower = Follower(*choose_response(model, request.target))
    encoding, target = follower.encoding, follower.response.target
    if request.limit is None:
        raise InputError("A safe-storage map shows the time until a limit. Give that with --limit.")
    limit = follower.sign * modelled_level(target, request.limit, "--limit")
    start = None if request.start is None else modelled_level(target, request.start, "--start")
    inputs = {each.name: each for each in encoding.inputs if each.name != encoding.time}
    fixed, asked = by_input(encoding, request.fixed), by_input(encoding, request.axes)
    if not asked:
        free = [each for each in inputs.values() if each.name not in fixed and only_value(each) is None]
        asked = {each.name: None for each in sorted(free, key=lambda each: isinstance(each, Category))[:2]}
    if not 1 <= len(asked) <= 2 or encoding.time in asked:
        raise InputError(
            "A safe-storage map runs over one or two of the model's inputs, other than the time."
        )
    axes = {name: _levels(inputs[name], given) for name, given in asked.items()}
    if np.prod([len(each) for each in axes.values()]) > _MOST_CELLS:
        raise InputError(f"A map has at most {_MOST_CELLS:,} combinations. Give --map fewer values.")

    held, notes = {}, []
    for name, each in inputs.items():
        if name not in axes:
            held[name] = fixed_value(each, fixed[name]) if name in fixed else only_value(each)
            if held[name] is None:
                held[name] = each.median if isinstance(each, Numeric) else each.levels[0]
                notes.append(f"The map holds {name} at {held[name]}. Choose another value with --set.")
    table = pd.DataFrame(list(product(*axes.values())), columns=list(axes)).assign(**held)
    raw = encoding.raw(table.assign(**{encoding.time or "": follower.longest}))
    curves = follower.curves(raw)
    curves = np.hstack(
        [follower.started(each[:, None], each[0, 0], start) for each in curves.transpose(1, 0, 2)]
    )
    curves = np.where(follower.frozen(raw)[:, None], curves[:, :, :1], curves)
    expected, early, late = (
        np.array([first_passing(follower.times, curve, limit) for curve in each], np.float64)
        for each in (curves[0], curves.max(0), curves.min(0))
    )
    outside = encoding.outside(raw) | ~(expected <= follower.longest)
    declared = declared_unit(request.time_unit, encoding.time_unit, encoding.time_unit)
    unit = encoding.time_unit or declared
    notes += encoding.new_levels(table)
    table = table.assign(
        time_to_limit=expected,
        time_to_limit_early=early,
        time_to_limit_late=late,
        time_unit=unit,
        outside_range=outside,
    )
    return StorageMap(
        axes,
        held,
        table,
        target.name,
        request.limit,
        unit,
        f"time_to_limit{follower.cautious_end}",
        tuple(notes),
    )


def _levels(each: Input, given: str | Sequence[Any] | None) -> list[Any]:
    """From `a,b,c`, from `low:high`, or from the trained range."""
    if isinstance(given, str) and ":" in given and isinstance(each, Numeric):
        return _round_steps(*sorted(as_number(end, f"--map {each.name}") for end in given.split(":", 1)))
    if given is not None and len(given):
        values = [part.strip() for part in given.split(",")] if isinstance(given, str) else given
        return list(
            dict.fromkeys(
                as_number(v, f"--map {each.name}") if isinstance(each, Numeric) else str(v) for v in values
            )
        )
    return list(each.levels) if isinstance(each, Category) else _round_steps(each.low, each.high)


def _round_steps(low: float, high: float) -> list[float]:
    """Both ends, and up to a dozen round numbers between them."""
    if not high > low:
        return [low]
    power = 10 ** np.floor(np.log10((high - low) / 12))
    step = next(each * power for each in (1, 2, 5, 10) if (high - low) / (each * power) <= 12.01)
    inner = np.arange(np.ceil(low / step + 0.3), high / step - 0.3) * step
    return [low, *(float(f"{each:.12g}") for each in inner), high]
