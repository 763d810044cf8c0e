"""From a model and candidate designs to their ranking."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats
from inoculum.common.work import Work
from inoculum.models.regression import Regression
from inoculum.tables.encoding import Encoding
from inoculum.workflows.design.sheet import run_sheet, seeded
from inoculum.workflows.rank.leaders import Duel, duel
from inoculum.workflows.rank.optimum import around, climb, with_context
from inoculum.workflows.rank.outlook import Outlook, beyond_tested, design_columns, foresee, has_skill
from inoculum.workflows.rank.proposals import propose, untried
from inoculum.workflows.rank.request import Goal, RankRequest, read_goal
from inoculum.workflows.rank.scenario import Scenario, draw_scenario
from inoculum.workflows.rank.space import Space, lay_out, named_inputs, raw_settings

_RIVALS = 2


@dataclass(frozen=True)
class Ranking:
    """`table`, `designs` and `boxes` have a row for each design, best first."""

    goal: Goal
    space: Space
    scenario: Scenario
    table: pd.DataFrame
    designs: pd.DataFrame  # the inputs' columns alone
    boxes: Floats  # low, the quartiles and high, in the user's units
    duels: tuple[Duel, ...]
    proposed: pd.DataFrame | None  # like `table`, most useful first
    sheet: pd.DataFrame | None
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        best = self.table.head(1).to_dict("records")[0]
        return {
            "target": self.goal.response.target.name,
            "goal": "maximise" if self.goal.sign > 0 else "minimise",
            "designs": len(self.table),
            "profiles": self.scenario.profiles,
            "days": self.scenario.days.shape[1],
            "best": best,
            "leaders": [asdict(each) for each in self.duels],
            **({"optimum": best} if self.space.ranges else {}),
            **({} if self.proposed is None else {"proposed": self.proposed.to_dict("records")}),
            "notes": list(self.notes),
        }


def _merits(goal: Goal, draws: Floats, bounded: Sequence[Floats]) -> Floats:
    """Higher is better, and -inf where a bound is broken."""
    broken = np.any([each.excess(own) > 0 for each, own in zip(goal.bounds, bounded, strict=True)], axis=0)
    return np.where(broken, -np.inf, goal.sign * draws)


def _figures(
    goal: Goal, outlook: Outlook, bounded: Sequence[Outlook], shown: int
) -> tuple[pd.DataFrame, Floats]:
    """Each design's columns and box. The first `shown` compete to be best."""
    target, mean, outcomes = goal.response.target, outlook.mean, outlook.outcomes()
    merits = _merits(goal, outcomes, [each.outcomes() for each in bounded])
    winners = (merits >= merits[:shown].max(axis=0)) & np.isfinite(merits)
    misses = np.abs(outcomes - mean[:, None])
    inner, outer = np.quantile(misses, [0.5, 0.9], axis=1)
    boxes = target.restored(mean[:, None] + np.column_stack([-outer, -inner, 0 * mean, inner, outer]))
    figures = {
        "mean": boxes[:, 2],
        "median": target.restored(np.median(outlook.by_profile, axis=1)),
        "spread": np.sqrt(np.mean(misses**2, axis=1)),
        "low": boxes[:, 0],
        "high": boxes[:, 4],
        "chance_best": np.mean(winners / np.maximum(winners[:shown].sum(axis=0), 1), axis=1),
    }
    for bound, own in zip(goal.bounds, bounded, strict=True):
        figures[f"{bound.response.target.name}_mean"] = bound.response.target.restored(own.mean)
    if goal.bounds:
        figures["chance_within"] = np.isfinite(merits).mean(axis=1)
    return pd.DataFrame(figures), boxes


def _next(goal: Goal, outlook: Outlook, bounded: Sequence[Outlook], open_to: Flags, count: int) -> list[int]:
    worst = min(np.min(goal.sign * outlook.draws), np.min(goal.sign * outlook.tested))
    merits = np.maximum(_merits(goal, outlook.draws, [each.draws for each in bounded]), worst)
    # Targets with gaps were tested at different settings, whose draws do not pair up.
    paired = [
        each.tested if each.tested.shape == outlook.tested.shape else each.draws[:1] for each in bounded
    ]
    record = np.maximum(_merits(goal, outlook.tested, paired).max(axis=0), worst)
    return propose(merits, record, open_to, count)


