"""The classical method of identification, for whole taxa and strain by strain."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.classifiers.odds import likelihood_terms, log_likelihoods, row_max
from inoculum.models.member import Member
from inoculum.models.samples import distinct_rows

_MOST_STRAINS = 600


@dataclass(frozen=True)
class Willcox(ClassifierFamily):
    """Tests taken as independent, with each taxon's shares positive learnt from its strains."""

    general = False
    priors = (0.1, 0.3)

    def train(self, cases: Cases, seed: int) -> Member:
        return self.member(
            cases,
            lambda raw: log_likelihoods(*cases.results(raw), cases.rates) + cases.log_prior,
            "Willcox probability",
        )


@dataclass(frozen=True)
class Strains(ClassifierFamily):
    """A taxon as a mixture of its strains, so that one made of several species keeps their patterns."""

    general = False
    priors = (0.5, 1.5)

    likeness: Annotated[float, Field(ge=0, le=1)] = (
        0.5  # how far a relative follows the strain, not the taxon
    )
    misreading: Annotated[float, Field(gt=0, lt=0.5)] = 0.02

    def train(self, cases: Cases, seed: int) -> Member:
        degrees, known = cases.results(cases.raw)
        usual = cases.rates[cases.label]
        first, strain = distinct_rows(np.column_stack([cases.group, cases.label]))
        weight, label = np.bincount(strain, cases.weight), cases.label[first]
        profiles = np.zeros((len(first), usual.shape[1]))
        np.add.at(profiles, strain, np.where(known, degrees, usual) * cases.weight[:, None])
        rates = self.likeness * profiles / weight[:, None] + (1 - self.likeness) * cases.rates[label]
        rates = self.misreading + (1 - 2 * self.misreading) * rates
        # Large taxa are thinned first: each strain waits for its turn within its own.
        order = np.random.default_rng(seed).permutation(len(label))
        order = order[np.argsort(label[order], kind="stable")]
        turn = np.arange(len(order)) - np.searchsorted(label[order], label[order])
        kept = order[np.argsort(turn, kind="stable")[: max(_MOST_STRAINS, cases.classes)]]
        shares = (label[kept, None] == np.arange(cases.classes)) * weight[kept, None]
        shares /= shares.sum(axis=0)
        terms = np.vstack([likelihood_terms(rates[kept]), -np.ones(len(kept))])

        def scores(raw: Any) -> Any:
            results = cases.results(raw)
            # Likelihoods relative to the best taxon's stay within range, however many tests there are.
            best = row_max(log_likelihoods(*results, cases.rates), cases.classes)
            odds = np.exp(np.minimum(np.hstack([*results, best]) @ terms, 80.0))
            return np.log(odds @ shares + 1e-30) + cases.log_prior

        return self.member(cases, scores, f"Willcox probability over {len(kept)} strains")
