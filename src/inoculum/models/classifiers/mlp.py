"""Classifier networks: one hidden layer, trained on cross-entropy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from inoculum.engine.activations import LINEAR, TANH
from inoculum.engine.layers import Topology
from inoculum.engine.networks import starting_weights
from inoculum.engine.softmax import pack_labelled, train_classifiers
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.family import FitError
from inoculum.models.member import Member
from inoculum.models.mlp import network_output

_ENOUGH_ROWS = 4000
_MOST_COPIES = 6


@dataclass(frozen=True)
class MLP(ClassifierFamily):
    """The mean score of a few networks with weight decay.

    They see each strip several times with some tests hidden, so that they lean on no single test.
    """

    hidden: Annotated[int, Field(ge=1, le=512)] = 40
    decay: Annotated[float, Field(ge=0, le=1e6)] = 1.0
    hiding: Annotated[float, Field(ge=0, lt=1)] = 0.15
    restarts: Annotated[int, Field(ge=1, le=100)] = 1
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 60

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        if cases.kit:
            return [cls(hidden=min(max(2 * cases.classes, 16), 48))]
        hidden = min(max(cases.classes, 8), 32)
        return [cls(hidden, decay, 0.0, restarts=3, iterations=150) for decay in (0.03, 0.3, 0.003)]

    def train(self, cases: Cases, seed: int) -> Member:
        x, random = cases.features(cases.raw), np.random.default_rng(seed)
        copies = int(np.clip(_ENOUGH_ROWS // len(x), 1, _MOST_COPIES)) if self.hiding and cases.tests else 1
        seen = np.tile(x, (copies, 1))
        seen[:, : cases.tests] *= random.random((len(seen), cases.tests)) >= self.hiding
        rows = pack_labelled(
            2 * seen, np.tile(cases.label, copies), cases.classes, np.tile(cases.weight, copies)
        )
        topology = Topology(x.shape[1], self.hidden, cases.classes, TANH, LINEAR)
        decay = np.full(topology.size, self.decay / cases.weight.sum())
        starts = starting_weights(topology, seed, range(self.restarts))
        weights = train_classifiers(
            topology, starts, rows, decay=decay, iterations=self.iterations, tolerance=1e-4
        ).weights
        if not np.isfinite(weights).all():
            raise FitError("a network diverged")
        shape = f"{topology.inputs}-{self.hidden}-{cases.classes}"
        return self.member(
            cases,
            lambda raw: network_output(topology, weights, 2.0 * cases.features(raw)),
            f"{self.restarts} × MLP {shape}, decay {self.decay:g}",
        )
