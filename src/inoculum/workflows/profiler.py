"""The profiler: a prediction at one setting, and how it moves as each input alone is varied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import InputError
from inoculum.models.classifier import Classifier
from inoculum.models.regression import Regression
from inoculum.tables.encoding import Category, Input, Numeric
from inoculum.tables.targets import Target

Setting = float | str

_MARGIN = 0.15  # of the tested range, by which a sweep goes beyond it on each side
_STEPS = 60
_POINTS = 36  # on a curve
_MOST_LEVELS = 40


@dataclass(frozen=True)
class Sweep:
    """`lines` has a row for each value: the prediction and its 90% interval, or each class's probability."""

    input: Input
    setting: Setting
    values: Array
    lines: Floats

    @property
    def outside(self) -> bool:
        return (
            isinstance(self.input, Numeric) and not self.input.low <= float(self.setting) <= self.input.high
        )


@dataclass(frozen=True)
class Profile:
    """Predictions are in modelled units. A classifier has `classes` in place of a `target`."""

    name: str
    target: Target | None
    classes: tuple[str, ...]
    here: Floats  # as a row of a sweep's lines
    sweeps: tuple[Sweep, ...]
    seen: Floats  # the lowest and highest value in training

    @property
    def settings(self) -> pd.DataFrame:
        """A table of one row, for `predict`."""
        return pd.DataFrame({each.input.name: [each.setting] for each in reversed(self.sweeps)}).iloc[:, ::-1]


def _rounded(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{each:.{digits}g}") for each in values])


@lru_cache(256)
def stops(each: Numeric) -> Floats:
    """Round values, evenly spaced on the model's scale, over the tested range and a little beyond."""
    low, high = float(each.stretched(each.low)), float(each.stretched(each.high))
    room = _MARGIN * (high - low or abs(high) or 1.0)
    if each.log_offset is None:
        wanted = (high - low + 2 * room) / _STEPS
        decade = 10 ** np.floor(np.log10(wanted))
        step = decade * max(size for size in (1, 2, 5) if size * decade <= wanted * 1.000001)
        values = _rounded(
            np.arange(np.floor((low - room) / step), np.ceil((high + room) / step) + 1) * step, 12
        )
    else:
        values = _rounded(np.exp(np.linspace(low - room, high + room, _STEPS)) - each.log_offset, 2)
    # What was never negative is an amount, and what stayed below 1, as water activity does, may be a share.
    least, most = 0.0 if each.low >= 0 else -np.inf, 1.0 if each.high < 1 else np.inf
    return np.asarray(np.unique(values.clip(least, most)) + 0.0)


def typical(each: Input) -> Setting:
    if isinstance(each, Category):
        return each.levels[0]
    values = stops(each)
    nearest = float(values[np.abs(values - each.median).argmin()])
    return nearest if each.low <= nearest <= each.high else each.median


def _values(each: Input, setting: Setting) -> Array:
    if isinstance(each, Category):
        return np.array(list(dict.fromkeys([*each.levels[:_MOST_LEVELS], setting])), object)
    values = stops(each)
    return np.union1d(values[np.linspace(0, len(values) - 1, _POINTS).round().astype(int)], [float(setting)])


def _columns(each: Input, values: Array) -> Floats:
    """Values as the input's columns of the raw matrix."""
    if isinstance(each, Category):
        return np.asarray(values[:, None] == np.array(each.levels, object), np.float64)
    return np.asarray(values[:, None], np.float64)


def profile(model: Regression | Classifier, settings: Sequence[Setting], response: int = 0) -> Profile:
    """`settings` has a value for each of the model's inputs, in their order."""
    encoding, inputs = model.encoding, model.encoding.inputs
    here = np.hstack(
        [_columns(each, np.array([at], object)) for each, at in zip(inputs, settings, strict=True)]
    )
    values, parts = [_values(each, at) for each, at in zip(inputs, settings, strict=True)], [here]
    for each, place, own in zip(inputs, encoding.places, values, strict=True):
        parts.append(np.repeat(here, len(own), axis=0))
        parts[-1][:, place] = _columns(each, own)
    with np.errstate(all="ignore"):
        if isinstance(model, Classifier):
            name, target, classes, seen = model.target, None, model.classes, np.array([0.0, 1.0])
            lines = model.formula()(np.vstack(parts))
        else:
            chosen = model.responses[response]
            name, target, classes = chosen.target.name, chosen.target, ()
            seen = np.array([chosen.training.y.min(), chosen.training.y.max()])
            lines = np.column_stack(chosen.band(encoding, np.vstack(parts)))
    if not np.isfinite(lines[0]).all():
        raise InputError("The model has no prediction so far from the tested range. Move the inputs back.")
    first, *rest = np.split(lines, np.cumsum([len(each) for each in parts])[:-1])
    sweeps = tuple(Sweep(*each) for each in zip(inputs, settings, values, rest, strict=True))
    return Profile(name, target, classes, first[0], sweeps, seen)
