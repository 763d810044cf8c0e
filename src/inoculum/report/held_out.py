"""Charts and tables of how held-out predictions met the readings."""

import numpy as np
import pandas as pd

from inoculum.report import charts
from inoculum.report.page import Block, Chart, Table, Text, number, percent
from inoculum.report.verdict import family_title
from inoculum.scoring.metrics import Metrics
from inoculum.tables.columns import labels
from inoculum.tables.encoding import Encoding
from inoculum.workflows.outcome import MOST_CURVES, Evidence
from inoculum.workflows.study import Study

_CENSORED = " Triangles are readings beyond a limit."


def time_title(encoding: Encoding) -> str:
    name, unit = encoding.time or "", encoding.time_unit
    return f"{name} ({unit})" if unit and name.casefold() == "time" else name


def _panel_title(study: Study, own: pd.DataFrame) -> str:
    settings = [each.name for each in study.encoding.inputs if each.name != study.encoding.time]
    if study.unit != "condition" or not 0 < len(settings) <= 3:
        return str(own["run"].iloc[0])
    first = study.table.iloc[[own["row"].iloc[0]]]
    values = {name: labels(first, name)[0] for name in settings}
    short = sum(map(len, settings)) <= 22
    numeric = {each.name for each in study.encoding.numeric.values()}
    return ", ".join(
        f"{name} {value[:8]}" if short and name in numeric else value for name, value in values.items()
    )


def held_out_curves(study: Study, evidence: Evidence) -> list[Block]:
    """Each held-out group's readings, with the curve that was predicted without them."""
    encoding, title = study.encoding, evidence.response.target.title
    if not encoding.time or study.unit == "row":
        return []
    points = evidence.held_out.assign(time=encoding.times(study.table)[evidence.held_out["row"]]).sort_values(
        "time"
    )
    marks = _CENSORED if points["side"].any() else ""
    if encoding.series:
        shown = points.iloc[:: len(points) // charts.MOST_POINTS + 1]
        traces = _course(shown.assign(time=study.table[encoding.time].to_numpy()[shown["row"]]), None)
        caption = "Each stretch is predicted by a model trained only on what came before it."
        return [Chart(charts.figure(traces, encoding.time, title), caption + marks)]
    curves, groups = dict(list(evidence.curves.groupby("group"))), list(points.groupby("group"))
    panels = [
        charts.Panel(_panel_title(study, own), _course(own, curves.get(group)))
        for group, own in groups[:MOST_CURVES]
    ]
    y_range = charts.padded_range(points["observed"], np.quantile(points["predicted"], [0.01, 0.99]))
    cut = f" The first {MOST_CURVES} of {len(groups)} are shown." if len(groups) > MOST_CURVES else ""
    return [
        Text(f"Each curve comes from a model that never saw that {study.unit}.{marks}{cut}", "quiet"),
        *(
            Chart(each)
            for each in charts.sheets(panels, time_title(encoding), title, rows=5, y_range=y_range)
        ),
    ]


def _course(own: pd.DataFrame, curve: pd.DataFrame | None) -> list[charts.Trace]:
    drawn = own if curve is None else curve
    most = charts.MOST_POINTS if curve is None else 400
    return [
        charts.band(drawn["time"], drawn["low"], drawn["high"], "90% interval"),
        charts.points(
            own["time"], own["observed"], "measured", side=own["side"], hover=own["run"], most=most
        ),
        charts.line(drawn["time"], drawn["predicted"], "predicted"),
    ]


def agreement(points: pd.DataFrame, title: str) -> list[Block]:
    """Observed against predicted, and the residuals."""
    observed, predicted, side, runs = (points[name] for name in ("observed", "predicted", "side", "run"))
    span, marks = charts.padded_range(observed, predicted), _CENSORED if side.any() else ""
    against = [
        charts.line(span, span, None, charts.GREY, "dash", 1),
        charts.points(predicted, observed, None, charts.BLUE, side, runs),
    ]
    residuals = [
        charts.line(charts.padded_range(predicted), [0, 0], None, charts.GREY, "dash", 1),
        charts.points(predicted, observed - predicted, None, charts.BLUE, side, runs),
    ]
    return [
        Chart(
            charts.figure(against, f"predicted {title}", f"observed {title}"),
            "Held-out rows. Perfect predictions lie on the line." + marks,
            False,
        ),
        Chart(
            charts.figure(residuals, f"predicted {title}", "observed − predicted"),
            "Residuals. A trend or a funnel shows where the model is weak.",
            False,
        ),
    ]


def metrics_table(metrics: Metrics) -> Table:
    def shown(value: float | None, unit: str = "") -> str:
        return "undefined" if value is None else number(value) + unit

    positive = "Needs every value to be above zero."
    relative, factor = metrics.mape is not None, metrics.bias_factor is not None
    zone = metrics.acceptable_zone
    rows = [
        ("R²", shown(metrics.r2), "1 is perfect; 0 is no better than the mean."),
        ("Slope of predicted on observed", shown(metrics.slope), "Below 1, highs and lows are understated."),
        ("RMSE", shown(metrics.rmse), "The typical error; large misses count most."),
        ("RMSE as % of range", shown(metrics.rmse_percent_of_range, "%"), "Of the observed range."),
        ("MAE", shown(metrics.mae), "The mean absolute error."),
        (
            "MRPE",
            shown(metrics.mrpe, "%"),
            "Mean relative error; positive if predictions are low." if relative else positive,
        ),
        (
            "MAPE",
            shown(metrics.mape, "%"),
            "Mean absolute relative error; values near zero inflate it." if relative else positive,
        ),
        (
            "Bias factor",
            shown(metrics.bias_factor),
            "0.90 to 1.05 is good. It flatters log counts." if factor else positive,
        ),
        (
            "Accuracy factor",
            shown(metrics.accuracy_factor),
            "1 is perfect. It flatters log counts." if factor else positive,
        ),
        (
            f"Within ±{metrics.tolerance:.3g}",
            percent(metrics.within_tolerance),
            "Set the tolerance with --tolerance.",
        ),
        (
            "Acceptable prediction zone",
            "undefined" if zone is None else percent(zone),
            "For log counts only."
            if zone is None
            else "Observed − predicted from −1 to +0.5 log10; 70% passes.",
        ),
    ]
    return Table(("Metric", "Held out", "How to read it"), rows, f"On {metrics.n} held-out rows.")


def league(evidence: Evidence) -> list[Block]:
    """The model beside each family and yardstick, on the same held-out rows."""
    metrics = evidence.response.validation.metrics
    rows: list[tuple[str, float, float | None, str, str]] = [("This model", metrics.rmse, metrics.r2, "", "")]
    for each in evidence.standings:
        level = "as good" if each.rmse <= 1.05 * metrics.rmse else "behind"
        standing = "better" if each.rmse < 0.95 * metrics.rmse else "clearly behind" if each.beaten else level
        rows.append(
            (
                family_title(each.family),
                each.rmse,
                each.r2,
                percent(each.share) if each.share else "–",
                standing,
            )
        )
    header = ("Model", "RMSE", "R²", "Share of this model", "Beside this model")
    failed = [
        Text(f"{family_title(name)} could not be fitted: {why}.", "quiet")
        for name, why in evidence.failures.items()
    ]
    return [Table(header, sorted(rows, key=lambda row: row[1]), "All on the same held-out rows."), *failed]
