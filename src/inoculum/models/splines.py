"""Each condition's curve as a few spline coefficients, whatever its sampling times."""

from collections.abc import Callable
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats, Integers

_KNOTS = 10
_SMOOTHING = 0.1


def spline_basis(times: Floats) -> Callable[[Any], Any]:
    """Cubic B-splines, close together early if most samples were taken then, and level beyond the times."""
    low, span = times.min(), np.ptp(times) or 1.0
    middle = np.clip(np.median(times - low) / span, 0.01, 0.49)
    offset = middle**2 / (1 - 2 * middle)  # puts the median time half way
    knots = min(len(np.unique(times)), _KNOTS)

    def basis(time: Any) -> Any:
        share = np.log1p(np.clip((time - low) / span, 0.0, 1.0) / offset) / np.log1p(1 / offset)
        away = np.abs(share * (knots - 1) - np.arange(-1.0, knots + 1))
        outer, inner = np.maximum(2.0 - away, 0.0), np.maximum(1.0 - away, 0.0)
        return (outer * outer * outer - inner * inner * inner * 4.0) / 6.0

    return basis


def smooth_curves(design: Floats, y: Floats, count: Floats, condition: Integers, fade: bool) -> Floats:
    """Coefficients for each condition. Where one was not sampled it keeps its distance from the common curve.

    With `fade` that distance dies away instead, which suits residuals.
    """
    size, order = design.shape[1], np.argsort(condition, kind="stable")
    weighted = design * (count / np.bincount(condition, count)[condition] * size)[:, None]
    rows = np.split(order, np.cumsum(np.bincount(condition))[:-1])
    grams = np.stack([weighted[own].T @ design[own] for own in rows])
    sums = np.stack([y[own] @ weighted[own] for own in rows])
    steps, identity = np.diff(np.eye(size), axis=0), np.eye(size)
    penalty = _SMOOTHING * steps.T @ steps
    inverses = np.linalg.inv(grams + penalty + (3e-2 if fade else 2e-4) * identity)
    # The common curve is fitted to what each condition's own departure leaves unexplained.
    left = identity - grams @ inverses
    common = np.linalg.solve(
        (left @ grams).sum(0) + 0.02 * penalty + 1e-9 * identity, np.einsum("cij,cj->i", left, sums)
    )
    return np.asarray(common + np.einsum("cij,cj->ci", inverses, sums - grams @ common))
