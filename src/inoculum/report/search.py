"""The report of a topology search: a regression's, with how every topology did."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from inoculum.common.errors import listed
from inoculum.report import charts, regression
from inoculum.report.page import Block, Chart, Page, Section, Table, Text
from inoculum.workflows.search.space import Space
from inoculum.workflows.search.standing import RADIAL, Standing
from inoculum.workflows.search.workflow import Portion, Search, SearchResult

_ERRORS = {"train_rmse": "Training", "stop_rmse": "Stopping", "held_out_rmse": "Held-out"}
_PART_COLOURS = {"train_rmse": charts.SKY, "stop_rmse": charts.BLUE, "held_out_rmse": charts.ORANGE}
_COLOURS = {"linear": charts.GREY, "logistic": charts.ORANGE, "tanh": charts.BLUE}
_DASHES = {"linear": "solid", "logistic": "dash", "tanh": "dot"}
_LEADERS = 10


def _errors(space: Space) -> dict[str, str]:
    return {name: title for name, title in _ERRORS.items() if space.early_stop or name != "stop_rmse"}


def _by_pair(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    pairs = dict.fromkeys(each.activations for each in standings)
    return {pair: [each for each in standings if each.activations == pair] for pair in pairs}


def _log_axis(standings: Sequence[Standing]) -> dict[str, Any]:
    """Errors go on a log scale, or those of the worst networks would flatten all the others."""
    shown = np.array([getattr(each, error) for each in standings for error in _ERRORS])
    low, high = span = charts.padded_range(
        np.log10(shown[np.isfinite(shown) & (shown > 0)].tolist() or [1.0])
    )
    decades = 10.0 ** np.arange(np.floor(low), high)
    for steps in (np.arange(10, 100), np.arange(10, 100, 5), (10, 15, 20, 30, 50, 70), (10, 20, 50), (10,)):
        ticks = [each for each in np.outer(decades / 10, steps).ravel() if low <= np.log10(each) <= high]
        if len(ticks) <= 9:
            break
    return {"type": "log", "range": span, "tickvals": ticks, "ticktext": [f"{each:.3g}" for each in ticks]}


def _course(own: Sequence[Standing], error: str, name: str, colour: str, dash: str = "solid") -> charts.Trace:
    return charts.line(
        [each.hidden for each in own], [getattr(each, error) for each in own], name, colour, dash
    )


def _chosen(winner: Standing, family: str, errors: Iterable[str]) -> list[charts.Trace]:
    values = [getattr(winner, error) for error in errors]
    star = {"marker": {"symbol": "star", "size": 12, "color": charts.RED}}
    return [charts.points([winner.hidden] * len(values), values, "chosen") | star] * (winner.family == family)


def _mlp_sizes(search: Search, space: Space) -> list[Block]:
    if len(space.hidden) < 2:
        return []
    standings, panels = [each for each in search.standings if each.family == "mlp"], []
    for error, title in _errors(space).items():
        traces = [
            _course(own, error, pair, _COLOURS[pair.split("/")[0]], _DASHES[pair.split("/")[1]])
            for pair, own in _by_pair(standings).items()
        ]
        panels.append(charts.Panel(title, traces + _chosen(search.winner, "mlp", [error])))
    axis, title = _log_axis(standings), f"RMSE in {search.winner.target}"
    figure = charts.sheets(panels, "hidden units", title, len(panels), y_range=axis["range"])[0]
    layout = figure["layout"]
    layout |= {name: own | axis for name, own in layout.items() if name.startswith("yaxis")} | {"height": 400}
    return [Chart(figure, "MLP networks, by size and by activation pair (hidden/output).")]


def _rbf_sizes(search: Search, space: Space) -> list[Block]:
    own, errors = [each for each in search.standings if each.family == "rbf"], _errors(space)
    if len(own) < 2:
        return []
    traces = [_course(own, error, title, _PART_COLOURS[error]) for error, title in errors.items()]
    traces += _chosen(search.winner, "rbf", errors)
    figure = charts.figure(
        traces, "hidden units", f"RMSE in {search.winner.target}", 300, y_axis=_log_axis(own)
    )
    return [Chart(figure, "Gaussian RBF networks, by size.")]


def _by_activations(search: Search, space: Space) -> list[Block]:
    """Each activation pair at the size that would be chosen for it."""
    best = [min(own, key=lambda each: each.rank) for own in _by_pair(search.standings).values()]
    if len(best) < 2:
        return []
    best.sort(key=lambda each: each.rank)
    names = [
        f"RBF, {each.hidden}" if each.activations == RADIAL else f"{each.activations}, {each.hidden}"
        for each in best
    ]
    traces = [
        charts.bars(names, [getattr(each, error) for each in best], _PART_COLOURS[error])
        | {"name": title, "showlegend": True}
        for error, title in _errors(space).items()
    ]
    figure = charts.figure(
        traces, f"RMSE in {search.winner.target}", "", 90 + 34 * len(best), y_axis=charts.LISTED
    )
    return [
        Chart(figure, "Each activation pair (hidden/output) and family, at its best number of hidden units.")
    ]


def _leaders(search: Search, space: Space) -> Table:
    errors = _errors(space)
    rows = [
        (each.name, each.weights, *(getattr(each, error) for error in errors))
        for each in sorted(search.standings, key=lambda each: each.rank)[:_LEADERS]
    ]
    by = "stopping error" if space.early_stop else "BIC on the training rows"
    header = ("Topology", "Weights", *(f"{title} RMSE" for title in errors.values()))
    return Table(header, rows, f"The leading topologies, by {by}. The held-out error takes no part.")


def _portions(search: Search, unit: str) -> Table:
    def row(name: str, portion: Portion, use: str, whole: bool = True) -> tuple[object, ...]:
        runs = listed(portion.runs, 12).replace("'", "") if whole and unit != "period" else ""
        return name, portion.rows, portion.groups if whole else None, use, runs

    rows = [
        row("Training", search.train, "Fit the weights"),
        row("Stopping", search.stop, "Stop training, and choose", search.whole_groups),
        row("Held out", search.held, "Measure the error"),
    ]
    header = ("Part", "Rows", f"{unit.capitalize()}s", "Used to", "Which")
    return Table(header, [each for each in rows if each[1]])


def _section(result: SearchResult, search: Search) -> Section:
    space, count = result.space, len(search.standings)
    diverged = sum(each.diverged for each in search.standings)
    about = (
        f"{count * space.restarts:,} networks were trained: {space.restarts:,} for each of {count} "
        f"topologies. Each error below is the mean over a topology's best {space.kept} by "
        f"{'stopping' if space.early_stop else 'training'} error."
    )
    blocks: list[Block] = [
        Text(about + (f" {diverged:,} diverged, and are left out." if diverged else "")),
        *_mlp_sizes(search, space),
        *_rbf_sizes(search, space),
        *_by_activations(search, space),
        _leaders(search, space),
        _portions(search, result.fit.study.unit),
    ]
    return Section("The search" + (f": {search.winner.target}" if len(result.searches) > 1 else ""), blocks)


def _saved(search: Search, space: Space) -> list[str]:
    count = min(space.averaged, space.restarts - search.winner.diverged)
    which = f"the mean of the {count} best restarts" if count > 1 else "the best restart"
    rows = search.train.rows + search.stop.rows + search.held.rows
    return [
        f"The saved model is {which} of {search.winner.name}, "
        f"trained on {search.train.rows} of the {rows} rows.",
        "The fit command trains on all of them and blends several families, which usually predicts better.",
    ]


def _training(result: SearchResult) -> str:
    space, unit = result.space, result.fit.study.unit
    whole = all(each.whole_groups for each in result.searches)
    stopping = f"whole {unit}s" if whole else f"single rows, since there are few {unit}s"
    mlp = f"MLP networks were trained by BFGS without weight decay, for up to {space.iterations} iterations. "
    rbf = "RBF networks took their centres from k-means and their output weights from a linear solve. "
    choice = (
        f"A quarter of the rest ({stopping}) stopped training, ranked restarts and chose the topology."
        if space.early_stop
        else "All other rows trained. Restarts were ranked by training error, and topologies by its BIC."
    )
    return (
        f"{mlp if space.hidden else ''}{rbf if space.rbf else ''}{choice} No held-out row took part in "
        "training, scaling or any choice, and the saved model was not refitted."
    )


def page(result: SearchResult) -> Page:
    base = regression.page(result.fit, (), _training(result))
    verdicts = [
        replace(verdict, sentences=[*verdict.sentences, *_saved(search, result.space)])
        for verdict, search in zip(base.verdicts, result.searches, strict=True)
    ]
    return replace(
        base,
        title="Topology search for " + ", ".join(each.winner.target for each in result.searches),
        verdicts=verdicts,
        sections=[*(_section(result, each) for each in result.searches), *base.sections],
    )
