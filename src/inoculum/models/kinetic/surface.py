"""How a curve's rate, lag, start and end depend on the conditions.

The rate is a product of secondary models and the exponential of a shrunken polynomial. The other three are
shrunken polynomials. Categories enter all four as effects around a typical level.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.kinetics.factors import DOSE, OTHER, TEMPERATURE, Factor, Maker, kind_of
from inoculum.models.family import FitError
from inoculum.tables.encoding import Encoding

RATE, BEND, START, END = range(4)  # BEND is the log of h0, the work to be done in the lag, or of Mafart's p
NUDGE = 1e-7
_MOST_PARAMETERS = 1500
_FEW_INPUTS, _FEW_LEVELS = 5, 40  # beyond these, no interactions


@dataclass(frozen=True)
class Term:
    """The product of two scaled inputs, of which -1 is the constant."""

    name: str
    left: int
    right: int
    spreads: tuple[float, float, float, float]  # of its prior in each quantity; levels as shares of the rise
    batch: int = 0  # the effects of one category share a number, and learn their spread from each other


@dataclass(frozen=True)
class Priors:
    mean: Floats
    spread: Floats
    low: Floats
    high: Floats
    start: Floats


@dataclass(frozen=True)
class Surface:
    """Parameters are the factors' own, and then a coefficient for each pair in `term` and `quantity`."""

    encoding: Encoding
    factors: tuple[tuple[int, slice, Factor], ...]  # each with its raw column and its parameters
    terms: tuple[Term, ...]
    term: Integers  # -1 for a factor's parameter
    quantity: Integers

    @classmethod
    def over(
        cls, encoding: Encoding, raw: Floats, rates: Floats, makers: Mapping[str, Maker], used: Sequence[int]
    ) -> Self:
        """For the quantities `used`, given a row for each condition and a rough rate at each."""
        factors, kinds, size = [], dict[int, str](), 0
        for column, each in encoding.numeric.items():
            if column == encoding.time_column:
                continue
            values = raw[:, column]
            kind = kind_of(each.name, values, each.unit)
            varies = each.high > each.low
            # A dose is an inhibitor only if more of it means less growth.
            harmless = kind == DOSE and not (varies and _falls(values, rates))
            repeated = kind != DOSE and kind in kinds.values()
            if harmless or repeated or kind not in makers or not (varies or kind == TEMPERATURE):
                kind = TEMPERATURE if kind == TEMPERATURE and not repeated else OTHER
            else:
                factor = makers[kind](values, rates)
                factors.append((column, slice(size, size + len(factor.start)), factor))
                size += len(factor.start)
            if varies:
                kinds[column] = kind
        terms = _terms(encoding, raw, kinds, {column for column, _, _ in factors})
        pairs = [(place, q) for place, each in enumerate(terms) for q in used if each.spreads[q]]
        if len(pairs) > _MOST_PARAMETERS:
            raise FitError("the inputs have too many levels for a kinetic model")
        term, quantity = np.array([(-1, RATE)] * size + pairs).T
        return cls(encoding, tuple(factors), tuple(terms), term, quantity)

    def intercept(self, quantity: int) -> int:
        return int(np.flatnonzero((self.term == 0) & (self.quantity == quantity))[0])

    @property
    def batch(self) -> Integers:
        return np.where(self.term > 0, np.array([each.batch for each in self.terms])[self.term], 0)

    def priors(self, intercepts: Mapping[int, tuple[float, float]], rise: float = 1.0) -> Priors:
        """Given the mean and spread of each quantity's intercept."""
        spreads = np.array([each.spreads for each in self.terms]) * [1.0, 1.0, rise, rise]
        table = np.zeros((5, len(self.term)))
        table[1], table[2], table[3] = spreads[self.term, self.quantity], -np.inf, np.inf
        for quantity, prior in intercepts.items():
            table[[0, 1, 4], self.intercept(quantity)] = *prior, prior[0]
        for _, own, factor in self.factors:
            table[:4, own], table[4, own] = factor.priors.T, factor.start
        return Priors(*table)

    def _padded(self, raw: Any) -> Any:
        scaled = self.encoding.scaled(raw)
        return np.hstack([scaled, scaled[:, :1] * 0.0 + 1.0])

    def _features(self, padded: Any, terms: Integers) -> Any:
        pairs = np.array([(self.terms[each].left, self.terms[each].right) for each in terms])
        left, right = pairs.T % (self.encoding.width + 1)
        return padded[:, left] * padded[:, right]

    def design(self, raw: Floats) -> Floats:
        """Parameters × conditions: each coefficient's term. A factor's rows are zero."""
        design: Floats = self._features(self._padded(raw), self.term).T * (self.term >= 0)[:, None]
        return design

    def linearised(self, point: Floats, raw: Floats, design: Floats) -> tuple[Floats, Floats]:
        """The four quantities at trained conditions, and each parameter's slope in its own quantity."""
        values = ((self.quantity == np.arange(4)[:, None]) * point) @ design
        rate, slopes, owned = np.exp(np.minimum(values[RATE], 200.0)), design.copy(), self.quantity == RATE
        slopes[owned] *= rate
        for column, own, factor in self.factors:
            size = own.stop - own.start
            shares = factor.curve(
                raw[:, column], *(point[own, None] + NUDGE * np.eye(size, size + 1, 1))[..., None]
            )
            slopes[owned] *= shares[0]
            slopes[own] = rate * (shares[1:] - shares[0]) / NUDGE
            rate = rate * shares[0]
        values[RATE] = rate
        return values, slopes

    def values(self, point: Floats, raw: Any) -> list[Any]:
        """The four quantities at any conditions. It can be traced; one that no input affects is a number."""
        values, padded = [], self._padded(raw) if point[self.term > 0].any() else raw
        # Polynomials run wild far from the data, so inputs are held within a few half-ranges of the middle.
        for quantity, reach in enumerate((1.6, 1.15, 1.15, 1.15)):
            own: Flags = (self.quantity == quantity) & (point != 0)
            value: Any = float(point[own & (self.term == 0)].sum())
            if (own := own & (self.term > 0)).any():
                value = (
                    value
                    + self._features(np.clip(padded, -reach, reach), self.term[own]) @ point[own][:, None]
                )
            values.append(value)
        values[RATE] = np.exp(values[RATE])
        for column, parameters, factor in self.factors:
            values[RATE] = values[RATE] * factor.curve(raw[:, [column]], *point[parameters])
        return values


