"""Least squares under priors, and the table of parameters that comes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine.marquardt import Marquardt, covariance
from inoculum.models.family import FitError
from inoculum.models.kinetic.surface import NUDGE, RATE, Priors, Surface
from inoculum.models.member import Parameter

# From the parameters to the weighted residuals r, and J'r and J'J.
Residuals = Callable[[Floats], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Posterior:
    point: Floats
    priors: Priors
    residuals: Floats
    information: Floats  # J'J of the data alone

    def covariance(self, variance: float) -> Floats:
        curvature = self.information / variance + np.diag(self.priors.spread**-2)
        inverse: Floats = covariance(curvature[None], (self.priors.low < self.priors.high)[None])[0]
        return inverse

    def variance(self, rows: float, scatter: float, guess: float) -> float:
        """Of one reading, with the degrees of freedom that the parameters really take from the data."""
        spent = float(np.sum(self.covariance(guess) * self.information)) / guess
        return (float(self.residuals @ self.residuals) + scatter + 1e-9 * guess) / max(rows - spent, 0.5)


def linear(misses: Floats, slopes: Floats) -> tuple[Floats, Floats, Floats]:
    """What `Residuals` gives, from slopes as parameters × rows."""
    return misses, slopes @ misses, slopes @ slopes.T


def descend(residuals: Residuals, priors: Priors, variance: float, steps: int, tolerance: float) -> Posterior:
    """The most probable parameters, where one reading has that variance."""
    precision = variance / priors.spread**2
    reach = np.where(
        np.isinf(priors.low), 2.0, np.minimum(priors.spread, 0.2 * (priors.high - priors.low)) + 1e-9
    )
    search = Marquardt(
        priors.start[None], priors.low, priors.high, iterations=steps, tolerance=tolerance, reach=reach
    )
    best, penalty = None, np.diag(precision)
    with np.errstate(all="ignore"):
        while search.active.size:
            misses, pull, information = residuals(search.trial[0])
            away = search.trial[0] - priors.mean
            loss, gradient = misses @ misses + precision @ away**2, pull + precision * away
            if search.advance(loss[None], gradient[None], (information + penalty)[None])[0]:
                best = misses, information
    if best is None:
        raise FitError("the readings give it no starting values")
    return Posterior(search.point[0], priors, *best)


def revised(surface: Surface, first: Posterior, variance: float, prune: bool) -> Priors:
    """Priors for the final fit, from what the first one showed."""
    priors, point = first.priors, first.point
    errors = np.sqrt(np.abs(first.covariance(variance).diagonal()))
    spread, low, high, batch = priors.spread.copy(), priors.low.copy(), priors.high.copy(), surface.batch
    # Where the data settle a parameter, its prior is lifted, so that the answer is plain least squares.
    spread[(errors < 0.25 * spread) & (batch == 0)] *= 100.0
    for number in np.unique((4 * batch + surface.quantity)[batch > 0]):
        own = 4 * batch + surface.quantity == number
        spread[own] = np.sqrt(
            (np.sum(point[own] ** 2 + errors[own] ** 2) + 0.2 * spread[own] ** 2) / (own.sum() + 0.2)
        )
    if prune:
        idle = (surface.term > 0) & (batch == 0) & (surface.quantity != RATE) & (np.abs(point) < 2.5 * errors)
        low[idle] = high[idle] = 0.0
    return replace(priors, spread=spread, low=low, high=high, start=point)


def secondary_values(surface: Surface, points: Floats, rate: Floats, name: str) -> dict[str, Floats]:
    """The secondary models' parameters under their usual names. `name` is the rate's, if none includes it."""
    values: dict[str, Floats] = {}
    for column, own, factor in surface.factors:
        described = factor.describe(rate, *points[own])
        title = surface.encoding.numeric[column].title
        values |= {
            f"{key} of {title}" if {"MIC", "EC50"} & described.keys() else key: each
            for key, each in described.items()
        }
    return values if {"b", "D_ref"} & set(values) else {name: rate} | values


def effects(surface: Surface, points: Floats, names: Mapping[int, tuple[str, float]]) -> dict[str, Floats]:
    """The coefficients that were kept, given each quantity's name and the factor to its usual unit."""
    return {
        f"{names[quantity][0]}: {surface.terms[term].name}": points[place] * names[quantity][1]
        for place, (term, quantity) in enumerate(zip(surface.term, surface.quantity, strict=True))
        if term > 0 and points[place, 0] != 0
    }


def tabulate(
    posterior: Posterior,
    variance: float,
    describe: Callable[[Floats], dict[str, Floats]],
    units: Mapping[str, str | None],
) -> list[Parameter]:
    """`describe` turns parameters × versions into named values, whose errors follow by the delta method."""
    size = len(posterior.point)
    described = describe(posterior.point[:, None] + NUDGE * np.eye(size, size + 1, 1))
    values = np.array(list(described.values()))
    slopes = (values[:, 1:] - values[:, :1]) / NUDGE
    errors = np.sqrt(np.abs(np.sum(slopes @ posterior.covariance(variance) * slopes, axis=1)))
    return [
        Parameter(name=name, value=value, error=error if 0 < error < np.inf else None, unit=units.get(name))
        for name, value, error in zip(described, values[:, 0].tolist(), errors.tolist(), strict=True)
        if np.isfinite(value)
    ]
