"""Gaussian radial-basis networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.engine.networks import Rows, pack_rows
from inoculum.engine.rbf import RadialNetworks, train_radial
from inoculum.models.family import Family, FitError
from inoculum.models.formula import distances
from inoculum.models.member import Member
from inoculum.models.samples import Samples


@dataclass(frozen=True)
class RBF(Family):
    """An ensemble of Gaussian RBF networks. `spread` is a unit's width, in distances to its neighbours."""

    hidden: Annotated[int, Field(ge=1, le=1000)] = 30
    decay: Annotated[float, Field(ge=1e-12, le=1e6)] = 1e-4
    spread: Annotated[float, Field(ge=0.05, le=100)] = 1.5
    restarts: Annotated[int, Field(ge=1, le=1000)] = 4

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        sizes = dict.fromkeys(min(size, len(samples.y)) for size in (30, 60, 10))
        return [cls(size, decay) for decay in (1e-4, 1e-6, 1e-2) for size in sizes]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        return [(cls(40, 1e-4, restarts=2), 0.2)]

    def rows(self, samples: Samples, other: Samples | None = None) -> Rows:
        """`samples`, or `other` rows on their scaling, laid out for the engine."""
        x, rows = (samples.encoding.scaled(other.raw), other) if other else (samples.x, samples)
        return pack_rows(x, (rows.y[:, None] - samples.centre) / samples.spread, rows.count, rows.side)

    def networks(self, rows: Rows, seed: int, restarts: range) -> RadialNetworks:
        size = min(self.hidden, rows.length)
        return train_radial(rows, size, seed, restarts, spread=self.spread, decay=self.decay)

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        return self.ensemble(samples, self.networks(self.rows(samples), seed, range(self.restarts)))

    def ensemble(self, samples: Samples, networks: RadialNetworks) -> Member:
        solved = np.isfinite(networks.weights).all(axis=1)
        if not solved.any():
            raise FitError("the output weights could not be solved for")
        centres = np.concatenate(networks.centres[solved]).astype(np.float64)
        sharpness, weights = networks.sharpness[solved].ravel(), networks.weights[solved]

        def predict(raw: Any) -> Any:
            units = np.exp(distances(samples.encoding.scaled(raw), centres) * -sharpness)
            return samples.unstandardised(
                units @ weights[:, 1:].ravel() / len(weights) + weights[:, 0].mean()
            )

        shape = f"{centres.shape[1]}-{weights.shape[1] - 1}-1"
        return self.member(samples, predict, f"{len(weights)} × RBF {shape}, decay {self.decay:g}")
