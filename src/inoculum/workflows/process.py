"""`fit --states`: validate a process model on whole runs that it has not seen, then refit it on all of them."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.process.courses import even_times
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.record import Process, StateValidation, absent_species, band
from inoculum.models.process.vessel import Vessel, describe, spreads
from inoculum.models.regression import Interval
from inoculum.scoring.adequacy import Adequacy, adequacy, joint_bias
from inoculum.scoring.metrics import censored_as_met, clearly_better, score
from inoculum.validation.intervals import fit_variance, group_quantile
from inoculum.validation.process import (
    CURVE_POINTS,
    Contest,
    HeldOut,
    contest_for,
    hold_out,
    mean_course,
    scaled_misses,
    train,
)
from inoculum.workflows.process_study import ROLE_OPTIONS, ProcessStudy, prepare
from inoculum.workflows.request import FitRequest

_DESCRIBED = ("mass-balance", "lotka-volterra")  # their constants are worth showing, in the blend or not


@dataclass(frozen=True)
class Standing:
    """A family on the held-out runs. Errors are the mean over the states of RMSE / SD."""

    error: float
    one_step_error: float | None
    share: float
    beaten: bool  # whether the model is clearly better
    adequacy: dict[str, Adequacy]
    joint_bias: tuple[float | None, float | None]


@dataclass(frozen=True)
class ProcessResult:
    model: Process
    study: ProcessStudy
    curve_times: Floats  # runs × points, on the table's clock
    curves: Floats  # 3 × runs × points × states, from the held-out models; NaN for runs never held out
    standings: dict[str, Standing]  # by family, with "model" and the yardstick "mean"
    described: dict[str, Dynamics]
    failures: dict[str, str]

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.study.notes, *_role_notes(self.study, self.model.vessel))

    def interactions(self) -> pd.DataFrame | None:
        """The change in each row's growth rate for a unit of each column."""
        if (fitted := self.described.get("lotka-volterra")) is None:
            return None
        names = np.array(fitted.vessel.names)
        effects = pd.DataFrame(
            fitted.weights["interactions"], names[list(fitted.vessel.organisms)], names[fitted.vessel.order]
        )
        return effects.loc[
            names[sorted(fitted.vessel.organisms)],
            names[sorted(fitted.vessel.organisms) + fitted.vessel.metabolites],
        ]

    def summary(self) -> dict[str, Any]:
        setup, vessel, interactions = self.model.setup, self.model.vessel, self.interactions()
        balance = self.described.get("mass-balance")
        return {
            "family": self.model.model,
            "states": setup.names,
            "inputs": [each.name for each in setup.encoding.inputs if each.name != setup.encoding.time],
            "time": setup.encoding.time,
            "run": setup.encoding.run,
            "rows": len(self.study.data.rows),
            "roles": state_roles(vessel)
            | setup.flows.model_dump(include={"feed", "concentration", "volume", "dilution"}),
            "members": [
                each.model_dump(include={"family", "settings", "summary", "share"})
                for each in self.model.members
            ],
            "families": {name: each.error for name, each in self.standings.items()},
            "parameters": {each.name: each.value for each in balance.parameters} if balance else {},
            "standard_errors": {each.name: each.error for each in balance.parameters} if balance else {},
            "interactions": {} if interactions is None else interactions.to_dict("index"),
            "adequacy": {
                name: {
                    "states": {state: asdict(own) for state, own in each.adequacy.items()},
                    **dict(zip(("lambda", "lambda_critical"), each.joint_bias, strict=True)),
                }
                for name, each in self.standings.items()
                if name != "mean"
            },
        }


def state_roles(vessel: Vessel) -> dict[str, list[str]]:
    places = {"biomass": sorted(vessel.organisms), "substrate": [vessel.substrate], "oxygen": [vessel.oxygen]}
    return {role: [vessel.names[each] for each in own if each is not None] for role, own in places.items()}


def _role_notes(study: ProcessStudy, vessel: Vessel) -> list[str]:
    roles = {
        role: names
        for role, names in state_roles(vessel).items()
        if names and role not in study.request.settings
    }
    said = [
        f"{role} {', '.join(names) if len(names) < 7 else f'({len(names)} species)'}"
        for role, names in roles.items()
        if role == "biomass" or not vessel.is_community
    ]
    return (
        [f"Roles read from the data: {'; '.join(said)}. Set them with --biomass, --substrate and --oxygen."]
        if said
        else []
    )


def _pairs(study: ProcessStudy, predicted: Floats) -> tuple[Floats, Floats]:
    """The table's own scored readings and their predictions, as rows × states with NaN elsewhere."""
    data = study.data
    predicted = predicted[data.run, data.slot]
    scored = data.runs.scored[data.run, data.slot] & ~np.isnan(predicted + data.measured)
    observed = np.where(scored, data.measured, np.nan)
    return observed + study.setup.floors, censored_as_met(observed, predicted, data.side) + study.setup.floors


def _rmse(study: ProcessStudy, predicted: Floats) -> Floats:
    observed, met = _pairs(study, predicted)
    return np.asarray(np.sqrt(np.nanmean((observed - met) ** 2, axis=0)))