def _range_notes(encoding: Encoding, scenario: Scenario, outside: Flags) -> tuple[Flags, list[str]]:
    notes = [f"{outside.sum()} of {len(outside)} design(s) lie outside the tested range."] * bool(
        outside.any()
    )
    for place, column in enumerate(scenario.columns):
        if (each := encoding.numeric.get(column)) and not each.lag:
            # Random days seldom reach as far as the experiments did, so a hair's breadth beyond is let pass.
            days, slack = scenario.days[:, :, place], 0.02 * (each.high - each.low)
            if share := np.mean((days < each.low - slack) | (days > each.high + slack)):
                outside = np.ones_like(outside)
                notes.append(
                    f"On {share:.1%} of the days, '{each.name}' lies outside the tested {each.low:g} to "
                    f"{each.high:g}, so every design is marked outside_range."
                )
    return outside, notes


def rank_designs(model: Regression, request: RankRequest, work: Work) -> Ranking:
    encoding, goal, random = model.encoding, read_goal(model, request), seeded(request.seed)
    space = lay_out(encoding, request)
    scenario, designs = draw_scenario(encoding, space, request, random), space.listed
    pool = designs
    if space.ranges:
        optima = climb(encoding, goal, scenario, space, random, work)
        pool = designs = with_context(space, *optima, random)
        if request.propose:
            pool = pd.concat([designs, around(space, *optima, random)], ignore_index=True)
    raw, shown = raw_settings(encoding, pool), len(designs)
    responses = {
        each.target.name: each for each in (goal.response, *(bound.response for bound in goal.bounds))
    }
    outlooks = {
        name: foresee(encoding, each, scenario, raw, seeded(request.seed + place + 1), work)
        for place, (name, each) in enumerate(responses.items())
    }
    outlook, bounded = (
        outlooks[goal.response.target.name],
        [outlooks[each.response.target.name] for each in goal.bounds],
    )

    figures, boxes = _figures(goal, outlook, bounded, shown)
    excess = sum(
        (each.excess(own.mean) for each, own in zip(goal.bounds, bounded, strict=True)), np.zeros(len(raw))
    )
    order = np.lexsort([-goal.sign * outlook.mean[:shown], excess[:shown]])
    beyond = beyond_tested(encoding, scenario, raw)
    outside, notes = _range_notes(encoding, scenario, beyond[:shown])
    figures = figures.assign(**({"within_bounds": excess == 0} if goal.bounds else {}))
    figures["outside_range"] = np.r_[outside, beyond[shown:] | (outside > beyond[:shown]).any()]
    inputs = [name for name in pool.columns if name in named_inputs(encoding)]
    taken = {name: f"{name} (given)" for name in pool.columns if name in ("rank", *figures.columns)}
    everything = pd.concat([pool.rename(columns=taken), figures], axis=1)
    table = everything.iloc[order].reset_index(drop=True)
    table.insert(pool.shape[1], "rank", np.arange(shown) + 1)

    proposed = sheet = None
    if request.propose:
        own = design_columns(encoding, scenario, raw)
        open_to = untried(goal.response.training.raw[:, own], raw[:, own])
        chosen = _next(goal, outlook, bounded, open_to, request.propose)
        proposed = everything.iloc[chosen].drop(columns="chance_best").reset_index(drop=True)
        names = [each.target.name for each in model.responses]
        kept = [
            name
            for name in pool.columns
            if name in inputs or name.casefold() not in ("run", "replicate", *map(str.casefold, names))
        ]
        sheet = run_sheet(pool.iloc[chosen][kept], names, request.replicates, random)
        notes += [f"Only {len(chosen)} candidate(s) have not been tested."] * (len(chosen) < request.propose)
    if excess[order[0]]:
        notes.append(
            "No design is predicted to keep within the bounds. They are ranked by how near they come."
        )
    if not has_skill(goal.response):
        notes.append(
            "The model did not clearly beat guessing the mean on held-out experiments, so the ranking "
            "is weak."
        )
    for _, each in encoding.categories:
        if each.name in pool:
            notes += encoding.model_copy(update={"inputs": (each,)}).new_levels(pool)
    rivals = [(rank, int(each)) for rank, each in enumerate(order[1 : 1 + _RIVALS], 2) if not excess[each]]
    duels = tuple(duel(outlook, goal.sign, int(order[0]), each, rank) for rank, each in rivals)
    ranked = pool.iloc[order][inputs].reset_index(drop=True)
    return Ranking(
        goal, space, scenario, table, ranked, boxes[order], duels, proposed, sheet, (*space.notes, *notes)
    )
