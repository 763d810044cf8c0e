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
_MOST_ADDITIVE = 16  # inputs; a curve for each of more would cost more than all the rest


def _matern(squared: Any, rough: bool) -> tuple[Any, Any]:
    """Matérn 3/2 or 5/2 of a squared distance, and -2 times its derivative by that."""
    r = np.sqrt(squared * (3.0 if rough else 5.0))
    fading = np.exp(-r)
    if rough:
        return (r + 1.0) * fading, fading * 3.0
    return (r * (r / 3.0 + 1.0) + 1.0) * fading, (r + 1.0) * fading * (5.0 / 3.0)


@dataclass(frozen=True)
class Kernel:
    """A smooth surface, a curve for each input alone, a quadratic, and each level's departures from them."""

    lengths: Floats
    variances: Floats
    rough: bool

    def __call__(self, x: Any, levels: Any, centres: Floats, centre_levels: Floats | None) -> Any:
        """Between rows and centres, each as numeric inputs and centred levels. It can be traced."""
        v, count = self.variances, len(self.lengths)
        scaled, at = x / self.lengths, centres / self.lengths
        joint, plane = _matern(distances(scaled, at), self.rough)[0], x @ (centres.T / count)
        total = plane * (plane * v[_QUADRATIC] + v[_LINEAR]) + joint * v[_JOINT]
        for i in range(count if 1 < count <= _MOST_ADDITIVE else 0):
            alone = _matern(np.square(scaled[:, [i]] - at[:, i]), self.rough)[0]
            total = total + alone * (v[_ADDITIVE] / count)
        if centre_levels is None:
            return total
        return total + (levels @ centre_levels.T) * (joint * v[_CROSSED] + v[_LEVEL])

    def noise(self, counts: Floats) -> Floats:
        """The floor keeps the matrix invertible where the data have no noise at all."""
        v = self.variances
        return np.asarray(v[_CONDITION] + v[_READING] / counts + 1e-8 * (v.sum() + 1.0))


def fit_kernel(x: Floats, levels: Floats | None, y: Floats, counts: Floats, rough: bool) -> Kernel:
    """The most probable kernel for centred columns `y`, which share it."""
    rows, count = x.shape
    usual = np.r_[np.full(count, _USUAL_LENGTH + np.log(count) / 2), _USUAL_VARIANCES]
    doubt = np.r_[np.full(count, _LENGTH_DOUBT), np.full(len(_USUAL_VARIANCES), _VARIANCE_DOUBT)]
    # Every matrix between rows is kept flat.
    gaps = ((x.T[:, :, None] - x.T[:, None, :]) ** 2).reshape(count, -1)
    plane, nothing = (x @ x.T / count).ravel(), np.zeros(rows * rows)
    shared = nothing if levels is None else (levels @ levels.T).ravel()
    additive = 1 < count <= _MOST_ADDITIVE

    def kernel_at(offsets: Floats) -> Kernel:
        values = np.exp(usual + doubt * offsets)
        return Kernel(values[:count], values[count:], rough)

    def objective(offsets: Floats) -> tuple[float, Floats]:
        kernel = kernel_at(offsets)
        v, scales = kernel.variances, kernel.lengths**-2
        joint, joint_slope = _matern(scales @ gaps, rough)
        alone, alone_slope = _matern(gaps * scales[:, None], rough) if additive else (nothing[None], nothing)
        parts = np.array([joint, alone.mean(axis=0), plane, plane * plane, joint * shared, shared])
        matrix = (v[: len(parts)] @ parts + 1.0).reshape(rows, rows) + np.diag(kernel.noise(counts))
        inverse = np.linalg.inv(matrix)
        solved = inverse @ y
        misfit = float(np.vdot(solved, y))
        # The overall variance has a closed form, which leaves only ratios to search.
        loss = rows * np.log(misfit) + np.linalg.slogdet(matrix)[1]
        pull = (inverse - (rows / misfit) * solved @ solved.T).ravel()
        by_length = gaps @ (pull * joint_slope * (v[_JOINT] + v[_CROSSED] * shared))
        if additive:
            by_length += (gaps * alone_slope) @ pull * (v[_ADDITIVE] / count)
        own = pull[:: rows + 1]
        by_part = np.r_[parts @ pull, own.sum(), np.sum(own / counts)]
        return float(loss + offsets @ offsets), np.r_[by_length * scales, v * by_part] * doubt + 2 * offsets

    search, first = bfgs.new_search(len(usual), np.float64, tolerance=1e-3), None
    bfgs.restart(search, np.zeros(len(usual)))
    status = bfgs.TRYING if np.abs(y).max() > 1e-9 else bfgs.CONVERGED
    while status < bfgs.CONVERGED:
        loss, gradient = objective(search.trial[: len(usual)])
        first = loss if first is None else first
        # The optimiser wants a loss of about 1, and this one's level is arbitrary.
        search.gradient[: len(usual)] = gradient / 100
        status = bfgs.advance(search, (loss - first) / 100 - 0.5, 25)
    return kernel_at(search.point[: len(usual)])
