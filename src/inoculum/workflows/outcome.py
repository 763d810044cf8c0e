"""A regression model with the evidence for it: what `fit` and `search` both end in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.member import Member
from inoculum.models.regression import Interval, Regression, Response, Training, Validation
from inoculum.models.samples import Samples, distinct_rows
from inoculum.models.table import family_class
from inoculum.scoring.metrics import Metrics, censored_as_met, clearly_better, score
from inoculum.scoring.splits import Split
from inoculum.tables.targets import Readings
from inoculum.validation.intervals import degrees_of_freedom, fit_variance, group_quantile
from inoculum.validation.regression import Contest, HeldOut, hold_out
from inoculum.workflows.checks.data import Checks, check_data
from inoculum.workflows.study import Study

MOST_CURVES = 96
_CURVE_POINTS = 30


@dataclass(frozen=True)
class Trial:
    """One target's samples and splits. The masks cover the samples, then the points of the curves to draw."""

    readings: Readings
    samples: Samples
    rows: Integers  # the study's rows that have this target
    number: Integers  # the sample that each of those became
    curve_raw: Floats
    curve_of: Integers  # for each curve point, a sample with its condition
    splits: list[Split]


@dataclass(frozen=True)
class Standing:
    """A family, or a yardstick, on the same held-out rows as the model."""

    family: str
    rmse: float
    r2: float | None
    share: float
    beaten: bool  # whether the model is clearly better


@dataclass(frozen=True)
class Evidence:
    """For one target, in modelled units.

    `held_out` has the study's `row`, `run`, `group`, `fold`, `observed`, `side`, `predicted`, `low`, `high`.
    `curves` has `group`, `time`, `predicted`, `low` and `high`, from the same held-out models.
    """

    response: Response
    held_out: pd.DataFrame
    curves: pd.DataFrame
    standings: tuple[Standing, ...]
    failures: dict[str, str]
    shuffled_r2: float | None = None
    repeats: tuple[Metrics, ...] = ()  # of the same fit from other seeds
    sizes: dict[str, Metrics | None] = field(default_factory=dict)  # of the deep networks that were tried


