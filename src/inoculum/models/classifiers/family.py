"""What a classifier family is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

from inoculum.common.arrays import Array
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.table import classifier_name
from inoculum.models.member import Member, Parameter
from inoculum.models.tracing import trace


@dataclass(frozen=True)
class ClassifierFamily(ABC):
    """A way to fit a classifier. Its fields are its settings, with defaults that work by themselves."""

    general: ClassVar[bool] = True  # whether it suits any table, as opposed to test results
    # Its weight in the default blend before any evidence: with all the tests done, and with half of them.
    priors: ClassVar[tuple[float, float]] = (1.0, 0.3)

    @abstractmethod
    def train(self, cases: Cases, seed: int) -> Member:
        """Fit. The member's formula gives a score for each class: its log probability, but for a constant."""

    @classmethod
    def candidates(cls, cases: Cases) -> Sequence[Self]:
        """The settings that validation blends, likeliest first."""
        return [cls()]

    def member(
        self,
        cases: Cases,
        scores: Callable[[Any], Any],
        summary: str,
        weights: Mapping[str, Array] | None = None,
        parameters: Sequence[Parameter] = (),
    ) -> Member:
        return Member(
            family=classifier_name(type(self)),
            settings=asdict(self),
            summary=summary,
            formula=trace(scores, cases.raw.shape[1]),
            weights=dict(weights or {}),
            parameters=tuple(parameters),
        )
