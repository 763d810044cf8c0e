"""Searching continuous ranges for the best design."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats, Integers
from inoculum.common.work import Work
from inoculum.tables.encoding import Encoding
from inoculum.workflows.design.orthogonal import full_factorial
from inoculum.workflows.design.surfaces import strata
from inoculum.workflows.rank.request import Goal
from inoculum.workflows.rank.scenario import Scenario, profile_means
from inoculum.workflows.rank.space import Space, raw_settings

_SCATTERED, _CLIMBERS, _ROUNDS = 1000, 6, 60
_SHOWN = 250


def scattered(space: Space, count: int, random: np.random.Generator) -> tuple[Integers, Floats]:
    """Rows of the listed designs and shares of the ranges, evenly spread, with some on the edges."""
    count = max(count, len(space.listed))
    shares = (strata(count, len(space.ranges), random) + 0.5) / count
    return np.arange(count) % len(space.listed), np.clip(1.2 * shares - 0.1, 0, 1)


def _merit(
    encoding: Encoding, goal: Goal, scenario: Scenario, space: Space, rows: Integers, shares: Floats
) -> Floats:
    """Higher is better, and any design within the bounds is better than any beyond them."""
    raw = raw_settings(encoding, space.designs(rows, shares))
    value = goal.sign * profile_means(goal.response, scenario, raw).mean(axis=1)
    excess = sum(
        each.excess(profile_means(each.response, scenario, raw).mean(axis=1)) for each in goal.bounds
    )
    return np.nan_to_num(np.where(excess > 0, -1e100 * (1 + excess), value), nan=-np.inf)


def climb(
    encoding: Encoding, goal: Goal, scenario: Scenario, space: Space, random: np.random.Generator, work: Work
) -> tuple[Integers, Floats]:
    """The best designs that a pattern search reaches from the best of many starts, best first."""
    rough, size = scenario.rough(16), len(space.ranges)
    rows, shares = scattered(space, _SCATTERED, random)
    order = np.argsort(-_merit(encoding, goal, rough, space, rows, shares), kind="stable")
    champions = order[np.sort(np.unique(rows[order], return_index=True)[1])]
    starts = list(dict.fromkeys([*champions[:_CLIMBERS], *order[:_CLIMBERS]]))[:_CLIMBERS]
    rows, shares, step = rows[starts], shares[starts], np.full((len(starts), 1, 1), 0.25)
    trail, every = np.zeros_like(shares), np.arange(len(starts))
    for done in range(_ROUNDS + 6 * size):
        work.tell("Searching for the optimum")
        # Random moves follow a bound or a ridge that lies askew to the axes.
        moves = np.vstack(
            [np.zeros(size), np.eye(size), -np.eye(size), random.normal(0, size**-0.5, (24, size))]
        )
        tried = np.concatenate([moves * step, trail[:, None] * np.array([[0.5], [1], [2]])], axis=1)
        tried = np.clip(shares[:, None] + tried, 0, 1)
        # Bounds must hold under the real profiles, so those take over near the end.
        asked = scenario if goal.bounds and done > _ROUNDS / 2 and len(scenario.nodes) < 100 else rough
        merit = _merit(encoding, goal, asked, space, rows.repeat(tried.shape[1]), np.vstack(list(tried)))
        chosen = merit.reshape(len(starts), -1).argmax(axis=1)
        trail = 0.7 * trail + tried[every, chosen] - shares
        shares, best = tried[every, chosen], merit.reshape(len(starts), -1).max(axis=1)
        step[chosen == 0] *= 0.6
        if step.max() < 2e-4:
            break
    order = np.argsort(-best, kind="stable")
    order = order[np.sort(np.unique(rows[order], return_index=True)[1])]
    return rows[order], shares[order]


def with_context(space: Space, rows: Integers, shares: Floats, random: np.random.Generator) -> pd.DataFrame:
    """The optima, and designs across the ranges to compare them with."""
    size, listed = len(space.ranges), len(space.listed)
    if levels := next((each for each in (5, 3) if listed * each**size <= _SHOWN), None):
        grid = full_factorial([listed, *[levels] * size])
        others = grid[:, 0], grid[:, 1:] / (levels - 1)
    else:
        others = scattered(space, _SHOWN, random)
    designs = space.designs(np.r_[rows, others[0]], np.vstack([shares, others[1]]))
    return designs.drop_duplicates(ignore_index=True)


def around(space: Space, rows: Integers, shares: Floats, random: np.random.Generator) -> pd.DataFrame:
    """Designs that might be worth trying: near the optima, and anywhere."""
    near = random.integers(len(rows), size=_SCATTERED // 2)
    moved = shares[near] + random.normal(size=shares[near].shape) * random.uniform(0, 0.3, (len(near), 1))
    anywhere = scattered(space, _SCATTERED, random)
    return space.designs(np.r_[rows[near], anywhere[0]], np.vstack([np.clip(moved, 0, 1), anywhere[1]]))
