"""The safe-storage map as a chart and a table."""

import numpy as np

from inoculum.report import charts
from inoculum.report.page import Block, Bullets, Chart, Figure, Page, Section, Table, Verdict, number
from inoculum.workflows.forecast import StorageMap

_NEVER = "never"
_MOST_SHOWN = 40  # rows or columns


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _figure(made: StorageMap, title: str) -> Figure:
    names, levels = list(made.axes), list(made.axes.values())
    expected, cautious = (
        made.table[name].to_numpy().reshape(len(levels[0]), -1) for name in ("time_to_limit", made.cautious)
    )
    if len(names) == 1:
        traces = [
            charts.line(levels[0], expected[:, 0], "Expected"),
            charts.line(levels[0], cautious[:, 0], "Cautious", dash="dot"),
        ]
        return charts.figure(
            traces, names[0], title, y_axis={"type": "log", "dtick": "D2", "tickformat": "~r"}
        )
    known = expected[expected > 0]
    low, high = (known.min(), known.max()) if known.size else (1.0, 1.0)
    # Times span decades, so each colour is twice as long as the one before.
    ticks = 10.0 ** np.round(np.log10(low * high) / 2) * 2.0 ** np.arange(-30, 30)
    ticks = ticks[(ticks > low / 2) & (ticks < 2 * high)]
    trace = charts.surface(levels[0], levels[1], np.log10(np.maximum(expected.T, low)), title)
    trace["colorbar"] |= {"tickvals": np.log10(ticks), "ticktext": [f"{each:.4g}" for each in ticks]}
    trace["contours"] = {"start": np.log10(ticks[0]), "end": np.log10(ticks[-1]) + 0.01, "size": np.log10(2)}
    trace |= {"text": [[number(each) for each in row] for row in expected.T], "hoverinfo": "x+y+text"}
    if any(isinstance(each[0], str) or len(each) < 2 for each in levels):
        trace = {
            key: value for key, value in trace.items() if key not in ("line", "ncontours", "contours")
        } | {"type": "heatmap"}
    return charts.figure([trace], names[0], names[1], height=400)


def map_blocks(made: StorageMap) -> list[Block]:
    names, levels = list(made.axes), list(made.axes.values())
    title = "Time to the limit" + (f" ({made.unit})" if made.unit else "")
    cells = np.array(
        [
            f"{number(time, 2) if np.isfinite(time) else _NEVER}"
            f"{f' ({number(cautious, 2)})' if np.isfinite(cautious) else ''}{'*' * bool(outside)}"
            for time, cautious, outside in made.table[
                ["time_to_limit", made.cautious, "outside_range"]
            ].to_numpy()
        ]
    ).reshape(len(levels[0]), -1)
    header = [" \\ ".join(names), *(map(_label, levels[1][:_MOST_SHOWN]) if len(names) > 1 else [title])]
    rows = [
        [_label(level), *row[:_MOST_SHOWN]]
        for level, row in zip(levels[0], cells[:_MOST_SHOWN].tolist(), strict=False)
    ]
    held = "".join(f", {name} {_label(value)}" for name, value in made.held.items())
    caption = (
        f"{title}: expected, and in brackets the cautious end. "
        "* lies beyond the tested conditions or duration."
    )
    return [
        Chart(
            _figure(made, title),
            f"Time until {made.target} reaches {made.limit:g} at constant conditions{held}.",
        ),
        Table(header, rows, caption),
    ]


def map_page(made: StorageMap) -> Page:
    times, unit = made.table["time_to_limit"], f" {made.unit}" if made.unit else ""
    if times.isna().all():
        verdict = Verdict(f"The limit of {made.limit:g} is never reached at any of these conditions.")
    else:
        worst = made.table.iloc[int(times.argmin())]
        where = " and ".join(f"{name} {_label(worst[name])}" for name in made.axes)
        longest = "never" if times.isna().any() else number(times.max()) + unit
        verdict = Verdict(
            f"The time to the limit runs from {number(times.min())}{unit} to {longest}.",
            [f"It is shortest at {where}."],
        )
    sections = [
        Section("Safe-storage map", map_blocks(made)),
        Section("Notes", [Bullets(made.notes)] if made.notes else []),
    ]
    return Page(f"Safe storage: {made.target}", f"Until it reaches {made.limit:g}", [verdict], sections)
