"""A primary model and its secondary models, fitted to all runs in one step."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.kinetics.factors import makers
from inoculum.kinetics.fitting import censored
from inoculum.kinetics.primary import LN10
from inoculum.kinetics.readings import NOISE_FLOOR, Readings, landmarks
from inoculum.kinetics.shapes import PLAIN_RANGE, Shape
from inoculum.models.family import FitError
from inoculum.models.formula import OUTPUT
from inoculum.models.kinetic.posterior import descend, effects, linear, revised, secondary_values, tabulate
from inoculum.models.kinetic.surface import BEND, END, NUDGE, RATE, START, Priors, Surface
from inoculum.models.member import Parameter
from inoculum.models.samples import Samples


@dataclass(frozen=True)
class Courses:
    """The samples in order of condition and time, with values in the primary models' units."""

    samples: Samples
    rows: Integers
    condition: Integers
    time: Floats
    value: Floats
    gain: float  # from the modelled target to `value`
    optical: bool

    @classmethod
    def of(cls, samples: Samples) -> "Courses":
        column, target = samples.encoding.time_column, samples.target
        if column is None:
            raise FitError("it describes curves, so it needs a time")
        time, condition = np.maximum(samples.raw[:, column], 0.0), samples.conditions[1]
        optical, rows = target.scale == "od", np.lexsort((time, condition))
        gain = (
            1.0
            if optical
            else LN10 * (target.log10_per_unit or 0.0) or PLAIN_RANGE / (float(np.ptp(samples.y)) or 1.0)
        )
        return cls(samples, rows, condition[rows], time[rows], samples.y[rows] * gain, gain, optical)

    @cached_property
    def level(self) -> Floats:
        return np.log(np.maximum(self.value, NOISE_FLOOR)) if self.optical else self.value

    @cached_property
    def earliest(self) -> Floats:
        return self.level[self.time <= np.quantile(self.time, 0.02)]

    def first_level(self, direction: int) -> float:
        """If the first readings came late, the slowest runs are nearest to the start."""
        late = self.time.min() > 0.02 * self.time.max()
        return float(np.quantile(self.earliest, 0.5 - 0.45 * direction * late))

    @property
    def direction(self) -> int:
        return 1 if self.level.mean() >= self.earliest.mean() else -1


@dataclass(frozen=True)
class JointFit:
    shape: Shape
    courses: Courses
    surface: Surface
    point: Floats
    parameters: list[Parameter]

    def predict(self, raw: Any) -> dict[str, Any]:
        """The target, and the primary model's own parameters in natural logs."""
        shape, courses = self.shape, self.courses
        rate, bend, start, end = self.surface.values(self.point, raw)
        time = np.maximum(raw[:, [self.surface.encoding.time_column]], 0.0)
        bend = _from_log(bend)
        level = shape.after(rate * time, bend, start, end)
        own = {shape.rate: rate, shape.bend: bend, "y0": start, shape.end: end}
        output = np.exp(level) if courses.optical else level / courses.gain
        return {OUTPUT: output} | {name: value for name, value in own.items() if name}


def _from_log(bend: Any) -> Any:
    return np.exp(np.minimum(bend, 5.0))


def _rate_factor(courses: Courses) -> float:
    """Rates stay in natural logs, except for a plain size, whose rate is in its own unit."""
    return 1.0 / courses.gain if courses.samples.target.scale == "linear" else 1.0