def _falls(doses: Floats, rates: Floats) -> bool:
    return bool(rates[doses == doses.max()].mean() < 0.85 * rates[doses == doses.min()].mean())


def _terms(encoding: Encoding, raw: Floats, kinds: Mapping[int, str], explained: set[int]) -> list[Term]:
    """`explained` inputs have a secondary model, which is then their only way to the rate."""
    terms, titles = (
        [Term("", -1, -1, (1.0, 1.0, 1.0, 1.0))],
        {c: e.title for c, e in encoding.numeric.items()},
    )
    for column, kind in kinds.items():
        free = float(column not in explained)
        # The surroundings cannot change what was put in, but an unknown input may be the inoculum itself.
        terms.append(Term(titles[column], column, -1, (1.5 * free, 0.5, 0.25 * (kind == OTHER), 0.2)))
        if len(np.unique(raw[:, column])) > 2:
            terms.append(Term(f"{titles[column]}²", column, column, (0.7 * free, 0.3, 0.0, 0.15)))
    if len(kinds) <= _FEW_INPUTS:
        for left, right in combinations(kinds, 2):
            spreads = (0.0 if {left, right} <= explained else 0.3, 0.2, 0.0, 0.1)
            terms.append(Term(f"{titles[left]} × {titles[right]}", left, right, spreads))
    for number, (place, category) in enumerate(encoding.categories):
        present = [each for each in range(len(category.levels)) if each not in category.absent]
        for level in present if len(present) > 1 else ():
            name, column = f"{category.name} {category.levels[level]}", place.start + level
            terms.append(Term(name, column, -1, (0.4, 0.4, 0.15, 0.15), 2 * number + 1))
            for other in list(kinds)[: 2 if len(present) <= _FEW_LEVELS else 0]:
                terms.append(
                    Term(f"{name} × {titles[other]}", column, other, (0.2, 0, 0, 0.05), 2 * number + 2)
                )
    return terms
