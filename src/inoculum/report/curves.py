"""The report of `curves`: the parameters, the comparison of groups, and a small chart of every curve."""

import numpy as np
import pandas as pd

from inoculum.kinetics.secondary import dose_response
from inoculum.kinetics.verdicts import IRREGULAR, OK, TOO_FAST, TOO_FEW
from inoculum.report import charts
from inoculum.report.page import Block, Bullets, Chart, Page, Section, Table, Text, Verdict, number
from inoculum.workflows.curves import CurvesResult
from inoculum.workflows.curves.groups import Comparison, group_names

_MOST_CHARTS = 384
_TITLES = {
    "y0": "Start",
    "ymax": "Plateau",
    "mu_max": "Rate",
    "doubling_time": "Doubling time",
    "lag": "Lag",
    "yield": "Yield",
    "d_value": "D-value",
    "delta": "Delta",
    "p": "Shape p",
    "shoulder": "Shoulder",
    "y_res": "Tail",
}


def page(result: CurvesResult) -> Page:
    plate = result.plate
    names = group_names(plate.curves, list(plate.keys))
    sections = [
        *(_comparison(result, result.comparison) if result.comparison else ()),
        Section("Curves", _sheets(result, names)),
        Section("Parameters", _parameters(result, names)),
        Section("Notes", [Bullets(result.notes)] if result.notes else []),
    ]
    return Page(f"Curves of {plate.target.name}", "Each curve fitted by itself", [_verdict(result)], sections)


def _titled(result: CurvesResult, measure: str) -> str:
    row = result.table.iloc[0]
    level = row["level_unit"]
    units = {
        "mu_max": row["rate_unit"],
        "p": None,
        "y0": level,
        "ymax": level,
        "y_res": level,
        "yield": level,
    }
    unit = units.get(measure, result.plate.time_unit)
    return f"{_TITLES[measure]} ({unit})" if unit else _TITLES[measure]


def _measured(table: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if name in table and table[name].notna().any()]


def _verdict(result: CurvesResult) -> Verdict:
    table = result.table
    shown = _measured(table, ["mu_max", "doubling_time", "lag", "d_value", "delta"])[:4]
    figures = [(f"{_titled(result, name)}, median", number(table[name].median())) for name in shown]
    counts = table["model"].value_counts()
    sentences = ["Models: " + ", ".join(f"{name} ({count})" for name, count in counts.items()) + "."] * (
        len(counts) > 0
    )
    if len(counts) > 1:
        sentences.append(
            "Models define rate and lag a little differently: to compare curves, name one with --model."
        )
    if "mu_max" in shown and result.plate.target.scale != "linear":
        sentences.append("Rates are in natural logs; divide by 2.303 for log10.")
    doubtful = table["status"].isin([TOO_FEW, TOO_FAST, IRREGULAR]).any()
    return Verdict(result.tally(), sentences, figures, "caution" if doubtful else "good")


def _sheets(result: CurvesResult, names: np.ndarray) -> list[Block]:
    plate, panels = result.plate, []
    for curve, status in enumerate(result.table["status"].head(_MOST_CHARTS)):
        rows = plate.rows(curve)
        traces = [charts.points(plate.time[rows], plate.value[rows], side=plate.side[rows], most=150)]
        if np.isfinite(result.lines[curve]).all():
            times = np.linspace(0, result.until[curve], result.lines.shape[1])
            traces.append(charts.line(times, result.lines[curve], colour=charts.RED, width=1.5))
        name, said = names[curve], "" if status == OK else f" · {status}"
        room = max(30 - len(said), 10)
        panels.append(
            charts.Panel((name if len(name) <= room else f"{name[: room - 5]}…{name[-4:]}") + said, traces)
        )
    unit = f" ({plate.time_unit})" if plate.time_unit and "(" not in plate.time_name else ""
    figures = charts.sheets(
        panels, plate.time_name + unit, plate.target.title, y_range=charts.padded_range(plate.value)
    )
    cut = f"The first {_MOST_CHARTS} of {len(names):,} curves are drawn. The table has them all."
    return [*(Chart(each) for each in figures), *([Text(cut, "quiet")] if len(names) > _MOST_CHARTS else [])]


