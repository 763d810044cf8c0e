"""Designs for response surfaces: Box-Behnken, central composite and Latin hypercube."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.workflows.design.factors import Factor, as_number
from inoculum.workflows.design.fractions import fewest_bases, fraction
from inoculum.workflows.design.orthogonal import full_factorial
from inoculum.workflows.design.plans import MOST_RUNS, Plan, Wishes, at_levels, tidy, what_fits

_MOST_FACTORS = 12


def _check(factors: Sequence[Factor], kind: str, fewest: int, counts: tuple[int, ...]) -> None:
    if not fewest <= len(factors) <= _MOST_FACTORS:
        raise InputError(
            f"A {kind} design takes {fewest} to {_MOST_FACTORS} factors, not {len(factors)}. "
            f"{what_fits(factors)}"
        )
    for each in factors:
        if len(each.levels) not in counts or not (each.numeric or len(each.levels) > 2):
            raise InputError(
                f"A {kind} design takes {' or '.join(map(str, counts[1:]))} levels of each factor, or "
                "two numbers "
                f"with room for a centre, and '{each.name}' has {len(each.levels)} "
                f"{'' if each.numeric else 'named '}levels. {what_fits(factors)}"
            )


def _with_middle(factor: Factor) -> Factor:
    levels = sorted(factor.levels) if factor.numeric else list(factor.levels)
    if len(levels) == 2:
        levels.insert(1, tidy(sum(levels) / 2))
    return Factor(factor.name, tuple(levels))


def _centre_points(factors: int, wishes: Wishes) -> int:
    if wishes.centre_points == 0:
        raise InputError(
            "This design needs a centre point to measure curvature. Use --centre-points 1 or more."
        )
    return wishes.centre_points or (3 if factors <= 4 else 6)


def box_behnken(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    _check(factors, "Box-Behnken", 3, (2, 3))
    size, parts = len(factors), []
    # Box and Behnken vary six or seven factors three at a time. Other numbers are varied in all pairs.
    cycled = [[(start + each) % size for each in (0, 1, 3)] for start in range(size) if size in (6, 7)]
    for block in cycled or [list(each) for each in combinations(range(size), 2)]:
        parts.append(np.ones((2 ** len(block), size), np.int64))
        parts[-1][:, block] = 2 * full_factorial([2] * len(block))
    parts.append(np.ones((_centre_points(size, wishes), size), np.int64))
    return Plan("Box-Behnken", at_levels([_with_middle(each) for each in factors], np.vstack(parts)))


def _alpha(factors: Sequence[Factor], wishes: Wishes, corners: int) -> tuple[float, list[str]]:
    """How far the star points lie from the centre, in half-widths of the cube."""
    rotatable = corners**0.25
    if wishes.alpha is not None:
        alpha = {"face": 1.0, "rotatable": rotatable}.get(
            str(wishes.alpha).casefold(), as_number(wishes.alpha)
        )
        if alpha is None or not 1 <= alpha <= 10:
            raise InputError(
                f"--alpha must be face, rotatable or a number from 1 to 10, not '{wishes.alpha}'."
            )
        return alpha, []
    if any(len(each.levels) == 3 for each in factors):
        return 1.0, ["With three levels given, the star points lie on the cube's faces."]
    for each in factors:
        if len(each.levels) == 2 and min(each.levels) >= 0 > _five_levels(each, rotatable).levels[0]:
            return 1.0, [
                f"A rotatable design would take '{each.name}' below zero, so the star points lie on the "
                "cube's "
                "faces. For a rotatable design within the limits, give them as low:high."
            ]
    return rotatable, []


def _five_levels(factor: Factor, alpha: float) -> Factor:
    """The levels at −alpha, −1, 0, 1 and alpha. A range holds all five; fewer levels are the cube's."""
    levels = _with_middle(factor).levels
    if len(levels) == 5:
        return Factor(factor.name, levels)
    low, middle, high = levels
    if alpha == 1:
        return Factor(factor.name, (low, low, middle, high, high))
    if not factor.numeric:
        raise InputError(f"'{factor.name}' has named levels, with nothing beyond them. Use --alpha face.")
    reach, digits = 1 / alpha if factor.continuous else alpha, 4 - int(np.floor(np.log10(high - low)))
    lower, upper = (round(middle + reach * (end - middle), digits) for end in (low, high))
    return Factor(factor.name, tuple(sorted([lower, low, middle, high, upper])))


