"""Multilayer perceptrons: the mean of several one-hidden-layer networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import unknown
from inoculum.engine.activations import ACTIVATIONS, LINEAR, LOGISTIC
from inoculum.engine.layers import Topology
from inoculum.engine.networks import Rows, pack_rows, starting_weights, train_networks
from inoculum.models.family import Family, FitError
from inoculum.models.formula import logistic
from inoculum.models.member import Member
from inoculum.models.samples import Samples

PAIRS = tuple(f"{hidden}/{output}" for hidden in ACTIVATIONS for output in ACTIVATIONS)
_FUNCTIONS: tuple[Callable[[Any], Any], ...] = (lambda z: z, logistic, np.tanh)


def network_output(topology: Topology, weights: Array, x: Any) -> Any:
    """The mean output of the networks in the rows of `weights`, exactly. It can be traced."""
    hidden, outputs = topology.split(np.asarray(weights, np.float64))
    hidden, count = hidden.reshape(-1, topology.inputs + 1), len(weights)
    units = _FUNCTIONS[topology.hidden_activation](x @ hidden[:, 1:].T + hidden[:, 0])
    if topology.output_activation == LINEAR:
        return units @ np.vstack(outputs[:, :, 1:].transpose(0, 2, 1)) / count + outputs[:, :, 0].mean(0)
    nets = [
        units[:, each * topology.hidden : (each + 1) * topology.hidden] @ own[:, 1:].T + own[:, 0]
        for each, own in enumerate(outputs)
    ]
    return sum(_FUNCTIONS[topology.output_activation](net) for net in nets) / count


@dataclass(frozen=True)
class MLP(Family):
    """An ensemble of one-hidden-layer networks with weight decay."""

    hidden: Annotated[int, Field(ge=1, le=512)] = 8
    decay: Annotated[float, Field(ge=0, le=1e6)] = 1e-3
    activations: str = "tanh/linear"
    restarts: Annotated[int, Field(ge=1, le=1000)] = 6
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 200

    def __post_init__(self) -> None:
        if self.activations not in PAIRS:
            raise unknown("activation pair", self.activations, PAIRS)

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        return [cls(hidden, decay) for decay in (1e-3, 1e-4, 1e-2, 1e-5, 1e-1) for hidden in (8, 3)]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        return [(cls(8, decay, restarts=4), 0.5) for decay in (1e-3, 1e-4, 1e-2)]

    def topology(self, samples: Samples) -> Topology:
        hidden, output = (ACTIVATIONS.index(each) for each in self.activations.split("/"))
        return Topology(samples.encoding.width, self.hidden, 1, hidden, output)

    def output_scaling(self, samples: Samples) -> tuple[float, float]:
        """The target is gain × output + shift. A bounded output holds the data with room to spare."""
        output = self.topology(samples).output_activation
        if output == LINEAR:
            return samples.spread, samples.centre
        half = (float(np.ptp(samples.y)) or 1.0) / 2 / 0.9
        middle = float(samples.y.min() + samples.y.max()) / 2
        return (2 * half, middle - half) if output == LOGISTIC else (half, middle)

    def rows(self, samples: Samples, other: Samples | None = None) -> Rows:
        """`samples`, or `other` rows on their scaling, laid out for the engine."""
        gain, shift = self.output_scaling(samples)
        x, rows = (samples.encoding.scaled(other.raw), other) if other else (samples.x, samples)
        return pack_rows(x, (rows.y[:, None] - shift) / gain, rows.count, rows.side)

    def decays(self, samples: Samples) -> Floats:
        topology = self.topology(samples)
        decays = np.full(topology.size, self.decay * (samples.spread / self.output_scaling(samples)[0]) ** 2)
        hidden, outputs = topology.split(decays)
        hidden[:, 0] *= 0.1
        outputs[:, 0] = 0.0
        # A category has few conditions to each level, so its effects are pulled harder to the common curve.
        for place, _ in samples.encoding.categories:
            hidden[:, 1 + place.start : 1 + place.stop] *= 4.0
        return decays

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        topology = self.topology(samples)
        starts = starting_weights(topology, seed, range(self.restarts))
        trained = train_networks(
            topology,
            starts,
            self.rows(samples),
            decay=self.decays(samples),
            iterations=self.iterations,
            tolerance=1e-5,
        )
        return self.ensemble(samples, trained.weights)

    def ensemble(self, samples: Samples, weights: Array) -> Member:
        weights = weights[np.isfinite(weights).all(axis=1)]
        if not len(weights):
            raise FitError("every network diverged")
        topology, (gain, shift) = self.topology(samples), self.output_scaling(samples)
        return self.member(
            samples,
            lambda raw: network_output(topology, weights, samples.encoding.scaled(raw)) * gain + shift,
            f"{len(weights)} × MLP {topology.inputs}-{self.hidden}-1 ({self.activations}), decay {self.decay:g}",
            {"networks": weights},
        )