def _standing(
    study: ProcessStudy, vessel: Vessel, model: HeldOut, value: Floats, ahead: Floats | None, share: float
) -> Standing:
    runs, (observed, met) = study.data.runs, _pairs(study, value)
    spread, known = np.nanstd(observed, axis=0), ~np.isnan(observed)
    spread = np.where(spread > 0, spread, vessel.top)
    own, rival = (
        np.nansum(scaled_misses(runs, spreads(vessel, runs, 0.5), each) ** 2, axis=(1, 2))
        for each in (model.value, value)
    )
    tested = np.flatnonzero(~np.isnan(value[:, 0, 0]))
    states = [] if vessel.is_community else enumerate(vessel.names)
    return Standing(
        float(np.mean(_rmse(study, value) / spread)),
        None if ahead is None else float(np.mean(_rmse(study, ahead) / spread)),
        share,
        clearly_better(own[tested], rival[tested], tested),
        {
            name: adequacy(observed[known[:, state], state], met[known[:, state], state])
            for state, name in states
        },
        joint_bias(observed - met),
    )


def _validations(study: ProcessStudy, vessel: Vessel, held: HeldOut, mean: Floats) -> list[StateValidation]:
    data, (observed, met), found = study.data, _pairs(study, held.value), []
    if untested := np.array(vessel.names)[np.isnan(observed).all(axis=0)].tolist():
        raise InputError(
            f"No held-out run has a second value of '{untested[0]}' to score. Hold out other runs."
        )
    present = ~absent_species(vessel, data.runs.start)[data.run]
    for state, (ahead, plain) in enumerate(zip(_rmse(study, held.one_step), _rmse(study, mean), strict=True)):
        rows = ~np.isnan(observed[:, state])
        metrics = score(observed[rows, state], met[rows, state], study.request.tolerance)
        # An absent species is predicted without fail, which says nothing of the error where it is present.
        rows &= present[:, state] | ~(rows & present[:, state]).any()
        misses, doubts = (observed - met)[rows, state], held.doubts[data.run[rows], data.slot[rows], state]
        variances = fit_variance(misses, doubts, data.run[rows])
        multiplier, approximate = group_quantile(
            misses / np.sqrt(doubts @ variances + 1e-300), data.run[rows]
        )
        interval = Interval(variances=variances, multiplier=multiplier, approximate=approximate)
        found.append(
            StateValidation(metrics=metrics, one_step_rmse=ahead, mean_rmse=plain, interval=interval)
        )
    return found


def _attempt(study: ProcessStudy, candidate: ProcessFamily) -> Dynamics | str:
    try:
        return train(study.data.runs, study.roles, study.request.seed, candidate)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        return str(error)


def _refit(
    study: ProcessStudy, contest: Contest, weights: Floats, families: dict[str, HeldOut], work: Work
) -> tuple[list[Dynamics], dict[str, Dynamics]]:
    shown = {name: int(families[name].weights.argmax()) for name in _DESCRIBED if name in families}
    wanted = sorted({*np.flatnonzero(weights).tolist(), *shown.values()})
    results = work.run(
        "Fitting all runs", [partial(_attempt, study, contest.candidates[each]) for each in wanted]
    )
    fitted = {
        number: each for number, each in zip(wanted, results, strict=True) if isinstance(each, Dynamics)
    }
    if not (total := weights[list(fitted)].sum()):
        reason = next(each for each in results if isinstance(each, str))
        raise InputError(f"The model could not be fitted: {reason}. Try another --model.")
    members = [
        each.model_copy(update={"share": float(weights[number] / total)}) for number, each in fitted.items()
    ]
    return [each for each in members if each.share], {
        name: fitted[each] for name, each in shown.items() if each in fitted
    }


def fit_process(table: pd.DataFrame, request: FitRequest, work: Work) -> ProcessResult:
    study = prepare(table, request)
    runs, settings = (
        study.data.runs,
        {name: each for name, each in request.settings.items() if name not in ROLE_OPTIONS},
    )
    vessel = describe(runs, study.roles)
    contest = contest_for(request.model, settings, vessel)
    held, families, failures = hold_out(runs, study.roles, study.splits, contest, request.seed, work)
    members, described = _refit(study, contest, held.weights, families, work)
    mean = mean_course(runs, study.splits)
    states, standing = _validations(study, vessel, held, mean), partial(_standing, study, vessel, held)
    standings = {"model": standing(held.value, held.one_step, 1.0), "mean": standing(mean, None, 0.0)}
    for name, own in families.items():
        standings[name] = standing(
            own.value, own.one_step, sum(each.share for each in members if each.family == name)
        )
    model = Process(
        seed=request.seed,
        data_hash=study.data_hash,
        model=request.model,
        setup=study.setup,
        vessel=vessel,
        members=tuple(members),
        states=tuple(states),
        starts=np.array([runs.start.min(axis=0), runs.start.max(axis=0)]),
        unit=study.unit,
        groups=int(np.any([each.test for each in study.splits], axis=0).sum()),
        beats_mean=standings["mean"].beaten,
        volume_state=study.volume_state,
    )
    value, doubts = held.value[:, -CURVE_POINTS:], held.doubts[:, -CURVE_POINTS:]
    curves = (
        band(value, doubts, [each.interval for each in states], absent_species(vessel, runs.start))
        + study.setup.floors
    )
    times = even_times(runs, CURVE_POINTS) + study.data.origins[:, None]
    return ProcessResult(model, study, times, curves, standings, described, failures)
