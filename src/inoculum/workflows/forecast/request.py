"""What the user asks of `forecast`, and how it is matched to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inoculum.common.errors import InputError, listed, unknown
from inoculum.models.file import StoredModel
from inoculum.models.kinetic.changing import changing_input
from inoculum.models.regression import Regression, Response
from inoculum.tables.columns import match_name, plain
from inoculum.tables.encoding import Encoding
from inoculum.tables.targets import Target
from inoculum.tables.units import parse_time_unit

_LARGEST_LOG10 = 30


@dataclass(frozen=True)
class ForecastRequest:
    """`limit` and `start` are in the target's own units. `start` may instead name a column of the history."""

    limit: float | None = None
    start: float | str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # from an input to the history's column
    fixed: Mapping[str, Any] = field(default_factory=dict)  # from an input to its one value
    time: str | None = None
    run: str | None = None
    target: str | None = None
    time_unit: str | None = None
    ramp: bool = False
    chance_by: Any = None
    axes: Mapping[str, str | Sequence[Any] | None] = field(default_factory=dict)  # of the safe-storage map


def choose_response(model: StoredModel, target: str | None) -> tuple[Encoding, Response]:
    if not isinstance(model, Regression):
        remedy = (
            "Use `simulate` for it."
            if model.kind == "process"
            else "Fit a level, such as a count, over --time."
        )
        raise InputError(f"A forecast follows a level over time, and this is a {model.kind} model. {remedy}")
    column = model.encoding.time_column
    if column is None or not model.encoding.numeric[column].high > 0:
        raise InputError(
            "A forecast follows curves over time, and this model has none. Fit it with --time and --run."
        )
    responses = {each.target.name: each for each in model.responses}
    if target is None and len(responses) > 1:
        raise InputError(f"The model predicts {listed(responses)}. Choose one with --target.")
    name = match_name(responses, target) if target else next(iter(responses))
    if name is None:
        raise unknown("target", target, responses)
    training = responses[name].training
    if changing := changing_input(model.encoding, training.raw, training.group):
        raise InputError(
            f"A forecast starts from curves at constant conditions, but '{changing}' changes during runs "
            "that this model was fitted to. Fit it again, leaving those out with --exclude."
        )
    return model.encoding, responses[name]


def declared_unit(declared: str | None, model_unit: str | None, own: str | None = None) -> str | None:
    """--time-unit, unless it contradicts every time in sight. `own` is the unit of the history's."""
    unit = parse_time_unit(declared) if declared else None
    if unit and model_unit and own and unit not in (model_unit, own):
        raise InputError(
            f"--time-unit says {unit}, but the model's time is in {model_unit}, and so are the answers. "
            "Leave the option out."
        )
    return unit


def by_input(encoding: Encoding, given: Mapping[str, Any]) -> dict[str, Any]:
    """The same values under the model's own names. `temperature` will do for `temperature_C`."""
    names, found = [each.name for each in encoding.inputs], {}
    for typed, value in given.items():
        begun = [name for name in names if plain(name).startswith(plain(typed))]
        name = match_name(names, typed) or (begun[0] if len(begun) == 1 else None)
        name = name or (encoding.time if plain(typed) == "time" else None)
        if name is None:
            raise unknown("input of the model", typed, names)
        found[name] = value
    return found


def as_number(value: Any, option: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = np.nan
    if not np.isfinite(number):
        raise InputError(f"{option} must be a number, not '{value}'.")
    return number


def modelled_level(target: Target, value: Any, option: str) -> float:
    level = as_number(value, option)
    if target.scale in ("count", "od") and level <= 0:
        raise InputError(f"{option} is in the units of '{target.name}', and must be above 0.")
    if target.scale in ("log10", "ln") and level * (target.log10_per_unit or 1.0) > _LARGEST_LOG10:
        log = np.log10(level) if target.scale == "log10" else np.log(level)
        raise InputError(
            f"'{target.name}' is a {target.scale}, so {option} must be one too: {log:.3g} for {level:g}."
        )
    return float(target.modelled(level))
