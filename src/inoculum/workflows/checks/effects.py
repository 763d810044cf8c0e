"""Main effects and the analysis of variance, for data from a planned design."""

from dataclasses import dataclass
from importlib import import_module
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.tables.columns import constant_within, labels, numbers
from inoculum.tables.encoding import Input, Numeric
from inoculum.tables.targets import Readings
from inoculum.workflows.study import Study

_MOST_LEVELS = 9
_MOST_TERMS = 150
_MOST_RUNS = 5000


@dataclass(frozen=True)
class MainEffect:
    factor: str
    levels: tuple[Any, ...]
    means: tuple[float, ...]


@dataclass(frozen=True)
class Term:
    """A row of the ANOVA. F and p are None where no degree of freedom is left for the error."""

    source: str
    freedom: int
    squares: float
    share: float
    f: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Effects:
    runs: int
    averaged: bool  # whether each run's rows count as one reading
    main: tuple[MainEffect, ...]
    anova: tuple[Term, ...]  # ends with the residual; empty where the factors cannot be told apart


def _columns(values: Array, degree: int | None) -> Floats:
    """Centred columns: a polynomial of `degree` for numbers, or else one for each level but the first."""
    levels = np.unique(values)
    if degree is None or values.dtype == object:
        columns = (values[:, None] == levels[1:]).astype(np.float64)
    else:
        columns = ((values - levels.mean()) / np.ptp(levels))[:, None] ** np.arange(
            1, min(degree + 1, len(levels))
        )
    return np.asarray(columns - columns.mean(axis=0))


def _estimable(terms: dict[tuple[str, ...], Floats], spare: int) -> bool:
    design = np.hstack(list(terms.values()))
    fits = design.shape[1] <= min(len(design) - 1 - spare, _MOST_TERMS)
    return bool(fits and np.linalg.matrix_rank(design - design.mean(axis=0), rtol=1e-6) == design.shape[1])


def _terms(factors: dict[str, Array]) -> dict[tuple[str, ...], Floats]:
    """The fullest model that the design can estimate. Interactions come in only if all can be told apart."""
    for degree in (None, 2, 1):
        main: dict[tuple[str, ...], Floats] = {
            (name,): _columns(each, degree) for name, each in factors.items()
        }
        if not _estimable(main, 0):
            continue
        for crossing in (1,) if degree else (None, 1):
            parts = {name: _columns(each, crossing) for name, each in factors.items()}
            pairs = list(combinations(parts, 2))
            if sum(parts[a].shape[1] * parts[b].shape[1] for a, b in pairs) > _MOST_TERMS:
                continue
            crossed = {(a, b): np.hstack([parts[a] * each[:, None] for each in parts[b].T]) for a, b in pairs}
            if _estimable(main | crossed, 2):
                return main | crossed
        return main
    return {}


def anova(factors: dict[str, Array], y: Floats) -> tuple[Term, ...]:
    """Type II sums of squares: what each term explains beyond all the terms that do not contain it."""
    terms, centred = _terms(factors), y - y.mean()
    if not terms or not (total := float(centred @ centred)):
        return ()
    design = np.hstack(list(terms.values()))
    design -= design.mean(axis=0)
    products, pulls = design.T @ design, design.T @ centred
    owner = np.repeat(np.arange(len(terms)), [each.shape[1] for each in terms.values()])

    def explained(kept: list[bool]) -> float:
        own = np.array(kept)[owner]
        return float(pulls[own] @ np.linalg.solve(products[np.ix_(own, own)], pulls[own]))

    left, freedom = max(total - explained([True] * len(terms)), 0.0), len(y) - 1 - len(owner)
    rows = []
    for term, columns in terms.items():
        squares = explained([not set(term) < set(other) for other in terms])
        squares = max(squares - explained([not set(term) <= set(other) for other in terms]), 0.0)
        f = p = None
        if freedom and left > 1e-12 * total:
            f = squares / columns.shape[1] / (left / freedom)
            p = float(import_module("scipy.special").fdtrc(columns.shape[1], freedom, f))
        rows.append(Term(" × ".join(term), columns.shape[1], squares, squares / total, f, p))
    return (*rows, Term("Residual", freedom, left * bool(freedom), left / total * bool(freedom)))


def _values(table: pd.DataFrame, each: Input) -> Array:
    return numbers(table, each.name) if isinstance(each, Numeric) else labels(table, each.name)


def _planned(factors: dict[str, Array]) -> bool:
    """A few levels of every factor, or a Latin hypercube's even steps."""
    levels = [np.unique(each) for each in factors.values()]
    steps = [np.diff(each) for each in levels if len(each) > _MOST_LEVELS and each.dtype != object]
    even = sum(bool(each.max() < 1.3 * each.min()) for each in steps)
    return bool(levels) and even == sum(len(each) > _MOST_LEVELS for each in levels)


def design_effects(study: Study, readings: Readings) -> Effects | None:
    """A run's rows are averaged first: days of one experiment are not replicates."""
    encoding, known = study.encoding, ~np.isnan(readings.values)
    if encoding.series or (encoding.time and study.unit != "run"):
        return None
    table, y = study.table[known], readings.values[known]
    inputs = [
        each for each in encoding.inputs if each.name != encoding.time and table[each.name].nunique() > 1
    ]
    steady = [each for each in inputs if encoding.run and constant_within(table, each.name, encoding.run)]
    run = pd.factorize(study.runs[known])[0] if steady else np.arange(len(y))
    first = np.unique(run, return_index=True)[1]
    factors = {each.name: _values(table, each)[first] for each in steady or inputs}
    if not 4 <= len(first) <= _MOST_RUNS or (encoding.time and not steady) or not _planned(factors):
        return None
    means, main = pd.Series(np.bincount(run, y) / np.bincount(run)), []
    for name, values in factors.items():
        if len(by_level := means.groupby(values).mean()) <= _MOST_LEVELS:
            main.append(MainEffect(name, tuple(by_level.index), tuple(by_level)))
    return Effects(len(first), len(first) < len(y), tuple(main), anova(factors, np.asarray(means)))
