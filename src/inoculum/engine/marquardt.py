"""Levenberg-Marquardt with bounds, for a batch of least-squares problems that advance side by side.

As with BFGS, the caller evaluates and hands back the result:

    search = Marquardt(starts, low, high)
    while search.active.size:
        search.advance(*normal_equations(search.trial, search.active))
    # search.point is the answer

This is plain NumPy. A batch spreads Python's overhead thinly, and loading compiled code would take longer
than fitting a whole plate.
"""

import numpy as np
from numpy.typing import ArrayLike

from inoculum.common.arrays import Flags, Floats, Integers


class Marquardt:
    """The state of the searches. Arrays have one row per problem; a lone problem is a batch of one.

    A caller that changes the objective between steps rewrites `loss`, `gradient` and `curvature`, which
    belong to `point`, and then calls `propose`.
    """

    def __init__(
        self,
        starts: Floats,
        low: ArrayLike = -np.inf,
        high: ArrayLike = np.inf,
        *,
        iterations: int = 100,
        tolerance: float = 1e-9,
        reach: ArrayLike = np.inf,
    ) -> None:
        """A search ends once its next step promises less than `tolerance` of the loss.

        Equal bounds hold a parameter fixed. No step moves a parameter by more than its `reach`.
        """
        count, size = starts.shape
        self.low, self.high = np.broadcast_to(low, starts.shape), np.broadcast_to(high, starts.shape)
        self.point: Floats = np.clip(starts, self.low, self.high)
        self.trial: Floats = self.point.copy()  # of the active problems only
        self.active: Integers = np.arange(count)
        self.loss: Floats = np.full(count, np.inf)  # stays infinite where even the start has no finite loss
        self.gradient: Floats = np.zeros((count, size))
        self.curvature: Floats = np.zeros((count, size, size))
        self._damping, self._promised = np.full(count, 1e-2), np.full(count, np.inf)
        self._scale = np.full((count, size), 1e-30)
        self._left, self._tolerance, self._reach = iterations, tolerance, np.asarray(reach)

    def advance(self, loss: Floats, gradient: Floats, curvature: Floats) -> Flags:
        """Take r'r, J'r and J'J at `trial`, propose the next trials, and say which steps were taken."""
        active = self.active
        taken: Flags = (loss < self.loss[active]) & np.isfinite(curvature.sum((1, 2)))
        moved = active[taken]
        kept_promise = self.loss[moved] - loss[taken] > 0.4 * self._promised[moved]
        self._damping[active] *= np.where(taken, 1.0, 8.0)
        self._damping[moved] *= np.where(kept_promise, 0.15, 1.5)
        self.point[moved], self.loss[moved] = self.trial[taken], loss[taken]
        self.gradient[moved], self.curvature[moved] = gradient[taken], curvature[taken]
        self._left -= 1
        self.propose()
        return taken

    def propose(self) -> None:
        active = self.active
        point, low, high = self.point[active], self.low[active], self.high[active]
        gradient, curvature, damping = self.gradient[active], self.curvature[active], self._damping[active]
        # Remembering past curvature keeps a parameter from leaping once the loss stops depending on it.
        scale = self._scale[active] = np.maximum(0.3 * self._scale[active], curvature.diagonal(0, 1, 2))
        free = ((point > low) | (gradient < 0)) & ((point < high) | (gradient > 0)) & (low < high)
        system = curvature * (free[:, :, None] & free[:, None, :])
        diagonal = np.arange(point.shape[1])
        system[:, diagonal, diagonal] += (damping[:, None] + 1e-12) * scale + 1e-200
        pull = gradient * free
        step = -np.linalg.solve(system, pull[:, :, None])[:, :, 0]
        unbounded_gain = -(step * pull).sum(1)
        step /= np.maximum(np.abs(step / self._reach).max(1, keepdims=True), 1.0)
        trial = np.minimum(np.maximum(point + step, low), high)
        step = trial - point
        self._promised[active] = -(step * (2 * gradient + (curvature @ step[:, :, None])[:, :, 0])).sum(1)
        going = (unbounded_gain > self._tolerance * self.loss[active]) & (damping < 1e8) & (self._left > 0)
        self.active, self.trial = active[going], trial[going]


def normal_equations(residuals: Floats, slopes: Floats) -> tuple[Floats, Floats, Floats]:
    """r'r, J'r and J'J from problems × rows and problems × parameters × rows."""
    loss = np.einsum("ij,ij->i", residuals, residuals)
    return loss, (slopes @ residuals[:, :, None])[:, :, 0], slopes @ slopes.transpose(0, 2, 1)


def covariance(curvature: Floats, free: Flags) -> Floats:
    """The inverse of J'J over the free parameters. One that the data do not settle gets a huge variance."""
    both = free[:, :, None] & free[:, None, :]
    size = np.sqrt(curvature.diagonal(0, 1, 2)) + 1e-100
    sizes = size[:, :, None] * size[:, None, :]
    inverse: Floats = np.linalg.inv(curvature / sizes * both + 1e-12 * np.eye(free.shape[1])) / sizes * both
    return inverse
