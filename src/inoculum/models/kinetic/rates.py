"""Secondary models fitted straight to a table of rates or D-values."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.kinetics.factors import DOSE, kind_of, makers
from inoculum.kinetics.fitting import censored
from inoculum.kinetics.primary import LN10
from inoculum.models.family import Family
from inoculum.models.kinetic.curves import insist_on_curves, train_curves
from inoculum.models.kinetic.joint import Courses
from inoculum.models.kinetic.posterior import descend, effects, linear, revised, secondary_values, tabulate
from inoculum.models.kinetic.surface import NUDGE, RATE, Surface
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.table import name_of

_ROOT = re.compile(r"sqrt|sqr|root|√", re.I)
_RATE = re.compile(r"rate\b|\bmu\b|mu ?max|µ|μ", re.I)


@dataclass(frozen=True)
class _Reading:
    """How a table writes a rate: as a power of it (a D-value is the power -1), or as the log of that."""

    power: float
    per_log: float | None  # natural logs in one modelled unit

    @property
    def factor(self) -> float:
        return LN10 if self.power < 0 else 1.0

    def rate(self, y: Floats) -> Floats:
        value = np.exp(y * self.per_log) if self.per_log else np.maximum(y, 1e-9 * (np.abs(y).max() or 1.0))
        return np.asarray((value / self.factor) ** (1 / self.power))

    def written(self, rate: Any) -> Any:
        value = self.factor * (rate if self.power == 1 else np.maximum(rate, 1e-30) ** self.power)
        return np.log(np.maximum(value, 1e-30)) / self.per_log if self.per_log else value


def _recognised(model: str, samples: Samples) -> bool:
    """Whether it has a formula for any input. If not, as in an estimator, the first is the temperature."""
    kinds = {
        kind_of(each.name, samples.raw[:, column], each.unit)
        for column, each in samples.encoding.numeric.items()
    }
    return bool(kinds & makers(model).keys() - {DOSE} or (model == "gamma" and DOSE in kinds))


def _train(family: Family, samples: Samples, power: float, reference: float | None = None) -> Member:
    name, decades = name_of(type(family)), samples.target.log10_per_unit
    reading = _Reading(power, decades * LN10 if decades else None)
    rates, raw, weight = reading.rate(samples.y), samples.raw, np.sqrt(samples.count)
    encoding = samples.encoding
    if not _recognised(name, samples):
        renamed = encoding.inputs[0].model_copy(update={"name": "temperature"})
        encoding = encoding.model_copy(update={"inputs": (renamed, *encoding.inputs[1:])})
    surface = Surface.over(encoding, raw, rates, makers(name, reference), [RATE])
    design, priors = surface.design(raw), surface.priors({RATE: (0.0, 30.0)})
    intercept = surface.intercept(RATE)
    priors.start[intercept] = np.log(
        rates.mean() / surface.linearised(priors.start, raw, design)[0][RATE].mean()
    )
    priors = replace(priors, mean=np.where(np.arange(len(design)) == intercept, priors.start, priors.mean))

    # Growth rates scatter evenly as square roots, and D-values as logs.
    def even(rate: Floats) -> Floats:
        return np.log(rate) if name == "bigelow" else np.sqrt(rate + 1e-10 * rates.max())

    seen, side = even(rates), samples.side * (1 if power > 0 else -1)
    stretch = (even(reading.rate(samples.y * (1 + NUDGE))) - seen) / np.where(
        samples.y, samples.y * NUDGE, 1.0
    )

    def residuals(point: Floats) -> tuple[Floats, Floats, Floats]:
        values, slopes = surface.linearised(point, raw, design)
        fitted = even(values[RATE])
        misses = censored(fitted - seen, side)
        steepness = 1 / values[RATE] if name == "bigelow" else 0.5 / fitted
        return linear(misses * weight, slopes * (steepness * weight * ((misses != 0) | (side == 0))))

    def describe(points: Floats) -> dict[str, Floats]:
        values = secondary_values(surface, points, np.exp(points[intercept]), "mu_opt")
        return values | effects(surface, points, {RATE: ("ln rate", 1.0)})

    count, scatter = float(samples.count.sum()), float(samples.scatter @ stretch**2)
    guess = 0.01 * float(np.var(seen)) + 1e-12
    first = descend(residuals, priors, guess, 60, 1e-4)
    variance = first.variance(count, scatter, guess)
    final = descend(residuals, revised(surface, first, variance, prune=False), variance, 100, 1e-9)
    parameters = tabulate(final, final.variance(count, scatter, variance), describe, {})
    summary = f"{name.capitalize()} model, fitted to {'logs' if name == 'bigelow' else 'square roots'}"
    return family.member(
        samples,
        lambda x: reading.written(surface.values(final.point, x)[RATE]),
        summary,
        parameters=parameters,
    )


@dataclass(frozen=True)
class _Rates(Family):
    simple: ClassVar[bool] = True
    general: ClassVar[bool] = False

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        if samples.encoding.time_column is not None:
            return train_curves(self, Courses.of(samples), "baranyi", name_of(type(self)))
        return _train(self, samples, 0.5 if _ROOT.search(samples.target.name) else 1.0)

    @classmethod
    def candidates(cls, samples: Samples) -> list[Self]:
        name, target = name_of(cls), samples.target
        if samples.encoding.time_column is not None:
            insist_on_curves(cls, samples, -1 if name == "bigelow" else 1)
        elif not _recognised(name, samples):
            wanted = "temperature" if name == "bigelow" else "temperature, pH or aw"
            raise InputError(
                f"The {name} model needs an input that is named as a {wanted}. Rename that column."
            )
        elif not target.log10_per_unit and not (np.all if name == "bigelow" else np.any)(samples.y > 0):
            raise InputError(
                f"The {name} model needs '{target.name}' above 0. If it holds logs, give --scale."
            )
        return [cls()]

    @classmethod
    def for_blend(cls, samples: Samples) -> list[tuple[Self, float]]:
        """Only a table of what are called rates, over conditions that there are formulas for."""
        rates = samples.encoding.time_column is None and _RATE.search(samples.target.name.replace("_", " "))
        return [(cls(), 1.0)] if rates and _recognised(name_of(cls), samples) else []


class Ratkowsky(_Rates):
    """Ratkowsky's square-root model in temperature, times cardinal models and inhibitors for the rest."""


class Cardinal(_Rates):
    """Rosso's cardinal models in temperature, pH and water activity."""


class Gamma(_Rates):
    """The gamma concept: cardinal models, and a factor for each inhibitor."""


@dataclass(frozen=True)
class Bigelow(_Rates):
    """D-values whose log falls in a straight line with temperature. Given a time, whole survival curves."""

    reference_temperature: float | None = None  # of D_ref; by default the middle of the tested range

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        if samples.encoding.time_column is not None:
            return train_curves(
                self, Courses.of(samples), "log-linear", "bigelow", self.reference_temperature
            )
        rate = re.match(r"(ln|log\S*)?[ _(]*(k|k_?max|rate)\b", samples.target.name.replace("_", " "), re.I)
        return _train(self, samples, 1.0 if rate else -1.0, self.reference_temperature)