def central_composite(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    _check(factors, "central composite", 2, (2, 3, 5))
    size = len(factors)
    cube = fraction(size, fewest_bases(size, 5) or size).array
    alpha, notes = _alpha(factors, wishes, len(cube))
    if alpha > 1 and any(len(each.levels) < 5 and not each.continuous for each in factors):
        notes.append("The star points lie beyond the levels given. To stay within limits, give low:high.")
    if len(cube) < 2**size:
        notes.append(f"Its cube is a fraction of {len(cube)} runs, which still tells all interactions apart.")
    star = 2 + np.kron(np.eye(size, dtype=np.int64), [[-2], [2]])
    array = np.vstack([1 + 2 * cube, star, np.full((_centre_points(size, wishes), size), 2)])
    shape = "at the levels given" if all(len(each.levels) == 5 for each in factors) else f"alpha {alpha:.4g}"
    settings = at_levels([_five_levels(each, alpha) for each in factors], array)
    return Plan(f"Central composite, {shape}", settings, notes)


def strata(runs: int, factors: int, random: np.random.Generator) -> Integers:
    """A Latin hypercube: each column holds each of `runs` strata once."""
    return np.asarray(random.permuted(np.tile(np.arange(runs)[:, None], factors), axis=0))


def _spread_out(array: Integers, random: np.random.Generator) -> Integers:
    """Swap entries within columns while that pushes runs apart and weakens the columns' correlation."""
    runs, size = array.shape
    centred: Floats = array - (runs - 1) / 2
    products, scale = centred.T @ centred, np.sum(centred[:, 0] ** 2)

    def crowding(pair: Integers) -> float:
        squares = np.sum((centred[pair, None] - centred) ** 2, axis=2)
        return float(np.sum(squares[squares > 0] ** -2.0))

    for _ in range(min(40 * runs, 2000) if size > 1 and runs <= 2000 else 0):
        pair, column = random.integers(runs, size=2), random.integers(size)
        before, without = crowding(pair), products - centred[pair].T @ centred[pair]
        centred[pair, column] = centred[pair[::-1], column]
        changed = without + centred[pair].T @ centred[pair]
        if np.log(crowding(pair) / before) + runs * np.sum(changed**2 - products**2) / scale**2 < 0:
            products = changed
        else:
            centred[pair, column] = centred[pair[::-1], column]
    return np.asarray(np.rint(centred + (runs - 1) / 2), np.int64)


def _in_strata(factor: Factor, stratum: Integers) -> Array:
    runs = len(stratum)
    if not factor.numeric or len(factor.levels) > 2:
        return factor.values[stratum * len(factor.levels) // runs]
    low, high = sorted(factor.levels)
    width = (high - low) / runs
    return np.asarray(np.round(low + (stratum + 0.5) * width, 1 - int(np.floor(np.log10(width)))))


def latin_hypercube(factors: Sequence[Factor], runs: int | None, random: np.random.Generator) -> Plan:
    runs = runs or 10 * len(factors)
    fewest = max(len(each.levels) for each in factors)
    if not fewest <= runs <= MOST_RUNS:
        raise InputError(
            f"A Latin hypercube of these factors takes {fewest} to {MOST_RUNS:,} runs, not {runs}."
        )
    array = _spread_out(strata(runs, len(factors), random), random)
    settings = {each.name: _in_strata(each, column) for each, column in zip(factors, array.T, strict=True)}
    return Plan("Latin hypercube", pd.DataFrame(settings))
