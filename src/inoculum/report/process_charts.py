"""Charts of runs, of their rates, and of who helps or hinders whom."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.models.process.record import Process
from inoculum.models.process.setup import Arranged
from inoculum.report import charts
from inoculum.report.held_out import time_title
from inoculum.report.page import Block, Chart, Text

_MOST_PANELS = 120


def _species_together(model: Process) -> bool:
    return model.vessel.is_community and len(model.states) > 8


def _state_panel(
    plan: Arranged, model: Process, run: int, state: int, times: Floats, curves: Floats
) -> charts.Panel:
    own = (plan.run == run) & ~np.isnan(plan.measured[:, state])
    when = plan.runs.time[run, plan.slot[own]] + plan.origins[run]
    measured = plan.measured[own, state] + model.setup.states[state].floor
    value, low, high = curves[..., state]
    traces = [
        charts.band(times, low, high, "90% interval"),
        charts.points(when, measured, "measured", side=plan.side[own, state], most=400),
        charts.line(times, value, "predicted"),
    ]
    name = model.setup.names[state]
    return charts.Panel(name if _species_together(model) else f"{name}: {plan.names[run]}", traces)


def _species_panel(plan: Arranged, model: Process, run: int, times: Floats, curves: Floats) -> charts.Panel:
    """The most abundant species of a run, each in a colour of its own."""
    species, own, traces = np.array(model.vessel.organisms), plan.run == run, []
    when = plan.runs.time[run, plan.slot[own]] + plan.origins[run]
    for place, state in enumerate(
        species[np.argsort(-curves[0][:, species].max(axis=0))[: len(charts.COLOURS)]]
    ):
        hover = {"hovertext": model.setup.names[state]}
        traces.append(
            charts.points(when, plan.measured[own, state], None, charts.colour(place), most=100) | hover
        )
        traces.append(charts.line(times, curves[0, :, state], None, charts.colour(place), width=1.5) | hover)
    return charts.Panel(str(plan.names[run]), traces)


def run_charts(
    model: Process, plan: Arranged, shown: Sequence[int], times: Floats, curves: Floats
) -> list[Block]:
    """A row of panels for each run. `times` and `curves` (3 × runs × points × states) follow `shown`."""
    together = _species_together(model)
    states = model.vessel.metabolites if together else list(range(len(model.states)))
    each_run, panels = len(states) + together, []
    for place, run in enumerate(shown[: most_runs(model)]):
        panels += [_species_panel(plan, model, run, times[place], curves[:, place])] if together else []
        panels += [_state_panel(plan, model, run, state, times[place], curves[:, place]) for state in states]
    figures = charts.sheets(
        panels, time_title(model.setup.encoding), "", each_run if 1 < each_run <= 5 else 4, 5
    )
    cut = [Text(f"The first {most_runs(model)} of {len(shown)} runs are shown.", "quiet")]
    return [*(cut if len(shown) > most_runs(model) else []), *(Chart(each) for each in figures)]


def most_runs(model: Process) -> int:
    if _species_together(model):
        return max(_MOST_PANELS // 2 // (1 + len(model.vessel.metabolites)), 1)
    return max(_MOST_PANELS // len(model.states), 1)


def rate_charts(model: Process, names: Sequence[str], times: Floats, rates: dict[str, Floats]) -> list[Block]:
    """A panel for each rate, with a line for each run."""
    runs = range(min(len(names), len(charts.COLOURS)))
    panels = [
        charts.Panel(
            title,
            [
                charts.line(times[run], own[run], str(names[run])[:18], charts.colour(run), width=1.5)
                for run in runs
            ],
        )
        for title, own in rates.items()
    ]
    return [Chart(each) for each in charts.sheets(panels, time_title(model.setup.encoding), "", 3)]


def interaction_chart(effects: pd.DataFrame, top: dict[str, float]) -> Chart:
    """Each effect is shown at its source's highest level, so that the columns can be compared."""
    shown = effects * pd.Series(top)[effects.columns]
    reach = float(np.quantile(np.abs(shown.to_numpy()), 0.97)) or 1.0
    heat = {
        "type": "heatmap",
        "x": list(shown.columns),
        "y": list(shown.index),
        "z": shown.to_numpy(),
        "zmin": -reach,
        "zmax": reach,
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, charts.RED], [0.5, "#F7F7F7"], [1, charts.BLUE]],
        "colorbar": {
            "title": {"text": "hinders ← change in growth rate → helps", "side": "right"},
            "thickness": 12,
        },
        "hovertemplate": "%{x} on %{y}: %{z:.3g}<extra></extra>",
    } | ({"texttemplate": "%{z:.2g}"} if shown.size <= 64 else {})
    axes = {
        "x_axis": {"type": "category", "showgrid": False, "dtick": 1},
        "y_axis": charts.LISTED | {"dtick": 1},
    }
    return Chart(
        charts.figure(
            [heat], "effect of", "on", max(340, 130 + 19 * len(shown)), axes["x_axis"], axes["y_axis"]
        ),
        "By Lotka-Volterra: the change in each row's growth rate when the column is at its highest. "
        "These are associations in the runs that were done, and a species may act through another.",
    )