def _parameters(result: CurvesResult, names: np.ndarray) -> list[Block]:
    table = result.table
    shown = pd.DataFrame({"Curve": names, "Status": table["status"], "Model": table["model"].fillna("–")})
    for name in _measured(table, [each for each in _TITLES if each != "doubling_time"]):
        pairs = zip(table[name], table[f"{name}_se"], strict=True)
        shown[_titled(result, name)] = [
            number(v) + (f" ± {number(e, 2)}" if np.isfinite(e) else "") for v, e in pairs
        ]
    caption = "Estimates ± standard errors. A dash marks what was not measured."
    remarks = table["note"].str.split("; ").explode()
    remarks = remarks[remarks != ""]
    said = [
        f"{str(remark).capitalize()}: {', '.join(names[rows.index[:12]])}"
        + f" and {len(rows) - 12} more" * (len(rows) > 12)
        for remark, rows in remarks.groupby(remarks.to_numpy())
    ]
    return [
        Table.of(shown.assign(RMSE=table["rmse"]), caption, _MOST_CHARTS),
        *([Bullets(said)] if said else []),
    ]


def _interval(row: pd.Series, value: str, low: str, high: str) -> str:
    return number(row[value]) + (
        f" ({number(row[low])} to {number(row[high])})" if np.isfinite(row[low]) else ""
    )


def _comparison(result: CurvesResult, comparison: Comparison) -> list[Section]:
    groups, blocks, rows = comparison.groups, list[Block](), []
    names = group_names(groups, list(comparison.by))
    for measure in groups["measure"].unique():
        own = groups[groups["measure"] == measure]
        if comparison.dose is None:
            trace = charts.points(own["mean"], names[own.index], colour=charts.BLUE)
            trace["error_x"] = {"array": (own["high"] - own["mean"]).to_numpy(), "thickness": 1.5, "width": 0}
            figure = charts.figure(
                [trace], _titled(result, measure), height=110 + 22 * len(own), y_axis=charts.LISTED
            )
            blocks.append(Chart(figure, wide=False))
        for place, row in own.iterrows():
            counted = f"{row['measured']} of {row['curves']}"
            difference = _interval(row, "difference", "difference_low", "difference_high")
            rows.append(
                [
                    _titled(result, measure),
                    names[place],
                    counted,
                    _interval(row, "mean", "low", "high"),
                    difference,
                ]
            )
    header = [
        "Measure",
        " / ".join(comparison.by),
        "Curves measured",
        "Mean",
        f"Difference from {comparison.control}",
    ]
    caption = (
        "95% confidence intervals, from the spread between replicate curves, not adjusted for their number."
    )
    return [
        Section("Dose response", _doses(result, comparison)),
        Section("Groups", [*blocks, Table(header, rows, caption)]),
    ]


def _doses(result: CurvesResult, comparison: Comparison) -> list[Block]:
    if comparison.doses is None or comparison.dose is None or comparison.doses.empty:
        return []
    blocks: list[Block] = []
    for measure in dict.fromkeys(each.measure for each in comparison.series):
        traces = []
        for place, series in enumerate(each for each in comparison.series if each.measure == measure):
            if not (positive := series.dose[series.dose > 0]).size:
                continue
            zero, colour = positive.min() / 5, charts.colour(place)
            traces.append(
                charts.points(np.maximum(series.dose, zero), series.response, series.group or None, colour)
            )
            if curve := series.curve:
                doses = np.geomspace(zero, positive.max(), 80)
                traces.append(
                    charts.line(
                        doses, curve.top * dose_response(doses, curve.ec50, curve.slope), colour=colour
                    )
                )
        figure = charts.figure(traces, comparison.dose, _titled(result, measure), x_axis={"type": "log"})
        blocks.append(
            Chart(figure, "No growth counts as 0. A dose of 0 is drawn at the far left.", wide=False)
        )
    rows = [
        [
            series.group or "All",
            _TITLES[series.measure],
            _interval(row, "ec50", "ec50_low", "ec50_high"),
            row["mic"],
            row["note"],
        ]
        for series, (_, row) in zip(comparison.series, comparison.doses.iterrows(), strict=True)
    ]
    caption = (
        "EC50 halves the measure (95% interval). "
        "MIC is the lowest tested dose from which most replicates did not grow."
    )
    return [*blocks, Table(["Group", "Measure", "EC50", "MIC", "Note"], rows, caption)]
