"""Fitted curves compared between groups, and along a dose series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import unknown
from inoculum.kinetics.doses import DoseCurve, fit_doses, minimum_inhibitory
from inoculum.kinetics.factors import DOSE, kind_of
from inoculum.kinetics.verdicts import DECLINE, IRREGULAR, NO_GROWTH, TOO_FEW
from inoculum.scoring.metrics import student_quantile
from inoculum.tables.columns import group_codes, holds_numbers, labels, numbers, plain

_TAIL = 0.975  # for 95% confidence


@dataclass(frozen=True)
class DoseSeries:
    """One group's response along the doses. Curves that did not grow count as 0."""

    group: str
    measure: str
    dose: Floats
    response: Floats
    curve: DoseCurve | None


@dataclass(frozen=True)
class Comparison:
    by: tuple[str, ...]
    control: str
    groups: pd.DataFrame  # a row for each group and measure
    dose: str | None
    doses: pd.DataFrame | None  # a row for each group and measure, with EC50 and MIC
    series: tuple[DoseSeries, ...]


def compare(curves: pd.DataFrame, fitted: pd.DataFrame, by: list[str], control: str | None) -> Comparison:
    """The curve is the unit: intervals come from the spread between replicates, not from within a fit."""
    measures = {
        name: fitted[name].to_numpy() for name in ("mu_max", "lag", "d_value", "delta", "p") if name in fitted
    }
    if "ymax" in fitted:
        measures["yield"] = (fitted["ymax"] - fitted["y0"]).to_numpy()
    measures = {name: each for name, each in measures.items() if np.isfinite(each).any()} or measures
    # Numbers in their order, which puts a zero dose first; names as the file has them.
    order = np.lexsort(
        [numbers(curves, c) if holds_numbers(curves, c) else group_codes(curves, [c]) for c in by[::-1]]
    )
    curves, fitted = curves.iloc[order].reset_index(drop=True), fitted.iloc[order]
    measures = {name: each[order] for name, each in measures.items()}
    status = fitted["status"].to_numpy()

    names = group_names(curves, by)
    known = {plain(name): name for name in names}
    if control is not None and plain(control) not in known:
        raise unknown("group", control, known.values())
    # Blanks often come first, and are nothing to compare with.
    growing = (name for name in dict.fromkeys(names) if (status[names == name] == NO_GROWTH).mean() < 0.5)
    control = next(growing, names[0]) if control is None else known[plain(control)]
    rows = []
    for name in dict.fromkeys(names):
        own = names == name
        settings = curves[by].iloc[own.argmax()].to_dict()
        for measure, values in measures.items():
            against = None if name == control else values[names == control]
            counts = {"curves": int(own.sum()), "no_growth": int((status[own] == NO_GROWTH).sum())}
            rows.append({**settings, "measure": measure, **counts, **_summary(values[own], against)})
    dose = next((name for name in by if _is_dose(curves, name)), None) if "mu_max" in fitted else None
    doses, series = _dose_table(curves, by, dose, measures, status) if dose else (None, [])
    return Comparison(tuple(by), control, pd.DataFrame(rows), dose, doses, tuple(series))


def group_names(table: pd.DataFrame, columns: list[str]) -> Any:
    parts = [labels(table, name) for name in columns]
    return np.array([" / ".join(each) for each in zip(*parts, strict=True)] or [""] * len(table), object)


def _summary(values: Floats, control: Floats | None) -> dict[str, float]:
    """The mean, and its difference from the control's by Welch's method."""
    own = values[np.isfinite(values)]
    other = np.zeros(0) if control is None else control[np.isfinite(control)]
    mean = own.mean() if own.size else np.nan
    difference = mean - other.mean() if other.size else np.nan
    half = apart = np.nan
    if own.size > 1:
        half = student_quantile(_TAIL, own.size - 1) * own.std(ddof=1) / np.sqrt(own.size)
    if own.size > 1 and other.size > 1:
        variances = np.array([each.var(ddof=1) / each.size for each in (own, other)])
        shares = variances / variances.sum() if variances.any() else np.ones(2)
        freedom = 1 / np.sum(shares**2 / [own.size - 1, other.size - 1])
        apart = student_quantile(_TAIL, max(int(freedom + 1e-9), 1)) * np.sqrt(variances.sum())
    return {
        "measured": own.size,
        "mean": mean,
        "low": np.maximum(mean - half, 0.0),
        "high": mean + half,
        "difference": difference,
        "difference_low": difference - apart,
        "difference_high": difference + apart,
    }


def _is_dose(curves: pd.DataFrame, name: str) -> bool:
    if not holds_numbers(curves, name) or curves[name].nunique() < 4:
        return False
    return kind_of(name, curves[name].dropna().to_numpy(np.float64)) == DOSE


def _dose_table(
    curves: pd.DataFrame, by: list[str], dose_name: str, measures: dict[str, Floats], status: Any
) -> tuple[pd.DataFrame, list[DoseSeries]]:
    others = [name for name in by if name != dose_name]
    names, dose = group_names(curves, others), numbers(curves, dose_name)
    stopped, rows, series = np.isin(status, [NO_GROWTH, DECLINE]), [], []
    for name in dict.fromkeys(names):
        own = (names == name) & ~np.isin(status, [TOO_FEW, IRREGULAR]) & np.isfinite(dose)
        if not own.any():
            continue
        mic = minimum_inhibitory(dose[own], ~stopped[own])
        for measure in (each for each in ("mu_max", "yield") if each in measures):
            response = np.where(stopped, 0.0, measures[measure])
            known = own & np.isfinite(response)
            curve = fit_doses(dose[known], response[known])
            series.append(DoseSeries(name, measure, dose[known], response[known], curve))
            ec50 = curve.ec50 if curve else np.nan
            spread = (
                np.exp(min(student_quantile(_TAIL, curve.spare) * curve.log_error, 50.0)) if curve else np.nan
            )
            notes = [] if curve else ["not halved within the tested doses"]
            if mic is None:
                notes.append(
                    "grows at the highest dose" if (~stopped[own]).any() else "no growth at any dose"
                )
            rows.append(
                curves[others].iloc[own.argmax()].to_dict()
                | {"measure": measure, "ec50": ec50, "ec50_low": ec50 / spread, "ec50_high": ec50 * spread}
                | {"slope": curve.slope if curve else np.nan, "mic": np.nan if mic is None else mic}
                | {"note": "; ".join(notes)}
            )
    return pd.DataFrame(rows), series
