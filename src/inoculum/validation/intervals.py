"""Intervals for a new experiment, from the residuals of held-out groups."""

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.scoring.metrics import student_quantile

COVERAGE = 0.9
GROUPS_FOR_GUARANTEE = 9


def group_weights(group: Integers) -> Floats:
    """Row weights that add up to 1, the same for every group."""
    _, number, sizes = np.unique(group, return_inverse=True, return_counts=True)
    return np.asarray(1.0 / (sizes[number] * len(sizes)))


def degrees_of_freedom(misses: Floats, group: Integers) -> int:
    """Satterthwaite's: one for each group whose rows miss together, and more where they scatter."""
    _, number, sizes = np.unique(group, return_inverse=True, return_counts=True)
    squares, means = (np.bincount(number, each) / sizes for each in (misses**2, misses))
    if len(sizes) < 2 or not squares.any():
        return len(sizes)
    shared = np.mean(means**2) / squares.mean()
    # How much a group's mean square varies, as a share of how much one row's does.
    expected = shared**2 + (1 - shared) ** 2 / max(sizes.mean() - 1, 1)
    seen = np.var(squares / squares.mean(), ddof=1) / 2
    return int(len(sizes) / min(max(expected, seen), 1.0))


def group_quantile(misses: Floats, group: Integers, freedom: int | None = None) -> tuple[float, bool]:
    """A bound on the size of 90% of a new group's residuals, and whether it is only approximate.

    Each of K groups has weight 1/(K+1), and the last share lies at infinity (Lee, Barber and Willett,
    arXiv 2306.06342). With under nine groups that bound is infinite, and Student's t stands in,
    with K degrees of `freedom` unless they are given.
    """
    count, weights, sizes = len(np.unique(group)), group_weights(group), np.abs(misses)
    if count < GROUPS_FOR_GUARANTEE:
        return student_quantile((1 + COVERAGE) / 2, freedom or count) * float(
            np.sqrt(weights @ sizes**2)
        ), True
    order = np.argsort(sizes)
    reached = np.searchsorted(np.cumsum(weights[order]) * count / (count + 1), COVERAGE - 1e-9)
    return float(sizes[order[min(int(reached), len(order) - 1)]]), False


def fit_variance(misses: Floats, doubts: Floats, group: Integers) -> Floats:
    """Non-negative coefficients such that doubts @ coefficients follows the squared residuals.

    The first doubt is the constant 1. The likelihood is Laplace's, which a few wild runs do not sway.
    """
    weights, sizes = group_weights(group), np.abs(misses)
    typical = float(weights @ sizes) ** 2
    means = weights @ doubts
    prior = np.divide(typical / np.count_nonzero(means), means, out=np.zeros(len(means)), where=means > 0)
    if not typical:
        return prior
    coefficients = prior
    for _ in range(40):
        variance = doubts @ coefficients
        wanted, given = (weights * sizes / variance**1.5) @ doubts, (weights / variance) @ doubts
        coefficients = coefficients * np.divide(wanted, given, out=np.ones(len(means)), where=given > 0)
        coefficients[0] = max(coefficients[0], 1e-3 * typical)
    # With few groups the fit is itself uncertain, so every source of doubt keeps a part.
    trust = 1 - 3 / (len(np.unique(group)) + 3)
    return np.asarray(trust * coefficients + (1 - trust) * prior)
