"""The covariance of a Gaussian process over conditions, and its fit by marginal likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine import bfgs
from inoculum.models.formula import distances

_JOINT, _ADDITIVE, _LINEAR, _QUADRATIC, _CROSSED, _LEVEL, _CONDITION, _READING = range(8)
# What is usual, as logarithms, for the lengths on inputs scaled to [-1, 1] and for the parts' variances.
_USUAL_LENGTH, _LENGTH_DOUBT = 0.5, 1.1
_USUAL_VARIANCES, _VARIANCE_DOUBT = (0.0, -0.5, -1.0, -1.5, -2.0, -2.0, -3.5, -3.5), 2.5


def _matern(squared: Any, rough: bool) -> tuple[Any, Any]:
    """Matérn 3/2 or 5/2 of a squared distance, and -2 times its derivative by that."""
    r = np.sqrt(squared * (3.0 if rough else 5.0))
    fading = np.exp(-r)
    if rough:
        return (r + 1.0) * fading, fading * 3.0
    return (r * (r / 3.0 + 1.0) + 1.0) * fading, (r + 1.0) * fading * (5.0 / 3.0)


@dataclass(frozen=True)
class Kernel:
    """A smooth surface, a curve for each input alone, a quadratic, and each category's departures from them."""

    lengths: Floats
    variances: Floats
    rough: bool

    def __call__(self, x: Any, levels: Any, centres: Floats, centre_levels: Floats) -> Any:
        """Between rows and centres, each as numeric inputs and centred levels (or None). It can be traced."""
        v, count = self.variances, len(self.lengths)
        scaled, at = x / self.lengths, centres / self.lengths
        joint = _matern(distances(scaled, at), self.rough)[0]
        plane = x @ (centres.T / count)
        total = plane * (plane * v[_QUADRATIC] + v[_LINEAR]) + joint * v[_JOINT]
        for i in range(count):
            alone = _matern(np.square(scaled[:, [i]] - at[:, i]), self.rough)[0] if count > 1 else joint
            total = total + alone * (v[_ADDITIVE] / count)
        return (
            total
            if levels is None
            else total + (levels @ centre_levels.T) * (joint * v[_CROSSED] + v[_LEVEL])
        )

    def noise(self, counts: Floats) -> Floats:
        return np.asarray(self.variances[_CONDITION] + self.variances[_READING] / counts + 1e-6)


def fit_kernel(x: Floats, levels: Floats | None, y: Floats, counts: Floats, rough: bool) -> Kernel:
    """The most probable kernel for centred columns `y`, which share it."""
    rows, count = x.shape
    if not y.any():
        return Kernel(np.ones(count), np.ones(len(_USUAL_VARIANCES)), rough)
    gaps = (x.T[:, :, None] - x.T[:, None, :]) ** 2
    shared, plane = np.zeros((rows, rows)) if levels is None else levels @ levels.T, x @ x.T / count
    usual = np.r_[np.full(count, _USUAL_LENGTH + np.log(count) / 2), _USUAL_VARIANCES]
    doubt = np.r_[np.full(count, _LENGTH_DOUBT), np.full(len(_USUAL_VARIANCES), _VARIANCE_DOUBT)]

    def kernel_at(offsets: Floats) -> Kernel:
        values = np.exp(usual + doubt * offsets)
        return Kernel(values[:count], values[count:], rough)

    def objective(offsets: Floats) -> tuple[float, Floats]:
        kernel = kernel_at(offsets)
        v, squared = kernel.variances, gaps / kernel.lengths[:, None, None] ** 2
        (joint, joint_slope), (alone, alone_slope) = _matern(squared.sum(0), rough), _matern(squared, rough)
        parts = [joint, alone.mean(0), plane, plane * plane, joint * shared, shared]
        matrix = sum(part * variance for part, variance in zip(parts, v, strict=False)) + 1.0
        matrix[np.diag_indices(rows)] += kernel.noise(counts)
        inverse = np.linalg.inv(matrix)
        solved = inverse @ y
        misfit = float(np.vdot(solved, y))
        # The overall variance has a closed form, which leaves only ratios to search.
        loss = rows * np.log(misfit) + np.linalg.slogdet(matrix)[1]
        pull = inverse - (rows / misfit) * solved @ solved.T
        through_joint = pull * joint_slope * (v[_JOINT] + v[_CROSSED] * shared)
        by_length = np.einsum(
            "kij,kij->k", squared, through_joint + alone_slope * (pull * (v[_ADDITIVE] / count))
        )
        by_part = [*(np.vdot(pull, part) for part in parts), np.trace(pull), np.sum(np.diag(pull) / counts)]
        gradient = np.r_[by_length, v * by_part] * doubt + 2 * offsets
        return float(loss + offsets @ offsets), gradient

    search, status, first = bfgs.new_search(len(usual), np.float64, tolerance=1e-3), bfgs.TRYING, None
    bfgs.restart(search, np.zeros(len(usual)))
    while status < bfgs.CONVERGED:
        loss, gradient = objective(search.trial[: len(usual)])
        first = loss if first is None else first
        # The optimiser wants a loss of about 1, and this one's level is arbitrary.
        search.gradient[: len(usual)] = gradient / 100
        status = bfgs.advance(search, (loss - first) / 100 - 0.5, 25)
    return kernel_at(search.point[: len(usual)])
