"""Adding further held-out experiments to a saved model's validation, whose residuals are not kept."""

from dataclasses import replace
from math import erf
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.models.regression import Interval, Response, Validation
from inoculum.scoring.metrics import Metrics
from inoculum.validation.intervals import COVERAGE, GROUPS_FOR_GUARANTEE, group_weights

_NORMAL_BOUND = 1.6448536  # on 90% of a normal variable's size
_MEANS = ("mae", "mrpe", "mape", "within_tolerance", "acceptable_zone")
_FACTORS = ("bias_factor", "accuracy_factor")


def pooled_metrics(old: Metrics, new: Metrics, old_mean: float, observed: Floats, span: float) -> Metrics:
    """The metrics of both sets of rows together. `observed` are the new ones. The slope is left undefined."""
    n, pooled = old.n + new.n, dict[str, Any]()
    for name in (*_MEANS, *_FACTORS):
        first, second = getattr(old, name), getattr(new, name)
        if first is None or second is None:
            pooled[name] = None
        elif name in _FACTORS:
            pooled[name] = first ** (old.n / n) * second ** (new.n / n)
        else:
            pooled[name] = (old.n * first + new.n * second) / n
    squares = old.n * old.rmse**2 + new.n * new.rmse**2
    scatter = 0.0 if old.r2 is None or old.r2 == 1 else old.n * old.rmse**2 / (1 - old.r2)
    scatter += new.n * float(observed.var() + old.n / n * (observed.mean() - old_mean) ** 2)
    rmse = float(np.sqrt(squares / n))
    pooled |= {"r2": 1 - squares / scatter if scatter else None, "slope": None}
    return replace(old, n=n, rmse=rmse, rmse_percent_of_range=100 * rmse / span if span else None, **pooled)


def pooled_validation(response: Response, new: Metrics, observed: Floats, groups: int) -> Validation:
    old, training = response.validation, response.training
    mean = float(np.average(training.y, weights=training.count))
    metrics = pooled_metrics(old.metrics, new, mean, observed, float(np.ptp(np.r_[training.y, observed])))
    guessed = old.metrics.n * old.mean_rmse**2 + np.sum((observed - mean) ** 2)
    return old.model_copy(
        update={
            "groups": old.groups + groups,
            "metrics": metrics,
            "mean_rmse": float(np.sqrt(guessed / metrics.n)),
            "beats_mean": old.beats_mean and (metrics.r2 or 0.0) > 0.1,
            "quadratic_rmse": None,
            "beats_quadratic": False,
        }
    )


def pooled_interval(response: Response, misses: Floats, halves: Floats, group: Integers) -> Interval:
    """Widened until it holds 90% of old and new groups together. `halves` are its half widths at `misses`.

    The old residuals are taken to be normal, so the result is approximate. It never narrows.
    """
    old, new = response.validation.groups, len(np.unique(group))
    ratios = np.abs(misses) / np.maximum(halves, 1e-300)
    order = np.argsort(ratios)
    reached = np.r_[0.0, np.cumsum(group_weights(group)[order])]
    factors = np.geomspace(1, max(ratios.max(), 1.0) * 1.001, 400)
    held = np.array([erf(_NORMAL_BOUND * each / np.sqrt(2)) for each in factors]) * old
    held += reached[np.searchsorted(ratios[order], factors, side="right")] * new
    factor = float(factors[np.argmax(held >= (COVERAGE - 1e-6) * (old + new))])
    # Enough new groups can speak for themselves, and they are the ones most like the next.
    if new >= GROUPS_FOR_GUARANTEE:
        factor = max(factor, float(ratios[order][np.searchsorted(reached[1:], COVERAGE - 1e-9)]))
    interval = response.interval
    return interval.model_copy(update={"multiplier": interval.multiplier * factor, "approximate": True})
