"""Willcox's method without its worst assumption, that the tests are independent."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.engine.minimise import minimise
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.member import Member

_AT_ONCE = 4


def _log_normalisers(shifts: Any, offsets: Floats) -> Any:
    """Σ over tests of log(1 + exp(shift + offset)), for each class.

    The product over a few tests expands into a sum over their subsets, which takes far fewer exp and log.
    """
    total: Any = 0.0
    for first in range(0, offsets.shape[1], _AT_ONCE):
        own = offsets[:, first : first + _AT_ONCE]
        subsets = np.arange(2 ** own.shape[1]) >> np.arange(own.shape[1])[:, None] & 1
        total = total + np.log(
            np.exp(shifts[:, first : first + _AT_ONCE] @ subsets) @ np.exp(own @ subsets).T
        )
    return total


@dataclass(frozen=True)
class Linked(ClassifierFamily):
    """Each test's odds depend on the taxon and on the tests before it, by links that all taxa share.

    Two sugars that always go together then count as one piece of evidence.
    """

    general = False
    priors = (1.2, 1.0)

    link_decay: Annotated[float, Field(gt=0, le=1e6)] = 2.0
    taxon_decay: Annotated[float, Field(gt=0, le=1e6)] = 0.2

    def train(self, cases: Cases, seed: int) -> Member:
        degrees, known = cases.results(cases.raw)
        width, total = degrees.shape[1], cases.weight.sum()
        earlier, weight = degrees - known * cases.centre, known * cases.weight[:, None]
        linked = np.triu(np.ones((width, width)), 1)
        # One matrix of parameters, with a row for each earlier test, each class and the constant.
        design = np.hstack([earlier, cases.membership > 0, np.ones((len(earlier), 1))])
        free = np.vstack([linked, np.ones((cases.classes + 1, width))])
        decay = np.repeat([self.link_decay, self.taxon_decay, 0.1], [width, cases.classes, 1])[:, None]
        usual = np.log(cases.centre / (1 - cases.centre))

        def objective(flat: Floats) -> tuple[float, Floats]:
            terms = flat.reshape(free.shape)
            logits = design @ terms + usual
            odds = np.exp(np.minimum(logits, 300.0))
            loss = np.sum(weight * (np.log1p(odds) - degrees * logits)) + 0.5 * np.sum(decay * terms**2)
            gradient = design.T @ (weight * (odds / (1 + odds) - degrees)) + decay * terms
            return loss / total, (gradient * free).ravel() / total

        spread = cases.rates * (1 - cases.rates)
        curvature = (design**2).T @ (weight * spread[cases.label]) + decay
        terms = minimise(objective, np.zeros(free.size), curvature.ravel() / total).reshape(free.shape)
        links, offsets = terms[:width], np.clip(terms[width:-1] + terms[-1] + usual, -9.0, 9.0)

        def scores(raw: Any) -> Any:
            degrees, known = cases.results(raw)
            shifts = np.where(known, np.clip(cases.completed(raw) @ links, -12.0, 12.0), -40.0)
            return degrees @ offsets.T - _log_normalisers(shifts, offsets) + cases.log_prior

        return self.member(cases, scores, "Willcox probability with linked tests")
