"""`fit --states`: validate a process model on runs that it has not seen, then refit it on all of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed
from inoculum.common.work import Work
from inoculum.models.process.courses import even_times
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.record import Process, absent_species, band
from inoculum.models.process.vessel import Vessel, describe
from inoculum.validation.process import (
    CURVE_POINTS,
    Contest,
    HeldOut,
    contest_for,
    hold_out,
    mean_course,
    train,
)
from inoculum.workflows.process.evidence import Standing, standing_of, validate_states
from inoculum.workflows.process.study import ROLE_OPTIONS, ProcessStudy, prepare
from inoculum.workflows.request import FitRequest

_DESCRIBED = ("mass-balance", "lotka-volterra")  # their constants are worth showing, in the blend or not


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
        vessel, names = fitted.vessel, np.array(fitted.vessel.names)
        effects = pd.DataFrame(fitted.weights["interactions"], list(vessel.organisms), vessel.order)
        species = sorted(set(vessel.organisms) - set(vessel.unseen))
        sources = species + [each for each in vessel.metabolites if each not in vessel.unseen]
        return pd.DataFrame(effects.loc[species, sources].to_numpy(), names[species], names[sources])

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
    places: dict[str, Sequence[int | None]] = {
        "biomass": sorted(vessel.organisms),
        "substrate": [vessel.substrate],
        "oxygen": [vessel.oxygen],
    }
    return {role: [vessel.names[each] for each in own if each is not None] for role, own in places.items()}


def _role_notes(study: ProcessStudy, vessel: Vessel) -> list[str]:
    said = []
    for role, names in state_roles(vessel).items():
        if names and role not in study.request.settings and (role == "biomass" or not vessel.is_community):
            taken = f"is taken as the {role}" if len(names) == 1 else "are taken as species"
            said.append(f"{listed(names)} {taken}. Change that with --{role}.")
    return said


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
    runs = study.data.runs
    settings = {name: each for name, each in request.settings.items() if name not in ROLE_OPTIONS}
    vessel = describe(runs, study.roles)
    contest = contest_for(request.model, settings, vessel)
    held, families, failures = hold_out(runs, study.roles, study.splits, contest, request.seed, work)
    members, described = _refit(study, contest, held.weights, families, work)
    mean = mean_course(runs, study.splits)
    states, standing = validate_states(study, vessel, held, mean), partial(standing_of, study, vessel, held)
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
    )
    value, doubts = held.value[:, -CURVE_POINTS:], held.doubts[:, -CURVE_POINTS:]
    curves = (
        band(value, doubts, [each.interval for each in states], absent_species(vessel, runs.start))
        + study.setup.floors
    )
    times = even_times(runs, CURVE_POINTS) + study.data.origins[:, None]
    return ProcessResult(model, study, times, curves, standings, described, failures)
