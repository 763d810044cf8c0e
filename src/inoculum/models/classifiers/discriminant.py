"""Discriminant analysis with shrunk covariances, on the inputs themselves and through a kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.formula import distances
from inoculum.models.member import Member
from inoculum.models.samples import distinct_rows

_FREEDOM = 100.0  # of Student's t, so that one wild result does not rule a class out
_MOST_TERMS = 60_000
_MOST_CENTRES = 400


def _scatter(cases: Cases, x: Floats) -> tuple[Floats, Floats, Floats]:
    """Class means, drawn a little to the centre; weighted residuals; and the covariance within classes."""
    sums = cases.membership.T @ x
    residuals = (x - (sums / cases.sizes[:, None])[cases.label]) * np.sqrt(cases.weight)[:, None]
    return sums / (cases.sizes + 1.0)[:, None], residuals, residuals.T @ residuals / cases.weight.sum()


def _ridge(within: Floats, x: Floats, inputs: int) -> Floats:
    """The mean variance within classes on the diagonal. It is above zero even if no class varies at all."""
    return np.asarray(np.eye(len(within)) * (np.trace(within) + 0.02 * x.var(axis=0).sum() + 1e-9) / inputs)


@dataclass(frozen=True)
class Discriminant(ClassifierFamily):
    """Each class is a cloud whose shape is mostly that of all classes together."""

    priors = (0.8, 0.4)

    shrinkage: Annotated[float, Field(gt=0, le=1)] = 0.5  # of the common shape toward a ball
    pooling: Annotated[float, Field(gt=0, le=1e9)] = 100.0  # how many strains the common shape counts for

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        return [cls()] if cases.kit else [cls(0.1, 10.0)]

    def train(self, cases: Cases, seed: int) -> Member:
        x = cases.completed(cases.raw)
        (means, residuals, within), width = _scatter(cases, x), x.shape[1]
        common = (1 - self.shrinkage) * within + self.shrinkage * _ridge(within, x, width)
        left, right = np.triu_indices(width)
        if len(left) * cases.classes > _MOST_TERMS:
            slopes = np.linalg.solve(common, means.T)
            offsets = cases.log_prior - 0.5 * np.sum(means.T * slopes, axis=0)
            return self.member(
                cases, lambda raw: cases.completed(raw) @ slopes + offsets, "Linear discriminant"
            )
        own = np.array(
            [each.T @ each for each in (residuals[cases.label == k] for k in range(cases.classes))]
        )
        shapes = (self.pooling * common + own) / (self.pooling + cases.sizes)[:, None, None]
        inverses = np.linalg.inv(shapes)
        pulls = np.einsum("kij,kj->ik", inverses, means)
        products = (inverses[:, left, right] * np.where(left == right, 1, 2)).T
        offsets = cases.log_prior - 0.5 * np.linalg.slogdet(shapes)[1]

        def scores(raw: Any) -> Any:
            x = cases.completed(raw)
            squares = (
                (x[:, left] * x[:, right]) @ products - x @ (2 * pulls) + np.sum(pulls * means.T, axis=0)
            )
            return offsets - 0.5 * (_FREEDOM + width) * np.log1p(squares / _FREEDOM)

        return self.member(cases, scores, "Discriminant analysis with shrunk covariances")


@dataclass(frozen=True)
class Kernel(ClassifierFamily):
    """A linear discriminant on each row's likeness to the training rows."""

    priors = (1.2, 0.2)

    sharpness: Annotated[float, Field(gt=0, le=1e3)] = 0.7  # two typical rows have a likeness of exp(-this)
    shrinkage: Annotated[float, Field(gt=0, le=1e3)] = 0.4

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        return [cls()] if cases.kit else [cls(0.7, 0.02), cls(2.0, 0.005)]

    def train(self, cases: Cases, seed: int) -> Member:
        x, shares = cases.features(cases.raw), cases.weight / cases.weight.sum()
        rate = self.sharpness / (2 * shares @ np.sum((x - shares @ x) ** 2, axis=1) + 1e-9)
        centres = np.random.default_rng(seed).permutation(x[distinct_rows(x)[0]])[:_MOST_CENTRES]
        values, vectors = np.linalg.eigh(np.exp(-rate * distances(centres, centres)))
        basis = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
        mapped = np.exp(-rate * distances(x, centres)) @ basis
        middle = shares @ mapped
        means, _, within = _scatter(cases, mapped - middle)
        slopes = np.linalg.solve(
            within + self.shrinkage * _ridge(within, mapped, cases.raw.shape[1]), means.T
        )
        offsets = cases.log_prior - 0.5 * np.sum(means.T * slopes, axis=0) - middle @ slopes
        # The distances spelt as one product, which is the quickest to evaluate.
        terms = rate * np.vstack([2 * centres.T, -np.ones(len(centres)), -np.sum(centres**2, axis=1)])

        def scores(raw: Any) -> Any:
            x = cases.features(raw)
            squares = np.sum(x * x, axis=1, keepdims=True)
            return np.exp(np.hstack([x, squares, 0.0 * squares + 1.0]) @ terms) @ (basis @ slopes) + offsets

        return self.member(
            cases,
            scores,
            f"Kernel discriminant on {len(centres)} profiles, sharpness {self.sharpness:g}",
        )
