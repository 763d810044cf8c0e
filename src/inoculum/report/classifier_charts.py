"""The charts of a classifier's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from inoculum.common.arrays import Array
from inoculum.models.keys import Key
from inoculum.report.charts import BLUE, GREY, INK, LISTED, colour, figure, line, points, surface
from inoculum.report.page import Block, Chart, Figure
from inoculum.scoring.classes import reliability
from inoculum.tables.assays import assay_columns
from inoculum.workflows.classify import ClassifyResult

_MOST_SHOWN = 60
_GRID = 40


def _grid(
    shade: Array, text: Array, columns: Sequence[str], rows: Sequence[str], x: str = "", y: str = ""
) -> Figure:
    trace: dict[str, Any] = {"type": "heatmap", "z": shade, "x": columns, "y": rows, "xgap": 1, "ygap": 1}
    trace |= {"zmin": 0, "zmax": 1, "colorscale": [[0, "#F7F9FB"], [1, BLUE]], "showscale": False}
    trace |= {"text": text, "texttemplate": "%{text}", "hoverinfo": "x+y+text"}
    trace["textfont"] = {"size": 9 if len(columns) > 20 else 12}
    labels = {"dtick": 1, "tickfont": {"size": 10 if len(rows) > 20 else 12}}
    across = {"type": "category", "showgrid": False, "tickangle": -50 if len(columns) > 5 else 0}
    return figure(
        [trace], x, y, 190 + len(rows) * (17 if len(rows) > 20 else 27), across | labels, LISTED | labels
    )


def confusion_chart(result: ClassifyResult) -> list[Block]:
    counts, names = result.confusion, result.model.classes
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_SHOWN])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[shown][:, shown]
    counts, labels = counts[shown][:, shown], [names[at] for at in shown]
    chart = _grid(shares, np.where(counts > 0, counts.astype(str), ""), labels, labels, "Predicted", "True")
    cut = f" Only the {_MOST_SHOWN} largest classes are shown." if len(names) > _MOST_SHOWN else ""
    return [
        Chart(
            chart, f"The confusion matrix of the held-out rows, shaded by the share of each true class.{cut}"
        )
    ]


def key_chart(key: Key) -> list[Block]:
    rates, columns = key.rates[:_MOST_SHOWN, :_MOST_SHOWN], assay_columns(key.assays)[:_MOST_SHOWN]
    chart = _grid(rates, np.round(100 * rates).astype(int), columns, key.taxa[:_MOST_SHOWN])
    cut = f" Only the first {_MOST_SHOWN} taxa and tests are shown." if rates.size < key.rates.size else ""
    return [
        Chart(
            chart,
            "Per cent of strains positive. A taxon with few strains is drawn a little toward the "
            f"average.{cut}",
        )
    ]


def reliability_chart(result: ClassifyResult) -> Chart:
    right = result.probabilities.argmax(axis=1) == result.label
    stated, found, count = reliability(result.probabilities.max(axis=1), right)
    dots = points(stated, found, colour=BLUE, hover=[f"{each} rows" for each in count])
    dots["marker"] |= {"size": 6 + 18 * np.sqrt(count / count.max())}
    axis = {"range": [-0.02, 1.05], "tickformat": ".0%"}
    traces = [line([0, 1], [0, 1], colour=GREY, dash="dot", width=1), dots]
    return Chart(
        figure(
            traces, "Stated probability of the best match", "Share that was right", x_axis=axis, y_axis=axis
        ),
        "On the line, a stated 80% is right 8 times in 10. Above it the model is too modest. "
        "Larger dots have more rows.",
    )


def boundary_map(result: ClassifyResult) -> list[Block]:
    """For two classes, such as growth and none: the probability over the two numbers that matter most."""
    model, cases = result.model, result.specimens.cases
    numeric = {
        at: each for at, each in model.encoding.numeric.items() if at >= model.tests and each.high > each.low
    }
    if len(model.classes) != 2 or model.kit or len(numeric) < 2:
        return []
    formula, sample = model.formula(), cases.raw[:: len(cases.raw) // 200 + 1]

    def effect(at: int) -> float:
        settings = np.linspace(numeric[at].low, numeric[at].high, 5)
        tried = [formula(np.where(np.arange(sample.shape[1]) == at, each, sample))[:, 1] for each in settings]
        # A switch with two settings makes a poor axis.
        return float(np.ptp(tried, axis=0).mean()) + (len(np.unique(sample[:, at])) > 2)

    across, up = sorted(sorted(numeric, key=effect)[-2:])
    x, y = (np.linspace(numeric[at].low, numeric[at].high, _GRID) for at in (across, up))
    # The other inputs are held as in the rows that share the commonest setting of them.
    rest = np.nan_to_num(np.delete(cases.raw, [across, up], axis=1), nan=-1.0)
    setting = (
        np.unique(rest, axis=0, return_inverse=True)[1].ravel() if rest.size else np.zeros(len(rest), int)
    )
    alike = setting == np.bincount(setting).argmax()
    raw = np.tile(cases.raw[alike.argmax()], (_GRID**2, 1))
    if alike.sum() < 4:
        raw[:, list(numeric)] = [each.median for each in numeric.values()]
    held = [f"{each.name} {raw[0, at]:g}" for at, each in numeric.items() if at not in (across, up)]
    held += [
        f"{each.name} {each.levels[raw[0, place].argmax()]}" for place, each in model.encoding.categories
    ]
    raw[:, across], raw[:, up] = np.tile(x, _GRID), np.repeat(y, _GRID)
    title = f"Probability that {model.target} is {model.classes[1]}"
    levels = {"zmin": 0, "zmax": 1, "contours": {"start": 0.1, "end": 0.9, "size": 0.2}, "autocontour": False}
    shades = [[0, "#FFFFFF"], [1, colour(1)]]
    traces = [surface(x, y, formula(raw)[:, 1].reshape(_GRID, _GRID), title, colorscale=shades, **levels)]
    for label, symbol in enumerate(("circle-open", "circle")):
        own = cases.raw[(alike | (alike.sum() < 4)) & (cases.label == label)]
        dots = points(own[:, across], own[:, up], f"{model.target} {model.classes[label]}", INK)
        traces.append(dots | {"marker": dots["marker"] | {"symbol": symbol, "size": 8}, "cliponaxis": False})
    caption = "The saved model, with the rows that it learnt" + (f", at {', '.join(held)}." if held else ".")
    return [Chart(figure(traces, numeric[across].name, numeric[up].name, 400), caption)]
