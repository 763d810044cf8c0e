"""Inputs that are words with an order, such as pale, cream and yellow."""

from collections.abc import Sequence

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed, unknown
from inoculum.tables.columns import match_name, plain
from inoculum.tables.encoding import Category

_SCALES = [
    scale.split(",")
    for scale in (
        "none,absent,very low,very weak,trace,faint,slight,"
        "low,weak,mild,medium,moderate,high,strong,very high,very strong",
        "very poor,poor,fair,good,very good,excellent",
        "clear,slightly turbid,hazy,cloudy,turbid,very turbid,opaque",
        "colourless,colorless,white,pale,light,cream,pale yellow,"
        "medium,yellow,dark yellow,amber,brown,dark,black",
        "-,+/-,+,++,+++,++++",
    )
]


def ordered_terms(given: Sequence[str], words: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Read options such as `colour=pale,cream,yellow`. `words` are the inputs that hold text."""
    found = {}
    for option in given:
        name, _, text = option.partition("=")
        terms = tuple(each.strip() for each in text.split(","))
        if len({plain(each) for each in terms} - {""}) < max(len(terms), 2):
            raise InputError(
                f"--terms {option}: list different terms in order, as in colour=pale,cream,yellow."
            )
        if (column := match_name(words, name)) is None:
            raise unknown("text input", name, words)
        found[column] = terms
    return found


def usual_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The levels in order, if they all belong to one everyday scale."""
    scale = next((scale for scale in _SCALES if all(plain(each) in scale for each in levels)), None)
    return tuple(sorted(levels, key=lambda each: scale.index(plain(each)))) if scale else None


def memberships(category: Category, terms: Sequence[str] | None) -> Floats:
    """Levels × terms. Triangular memberships overlap by half, so a term resembles its neighbours.

    Levels that have no order belong to themselves alone.
    """
    terms = terms or usual_order(category.levels)
    if terms is None:
        return np.eye(len(category.levels))
    places = {plain(term): place for place, term in enumerate(terms)}
    if missing := [each for each in category.levels if plain(each) not in places]:
        raise InputError(
            f"'{category.name}' also holds {listed(missing)}. Add every term to --terms, in its place."
        )
    own = np.array([places[plain(each)] for each in category.levels])
    return np.asarray(np.maximum(1 - np.abs(own[:, None] - np.arange(len(terms))) / 2, 0.0))
