"""The identification paper's network: two logistic layers, trained by plain gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.engine.activations import LOGISTIC
from inoculum.engine.descent import Schedule, descend, respond
from inoculum.engine.layers import Topology
from inoculum.engine.streams import uniforms
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.member import Member, Parameter


@dataclass(frozen=True)
class Backprop(ClassifierFamily):
    """Inputs of 0 and 1, every bias fixed at 1, starting weights from -1 to 1, and an output for each class.

    The paper does not give its number of hidden units. With 19, the error falls much as its does.
    """

    general = False

    hidden: Annotated[int, Field(ge=1, le=512)] = 19
    rate: Annotated[float, Field(gt=0, le=100)] = 0.015
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 1000
    goal: Annotated[float, Field(ge=0)] = 0.001165  # the paper's final sum of squared errors

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        # A row for each class, as in the paper, is fitted once and quickly.
        return [cls(epochs=1_000_000)] if len(cases.raw) == cases.classes <= 20 else [cls()]

    def train(self, cases: Cases, seed: int) -> Member:
        def inputs(raw: Any) -> Any:
            return cases.completed(raw) + cases.centre

        topology = Topology(cases.raw.shape[1], self.hidden, cases.classes, LOGISTIC, LOGISTIC)
        start = 2.0 * uniforms(seed, range(1), topology.size)[0] - 1.0
        for layer in topology.split(start):
            layer[:, 0] = 1.0
        schedule = Schedule(self.epochs, self.rate, self.rate, fixed_bias=True, goal=self.goal)
        found = descend(topology, start, inputs(cases.raw), np.sign(cases.membership), schedule)
        hidden, outputs = topology.split(found.weights)
        return self.member(
            cases,
            lambda raw: np.log(respond(topology, found.weights, inputs(raw), schedule) + 1e-12),
            f"Logistic network {topology.inputs}-{self.hidden}-{cases.classes}, learning rate {self.rate:g}",
            {"hidden": hidden, "outputs": outputs, "curve": np.column_stack([found.epochs, found.errors])},
            [Parameter(name="sse", value=found.errors[-1]), Parameter(name="epochs", value=found.epochs[-1])],
        )
