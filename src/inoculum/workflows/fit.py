"""The main job: validate a regression on unseen experiments, then refit it on everything."""

import pandas as pd

from inoculum.common.work import Work
from inoculum.validation.contests import contest_for
from inoculum.validation.regression import hold_out, train_members
from inoculum.workflows.outcome import FitResult, conclude, set_trial, weigh_evidence
from inoculum.workflows.request import FitRequest
from inoculum.workflows.study import prepare


def fit_regression(table: pd.DataFrame, request: FitRequest, work: Work) -> FitResult:
    study, evidence = prepare(table, request), []
    for trial in [set_trial(study, readings) for readings in study.readings]:
        whole, stage = trial.samples.whole(), f"Validating {trial.readings.target.name}"
        contest = contest_for(request.model, request.settings, whole)
        held = hold_out(trial.samples, trial.splits, contest, request.seed, work, trial.curve_raw, stage)
        members = train_members(whole, contest.candidates, held.weights, request.seed, work)
        evidence.append(weigh_evidence(study, trial, held, members, work))
    return conclude(study, request.model, evidence)
