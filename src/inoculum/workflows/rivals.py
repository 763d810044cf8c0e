"""Scores to set beside a fit's own: on shuffled rows, from repeated fits, and of a deep network's rivals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.engine.lstm import run_lstm, train_lstm
from inoculum.models.samples import Samples
from inoculum.models.table import family_class
from inoculum.scoring.metrics import Metrics, censored_as_met, score
from inoculum.validation.regression import Contest, HeldOut, hold_out, train_members
from inoculum.workflows.outcome import Trial
from inoculum.workflows.study import Study

_FEWEST_SHUFFLED = 50
_SHORTEST_RUN, _LONGEST_RUN = 5, 256


def scored(trial: Trial, predicted: Floats) -> Metrics | None:
    """Held-out predictions of the samples, row by row. None if a fit failed."""
    tested = np.any([each.test for each in trial.splits], axis=0)[trial.number]
    rows, own = trial.rows[tested], trial.samples.target.bounded(predicted[trial.number[tested]])
    observed, side = trial.readings.values[rows], trial.readings.side[rows]
    return score(observed, censored_as_met(observed, own, side)) if np.isfinite(own).all() else None


def shuffled_r2(study: Study, trial: Trial, contest: Contest, shares: Floats, work: Work) -> float | None:
    """The same model, trained on four fifths of the rows at random and scored on the rest, as papers do."""
    rows, seed, readings = trial.rows, study.request.seed, trial.readings
    if study.unit == "row" or len(rows) < max(_FEWEST_SHUFFLED, 2 * len(np.unique(trial.samples.group))):
        return None
    test, train = (
        np.sort(each) for each in np.split(np.random.default_rng(seed).permutation(rows), [len(rows) // 5])
    )
    parts = (each[train] for each in (study.raw, readings.values, readings.side, study.group))
    samples = Samples.collect(study.encoding, readings.target, *parts)[0].whole()
    try:
        members = train_members(samples, contest.candidates, shares, seed, work, train=contest.train)
    except InputError:
        return None
    raw, observed = samples.encoding.filled(study.raw[test]), readings.values[test]
    predicted = readings.target.bounded(sum(each.share * each.formula(raw)[:, 0] for each in members))
    return score(observed, censored_as_met(observed, predicted, readings.side[test])).r2


def repeated(
    trial: Trial, contest: Contest, first: HeldOut, seeds: Sequence[int], work: Work
) -> tuple[Metrics, ...]:
    """The whole validation again on the same folds, from other starting weights."""
    others = [
        hold_out(
            trial.samples, trial.splits, contest, seed, work, trial.curve_raw, f"Repeating the fit ({number})"
        )
        for number, seed in enumerate(seeds, 2)
    ]
    return tuple(filter(None, (scored(trial, each.predicted) for each in [first, *others] if others)))


def _lstm(study: Study, trial: Trial, run: Integers, step: Integers, train: Flags) -> Floats:
    """Every sample's prediction. The network reads all inputs in order, but only training targets."""
    part = trial.samples.part(train[: len(trial.samples.y)])
    inputs = np.zeros((run.max() + 1, step.max() + 1, part.encoding.width))
    targets = np.full((*inputs.shape[:2], 1), np.nan)
    inputs[run, step] = part.encoding.scaled(part.encoding.filled(study.raw[trial.rows]))
    standardised = (trial.readings.values[trial.rows] - part.centre) / part.spread
    targets[run, step, 0] = np.where(train[trial.number], standardised, np.nan)
    outputs = run_lstm(train_lstm(inputs, targets, decay=1e-3, seed=study.request.seed), inputs)[run, step, 0]
    return np.asarray(part.unstandardised(np.bincount(trial.number, outputs) / np.bincount(trial.number)))


def _by_lstm(study: Study, trial: Trial, work: Work) -> Floats | None:
    encoding, rows = study.encoding, trial.rows
    runs = pd.Series(np.zeros(len(rows)) if encoding.series else pd.factorize(study.runs[rows])[0])
    if not (encoding.time or study.unit == "run") or len(rows) < _SHORTEST_RUN * runs.nunique():
        return None
    when = pd.Series(encoding.times(study.table)[rows] if encoding.time else rows)
    piece, step = np.divmod(when.groupby(runs).rank(method="first").to_numpy(np.int64) - 1, _LONGEST_RUN)
    run = np.asarray(runs.groupby([runs, piece]).ngroup())
    fits = work.run(
        "Comparing with an LSTM",
        [partial(_lstm, study, trial, run, step, each.train) for each in trial.splits],
    )
    tests = [each.test[: len(trial.samples.y)] for each in trial.splits]
    return np.select(tests, fits, np.nan)


def with_deep_rivals(study: Study, trial: Trial, held: HeldOut, work: Work) -> HeldOut:
    """Add a fourth-degree polynomial and, where the rows are in sequence, an LSTM."""
    quartic, rivals, failures = Contest([family_class("polynomial")(degree=4)]), {}, {}
    try:
        stage = "Comparing with a polynomial"
        fitted = hold_out(
            trial.samples, trial.splits, quartic, study.request.seed, work, trial.curve_raw, stage
        )
        rivals["Fourth-degree polynomial"] = fitted.predicted
    except InputError:
        failures["Fourth-degree polynomial"] = "its terms cannot be told apart"
    if (lstm := _by_lstm(study, trial, work)) is not None:
        if scored(trial, lstm):
            rivals["LSTM"] = trial.samples.target.bounded(lstm)
        else:
            failures["LSTM"] = "its training diverged"
    return replace(held, families=held.families | rivals, failures=held.failures | failures)
