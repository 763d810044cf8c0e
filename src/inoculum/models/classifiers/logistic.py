"""Multinomial logistic regression: the plain model that the others have to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.engine.minimise import minimise
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.classifiers.odds import softmax
from inoculum.models.member import Member


@dataclass(frozen=True)
class Logistic(ClassifierFamily):
    """Log odds that are linear in the inputs, with weight decay."""

    priors = (0.2, 0.1)

    decay: Annotated[float, Field(gt=0, le=1e6)] = 1.0

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        return [cls()] if cases.kit else [cls(0.02)]

    def train(self, cases: Cases, seed: int) -> Member:
        x, total = np.column_stack([np.ones(len(cases.raw)), cases.completed(cases.raw)]), cases.weight.sum()
        decay = self.decay * np.r_[0.25, np.ones(x.shape[1] - 1)][:, None]

        def objective(flat: Floats) -> tuple[float, Floats]:
            terms = flat.reshape(-1, cases.classes)
            shares = softmax(x @ terms, cases.classes)
            loss = 0.5 * np.sum(decay * terms**2) - cases.weight @ np.log(
                shares[cases.membership > 0] + 1e-300
            )
            gradient = x.T @ (shares * cases.weight[:, None] - cases.membership) + decay * terms
            return loss / total, gradient.ravel() / total

        curvature = 0.5 * (x**2).T @ cases.membership + decay
        terms = minimise(objective, np.zeros(curvature.size), curvature.ravel() / total).reshape(
            curvature.shape
        )
        return self.member(
            cases,
            lambda raw: cases.completed(raw) @ terms[1:] + terms[0],
            f"Logistic regression, decay {self.decay:g}",
        )
