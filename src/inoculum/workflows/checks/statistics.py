"""The classical tests, written out because importing scipy.stats would add 0.8 s to every fit."""

from statistics import NormalDist

import numpy as np

from inoculum.common.arrays import Floats, Integers

_MOST_FOR_SHAPIRO = 5000


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value by Royston's approximation (AS R94), for 12 values or more that are not all equal."""
    ordered, normal = np.sort(np.random.default_rng(0).permutation(values)[:_MOST_FOR_SHAPIRO]), NormalDist()
    n = len(ordered)
    scores = np.array([normal.inv_cdf((rank - 0.375) / (n + 0.25)) for rank in range(1, n + 1)])
    ends = scores[-2:] / np.linalg.norm(scores) + [
        np.polyval([-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0], n**-0.5),
        np.polyval([-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0], n**-0.5),
    ]
    middle = scores[2:-2] / np.linalg.norm(scores[2:-2]) * np.sqrt(1 - 2 * ends @ ends)
    centred = ordered - ordered.mean()
    w = min(float((np.r_[-ends[::-1], middle, ends] @ centred) ** 2 / (centred @ centred or 1.0)), 1 - 1e-12)
    mean = np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], np.log(n))
    spread = np.exp(np.polyval([0.0030302, -0.082676, -0.4803], np.log(n)))
    return w, normal.cdf(float((mean - np.log(1 - w)) / spread))


def kolmogorov_smirnov(one: Floats, other: Floats) -> tuple[float, float]:
    """The largest gap between two samples' distributions, and its p-value with Stephens's correction."""
    both = np.r_[one, other]
    below = [np.searchsorted(np.sort(each), both, side="right") / len(each) for each in (one, other)]
    gap, root = float(np.abs(below[0] - below[1]).max()), (len(one) * len(other) / len(both)) ** 0.5
    z, terms = gap * (root + 0.12 + 0.11 / root), np.arange(1, 101)
    return gap, 1.0 if z < 0.2 else float(2 * np.sum((-1.0) ** (terms - 1) * np.exp(-2 * (terms * z) ** 2)))


def variance_inflation(x: Floats) -> Floats:
    """For each column, 1 / (1 − R²) on the others. Infinite where they give it exactly."""
    sizes, directions = np.linalg.eigh(np.corrcoef(x, rowvar=False))
    factors = directions**2 @ (1 / np.maximum(sizes, 1e-14))
    return np.asarray(np.where(factors > 1e9, np.inf, factors))


def within_runs(values: Floats, run: Integers) -> Floats:
    """Each value less its run's mean."""
    return np.asarray(values - (np.bincount(run, values) / np.maximum(np.bincount(run), 1))[run])


def autocorrelation(values: Floats, run: Integers, lags: int) -> Floats:
    """At lags 1 and up, within runs. The rows are in order, run after run."""
    centred = within_runs(values, run)
    sums = [(centred[lag:] * centred[:-lag])[run[lag:] == run[:-lag]].sum() for lag in range(1, lags + 1)]
    return np.asarray(np.array(sums) / (centred @ centred or 1.0))


def durbin_watson(residuals: Floats, run: Integers) -> float:
    centred = within_runs(residuals, run)
    return float(np.sum(np.diff(centred)[run[1:] == run[:-1]] ** 2) / (centred @ centred or np.nan))
