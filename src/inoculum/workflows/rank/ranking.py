"""From a model and candidate designs to their ranking."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats
from inoculum.common.work import Work
from inoculum.models.regression import Regression
from inoculum.tables.columns import plain
from inoculum.tables.encoding import Encoding
from inoculum.workflows.design.sheet import run_sheet, seeded
from inoculum.workflows.rank.leaders import Duel, duel
from inoculum.workflows.rank.optimum import around, climb, with_context
from inoculum.workflows.rank.outlook import beyond_tested, design_columns, has_skill
from inoculum.workflows.rank.proposals import untried
from inoculum.workflows.rank.request import Goal, RankRequest, read_goal
from inoculum.workflows.rank.scenario import Scenario, draw_scenario
from inoculum.workflows.rank.space import Space, lay_out, named_inputs, raw_settings
from inoculum.workflows.rank.standings import Standings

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


def _beyond_on_some_days(encoding: Encoding, scenario: Scenario) -> list[str]:
    notes = []
    for place, column in enumerate(scenario.columns):
        if (each := encoding.numeric.get(column)) and not each.lag:
            # Measured days seldom reach a range's very ends, so a hair's breadth beyond them is let pass.
            days, slack = scenario.days[:, :, place], 0.02 * (each.high - each.low)
            if share := np.mean((days < each.low - slack) | (days > each.high + slack)):
                notes.append(
                    f"On {share:.1%} of the days, '{each.name}' lies outside the tested {each.low:g} to "
                    f"{each.high:g}, so every design is marked outside_range."
                )
    for levels, category in encoding.categories:
        own = np.isin(scenario.columns, range(levels.start, levels.stop))
        if own.any() and (share := np.mean(~scenario.days[:, :, own].any(axis=2))):
            notes.append(
                f"On {share:.1%} of the days, '{category.name}' has a level that was never tested, "
                "so every design is marked outside_range."
            )
    return notes


def _cautions(encoding: Encoding, standings: Standings, designs: pd.DataFrame, beyond: Flags) -> list[str]:
    categories = tuple(each for _, each in encoding.categories if each.name in designs)
    notes = encoding.model_copy(update={"inputs": categories}).new_levels(designs) if categories else []
    if beyond.any():
        notes.append(f"{beyond.sum()} of {len(beyond)} design(s) lie outside the tested range.")
    if standings.excess[: len(designs)].all():
        notes.append("No design is predicted to keep within the bounds. The nearest comes first.")
    if not has_skill(standings.goal.response):
        notes.append("The model did not clearly beat guessing the mean, so this ranking is weak evidence.")
    return notes


def _sheet(
    model: Regression, chosen: pd.DataFrame, replicates: int, random: np.random.Generator
) -> pd.DataFrame:
    """Columns of the candidates that the sheet makes anew, such as an old response, are dropped."""
    targets = [each.target.name for each in model.responses]
    anew = [name for name in chosen.columns if plain(name) in map(plain, ("run", "replicate", *targets))]
    return run_sheet(chosen.drop(columns=anew), targets, replicates, random)


def rank_designs(model: Regression, request: RankRequest, work: Work) -> Ranking:
    encoding, goal, random = model.encoding, read_goal(model, request), seeded(request.seed)
    space = lay_out(encoding, request)
    scenario = draw_scenario(encoding, space, request, random)
    # The pool is the designs to rank, followed by any more that may be proposed.
    pool = designs = space.listed
    if space.ranges:
        optima = climb(encoding, goal, scenario, space, random, work)
        pool = designs = with_context(space, *optima, random)
        if request.propose:
            pool = pd.concat([designs, around(space, *optima, random)], ignore_index=True)
    raw = raw_settings(encoding, pool)
    standings = Standings.of(encoding, goal, scenario, raw, random, work)
    order, (figures, boxes) = standings.order(len(designs)), standings.figures(len(designs))

    beyond, strays = beyond_tested(encoding, scenario, raw), _beyond_on_some_days(encoding, scenario)
    notes = [*space.notes, *strays, *_cautions(encoding, standings, designs, beyond[: len(designs)])]
    figures["outside_range"] = beyond | bool(strays)
    clashing = {name: f"{name} (given)" for name in pool.columns if name in ("rank", *figures.columns)}
    described = pd.concat([pool.rename(columns=clashing), figures], axis=1)
    table = described.iloc[order].reset_index(drop=True)
    table.insert(pool.shape[1], "rank", np.arange(len(order)) + 1)

    proposed = sheet = None
    if request.propose:
        own = design_columns(encoding, scenario, raw)
        chosen = standings.worth_trying(
            untried(goal.response.training.raw[:, own], raw[:, own]), request.propose
        )
        proposed = described.iloc[chosen].drop(columns="chance_best").reset_index(drop=True)
        sheet = _sheet(model, pool.iloc[chosen], request.replicates, random)
        notes += [f"Only {len(chosen)} candidate(s) have not been tested."] * (len(chosen) < request.propose)

    rivals = [
        (rank, int(each)) for rank, each in enumerate(order[1 : 1 + _RIVALS], 2) if not standings.excess[each]
    ]
    duels = tuple(duel(standings.outlook, goal.sign, int(order[0]), each, rank) for rank, each in rivals)
    inputs = [name for name in pool.columns if name in named_inputs(encoding)]
    ranked = pool.iloc[order][inputs].reset_index(drop=True)
    return Ranking(goal, space, scenario, table, ranked, boxes[order], duels, proposed, sheet, tuple(notes))
