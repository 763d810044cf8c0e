"""What held-out runs say of a process model: its errors and intervals, and how its rivals did."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.models.process.record import StateValidation, absent_species, worth_scoring
from inoculum.models.process.vessel import Vessel, spreads
from inoculum.models.regression import Interval
from inoculum.scoring.adequacy import Adequacy, adequacy, joint_bias
from inoculum.scoring.metrics import censored_as_met, clearly_better, score
from inoculum.validation.intervals import fit_variance, group_quantile
from inoculum.validation.process import HeldOut, scaled_misses
from inoculum.workflows.process.study import ProcessStudy


@dataclass(frozen=True)
class Standing:
    """A family on the held-out runs. Errors are the mean over the states of RMSE / SD."""

    error: float
    one_step_error: float | None
    share: float
    beaten: bool  # whether the model is clearly better
    adequacy: dict[str, Adequacy]
    joint_bias: tuple[float | None, float | None]


def _pairs(study: ProcessStudy, vessel: Vessel, predicted: Floats) -> tuple[Floats, Floats]:
    """The table's own scored readings and their predictions, as rows × states with NaN elsewhere."""
    data = study.data
    predicted = predicted[data.run, data.slot]
    scored = worth_scoring(vessel, data, ~np.isnan(predicted))
    observed = np.where(scored, data.measured, np.nan)
    return observed + study.setup.floors, censored_as_met(observed, predicted, data.side) + study.setup.floors


def _rmse(study: ProcessStudy, vessel: Vessel, predicted: Floats) -> Floats:
    observed, met = _pairs(study, vessel, predicted)
    return np.asarray(np.sqrt(np.nanmean((observed - met) ** 2, axis=0)))


def standing_of(
    study: ProcessStudy, vessel: Vessel, model: HeldOut, value: Floats, ahead: Floats | None, share: float
) -> Standing:
    runs, (observed, met) = study.data.runs, _pairs(study, vessel, value)
    spread, known = np.nanstd(observed, axis=0), ~np.isnan(observed)
    spread = np.where(spread > 0, spread, vessel.top)
    own, rival = (
        np.nansum(scaled_misses(runs, spreads(vessel, runs, 0.5), each) ** 2, axis=(1, 2))
        for each in (model.value, value)
    )
    tested = np.flatnonzero(~np.isnan(value[:, 0, 0]))
    states = enumerate(() if vessel.is_community else vessel.names)
    return Standing(
        float(np.mean(_rmse(study, vessel, value) / spread)),
        None if ahead is None else float(np.mean(_rmse(study, vessel, ahead) / spread)),
        share,
        clearly_better(own[tested], rival[tested], tested),
        {
            name: adequacy(observed[known[:, state], state], met[known[:, state], state])
            for state, name in states
        },
        joint_bias(observed - met),
    )


def validate_states(
    study: ProcessStudy, vessel: Vessel, held: HeldOut, mean: Floats
) -> list[StateValidation]:
    data, (observed, met), found = study.data, _pairs(study, vessel, held.value), []
    if untested := np.array(vessel.names)[np.isnan(observed).all(axis=0)].tolist():
        raise InputError(
            f"No held-out run has a second value of '{untested[0]}' to score. Hold out other runs."
        )
    present = ~absent_species(vessel, data.runs.start)[data.run]
    ahead, plain = _rmse(study, vessel, held.one_step), _rmse(study, vessel, mean)
    for state in range(len(vessel.names)):
        rows = ~np.isnan(observed[:, state])
        metrics = score(observed[rows, state], met[rows, state], study.request.tolerance)
        # A species that starts absent gets no band, even if it turned up later.
        rows &= present[:, state] | ~(rows & present[:, state]).any()
        misses, doubts = (observed - met)[rows, state], held.doubts[data.run[rows], data.slot[rows], state]
        variances = fit_variance(misses, doubts, data.run[rows])
        multiplier, approximate = group_quantile(
            misses / np.sqrt(doubts @ variances + 1e-300), data.run[rows]
        )
        interval = Interval(variances=variances, multiplier=multiplier, approximate=approximate)
        found.append(
            StateValidation(
                metrics=metrics, one_step_rmse=ahead[state], mean_rmse=plain[state], interval=interval
            )
        )
    return found