def fit_jointly(
    courses: Courses, shape: Shape, secondary: str, reference: float | None, quick: bool
) -> JointFit:
    """A `quick` search ends a fraction of a standard error short of the best fit."""
    samples, sign = courses.samples, shape.direction
    raw = samples.raw[samples.conditions[0]]
    start = courses.first_level(sign)
    rise = max(float(np.quantile(sign * (courses.level - start), 0.97)), 0.1)
    rates, work = _rough_rates(courses, sign, start, rise)

    intercepts = {RATE: (0.0, 30.0), START: (start, rise)}
    if shape.wait:
        intercepts[BEND] = (np.log(np.clip(work, 0.05 * rise, rise)), 1.2)
    if shape.end:
        # A plateau that no run reached may lie well beyond the readings.
        intercepts[END] = (start + sign * 1.1 * rise, 0.5 * rise)
    if "p" in shape.parameters:
        intercepts[BEND] = (0.0, 0.7)
    surface = Surface.over(samples.encoding, raw, rates, makers(secondary, reference), sorted(intercepts))
    design, priors = surface.design(raw), surface.priors(intercepts, rise)
    priors = _through_zero(courses, shape, surface, _from_rates(surface, priors, raw, design, rates))

    weight, side = np.sqrt(samples.count[courses.rows]), samples.side[courses.rows]
    nudges = NUDGE * np.eye(4, 5, 1)[:, :, None]
    starts = np.flatnonzero(np.diff(courses.condition, prepend=-1))
    owners = [(each, np.flatnonzero(surface.quantity == each)) for each in intercepts]

    def residuals(point: Floats) -> tuple[Floats, Floats, Floats]:
        values, slopes = surface.linearised(point, raw, design)
        values = values[:, courses.condition]
        values[RATE] *= courses.time
        work, bend, start, end = values[:, None] + nudges
        fitted = shape.after(work, _from_log(bend), start, end)
        fitted = np.exp(fitted) if courses.optical else fitted
        misses = censored(fitted[0] - courses.value, side)
        partials = (fitted[1:] - fitted[0]) * (weight * ((misses != 0) | (side == 0)) / NUDGE)
        partials[RATE] *= courses.time
        misses *= weight
        # Rows of one condition share their slopes in the parameters, so they are summed first.
        sums = np.add.reduceat(partials[:, None] * np.vstack([partials, misses]), starts, axis=2)[
            surface.quantity
        ]
        information = np.empty((len(point), len(point)))
        for quantity, own in owners:
            information[own] = slopes[own] @ (slopes * sums[:, quantity]).T
        return misses, (slopes * sums[:, 4]).sum(1), information

    count, scatter = (
        float(samples.count[samples.side == 0].sum()),
        float(samples.scatter.sum()) * courses.gain**2,
    )
    guess = 0.003 * (float(np.var(courses.value)) or 1.0) * samples.count.sum() / len(raw)
    first = descend(residuals, priors, guess, 10 if quick else 20, 1e-2)
    variance = first.variance(count, scatter, guess)
    shared = _shared_variance(courses, first.residuals, variance)
    steps, precision = (10, 0.3) if quick else (40, 3e-4)  # in standard errors
    tolerance = precision**2 * shared / (max(count, 1.0) * variance)
    final = descend(residuals, revised(surface, first, shared, prune=True), shared, steps, tolerance)
    describe = partial(_describe, shape, courses, surface)
    parameters = tabulate(final, final.variance(count, scatter, variance), describe, _units(courses))
    return JointFit(shape, courses, surface, final.point, parameters)


def _rough_rates(courses: Courses, sign: int, start: float, rise: float) -> tuple[Floats, float]:
    """Each condition's rate, read off its readings, and a typical rate × lag."""
    count = np.bincount(courses.condition)
    first, side = count.cumsum() - count, np.zeros(len(courses.time), np.int8)
    readings = Readings.gather(courses.time, courses.value, side, first, count, courses.optical)
    marks, duration = (
        landmarks(readings, sign),
        np.maximum(readings.time[:, -1], 1e-3 * (courses.time.max() or 1.0)),
    )
    change = np.abs(marks.end - marks.start)
    clear = (change > 0.25 * rise) & (np.ptp(readings.time, axis=1) > 0)
    overall = np.maximum(sign * (readings.level[:, -1] - start), 0.01 * rise) / duration
    work = float(np.median((marks.rate * marks.wait)[clear])) if clear.any() else 0.0
    # A run that was well on its way by its first reading is at least that fast.
    ahead, began = sign * (readings.level[:, 0] - start), readings.time[:, 0]
    early = (ahead > 0.4 * rise) & (began > 0.02 * duration)
    least = np.where(early, (ahead + work) / np.maximum(began, 0.02 * duration), 0.0)
    return np.maximum(np.where(clear, marks.rate, overall), least), work


