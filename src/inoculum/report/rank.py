"""The report of a ranking."""

import numpy as np
import pandas as pd

from inoculum.report import charts
from inoculum.report.design import setting_text, settings_table
from inoculum.report.page import Block, Bullets, Chart, Page, Section, Table, Text, Verdict, number, percent
from inoculum.workflows.rank.outlook import has_skill
from inoculum.workflows.rank.ranking import Ranking

_BOXED = 20
_SURE = 0.8
_HEADERS = {
    "chance_best": "chance of being best",
    "chance_within": "chance within bounds",
    "within_bounds": "within bounds",
    "outside_range": "outside tested range",
}


def _name(ranking: Ranking, place: int, most: int) -> str:
    """A design by the settings in which designs differ."""
    designs = ranking.designs
    names = [name for name in designs.columns if designs[name].nunique() > 1] or list(designs.columns)
    parts = [f"{name} {setting_text(designs[name].iloc[place])}" for name in names[:most]]
    return ", ".join(parts) + ", …" * (len(names) > most)


def _chance(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else percent(share)


def _verdict(ranking: Ranking) -> Verdict:
    goal, table = ranking.goal, ranking.table
    best, target = table.iloc[0], goal.response.target
    chances = np.sort(table["chance_best"].to_numpy())[::-1]
    sure, within = best["chance_best"] >= _SURE, best.get("within_bounds", True)
    bounds = f", with {' and '.join(map(str, goal.bounds))}" if goal.bounds and within else ""
    sentences = [
        f"It gives the {'highest' if goal.sign > 0 else 'lowest'} {target.name}{bounds}: "
        f"{number(best['mean'])} "
        f"(90% interval {number(best['low'])} to {number(best['high'])})."
        if within
        else "It comes nearest to the bounds, but is predicted to miss them."
    ]
    if len(table) > 1 and within:
        sentences.append(
            f"Its chance of truly being the best of these {len(table)} is {_chance(best['chance_best'])}."
        )
    if not sure and chances[0] < 0.9 < chances.sum():
        contenders = int(np.searchsorted(np.cumsum(chances), 0.9)) + 1
        sentences.append(f"Only more experiments can separate the {contenders} designs in contention.")
    if best["outside_range"]:
        sentences.append("It lies outside the tested range, so test it before relying on it.")
    if not has_skill(goal.response):
        sentences.append("The model has shown no clear skill on held-out experiments.")
    if ranking.sheet is not None:
        sentences.append(f"The run sheet has {len(ranking.sheet)} run(s) to do next.")
    figures = [
        (f"Mean {target.name}", number(best["mean"])),
        ("Chance of being best", _chance(best["chance_best"])),
        ("Designs", f"{len(table):,}"),
        ("The model's held-out R²", number(goal.response.validation.metrics.r2, 2)),
    ]
    proven = sure and has_skill(goal.response) and not best["outside_range"]
    headline = f"The {'best' if proven else 'most promising'} design is {_name(ranking, 0, 16)}."
    if not (within and has_skill(goal.response)):
        return Verdict(headline, sentences, figures, "poor")
    return Verdict(headline, sentences, figures, "good" if proven else "caution")


def _boxes(ranking: Ranking) -> list[Block]:
    target, table = ranking.goal.response.target, ranking.table
    axis = {"type": "log"} if target.scale == "count" else {}
    names = np.array([f"{place + 1}. {_name(ranking, place, 4)}" for place in range(min(_BOXED, len(table)))])
    boxes, outside, traces = ranking.boxes[: len(names)], table["outside_range"].to_numpy()[: len(names)], []
    for rows, name, colour in (
        (~outside, "within the tested range", charts.BLUE),
        (outside, "outside it", charts.ORANGE),
    ):
        ends = dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), boxes[rows].T, strict=True))
        look = {"type": "box", "orientation": "h", "name": name, "line": {"color": colour, "width": 1.5}}
        traces += [look | ends | {"y": names[rows].tolist()}] * bool(rows.any())
    order = charts.LISTED | {"categoryorder": "array", "categoryarray": names.tolist()}
    caption = "The line is the mean. The box is a 50% interval of the true outcome, and the whiskers 90%."
    blocks: list[Block] = [
        Chart(charts.figure(traces, target.name, "", 110 + 24 * len(names), axis, order), caption)
    ]
    if len(table) > _BOXED:
        some = table.iloc[:: len(table) // 1000 + 1]
        traces = [
            charts.band(some["rank"], some["low"], some["high"], "90% interval"),
            charts.line(some["rank"], some["mean"], "mean"),
        ]
        blocks.append(Chart(charts.figure(traces, "rank", target.name, 260, y_axis=axis), "All the designs."))
    return blocks


def _leaders(ranking: Ranking) -> list[Block]:
    if not ranking.duels:
        return []
    header = [
        "Against rank",
        f"Lead in {ranking.goal.response.target.title}",
        "Chance that it is truly ahead",
    ]
    header += ["Real replicates needed", "t", "p", "Profiles needed"]
    rows = [
        (
            each.rival,
            each.lead,
            _chance(each.chance_ahead),
            each.experiments_needed,
            each.t,
            each.p_value,
            each.profiles_needed,
        )
        for each in ranking.duels
    ]
    caption = "Replicates are for each design, to find this lead four times in five at the 5% level."
    if ranking.scenario.profiles < 2:
        return [Table(header[:4], [row[:4] for row in rows], caption)]
    warning = (
        "The t-test compares simulated profiles and takes the model to be right, so enough profiles "
        "make any lead "
        "significant. Go by the chance, which includes the model's own uncertainty."
    )
    return [Table(header, rows, caption), Text(warning, "quiet")]


def _table(ranking: Ranking, table: pd.DataFrame, caption: str) -> Table:
    settings = {name: table[name].map(setting_text) for name in ranking.designs.columns if name in table}
    chances = {name: table[name].map(percent) for name in ("chance_best", "chance_within") if name in table}
    shown = table.assign(**settings | chances).rename(columns=_HEADERS)
    shown = shown.drop(columns=["median"] * (ranking.scenario.profiles < 2))
    return Table.of(shown, caption, most=25)


def _methods(ranking: Ranking) -> list[Block]:
    space, (profiles, days) = ranking.space, ranking.scenario.days.shape[:2]
    changing = [
        f"{each.name} drawn evenly from "
        f"{(' to ' if each.continuous else ', ').join(map(setting_text, each.levels))}"
        for each in space.varied
    ] + [f"{name} resampled from the log in stretches" for name in space.logged.columns]
    parts = [
        f"Every design met the same {profiles} random profiles of {days} days, with "
        f"{' and '.join(changing)}. "
        "A design's outcome under a profile is its mean over the days." * bool(changing),
        "Counts are averaged as logarithms, and their spread is in log10."
        * (ranking.goal.response.target.scale == "count"),
        "The ranges were searched for the optimum, which is listed with designs from across them."
        * bool(space.ranges),
        "Means come from the model. Intervals and chances come from response surfaces drawn from a "
        "Gaussian process "
        "through the tested settings, each counted as one experiment, and from its disagreement with "
        "the model. "
        "They are for a design's true outcome; a single reading scatters more.",
    ]
    return [Text(" ".join(filter(None, parts))), *([Bullets(ranking.notes)] if ranking.notes else [])]


def page(ranking: Ranking) -> Page:
    following: list[Block] = []
    if ranking.proposed is not None and ranking.sheet is not None:
        why = "Most useful first. Together they promise the most gain on the best experiment so far."
        following = [settings_table(ranking.sheet, "The run sheet."), _table(ranking, ranking.proposed, why)]
    sections = [
        Section("The next experiments", following),
        Section("The leading designs", _boxes(ranking)),
        Section("Is the leader truly ahead?", _leaders(ranking)),
        Section(
            "The ranking",
            [
                _table(
                    ranking, ranking.table, "The spread is an SD, and includes the model's own uncertainty."
                )
            ],
        ),
        Section("Methods", _methods(ranking)),
    ]
    days = len(ranking.table) * ranking.scenario.days.shape[0] * ranking.scenario.days.shape[1]
    subtitle = f"{len(ranking.table):,} designs" + f" · {days:,} simulated days" * bool(
        ranking.space.operating
    )
    return Page(
        f"Designs ranked by {ranking.goal.response.target.name}", subtitle, [_verdict(ranking)], sections
    )
