"""Whether the best design truly beats those that follow it."""

from dataclasses import dataclass
from importlib import import_module
from statistics import NormalDist

import numpy as np

from inoculum.workflows.rank.outlook import Outlook

# For a two-sided test at 5% that finds a true difference four times in five.
_REACH = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)


@dataclass(frozen=True)
class Duel:
    """The leader against the design of rank `rival`. Counts are for each design, and None for a tie."""

    rival: int
    lead: float  # in modelled units
    chance_ahead: float  # with the model's own uncertainty
    experiments_needed: int | None
    # The filter paper's test, between simulated profiles. It takes the model to be right.
    t: float | None
    p_value: float | None
    profiles_needed: int | None


def _needed(spread: float, lead: float) -> int | None:
    # Guenther's term makes up for estimating the spread.
    return max(int(np.ceil(2 * (_REACH * spread / lead) ** 2 + 0.96)), 2) if lead > 1e-6 * spread else None


def duel(outlook: Outlook, sign: float, leader: int, other: int, rival: int) -> Duel:
    pair, gaps = outlook.by_profile[[leader, other]], sign * (outlook.draws[leader] - outlook.draws[other])
    lead, profiles = float(sign * (pair[0] - pair[1]).mean()), pair.shape[1]
    chance, real = float(np.mean(1 + np.sign(gaps)) / 2), _needed(outlook.repeatability, lead)
    if profiles < 2 or not (spread := float(np.sqrt(pair.var(axis=1, ddof=1).mean()))):
        return Duel(rival, lead, chance, real, None, None, None)
    t = lead / (spread * (2 / profiles) ** 0.5)
    p_value = 2 * float(import_module("scipy.special").stdtr(2 * profiles - 2, -abs(t)))
    return Duel(rival, lead, chance, real, t, p_value, _needed(spread, lead))
