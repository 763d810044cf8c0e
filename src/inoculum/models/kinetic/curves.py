"""The families that follow a culture over time."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from inoculum.common.errors import InputError
from inoculum.kinetics.shapes import SHAPES
from inoculum.models.family import Family
from inoculum.models.kinetic.changing import changing_input
from inoculum.models.kinetic.joint import Courses, fit_jointly
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.table import name_of

GrowthSecondary = Literal["ratkowsky", "cardinal", "gamma", "polynomial"]
DeathSecondary = Literal["bigelow", "polynomial"]

# Each by a parameter that only it has.
_SECONDARIES = {
    "b": "Ratkowsky's model",
    "z": "Bigelow's model",
    "Topt": "cardinal temperatures",
    "pHopt": "cardinal pH values",
    "aw_opt": "cardinal water activities",
    "MIC": "an MIC",
    "EC50": "an EC50",
}


def train_curves(
    family: Family, courses: Courses, primary: str, secondary: str, reference: float | None = None
) -> Member:
    # Those who name a model want its parameters. `Kinetic` is fitted many times, for its predictions.
    fit = fit_jointly(courses, SHAPES[primary], secondary, reference, quick=isinstance(family, Kinetic))
    names = {each.name.partition(" of ")[0] for each in fit.parameters}
    used = [title for name, title in _SECONDARIES.items() if name in names]
    rates = " and ".join(used) or ("a log-polynomial" if _has_conditions(courses.samples) else "")
    summary = f"{primary.capitalize()} curves" + f", with rates from {rates}" * bool(rates)
    return family.member(
        courses.samples, fit.predict, summary, {primary: np.array([courses.gain])}, fit.parameters
    )


def insist_on_curves(family: type, samples: Samples, direction: int) -> None:
    """Refuse a model that was asked for by name and cannot describe these data."""
    name = name_of(family)
    if samples.encoding.time_column is None:
        raise InputError(
            f"The {name} model describes curves, so it needs --time. "
            "For a table of rates or D-values, use ratkowsky, cardinal, gamma or bigelow."
        )
    if changing := changing_input(samples.encoding, samples.raw, samples.group):
        raise InputError(
            f"'{changing}' changes during a run, and the {name} model is fitted at constant conditions. "
            "Leave such runs out with --exclude, or give each run its set value."
        )
    if direction and Courses.of(samples).direction != direction:
        others = ", ".join(each.name for each in SHAPES.values() if each.direction != direction)
        raise InputError(
            f"'{samples.target.name}' {'falls' if direction > 0 else 'rises'} over time, "
            f"which the {name} model cannot do. Choose --model from: {others}."
        )


def _has_conditions(samples: Samples) -> bool:
    return len(samples.encoding.numeric) > 1


@dataclass(frozen=True)
class _Growth(Family):
    secondary: GrowthSecondary = "ratkowsky"

    simple: ClassVar[bool] = True
    general: ClassVar[bool] = False
    needs_time: ClassVar[bool] = True

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        return train_curves(self, Courses.of(samples), name_of(type(self)), self.secondary)

    @classmethod
    def candidates(cls, samples: Samples) -> list[Self]:
        insist_on_curves(cls, samples, 1)
        # A handful of conditions cannot tell secondary models apart, and a mechanistic one extends best.
        if not _has_conditions(samples) or len(samples.conditions[0]) < 6:
            return [cls()]
        return [cls(), cls("gamma"), cls("polynomial")]


@dataclass(frozen=True)
class _Death(Family):
    secondary: DeathSecondary = "bigelow"
    reference_temperature: float | None = None  # of D_ref; by default the middle of the tested range

    simple: ClassVar[bool] = True
    general: ClassVar[bool] = False
    needs_time: ClassVar[bool] = True

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        courses = Courses.of(samples)
        return train_curves(self, courses, name_of(type(self)), self.secondary, self.reference_temperature)

    @classmethod
    def candidates(cls, samples: Samples) -> list[Self]:
        insist_on_curves(cls, samples, -1)
        return [cls()]


class Baranyi(_Growth):
    """Baranyi's growth curve, with a rate that follows the conditions."""


class Gompertz(_Growth):
    """The modified Gompertz curve, with a rate that follows the conditions."""


class Logistic(_Growth):
    """The modified logistic curve, with a rate that follows the conditions."""


class Buchanan(_Growth):
    """Three straight phases, with a rate that follows the conditions."""


class LogLinear(_Death):
    """First-order death, with a D-value that follows the conditions."""


class Mafart(_Death):
    """Weibull survival, with a first reduction time that follows the conditions."""


class Geeraerd(_Death):
    """Death between a shoulder and a tail, with a rate that follows the conditions."""


@dataclass(frozen=True)
class Kinetic(Family):
    """A growth model where the curves rise, and an inactivation model where they fall."""

    growth: Literal["baranyi", "gompertz", "logistic", "buchanan"] = "baranyi"
    death: Literal["log-linear", "mafart", "geeraerd"] = "mafart"
    secondary: GrowthSecondary = "ratkowsky"

    simple: ClassVar[bool] = True
    general: ClassVar[bool] = False
    needs_time: ClassVar[bool] = True

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        courses = Courses.of(samples)
        if courses.direction > 0:
            return train_curves(self, courses, self.growth, self.secondary)
        return train_curves(self, courses, self.death, "bigelow")

    @classmethod
    def candidates(cls, samples: Samples) -> list[Self]:
        insist_on_curves(cls, samples, 0)
        return [each for each, _ in cls.for_blend(samples)]

    @classmethod
    def for_blend(cls, samples: Samples) -> list[tuple[Self, float]]:
        encoding = samples.encoding
        if encoding.time_column is None or changing_input(encoding, samples.raw, samples.group):
            return []
        rounded = cls("gompertz", "geeraerd", "gamma")
        surface = [replace(rounded, death="log-linear", secondary="polynomial")] * _has_conditions(samples)
        return [(each, 1.0) for each in (cls(), rounded, *surface)]
