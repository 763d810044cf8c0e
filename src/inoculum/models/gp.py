"""Gaussian processes. Curves are first reduced to splines, so that the process runs over conditions alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.models.family import Family
from inoculum.models.kernels import fit_kernel
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.splines import smooth_curves, spline_basis

_MOST_TO_TUNE = 200
_MOST_CENTRES = 250


def gaussian_process(
    samples: Samples, z: Floats, seed: int, rough: bool = True, fade: bool = False
) -> Callable[[Any], Any]:
    """A traceable function from the raw matrix to the posterior mean of `z`."""
    encoding, time, (first, condition) = samples.encoding, samples.encoding.time_column, samples.conditions
    curves = time is not None and len(z) >= 3 * len(first)
    numeric = [each for each in encoding.numeric if not (curves and each == time)]
    levels = [each for each in range(encoding.width) if each not in encoding.numeric]
    if curves:
        basis = spline_basis(samples.raw[:, time])
        design = basis(samples.raw[:, time][:, None])
        x, y = samples.x[first], smooth_curves(design, z, samples.count, condition, fade)
        counts = np.bincount(condition, samples.count).astype(np.float64)
        emphasis = np.sqrt(samples.count @ design)
    else:
        x, y, counts, emphasis = samples.x, z[:, None], samples.count, np.ones(1)
    counts, mean = counts / counts.mean(), y.mean(axis=0)

    def parts(scaled: Any) -> tuple[Any, Any]:
        return scaled[:, numeric] if numeric else scaled[:, :1] * 0.0, scaled[:, levels] if levels else None

    # Past a few hundred rows, a random part of them sets the kernel and serves as centres.
    order = np.random.default_rng(seed).permutation(len(x))
    tuned, centres = order[:_MOST_TO_TUNE], x[order[:_MOST_CENTRES]]
    kernel = fit_kernel(*parts(x[tuned]), (y[tuned] - mean) * emphasis, counts[tuned], rough)
    among = kernel(*parts(centres), *parts(centres)) + 1.0
    if len(x) <= _MOST_CENTRES:
        weights = np.linalg.solve(among + np.diag(kernel.noise(counts[order])), y[order] - mean)
    else:
        across = kernel(*parts(x), *parts(centres)) + 1.0
        weighted = across.T / kernel.noise(counts)
        weights = np.linalg.solve(
            weighted @ across + among + 1e-6 * np.eye(len(among)), weighted @ (y - mean)
        )

    def predict(raw: Any) -> Any:
        values = kernel(*parts(encoding.scaled(raw)), *parts(centres)) @ weights + (
            mean + weights.sum(axis=0)
        )
        return np.sum(values * basis(raw[:, [time]]), axis=1, keepdims=True) if curves else values

    return predict


@dataclass(frozen=True)
class GaussianProcess(Family):
    """A Gaussian process with a Matérn kernel: 3/2 if `rough`, else 5/2."""

    rough: bool = True

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        return [cls(), cls(rough=False)]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        # It levels off at a detection limit at no cost to its score, and would pull the blend there.
        if np.mean(samples.side != 0) > 0.05:
            return []
        return (
            [(cls(), 5.0), (cls(rough=False), 5.0)]
            if samples.encoding.time_column is None
            else [(cls(), 5.0)]
        )

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        predict = gaussian_process(samples, samples.z, seed, self.rough)
        for _ in range(3 if samples.side.any() else 0):
            z = predict(samples.raw)[:, 0]
            beyond = samples.side * (z - samples.z) > 0
            predict = gaussian_process(samples, np.where(beyond, z, samples.z), seed, self.rough)
        summary = f"Gaussian process (Matérn {'3/2' if self.rough else '5/2'})"
        return self.member(samples, lambda raw: samples.unstandardised(predict(raw)), summary)
