"""Ridge regression for plant logs, whose many inputs are skewed and move together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.models.censored import one_sided
from inoculum.models.family import Family
from inoculum.models.member import Member
from inoculum.models.samples import Samples

_PENALTIES = np.logspace(-6, 3, 55)


def _ridge(x: Floats, z: Floats, weight: Floats) -> Floats:
    """The constant and the slopes, under the penalty with the highest marginal likelihood."""
    weight = weight / weight.sum()
    centre, level, rows = weight @ x, weight @ z, 1 / (weight @ weight)
    weighted = (x - centre).T * weight
    sizes, directions = np.linalg.eigh(weighted @ (x - centre))
    pulls, damped = directions.T @ weighted @ (z - level), np.maximum(sizes, 0) + _PENALTIES[:, None]
    left = np.maximum(weight @ (z - level) ** 2 - np.sum(pulls**2 / damped, axis=1), 1e-12)
    best = np.argmin((rows - 1) * np.log(left) + np.log(damped / _PENALTIES[:, None]).sum(axis=1))
    slopes = directions @ (pulls / damped[best])
    return np.append(level - centre @ slopes, slopes)


@dataclass(frozen=True)
class Ridge(Family):
    """A shrunken linear model. `logs` is for inputs that are never negative; `recent` discounts old rows."""

    logs: bool = True
    recent: bool = False

    simple = True

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        ages = (False, True) if samples.encoding.series else (False,)
        return [cls(logs, recent) for recent in ages for logs in (True, False)]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        return [(cls(), 5.0), (cls(recent=True), 5.0)] if samples.encoding.series else []

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        raw = samples.raw
        offset = np.abs(np.median(raw, axis=0)) / 5 + np.ptp(raw, axis=0) / 1000 + 1e-100

        logged = ((raw.min(axis=0) >= 0) & self.logs).astype(np.float64)

        def straightened(values: Any) -> Any:
            logs = np.log(np.maximum(values, 0.0) + offset)
            return logs if logged.all() else logs * logged + values * (1 - logged)

        centre, spread = straightened(raw).mean(axis=0), straightened(raw).std(axis=0)
        gain = np.divide(1.0, spread, out=np.zeros(len(spread)), where=np.ptp(raw, axis=0) > 0)
        x, weight = (straightened(raw) - centre) * gain, samples.count
        if self.recent and samples.encoding.series:  # a log's groups are its periods, in order
            weight = weight * 0.25 ** ((samples.group.max() - samples.group) / (np.ptp(samples.group) + 1))
        design = np.column_stack([np.ones(len(x)), x])
        found = one_sided(lambda own: _ridge(x, samples.z, own), design, samples.z, weight, samples.side)
        return self.member(
            samples,
            lambda values: samples.unstandardised(
                (straightened(values) - centre) @ (gain * found[1:]) + found[0]
            ),
            f"ridge regression with {logged.sum():.0f} input(s) on a log scale"
            + ", favouring recent rows" * self.recent,
        )
