"""Process families judged on held-out runs, each running freely from its first state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.family import FitError, with_settings
from inoculum.models.process.courses import blended, even_times, free_course, one_step
from inoculum.models.process.family import FAMILIES, Dynamics, ProcessFamily, family_class
from inoculum.models.process.runs import Runs
from inoculum.models.process.vessel import Roles, Vessel, describe, spreads
from inoculum.scoring.metrics import censored_as_met
from inoculum.scoring.splits import Split
from inoculum.validation.blending import best_one, stacked
from inoculum.validation.nested import cross_fit

CURVE_POINTS = 60
GROWTH_LAWS = ("monod", "haldane", "contois")
_BALANCE = "mass-balance"


@dataclass(frozen=True)
class Contest:
    """Candidates that are not `entered` are there only to be compared with."""

    candidates: Sequence[ProcessFamily]
    priors: Floats
    entered: Flags

    def of(self, family: str) -> Flags:
        return np.array([each.name == family for each in self.candidates])


@dataclass(frozen=True)
class HeldOut:
    """Runs × rows × states, NaN for runs never held out. `value` has a curve's points after the rows."""

    value: Floats
    doubts: Floats
    one_step: Floats
    weights: Floats  # of the candidates, for the model that is refitted on everything


def contest_for(model: str, settings: Mapping[str, Any], vessel: Vessel) -> Contest:
    if model == "auto":
        if settings:
            raise InputError(
                f"--{next(iter(settings)).replace('_', '-')} is no option of the auto model. "
                "Check its spelling, or name the family that it belongs to with --model."
            )
        own = [
            pair
            for name, entry in FAMILIES.items()
            if entry.in_auto
            for pair in family_class(name).candidates(vessel)
        ]
        rivals = []
    else:
        name, settings = (
            (_BALANCE, {**settings, "growth": model}) if model in GROWTH_LAWS else (model, settings)
        )
        family = family_class(name)
        # With no candidates the family does not apply, and its own `train` says why.
        pairs = family.candidates(vessel) or [(family(), 1.0)]
        own = list({with_settings(each, settings, name): prior for each, prior in pairs}.items())
        rivals = family_class("neuro-fuzzy" if name == _BALANCE else _BALANCE).candidates(vessel)
    candidates, priors = zip(*own, *rivals, strict=True)
    return Contest(candidates, np.array(priors), np.arange(len(priors)) < len(own))


def train(runs: Runs, roles: Roles, seed: int, candidate: ProcessFamily) -> Dynamics:
    """Open roles and all scales are read from these runs alone."""
    return candidate.train(runs, describe(runs, roles), seed)


def _predict(
    runs: Runs,
    roles: Roles,
    seed: int,
    outer: frozenset[bytes],
    candidate: ProcessFamily,
    chosen: Flags,
    wanted: Flags,
) -> Floats:
    """Runs × (rows + a curve's points) × states × (`free_course`'s three, and one step ahead).

    An inner split serves only to weigh the candidates, so it gets the free run alone.
    """
    member, new, rows = (
        train(runs.take(chosen), roles, seed, candidate),
        runs.take(wanted),
        runs.time.shape[1],
    )
    found, own = np.zeros((len(new), rows + CURVE_POINTS, len(roles.names), 4)), slice(new.time.shape[1])
    if chosen.tobytes() in outer:
        found[..., :3] = free_course(
            member, new, np.hstack([runs.time[wanted], even_times(new, CURVE_POINTS)]), rough=True
        )
        found[:, own, :, 3] = one_step(member, new, found[:, own, :, 0])
    else:
        found[:, own, :, 0] = member.course(new, rough=True)
    if not np.isfinite(found).all():
        raise FitError("a held-out run could not be simulated")
    return found.astype(np.float32)


def scaled_misses(runs: Runs, spread: Floats, predicted: Floats) -> Floats:
    """Residuals over their spreads for .. × runs × rows × states, with zeros where nothing is scored."""
    met = censored_as_met(runs.states, predicted[..., : runs.time.shape[1], :], runs.side)
    return np.where(runs.scored, (runs.states - met) / spread[:, None], 0.0)


def _weigh(
    runs: Runs, roles: Roles, priors: Floats, choose: bool, found: Floats, rows: Flags, running: Flags
) -> Floats:
    if not rows.any():
        return best_one(-priors[:, None], running) if choose else priors * running / (priors @ running)
    judged = runs.take(rows)
    # Half way between pooled errors, which dilute runs hardly enter, and each run's relative errors.
    misses = scaled_misses(judged, spreads(describe(judged, roles), judged, 0.5), found[..., 0])[
        :, judged.scored
    ]
    if choose:
        # A rival must win by a tenth over a likelier one.
        return best_one(misses**2 * priors[:, None] ** -0.3, running)
    # Far from the training runs a poor candidate is poorer still, so its prior is cut as well.
    errors = np.where(running, np.sqrt(np.mean(misses**2, axis=1)) + 1e-12, np.inf)
    return stacked(misses, np.nonzero(judged.scored)[0], priors * (errors.min() / errors) ** 4)


def hold_out(
    runs: Runs, roles: Roles, splits: Sequence[Split], contest: Contest, seed: int, work: Work
) -> tuple[HeldOut, dict[str, HeldOut], dict[str, str]]:
    """The model, each family by itself, and why any family failed."""
    predict = partial(_predict, runs, roles, seed, frozenset(each.train.tobytes() for each in splits))
    fits, rows = cross_fit(splits, contest.candidates, predict, work), runs.time.shape[1]

    def blend(among: Flags) -> HeldOut:
        # Growth laws are rivals, and a blend of them has no constants to show.
        choose = bool((contest.of(_BALANCE) >= among).all())
        found = fits.blend(partial(_weigh, runs, roles, contest.priors, choose), among)
        value, doubts = blended(fits.outer[among, ..., :3], found.row_weights[among])
        value[~fits.tested] = np.nan
        return HeldOut(value, doubts, found.predictions[:, :rows, :, 3], found.weights)

    model, families, failures = blend(contest.entered), {}, {}
    for name in dict.fromkeys(each.name for each in contest.candidates):
        try:
            families[name] = blend(contest.of(name))
        except InputError:
            reasons = (why for number, why in fits.failures.items() if contest.of(name)[number])
            failures[name] = next(reasons, "its predictions are not finite")
    return model, families, failures


def mean_course(runs: Runs, splits: Sequence[Split]) -> Floats:
    """The yardstick: at each time, the mean of the training runs, whatever their starts and inputs."""
    found = np.full(runs.states.shape, np.nan)
    for split in splits:
        for state in range(runs.start.shape[1]):
            known = ~np.isnan(runs.states[..., state]) & split.train[:, None]
            trained = np.flatnonzero(known.any(axis=1))
            courses = (
                np.interp(
                    runs.time[split.test], runs.time[run, known[run]], runs.states[run, known[run], state]
                )
                for run in trained
            )
            found[split.test, :, state] = sum(courses) / max(len(trained), 1)
    return found
