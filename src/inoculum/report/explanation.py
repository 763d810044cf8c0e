"""Charts of what a regression has learnt."""

from typing import Any

from inoculum.report import charts
from inoculum.report.page import Block, Chart, Table, Text
from inoculum.tables.encoding import Input, Numeric
from inoculum.workflows.explanation import Effect, Surface, explain, odd_runs
from inoculum.workflows.outcome import Evidence
from inoculum.workflows.study import Study


def _axis(each: Input) -> dict[str, Any]:
    if not isinstance(each, Numeric):
        return {"type": "category", "nticks": 30, "automargin": True, "ticklabeloverflow": "allow"}
    return {"type": "log"} if each.log_offset and each.low > 0 else {}


def _effect_panel(effect: Effect) -> charts.Panel:
    if isinstance(effect.input, Numeric):
        traces = [
            charts.band(effect.values, effect.low, effect.high),
            charts.line(effect.values, effect.mean),
        ]
        return charts.Panel(effect.input.title, traces, _axis(effect.input))
    spread = {"array": effect.high - effect.mean, "arrayminus": effect.mean - effect.low}
    marks = charts.points(effect.values, effect.mean, colour=charts.BLUE)
    marks["error_y"] = spread | {"color": charts.SKY, "width": 0}
    names = {"tickvals": effect.values, "ticktext": [level[:10] for level in effect.values]}
    return charts.Panel(effect.input.title, [marks], _axis(effect.input) | names)


def _surface_chart(surface: Surface, title: str) -> Chart:
    traces = [
        charts.surface(surface.x, surface.y, surface.z, title),
        charts.points(surface.tested[:, 0], surface.tested[:, 1], colour="#FFFFFF", most=400),
    ]
    edges = [{"range": [each[0], each[-1]]} for each in (surface.x, surface.y)]
    axes = [_axis(each) or edge for each, edge in zip((surface.across, surface.up), edges, strict=True)]
    others = "the other inputs' medians" if len(surface.held) > 3 else ", ".join(surface.held)
    caption = (f"At {others}. " if others else "") + "White dots were tested."
    return Chart(charts.figure(traces, surface.across.title, surface.up.title, 320, *axes), caption, False)


def explanation_blocks(study: Study, evidence: Evidence) -> list[Block]:
    response, blocks = evidence.response, list[Block]()
    found, title = explain(study.encoding, response), response.target.title
    if (response.validation.metrics.r2 or 0.0) < 0.1:
        blocks.append(Text("The model predicts poorly, so the patterns below may be chance.", "warning"))
    y_range = charts.padded_range(*(ends for each in found.effects for ends in (each.low, each.high)))
    caption = (
        "Each input's effect: the mean prediction, and its spread over the other inputs' tested settings."
    )
    panels = [_effect_panel(each) for each in found.effects]
    blocks += [Chart(each, caption) for each in charts.sheets(panels, "", title, y_range=y_range)]
    if len(found.importance) > 1:
        names, shares = list(found.importance)[:14], list(found.importance.values())[:14]
        bars = charts.figure(
            [charts.bars(names, shares)],
            "importance",
            "",
            320,
            {"tickformat": ".0%"},
            charts.LISTED,
            bargap=0.4,
        )
        blocks.append(Chart(bars, "Each input's share of the variation in the predictions.", False))
    blocks += [_surface_chart(each, title) for each in found.surfaces]
    if study.unit == "condition" and len(odd := odd_runs(evidence.held_out)):
        header = ("Run that disagrees with its replicates", "Its distance from them", "The usual distance")
        caption = "Check these in the lab book. If one was contaminated, leave it out with --exclude."
        blocks.append(Table(header, Table.of(odd, most=12).rows, caption))
    return blocks
