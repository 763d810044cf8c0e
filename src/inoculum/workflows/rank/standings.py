"""Designs measured against the goal: their figures, their order, and which to try next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.common.work import Work
from inoculum.tables.encoding import Encoding
from inoculum.workflows.rank.outlook import Outlook, foresee
from inoculum.workflows.rank.proposals import propose
from inoculum.workflows.rank.request import Goal
from inoculum.workflows.rank.scenario import Scenario


@dataclass(frozen=True)
class Standings:
    goal: Goal
    outlook: Outlook
    bounded: tuple[Outlook, ...]  # for each of the goal's bounds

    @classmethod
    def of(
        cls,
        encoding: Encoding,
        goal: Goal,
        scenario: Scenario,
        raw: Floats,
        random: np.random.Generator,
        work: Work,
    ) -> "Standings":
        responses = {
            each.target.name: each for each in (goal.response, *(own.response for own in goal.bounds))
        }
        outlooks = foresee(encoding, list(responses.values()), scenario, raw, random, work)
        found = dict(zip(responses, outlooks, strict=True))
        return cls(
            goal,
            found[goal.response.target.name],
            tuple(found[each.response.target.name] for each in goal.bounds),
        )

    @cached_property
    def excess(self) -> Floats:
        """How far each design's means lie beyond the bounds."""
        pairs = zip(self.goal.bounds, self.bounded, strict=True)
        return sum((each.excess(own.mean) for each, own in pairs), np.zeros(len(self.outlook.mean)))

    def order(self, ranked: int) -> Integers:
        """The first `ranked` designs, best first. Those beyond a bound come last."""
        return np.lexsort([-self.goal.sign * self.outlook.mean[:ranked], self.excess[:ranked]])

    def _merits(self, draws: Floats, bounded: list[Floats]) -> Floats:
        """Higher is better, and -inf where a bound is broken."""
        broken = [each.excess(own) > 0 for each, own in zip(self.goal.bounds, bounded, strict=True)]
        return np.where(np.any(broken, axis=0), -np.inf, self.goal.sign * draws)

    def figures(self, ranked: int) -> tuple[pd.DataFrame, Floats]:
        """Each design's columns and box. The first `ranked` compete to be best, and ties share the win."""
        target, mean, outcomes = self.goal.response.target, self.outlook.mean, self.outlook.outcomes()
        merits = self._merits(outcomes, [each.outcomes() for each in self.bounded])
        winners = (merits >= merits[:ranked].max(axis=0) - 1e-9 * outcomes.std()) & np.isfinite(merits)
        misses = np.abs(outcomes - mean[:, None])
        inner, outer = np.quantile(misses, [0.5, 0.9], axis=1)
        boxes = target.restored(mean[:, None] + np.column_stack([-outer, -inner, 0 * mean, inner, outer]))
        figures = {
            "mean": boxes[:, 2],
            "median": target.restored(np.median(self.outlook.by_profile, axis=1)),
            "spread": np.sqrt(np.mean(misses**2, axis=1)),
            "low": boxes[:, 0],
            "high": boxes[:, 4],
            "chance_best": np.mean(winners / np.maximum(winners[:ranked].sum(axis=0), 1), axis=1),
        }
        for bound, own in zip(self.goal.bounds, self.bounded, strict=True):
            figures[f"{bound.response.target.name}_mean"] = bound.response.target.restored(own.mean)
        if self.goal.bounds:
            figures |= {"chance_within": np.isfinite(merits).mean(axis=1), "within_bounds": self.excess == 0}
        return pd.DataFrame(figures), boxes

    def worth_trying(self, open_to: Flags, count: int) -> list[int]:
        draws, tested, sign = self.outlook.draws, self.outlook.tested, self.goal.sign
        worst = min(np.min(sign * draws), np.min(sign * tested))
        merits = np.maximum(self._merits(draws, [each.draws for each in self.bounded]), worst)
        record = self._merits(tested, [each.tested for each in self.bounded]).max(axis=0)
        return propose(merits, np.maximum(record, worst), open_to, count)
