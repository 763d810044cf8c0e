"""The profiler's answer in words, and its chart for each input."""

from typing import Any

import numpy as np

from inoculum.common.arrays import Array
from inoculum.report import charts
from inoculum.report.page import Figure, Verdict, number, percent
from inoculum.tables.encoding import Numeric
from inoculum.workflows.profiler import Profile, Sweep, stops

# The app lines each slider up with these.
_MARGINS = {"l": 46, "r": 14, "t": 8, "b": 26, "autoexpand": False}


def verdict(profile: Profile) -> Verdict:
    if profile.target:
        value, low, high = (
            number(float(each), 4 if abs(each) >= 100 else 3)
            for each in profile.target.restored(profile.here)
        )
        headline, sentences = f"{profile.name}: {value}", [f"90% interval: {low} to {high}."]
    else:
        first, second = np.argsort(-profile.here)[:2]
        headline = f"{profile.name}: {profile.classes[first]} ({percent(profile.here[first])})"
        sentences = [f"Next likeliest: {profile.classes[second]} ({percent(profile.here[second])})."]
    if beyond := [each.input.title for each in profile.sweeps if each.outside]:
        warning = f"Outside the tested range of {', '.join(beyond)}: no experiment backs this."
        return Verdict(headline, [*sentences, warning], tone="caution")
    return Verdict(headline, [*sentences, "Every input is within its tested range."])


def shown_classes(profile: Profile) -> dict[int, str]:
    """The classes that have a line, with its colour: those that are likeliest somewhere."""
    highest = np.vstack([each.lines for each in profile.sweeps]).max(axis=0)
    places = np.sort(np.argsort(-highest)[: len(charts.COLOURS)]) if profile.classes else ()
    return {int(place): charts.colour(order) for order, place in enumerate(places)}


def _y_axis(profile: Profile) -> dict[str, Any]:
    """It stays still as the sliders move, unless the prediction would leave it."""
    if not profile.target:
        return {"range": [-0.04, 1.04], "tickformat": ".0%"}
    room = 0.15 * np.ptp(profile.seen)
    return {"range": charts.padded_range(profile.seen - room, profile.seen + room, profile.here)}


def _number_axis(each: Numeric, values: Array) -> dict[str, Any]:
    axis: dict[str, Any] = {"range": each.stretched(values[[0, -1]]), "nticks": 6}
    if each.log_offset is None:
        return axis
    ticks = [float(f"{value:.1g}") for value in stops(each)[::12]]
    return axis | {"tickvals": each.stretched(np.array(ticks)), "ticktext": [f"{tick:g}" for tick in ticks]}


def _untested(each: Numeric, values: Array) -> list[dict[str, Any]]:
    look = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    ends = each.stretched(np.array([[values[0], each.low], [each.high, values[-1]]]))
    return [look | {"x0": x0, "x1": x1, "fillcolor": "rgba(107,114,128,0.13)"} for x0, x1 in ends if x0 < x1]


def sweep_chart(profile: Profile, sweep: Sweep, height: int) -> Figure:
    each, traces = sweep.input, []
    if isinstance(each, Numeric):
        x, at = each.stretched(sweep.values), each.stretched(np.array([sweep.setting]))
        axis, shapes = _number_axis(each, sweep.values), _untested(each, sweep.values)
    else:
        x, at, shapes = np.arange(len(sweep.values)), np.flatnonzero(sweep.values == sweep.setting), []
        names = [level[: max(36 // len(x), 2)] for level in sweep.values]
        axis = {"tickvals": x, "ticktext": names, "tickangle": 0, "showticklabels": len(x) <= 12}
        axis["range"] = [-0.5, len(x) - 0.5]
    mean, joined = sweep.lines[:, 0], isinstance(each, Numeric)
    if not profile.target:
        for place, colour in shown_classes(profile).items():
            traces.append((charts.line if joined else charts.points)(x, sweep.lines[:, place], colour=colour))
    elif joined:
        traces += [charts.band(x, sweep.lines[:, 1], sweep.lines[:, 2]), charts.line(x, mean, width=2.5)]
    else:
        spread = {"array": sweep.lines[:, 2] - mean, "arrayminus": mean - sweep.lines[:, 1]}
        traces.append(
            charts.points(x, mean, colour=charts.BLUE)
            | {"error_y": spread | {"color": charts.SKY, "width": 0}}
        )
    colour = charts.RED if sweep.outside else charts.INK
    marker = {"size": 10, "color": colour, "symbol": "diamond" if sweep.outside else "circle"}
    level = profile.here[0] if profile.target else profile.here.max()
    still = {"fixedrange": True, "automargin": False}
    axes = axis | still, _y_axis(profile) | still
    traces.append(charts.line([at[0]] * 2, axes[1]["range"], colour=colour, dash="dot", width=1))
    traces.append(charts.points(at, [level]) | {"marker": marker, "cliponaxis": False})
    # `meta` tells charts.js that it may move the lines without drawing the axes again.
    look: dict[str, Any] = {"margin": _MARGINS, "shapes": shapes, "hovermode": False, "meta": "lines move"}
    return charts.figure(traces, "", "", height, *axes, **look)
