"""The data checks. Each is None or empty where it does not apply."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.models.regression import Response
from inoculum.scoring.metrics import censored_as_met
from inoculum.tables.targets import Readings
from inoculum.workflows.checks import statistics
from inoculum.workflows.checks.effects import Effects, design_effects
from inoculum.workflows.study import Study
from inoculum.workflows.transform import best_power, yeo_johnson

_FEWEST = 12  # values, for a test of their distribution or their order
_MOST_COMPARED = 40
_MOST_FITTED = 1500
_MOST_LAGS = 30


@dataclass(frozen=True)
class Normality:
    """Shapiro-Wilk's W and p for the target, for the held-out residuals, and for the target transformed."""

    w: float
    p: float
    skewness: float
    residuals_w: float
    residuals_p: float
    power: float
    transformed_w: float


@dataclass(frozen=True)
class Likeness:
    """Kolmogorov-Smirnov between two sets of the target's values."""

    one: str
    other: str
    distance: float
    p: float


@dataclass(frozen=True)
class Dependence:
    target: tuple[float, ...]  # the autocorrelation at lags 1 and up
    residuals: tuple[float, ...]
    durbin_watson: float
    rows: int


@dataclass(frozen=True)
class Absence:
    """The error on an experiment's rows, from a model trained without it and from one trained with it."""

    experiment: str
    left_out: float
    included: float


@dataclass(frozen=True)
class Checks:
    normality: Normality | None
    parts: tuple[Likeness, ...]  # each fold's test rows against its training rows
    experiments: tuple[Likeness, ...]  # every pair, the most alike first
    inflation: dict[str, float]
    dependence: Dependence | None
    absences: tuple[Absence, ...]  # the dearest first
    effects: Effects | None


def _normality(y: Floats, residuals: Floats) -> Normality | None:
    if len(residuals) < _FEWEST or len(np.unique(y)) < 5 or not np.ptp(residuals):
        return None
    power, skewness = best_power(y), float(np.mean((y - y.mean()) ** 3) / y.std() ** 3)
    transformed = statistics.shapiro_wilk(yeo_johnson(y, power))[0]
    return Normality(
        *statistics.shapiro_wilk(y), skewness, *statistics.shapiro_wilk(residuals), power, transformed
    )


def _parts(study: Study, values: Floats, held_out: pd.DataFrame) -> tuple[Likeness, ...]:
    found = []
    for number, (_, test) in enumerate(held_out.groupby("fold"), 1):
        train = ~np.isnan(values) & ~np.isin(study.group, test["group"])
        if study.unit == "period":
            train &= study.group < test["group"].min()
        if min(len(test), train.sum()) >= _FEWEST:
            tested = statistics.kolmogorov_smirnov(values[train], test["observed"].to_numpy())
            found.append(Likeness(f"Fold {number}", "its training part", *tested))
    return tuple(found)


def _experiments(study: Study, values: Floats) -> tuple[Likeness, ...]:
    """Points along a curve are no sample of a distribution, so curves are not compared."""
    if not study.encoding.run or (study.encoding.time and study.unit != "run"):
        return ()
    runs = {
        str(run): np.asarray(each) for run, each in pd.Series(values).dropna().groupby(pd.Series(study.runs))
    }
    runs = {run: each for run, each in runs.items() if len(each) >= _FEWEST}
    pairs = combinations(runs if len(runs) <= _MOST_COMPARED else (), 2)
    found = [Likeness(a, b, *statistics.kolmogorov_smirnov(runs[a], runs[b])) for a, b in pairs]
    return tuple(sorted(found, key=lambda each: each.distance))


def _inflation(study: Study) -> dict[str, float]:
    varied = {column: each.title for column, each in study.encoding.numeric.items() if each.low < each.high}
    if not 2 <= len(varied) < len(study.raw) - 1:
        return {}
    factors = statistics.variance_inflation(study.encoding.filled(study.raw)[:, list(varied)])
    return dict(sorted(zip(varied.values(), factors.tolist(), strict=True), key=lambda each: -each[1]))


def _dependence(study: Study, held_out: pd.DataFrame) -> Dependence | None:
    """Along time, or along a run's rows where its inputs change."""
    encoding, rows = study.encoding, held_out["row"].to_numpy()
    if not (encoding.time or study.unit == "run"):
        return None
    run = np.zeros(len(rows), np.int64) if encoding.series else pd.factorize(held_out["run"])[0]
    when = encoding.times(study.table)[rows] if encoding.time else rows
    # Replicates at one time have no order.
    points = held_out[["observed", "predicted"]].groupby([run, when]).mean()
    run, observed = points.index.get_level_values(0).to_numpy(), points["observed"].to_numpy()
    if (length := int(np.median(np.bincount(run)))) < _FEWEST:
        return None
    residuals, lags = observed - points["predicted"].to_numpy(), min(length // 3, _MOST_LAGS)
    own, left = (
        tuple(statistics.autocorrelation(each, run, lags).tolist()) for each in (observed, residuals)
    )
    return Dependence(own, left, statistics.durbin_watson(residuals, run), len(points))


def _absences(study: Study, response: Response, held_out: pd.DataFrame) -> tuple[Absence, ...]:
    groups = held_out["group"].nunique()
    if study.unit not in ("run", "condition") or not 3 <= groups <= min(len(held_out) / 2, _MOST_FITTED / 10):
        return ()
    # A search's model is never trained on its hold-out, so there is nothing to compare.
    if not np.isin(held_out["group"], response.training.group).all():
        return ()
    some = held_out.sample(frac=1, random_state=0).groupby("group").head(_MOST_FITTED // groups).sort_index()
    observed, side = some["observed"].to_numpy(), some["side"].to_numpy()
    fitted = response.expected(study.encoding.filled(study.raw[some["row"]]))[:, 0]
    squares = [
        (observed - censored_as_met(observed, each, side)) ** 2
        for each in (some["predicted"].to_numpy(), fitted)
    ]
    errors = pd.DataFrame(np.column_stack(squares)).groupby(some["group"].to_numpy()).mean() ** 0.5
    runs = [list(each) for each in held_out.groupby("group")["run"].unique()]
    names = [str(each[0]) + f" and {len(each) - 1} more" * (len(each) > 1) for each in runs]
    found = [Absence(name, *each) for name, each in zip(names, errors.to_numpy().tolist(), strict=True)]
    return tuple(sorted(found, key=lambda each: each.included - each.left_out))


def check_data(study: Study, readings: Readings, response: Response, held_out: pd.DataFrame) -> Checks:
    values, measured = readings.values, held_out[held_out["side"] == 0]
    return Checks(
        _normality(
            values[~np.isnan(values) & (readings.side == 0)],
            (measured["observed"] - measured["predicted"]).to_numpy(),
        ),
        _parts(study, values, held_out),
        _experiments(study, values),
        _inflation(study),
        _dependence(study, held_out),
        _absences(study, response, held_out),
        design_effects(study, readings),
    )
