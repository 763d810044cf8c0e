"""Charts as plotly figures in plain dictionaries, which are far quicker to build than plotly's objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inoculum.report.page import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#6B7280"),
)
INK = "#1F2937"
MOST_POINTS = 5000  # in one trace; more would only slow the page

Trace = dict[str, Any]


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def _named(name: str | None) -> Trace:
    return {"name": name, "legendgroup": name} if name else {"showlegend": False, "name": ""}


def points(
    x: ArrayLike,
    y: ArrayLike,
    name: str | None = None,
    colour: str = INK,
    side: ArrayLike | None = None,
    hover: ArrayLike | None = None,
    most: int = MOST_POINTS,
) -> Trace:
    """Readings. Those beyond a limit (`side` -1 or 1) are open triangles that point to the true value."""
    count = len(np.asarray(x))
    kept = np.sort(np.random.default_rng(0).permutation(count)[:most])
    marker: Trace = {"color": colour, "size": 4 if count > 40 else 6, "opacity": 0.45 if count > 300 else 0.7}
    if side is not None and np.any(side):
        sides = np.asarray(side, int)[kept]
        symbols = np.array(["circle", "triangle-up-open", "triangle-down-open"])
        marker |= {"symbol": symbols[sides], "size": np.where(sides != 0, 9, marker["size"])}
    trace = {"x": np.asarray(x)[kept], "y": np.asarray(y)[kept], "mode": "markers", "marker": marker}
    return trace | _named(name) | ({} if hover is None else {"hovertext": np.asarray(hover)[kept]})


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str | None = None,
    colour: str = BLUE,
    dash: str = "solid",
    width: float = 2,
) -> Trace:
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": colour, "dash": dash, "width": width},
    } | _named(name)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str | None = None, colour: str = BLUE) -> Trace:
    across, upper = np.asarray(x), np.asarray(high)
    return {
        "x": np.concatenate([across, across[::-1]]),
        "y": np.concatenate([np.asarray(low), upper[::-1]]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": "rgba({},{},{},0.16)".format(*bytes.fromhex(colour[1:])),
        "hoverinfo": "skip",
    } | _named(name)


def bars(names: Sequence[str], values: ArrayLike, colours: str | Sequence[str] = BLUE) -> Trace:
    """Level bars. Give `figure` the option y_axis=LISTED to read them from the top down."""
    return {
        "type": "bar",
        "orientation": "h",
        "y": names,
        "x": values,
        "marker": {"color": colours},
    } | _named(None)


LISTED = {"type": "category", "autorange": "reversed", "showgrid": False}


def surface(x: ArrayLike, y: ArrayLike, z: ArrayLike, title: str, **options: Any) -> Trace:
    """Filled contours. `z` has a row for each y."""
    bar = {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0}
    look = {"colorscale": "Viridis", "colorbar": bar, "line": {"width": 0.4}, "ncontours": 12, "name": ""}
    return {"type": "contour", "x": x, "y": y, "z": z} | look | options


def _axis(title: str, **options: Any) -> dict[str, Any]:
    look = {
        "gridcolor": "#EEF0F3",
        "linecolor": "#9CA3AF",
        "zeroline": False,
        "ticks": "outside",
        "ticklen": 3,
    }
    return (
        {"title": {"text": title, "standoff": 8}, "automargin": True, "exponentformat": "power"}
        | look
        | options
    )


def figure(
    traces: Sequence[Trace],
    x: str = "",
    y: str = "",
    height: int = 340,
    x_axis: dict[str, Any] | None = None,
    y_axis: dict[str, Any] | None = None,
    **layout: Any,
) -> Figure:
    """`x` and `y` title the axes. Any other plotly layout option passes through."""
    base = {
        "height": height,
        "xaxis": _axis(x, **x_axis or {}),
        "yaxis": _axis(y, **y_axis or {}),
        "margin": {"l": 56, "r": 16, "t": 28, "b": 46},
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "plot_bgcolor": "white",
        "paper_bgcolor": "white",
        "colorway": COLOURS,
        "hovermode": "closest",
        "showlegend": any(each.get("name") and each.get("showlegend", True) for each in traces),
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
    }
    return {"data": list(traces), "layout": base | layout}


@dataclass(frozen=True)
class Panel:
    title: str
    traces: Sequence[Trace]
    x_axis: dict[str, Any] | None = None


def sheets(
    panels: Sequence[Panel],
    x: str,
    y: str,
    columns: int = 4,
    rows: int = 4,
    y_range: Sequence[float] | None = None,
) -> list[Figure]:
    """Small charts, in as many figures as it takes for each to fit on a printed page."""
    columns, each = min(columns, max(len(panels), 2)), columns * rows
    return [_sheet(panels[at : at + each], x, y, columns, y_range) for at in range(0, len(panels), each)]


def _sheet(panels: Sequence[Panel], x: str, y: str, columns: int, y_range: Sequence[float] | None) -> Figure:
    rows, row_height = -(-len(panels) // columns), 175 if columns > 2 else 260
    gap, legend = 52 / (rows * row_height), set()
    traces, notes, axes = [], [], {}
    for place, panel in enumerate(panels):
        (row, column), tag = divmod(place, columns), str(place + 1) if place else ""
        across = [(column + 0.02) / columns, (column + (0.92 if y_range else 0.84)) / columns]
        up = [1 - (row + 1) / rows + gap / 2, 1 - row / rows - gap / 2]
        small = {"tickfont": {"size": 10}, "nticks": 5, "automargin": False}
        shared = {"range": list(y_range), "showticklabels": column == 0} if y_range else {}
        axes[f"xaxis{tag}"] = _axis("", domain=across, anchor=f"y{tag}", **small | (panel.x_axis or {}))
        axes[f"yaxis{tag}"] = _axis("", domain=up, anchor=f"x{tag}", **small | shared)
        title = (
            shorten(panel.title, 150 // columns, placeholder="…") if " " in panel.title else panel.title[:40]
        )
        notes.append(_note(title, x=across[0], y=up[1], xanchor="left", yanchor="bottom", font={"size": 11}))
        for trace in panel.traces:
            shown = bool(trace.get("name")) and trace["name"] not in legend
            legend.add(trace.get("name"))
            traces.append(trace | {"xaxis": f"x{tag}", "yaxis": f"y{tag}", "showlegend": shown})
    notes.append(_note(x, x=min(len(panels) / columns, 1) / 2, y=0, xanchor="center", yanchor="top"))
    notes.append(_note(y, x=0, y=0.5, textangle=-90, xanchor="right", yanchor="middle", xshift=-26))
    made = figure(traces, height=rows * row_height + 56, annotations=notes)
    made["layout"] |= axes | {"margin": {"l": 52, "r": 4, "t": 28, "b": 28}}
    return made


def _note(text: str, **place: Any) -> dict[str, Any]:
    return {"text": text, "xref": "paper", "yref": "paper", "showarrow": False} | place


def padded_range(*values: ArrayLike) -> list[float]:
    joined = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
    low, high = float(np.nanmin(joined)), float(np.nanmax(joined))
    room = 0.05 * (high - low or abs(high) or 1.0)
    return [low - room, high + room]