@dataclass(frozen=True)
class FitResult:
    model: Regression
    study: Study
    evidence: tuple[Evidence, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.study.notes

    @cached_property
    def checks(self) -> tuple[Checks, ...]:
        pairs = zip(self.study.readings, self.evidence, strict=True)
        return tuple(
            check_data(self.study, readings, each.response, each.held_out) for readings, each in pairs
        )

    def summary(self) -> dict[str, Any]:
        encoding = self.model.encoding
        return {
            "family": self.model.model,
            "inputs": list(
                dict.fromkeys(each.name for each in encoding.inputs if each.name != encoding.time)
            ),
            "time": encoding.time,
            "run": encoding.run,
            "rows": len(self.study.table),
            "members": {
                each.target.name: [
                    member.model_dump(exclude={"formula", "weights"}) for member in each.members
                ]
                for each in self.model.responses
            },
            "families": {
                each.response.target.name: {standing.family: standing.rmse for standing in each.standings}
                for each in self.evidence
            },
            "checks": {
                each.response.target.name: {
                    "shuffled_r2": each.shuffled_r2,
                    "repeats": [{"rmse": own.rmse, "r2": own.r2} for own in each.repeats],
                    "sizes": {name: own and own.rmse for name, own in each.sizes.items()},
                    **asdict(checks),
                }
                for each, checks in zip(self.evidence, self.checks, strict=True)
            },
        }


def set_trial(study: Study, readings: Readings, splits: Sequence[Split] | None = None) -> Trial:
    samples, rows, number = study.samples(readings)
    splits = splits or study.splits(samples)
    curve_of, times = _curve_points(study, samples, np.any([each.test for each in splits], axis=0))
    curve_raw = samples.raw[curve_of]
    curve_raw[:, study.encoding.time_column or 0] = times
    every = np.r_[np.arange(len(samples.y)), curve_of]

    def widened(split: Split, inner: bool) -> Split:
        test = split.test[every] & (np.arange(len(every)) < len(samples.y) if inner else True)
        return Split(split.train[every], test, tuple(widened(each, True) for each in split.inner))

    return Trial(
        readings, samples, rows, number, curve_raw, curve_of, [widened(each, False) for each in splits]
    )


def _curve_points(study: Study, samples: Samples, tested: Flags) -> tuple[Integers, Floats]:
    """A grid of times through each tested group that has one setting."""
    time, which, times = study.encoding.time_column, [], []
    groups = np.unique(samples.group[tested & (time is not None and study.unit != "row")])
    for each in groups[:MOST_CURVES]:
        own = np.flatnonzero(samples.group == each)
        if len(distinct_rows(samples.raw[own][:, study.encoding.condition_columns])[0]) == 1:
            which += [own[0]] * _CURVE_POINTS
            times += list(
                np.linspace(samples.raw[own, time].min(), samples.raw[own, time].max(), _CURVE_POINTS)
            )
    return np.array(which, np.int64), np.array(times)


def _yardsticks(trial: Trial, seed: int, work: Work) -> dict[str, Floats]:
    """Held-out predictions of the training mean and of a plain quadratic."""
    samples, count = trial.samples, len(trial.samples.y)
    splits = [Split(each.train[:count], each.test[:count]) for each in trial.splits]
    found = {"mean": np.full(count, np.nan)}
    for each in splits:
        found["mean"][each.test] = np.average(samples.y[each.train], weights=samples.count[each.train])
    try:
        quadratic = Contest([family_class("polynomial")(degree=2)])
        held = hold_out(samples, splits, quadratic, seed, work, samples.raw[:0], "Comparing with a quadratic")
    except InputError:
        return found
    return found | {"quadratic": held.predicted}


def weigh_evidence(
    study: Study, trial: Trial, held: HeldOut, members: Sequence[Member], work: Work
) -> Evidence:
    """Score the held-out predictions row by row, set the intervals by them, and compare with the rivals."""
    samples, target = trial.samples, trial.readings.target
    tested = ~np.isnan(held.predicted[trial.number])
    rows, number = trial.rows[tested], trial.number[tested]
    observed, side, group = trial.readings.values[rows], trial.readings.side[rows], study.group[rows]
    met = censored_as_met(observed, held.predicted[number], side)
    metrics = score(observed, met, study.request.tolerance, target.log10_per_unit)
    standings = {}
    for name, rival in (held.families | _yardsticks(trial, study.request.seed, work)).items():
        rival_met = censored_as_met(observed, rival[number], side)
        own = score(observed, rival_met)
        share = sum(member.share for member in members if member.family == name)
        beaten = clearly_better((observed - met) ** 2, (observed - rival_met) ** 2, group)
        standings[name] = Standing(name, own.rmse, own.r2, share, beaten)
    interval = _interval(observed - met, held.doubts[number], group, side)
    quadratic = standings.get("quadratic")
    validation = Validation(
        unit=study.unit,
        groups=len(np.unique(group)),
        optimistic=study.optimistic,
        metrics=metrics,
        mean_rmse=standings["mean"].rmse,
        quadratic_rmse=quadratic.rmse if quadratic else None,
        # A held-out mean leans away from what it leaves out, so beating it is not enough by itself.
        beats_mean=standings["mean"].beaten and (metrics.r2 or 0.0) > 0.1,
        beats_quadratic=bool(quadratic and quadratic.beaten),
    )
    training = Training.of(samples.whole())
    response = Response(
        target=target, members=tuple(members), interval=interval, validation=validation, training=training
    )
    half = interval.half_width(held.doubts)
    band = pd.DataFrame(
        {
            "predicted": held.predicted,
            "low": target.bounded(held.predicted - half),
            "high": target.bounded(held.predicted + half),
        }
    )
    fold = np.argmax([each.test[number] for each in trial.splits], axis=0)
    points = band.iloc[number].assign(
        row=rows, run=study.runs[rows], group=group, fold=fold, observed=observed, side=side
    )
    times = trial.curve_raw[:, study.encoding.time_column or 0]
    curves = band.iloc[len(samples.y) :].assign(group=samples.group[trial.curve_of], time=times)
    ranked = tuple(sorted(standings.values(), key=lambda each: each.rmse))
    return Evidence(
        response, points.reset_index(drop=True), curves.reset_index(drop=True), ranked, held.failures
    )


def _interval(misses: Floats, doubts: Floats, group: Integers, side: Integers) -> Interval:
    # A limit that the prediction respects says nothing of the error's size, and would narrow the interval.
    telling = (side == 0) | (misses != 0) if (misses != 0).any() else np.ones(len(side), bool)
    misses, doubts, group = misses[telling], doubts[telling], group[telling]
    variances = fit_variance(misses, doubts, group)
    scaled = misses / np.sqrt(doubts @ variances + 1e-300)
    multiplier, approximate = group_quantile(scaled, group, degrees_of_freedom(scaled, group))
    return Interval(variances=variances, multiplier=multiplier, approximate=approximate)


def conclude(study: Study, model: str, evidence: Sequence[Evidence]) -> FitResult:
    responses = tuple(each.response for each in evidence)
    record = Regression(
        seed=study.request.seed,
        data_hash=study.data_hash,
        model=model,
        encoding=study.encoding,
        responses=responses,
    )
    return FitResult(record, study, tuple(evidence))
