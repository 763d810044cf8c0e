"""The rows that a classifier trains on, and the views of them that the families share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.models.classifiers.odds import is_known, likelihood_terms
from inoculum.models.keys import shrunk_rates
from inoculum.tables.encoding import Encoding
from inoculum.tables.reactions import DOUBTFUL

_DOUBT = 0.6  # how far apart a doubtful result and a clear one lie, beyond the half between them


def is_kit(encoding: Encoding, tests: int) -> bool:
    """Whether the inputs are mostly tests, any of which may then be left undone."""
    return 2 * tests > len(encoding.inputs)


@dataclass(frozen=True)
class Cases:
    """The methods that take `raw` can be traced. They know nothing but these rows."""

    encoding: Encoding
    tests: int  # the first so many raw columns are test results
    raw: Floats  # NaN for a test not done
    label: Integers  # every number up to the highest occurs
    weight: Floats  # a strain counts once, however often it was tested
    group: Integers

    def part(self, rows: Flags) -> tuple[Self, Integers]:
        """Some of the rows, and which of the classes they hold."""
        classes, label = np.unique(self.label[rows], return_inverse=True)
        kept = {name: getattr(self, name)[rows] for name in ("raw", "weight", "group")}
        return replace(self, encoding=self.encoding.fitted_to(kept["raw"]), label=label, **kept), classes

    @property
    def kit(self) -> bool:
        return is_kit(self.encoding, self.tests)

    @property
    def mixed(self) -> bool:
        """Whether some inputs are numbers or categories."""
        return self.tests < self.encoding.width

    @cached_property
    def classes(self) -> int:
        return int(self.label.max()) + 1

    @cached_property
    def membership(self) -> Floats:
        """Rows × classes: each row's weight under its class."""
        return np.where(self.label[:, None] == np.arange(self.classes), self.weight[:, None], 0.0)

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(self.membership.sum(axis=0))

    @cached_property
    def log_prior(self) -> Floats:
        return np.asarray(np.log(self.sizes / self.sizes.sum()))

    def read(self, raw: Any) -> tuple[Any, Any]:
        """Every input as a degree from 0 to 1 over its trained range, with 0 at gaps; and which are known."""
        known = is_known(raw)
        values = np.where(known, raw, 0.0)
        if not self.mixed:
            return values, known
        as_given = np.array(
            [at < self.tests or at not in self.encoding.numeric for at in range(self.raw.shape[1])]
        )
        return (values * as_given + (self.encoding.scaled(values) + 1.0) * (0.5 * ~as_given)) * known, known

    def results(self, raw: Any) -> tuple[Any, Any]:
        """As `read`, for families that take every input for a test."""
        degrees, known = self.read(raw)
        return np.clip(degrees, 0.0, 1.0) if self.mixed else degrees, known

    @cached_property
    def rates(self) -> Floats:
        """Classes × inputs: the share positive."""
        degrees, known = self.results(self.raw)
        return shrunk_rates(self.membership.T @ degrees, self.membership.T @ known)

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(self.sizes @ self.rates / self.sizes.sum())

    def completed(self, raw: Any) -> Any:
        """Centred degrees, with each gap filled by what the other results lead one to expect."""
        degrees, known = self.read(raw)
        if not (self.tests or np.isnan(self.raw).any()):
            return degrees - known * self.centre
        terms = likelihood_terms(self.rates)
        # Centred over the classes and capped, the odds stay within range without the cost of a maximum.
        scores = np.hstack([np.clip(degrees, 0.0, 1.0) if self.mixed else degrees, known]) @ (
            terms - terms.mean(axis=1, keepdims=True)
        )
        odds = np.exp(np.minimum(scores, 80.0))
        shares = self.sizes / self.sizes.sum()
        return (
            np.where(known, degrees, odds @ (shares[:, None] * self.rates) / (odds @ shares[:, None]))
            - self.centre
        )

    def features(self, raw: Any) -> Any:
        """`completed`, and a column more for each test that has had doubtful results."""
        doubted = np.flatnonzero((self.raw[:, : self.tests] == DOUBTFUL).any(axis=0))
        if not len(doubted):
            return self.completed(raw)
        degrees = self.read(raw)[0][:, doubted]
        return np.hstack([self.completed(raw), degrees * (1.0 - degrees) * (4 * _DOUBT)])

    def blanked(self, share: float, random: np.random.Generator) -> Floats:
        """The raw matrix with a share of the test results hidden."""
        hidden = (random.random(self.raw.shape) < share) & (np.arange(self.raw.shape[1]) < self.tests)
        return np.where(hidden, np.nan, self.raw)
