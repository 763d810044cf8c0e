"""Response-surface polynomials."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats, Integers
from inoculum.models.censored import one_sided
from inoculum.models.family import Family, FitError
from inoculum.models.member import Member
from inoculum.models.samples import Samples

_MOST_PRODUCTS = 600


def _terms(samples: Samples, degree: int) -> Integers:
    """For each term, the columns that it multiplies; column 0 stands for 1 and i + 1 for input i.

    Powers that the tested levels cannot determine are left out. So are the products of different inputs,
    where there would be too many to estimate or to hold.
    """
    levels = {column + 1: len(np.unique(samples.raw[:, column])) for column in samples.encoding.numeric}
    numeric = [column for column, count in levels.items() if count > 1]
    categories = [column for column in range(1, samples.encoding.width + 1) if column not in levels]
    terms = [(0,) * (degree - power) + (each,) * power for each in numeric for power in range(1, degree + 1)]
    if comb(len(numeric) + degree, degree) <= _MOST_PRODUCTS:
        terms = list(combinations_with_replacement([0, *numeric], degree))[1:]
    terms = [term for term in terms if all(term.count(each) < levels[each] for each in term if each)]
    crossed = numeric if degree > 1 and len(numeric) * len(categories) <= _MOST_PRODUCTS else []
    terms += [(*(0,) * degree, other, level)[-degree:] for level in categories for other in (0, *crossed)]
    return np.array([(0,) * degree, *terms], np.int64)


def _design(x: Any, terms: Integers) -> Any:
    padded = np.hstack([x[:, :1] * 0.0 + 1.0, x])
    design = padded[:, terms[:, 0]]
    for factor in terms.T[1:]:
        design = design * padded[:, factor]
    return design


@dataclass(frozen=True)
class Polynomial(Family):
    """A least-squares polynomial in the scaled inputs. `decay` shrinks all but the constant."""

    degree: Annotated[int, Field(ge=1, le=4)] = 2
    decay: Annotated[float, Field(ge=0, le=1e6)] = 0.0

    simple = True

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        return [cls(degree, decay) for decay in (0.0, 1e-3, 1e-1) for degree in (2, 1, 3, 4)]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        prior = 2.0 if samples.encoding.time_column is None else 0.3
        return [(cls(2, 1e-3), prior / 2), (cls(1, 1e-2), prior / 2)]

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        terms = _terms(samples, self.degree)
        design = _design(samples.x, terms)
        # The small floor picks the flattest of the fits that the data cannot tell apart.
        ridge = np.diag(np.r_[0.0, np.full(len(terms) - 1, self.decay + 1e-10)])

        def solve(weight: Floats) -> Floats:
            weighted = design.T * (weight / samples.count.sum())
            try:
                return np.asarray(np.linalg.solve(weighted @ design + ridge, weighted @ samples.z))
            except np.linalg.LinAlgError as error:
                raise FitError("the polynomial's terms cannot be told apart") from error

        coefficients = one_sided(solve, design, samples.z, samples.count, samples.side)
        shrunk = f", decay {self.decay:g}" if self.decay else ""
        return self.member(
            samples,
            lambda raw: samples.unstandardised(_design(samples.encoding.scaled(raw), terms) @ coefficients),
            f"polynomial of degree {self.degree} with {len(terms)} terms{shrunk}",
        )
