"""Regular two-level fractions. A column's bits say which base factors it multiplies."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from inoculum.common.arrays import Integers

MOST_BASES = 9
_LONGEST_WORD = 10  # a fraction of 512 runs has a word no longer than this


@dataclass(frozen=True)
class Fraction:
    bases: int  # it has 2^bases runs
    columns: tuple[int, ...]
    resolution: int | None  # None for the full factorial

    @property
    def array(self) -> Integers:
        return _parity(self.bases)[:, list(self.columns)]

    def aliases(self, names: list[str]) -> list[str]:
        """The main effects and two-factor interactions that cannot be told apart."""
        effects = defaultdict(list)
        for column, name in zip(self.columns, names, strict=True):
            effects[column].append(name)
        for (one, first), (other, second) in combinations(zip(self.columns, names, strict=True), 2):
            effects[one ^ other].append(f"{first}×{second}")
        return [" = ".join(each) for each in effects.values() if len(each) > 1]


@cache
def _parity(bases: int) -> Integers:
    numbers = np.arange(2**bases)
    return np.bitwise_count(numbers[:, None] & numbers).astype(np.int64) % 2


def _words(factors: int, weights: Integers) -> Integers:
    """How many defining words have each length from 1 up. `weights` (runs × designs) count high levels.

    By the MacWilliams identities, which need no list of the words.
    """
    tallies = np.bincount((weights + (factors + 1) * np.arange(weights.shape[1])).ravel("F"))
    tallies = np.pad(tallies, (0, -len(tallies) % (factors + 1))).reshape(-1, factors + 1)
    return np.asarray(tallies @ _krawtchouk(factors) // len(weights))


@cache
def _krawtchouk(factors: int) -> Integers:
    return np.array(
        [
            [
                sum((-1) ** i * comb(high, i) * comb(factors - high, length - i) for i in range(length + 1))
                for length in range(1, _LONGEST_WORD + 1)
            ]
            for high in range(factors + 1)
        ]
    )


def _greedy(factors: int, bases: int, resolution: int) -> list[int] | None:
    """Take each column in turn that is no product of fewer than resolution − 1 of those taken."""
    columns: list[int] = []
    needed = np.r_[0, np.full(2**bases - 1, 99)]
    for column in [*(1 << np.arange(bases)).tolist(), *range(2**bases)]:
        if len(columns) < factors and needed[column] >= resolution - 1:
            columns.append(column)
            needed = np.minimum(needed, needed[np.arange(2**bases) ^ column] + 1)
    return columns if len(columns) == factors else None


def _improved(columns: list[int], bases: int) -> tuple[tuple[int, ...], list[int]]:
    """Exchange columns while that leaves fewer short words. Gives the word counts, and the columns."""
    parity, before = _parity(bases), None
    words = tuple(_words(len(columns), parity[:, columns].sum(axis=1, keepdims=True))[0].tolist())
    while words != before:
        before = words
        for place in range(bases, len(columns)):
            others = parity[:, columns].sum(axis=1) - parity[:, columns[place]]
            tried = _words(len(columns), others[:, None] + parity)
            columns[place] = int(np.lexsort(tried.T[::-1])[0])
            words = tuple(tried[columns[place]].tolist())
    return words, columns


def _highest(factors: int, bases: int) -> list[int] | None:
    return next(filter(None, (_greedy(factors, bases, each) for each in range(bases + 1, 2, -1))), None)


def fewest_bases(factors: int, resolution: int) -> int | None:
    """For the smallest design of at least this resolution."""
    sizes = range(1, min(factors, MOST_BASES) + 1)
    return next((each for each in sizes if each == factors or _greedy(factors, each, resolution)), None)


def fraction(factors: int, bases: int) -> Fraction:
    """The highest resolution in 2^bases runs, with the least aberration that a search finds."""
    base = (1 << np.arange(bases)).tolist()
    if factors == bases:
        return Fraction(bases, tuple(base), None)
    random = np.random.default_rng(0)
    scattered = [base + random.integers(2**bases, size=factors - bases).tolist() for _ in range(512 >> bases)]
    words, columns = min(
        _improved(each, bases) for each in [_highest(factors, bases), *scattered[:16]] if each
    )
    return Fraction(bases, tuple(columns), next(length for length, count in enumerate(words, 1) if count))
