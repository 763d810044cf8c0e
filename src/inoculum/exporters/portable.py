"""A regression or classifier as every format sees it: typed inputs, one formula, and named outputs."""

import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap, zip_longest
from typing import Any

import numpy as np

from inoculum.common.errors import InputError
from inoculum.models.classifier import Classifier
from inoculum.models.classifiers.odds import is_known
from inoculum.models.file import StoredModel
from inoculum.models.formula import Formula
from inoculum.models.regression import Regression
from inoculum.models.tracing import trace
from inoculum.tables.columns import plain
from inoculum.tables.encoding import Category, Encoding, Input
from inoculum.tables.reactions import result_of

UNKNOWN = -1.0  # the code of a text that is not among an input's own
FLAG = "outside_range"
_RESULTS = ("+", "-", "±")
_SPELLINGS = (
    *(*_RESULTS, "−", "+/-", "1", "0", "0.5", "pos", "neg", "positive", "negative"),
    *("yes", "no", "true", "false", "w", "weak", "v", "d", "nd", "not done", "?"),
)


@dataclass(frozen=True)
class Field:
    """One input. A text is looked up in `codes` by its plain form; NaN there, as anywhere, is a gap."""

    name: str
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    unit: str | None = None
    choices: tuple[str, ...] = ()
    codes: dict[str, float] = field(default_factory=dict)
    test: bool = False

    @property
    def example(self) -> float | str:
        """A typical value, as one would type it."""
        if self.choices:
            return min(self.choices, key=lambda text: abs(self.codes[plain(text)] - self.typical))
        return float(self.typical)

    @property
    def about(self) -> str:
        if self.test:
            return "+, - or ±; empty if not done"
        if self.choices:
            return "one of: " + ", ".join(self.choices[:12]) + (", …" if len(self.choices) > 12 else "")
        return f"tested from {self.low:g} to {self.high:g} {self.unit or ''}".strip()


def _field(each: Input, result: float | None) -> Field:
    if result is not None:
        results = {text: code for text in ("", *_SPELLINGS) if (code := result_of(text)) is not None}
        return Field(each.title, typical=result, choices=_RESULTS, codes=results, test=True)
    if isinstance(each, Category):
        codes = {plain(level): float(place) for place, level in enumerate(each.levels)}
        return Field(each.name, choices=each.levels, codes=codes | {"": np.nan})
    return Field(each.title, each.low, each.high, each.median, each.unit)


@dataclass(frozen=True)
class Portable:
    """`core` goes from the raw matrix to `outputs`. A classifier's are the chances of its `classes`."""

    title: str
    about: tuple[str, ...]
    encoding: Encoding
    core: Formula
    outputs: tuple[str, ...]
    classes: tuple[str, ...] = ()
    best: str = ""  # the name of the output that holds the likeliest class
    profile: tuple[float, ...] = ()  # a typical result for each test; these are the first inputs
    kit: bool = False  # whether any input may be left out

    @property
    def tests(self) -> int:
        return len(self.profile)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(starmap(_field, zip_longest(self.encoding.inputs, self.profile)))

    @cached_property
    def formula(self) -> Formula:
        """From each field's number or code to the outputs, the range flag, and whether there is an answer."""
        return trace(self._answer, len(self.fields))

    def _answer(self, given: Any) -> Any:
        known, parts, beyond = is_known(given), [], []
        for place, each in enumerate(self.fields):
            value, there = given[:, place], known[:, place]
            if each.test:
                parts.append(value)
            elif each.choices:
                levels = np.where(np.absolute(value - np.arange(len(each.choices))) > 0.5, 0.0, 1.0)
                parts.append(np.where(there, levels, 0.0 if self.encoding.series else value))
                beyond.append(np.where(there, value < 0.0, float(self.encoding.series)))
            else:
                slack = 1e-9 * max(abs(each.low), abs(each.high))
                parts.append(np.where(there, value, each.typical) if self.encoding.series else value)
                beyond.append(there * ((value < each.low - slack) + (value > each.high + slack)))
        outside = np.sum(np.hstack(beyond), axis=1, keepdims=True) > 0.0 if beyond else known[:, 0] * 0.0
        needed = np.ones(len(self.fields)) * (not (self.kit or self.encoding.series))
        needed[: self.tests] = 0.0
        faults = (1.0 - known) @ needed
        if not self.encoding.series:
            faults = faults + (np.sum(known, axis=1, keepdims=True) < 1.0)
        if self.tests:
            unreadable = known[:, : self.tests] * (given[:, : self.tests] < 0.0)
            faults = faults + np.sum(unreadable, axis=1, keepdims=True)
        return np.hstack([self.core(np.hstack(parts)), outside, faults < 0.5])

    def compacted(self, core: Formula, statement: str) -> "Portable":
        return replace(self, core=core, title=f"{self.title} (compact)", about=(statement, *self.about))


def one_line(text: str) -> str:
    """Text for a comment, with nothing that could end the line or reorder what is shown."""
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cf", "Zl", "Zp") else each for each in text)


def _regression(model: Regression, made: str) -> Portable:
    errors = [
        f"Held-out RMSE of {each.target.title}: {each.validation.metrics.rmse:.3g}"
        + (" (optimistic)." if each.validation.optimistic else ".")
        for each in model.responses
    ]
    names = [each.target.name for each in model.responses]
    outputs = tuple(f"{name}_pred" for name in names)
    return Portable(f"Model of {', '.join(names)}", (made, *errors), model.encoding, model.formula(), outputs)


def _accuracy(model: Classifier) -> list[str]:
    held = model.held_out
    sentence = f"Held-out accuracy: {held.metrics.accuracy:.0%}{' (optimistic)' * held.optimistic}."
    return [sentence] if held.groups else []


def portable(model: StoredModel) -> Portable:
    made = f"Fitted with {model.program.capitalize()} on data with SHA-256 {model.data_hash[:12]}."
    if isinstance(model, Regression):
        return _regression(model, made)
    if not isinstance(model, Classifier):
        raise InputError(
            f"A {model.kind} model cannot be exported: it steps through time, where an export maps inputs to "
            "outputs. Run it with `inoculum simulate`, which can write its table as xlsx."
        )
    return Portable(
        f"Classifier of {model.target}",
        (made, *_accuracy(model)),
        model.encoding,
        model.formula(),
        tuple(f"{model.target}_p_{name}" for name in model.classes),
        model.classes,
        f"{model.target}_pred",
        tuple(model.key.rates[0].round().tolist()),
        model.kit,
    )
