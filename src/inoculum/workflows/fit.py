"""The main job: validate a regression on unseen experiments, then refit it on everything."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from inoculum.common.work import Work
from inoculum.models.samples import Samples
from inoculum.validation.contests import contest_for
from inoculum.validation.regression import Contest, hold_out, train_members
from inoculum.workflows.design.factors import read_factor
from inoculum.workflows.outcome import Evidence, FitResult, Trial, conclude, set_trial, weigh_evidence
from inoculum.workflows.request import FitRequest
from inoculum.workflows.rivals import repeated, scored, shuffled_r2, with_deep_rivals
from inoculum.workflows.study import Study, prepare
from inoculum.workflows.transform import transformed


def _contest(model: str, settings: Mapping[str, Any], samples: Samples) -> Contest:
    """A deep network's depth and width may be lists, which are searched in every combination."""
    sizes = {
        name: read_factor(name, settings[name], "The setting").levels
        for name in ("depth", "width")
        if model == "deep" and name in settings
    }
    grid = [{**settings, **dict(zip(sizes, each, strict=True))} for each in product(*sizes.values())]
    contests = [contest_for(model, each, samples) for each in grid]
    return replace(contests[0], candidates=[each for contest in contests for each in contest.candidates])


def _evidence(study: Study, trial: Trial, work: Work) -> Evidence:
    request, whole, stage = study.request, trial.samples.whole(), f"Validating {trial.readings.target.name}"
    options, seed = request.options, request.seed
    contest = transformed(_contest(request.model, request.family_settings, whole), options.transform)
    held = hold_out(trial.samples, trial.splits, contest, seed, work, trial.curve_raw, stage)
    members = train_members(whole, contest.candidates, held.weights, seed, work, train=contest.train)
    sizes = {}
    if request.model == "deep" and held.candidates is not None:
        pairs = zip(contest.candidates, held.candidates, strict=True)
        sizes = {str(each): scored(trial, predicted) for each, predicted in pairs}
        held = with_deep_rivals(study, trial, held, work)
    return replace(
        weigh_evidence(study, trial, held, members, work),
        shuffled_r2=shuffled_r2(study, trial, contest, held.weights, work),
        repeats=repeated(trial, contest, held, range(seed + 1, seed + options.repeats), work),
        sizes=sizes,
    )


def fit_regression(table: pd.DataFrame, request: FitRequest, work: Work) -> FitResult:
    study = prepare(table, request)
    trials = [set_trial(study, readings) for readings in study.readings]
    return conclude(study, request.model, [_evidence(study, trial, work) for trial in trials])