def _from_rates(surface: Surface, priors: Priors, raw: Floats, design: Floats, rates: Floats) -> Priors:
    """Start from the secondary models fitted to the rough rates."""
    roots, start = np.sqrt(rates), priors.start.copy()
    start[surface.intercept(RATE)] = np.log(
        rates.mean() / surface.linearised(start, raw, design)[0][RATE].mean()
    )
    priors.mean[surface.intercept(RATE)] = start[surface.intercept(RATE)]
    own = (surface.quantity == RATE)[:, None]

    def residuals(point: Floats) -> tuple[Floats, Floats, Floats]:
        values, slopes = surface.linearised(point, raw, design)
        fitted = np.sqrt(values[RATE] + 1e-6 * rates.max())
        return linear(fitted - roots, slopes * own / (2 * fitted))

    rough = descend(residuals, replace(priors, start=start), 0.02 * float(rates.mean()), 8, 1e-2)
    return replace(priors, start=rough.point)


def _through_zero(courses: Courses, shape: Shape, surface: Surface, priors: Priors) -> Priors:
    """Ratios to the first reading are exactly 0 at time 0, so their curves must start there."""
    at_start = courses.value[courses.time == 0]
    exact = shape.direction < 0 or shape.open_ended
    if exact and courses.samples.target.log10_per_unit and at_start.size and not at_start.any():
        priors.low[surface.quantity == START] = priors.high[surface.quantity == START] = 0.0
    return priors


def _shared_variance(courses: Courses, residuals: Floats, variance: float) -> float:
    """Points of one curve miss together, so they weigh less against a prior than their number suggests."""
    same = courses.condition[1:] == courses.condition[:-1]
    squares = float(residuals @ residuals) + 1e-300
    likeness = np.clip((residuals[1:] * residuals[:-1]) @ same / squares, 0.0, 0.99)
    per_condition = len(residuals) / (courses.condition[-1] + 1)
    return max(variance, squares / len(residuals)) * float(
        min((1 + likeness) / (1 - likeness), per_condition)
    )


def _describe(shape: Shape, courses: Courses, surface: Surface, points: Floats) -> dict[str, Floats]:
    rate = np.exp(points[surface.intercept(RATE)]) * _rate_factor(courses)
    name = shape.rate
    values = secondary_values(
        surface, points, rate, "mu_opt" if surface.factors and shape.direction > 0 else name
    )
    if shape.pace == "delta":
        values = {key.replace("D_ref", "delta_ref"): each for key, each in values.items()}
    names = {RATE: (f"ln {name}", 1.0)}
    if bend := shape.bend:
        factor = _rate_factor(courses) if shape.wait else 1.0
        values[bend], names[BEND] = np.exp(points[surface.intercept(BEND)]) * factor, (f"ln {bend}", 1.0)
    for quantity, level in ((START, "y0"), (END, shape.end)):
        if level:
            own = points[surface.intercept(quantity)]
            values[level] = np.exp(own) if courses.optical else own / courses.gain
            names[quantity] = (f"ln {level}" if courses.optical else level, 1.0 / courses.gain)
    return values | effects(surface, points, names)


def _units(courses: Courses) -> dict[str, str | None]:
    target, time = courses.samples.target, courses.samples.encoding.time_unit or "time unit"
    rate = f"{target.unit or target.name if target.scale == 'linear' else 'ln'}/{time}"
    return {
        **dict.fromkeys(("mu_max", "mu_opt", "k_max"), rate),
        **dict.fromkeys(("y0", "ymax", "y_res"), target.title),
        **dict.fromkeys(("D_ref", "delta_ref"), time),
        "b": f"√({rate}) per degree",
        "h0": "rate × lag",
    }
