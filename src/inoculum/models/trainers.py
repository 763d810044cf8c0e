"""The chemostat paper's way to train a perceptron: online backpropagation, and trying settings in turn."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.engine.descent import Schedule, descend, respond
from inoculum.engine.layers import Topology
from inoculum.models.family import Family, FitError
from inoculum.models.samples import Samples
from inoculum.scoring.metrics import censored_as_met
from inoculum.scoring.splits import FOLDS, deal_groups

F = TypeVar("F", bound=Family)
_CENSORED_STAGES = 10
_MOST_REPEATS = 20


def backpropagate(
    topology: Topology, start: Array, samples: Samples, y: Floats, schedule: Schedule, seed: int
) -> Floats:
    """Present the rows one at a time, in a shuffled order. `y` lies within 0 to 1.

    The weights taken and given are those of plain logistic units: the saturation is multiplied in.
    """
    repeats = np.minimum(np.round(samples.count / samples.count.min()), _MOST_REPEATS).astype(np.int64)
    order = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(y)), repeats))
    x, wanted, side = samples.x[order], y[order, None], samples.side[order, None]
    weights = np.array(start, np.float64) / schedule.hidden_gain
    # A reading beyond a limit sits out each stage that the network begins on the right side of it.
    stages = min(_CENSORED_STAGES, schedule.epochs) if side.any() else 1
    rates = np.linspace(schedule.rate, schedule.last_rate, stages + 1)
    for stage in range(stages):
        met = side * (respond(topology, weights, x, schedule) - wanted) > 0
        part = schedule._replace(
            epochs=schedule.epochs // stages, rate=rates[stage], last_rate=rates[stage + 1]
        )
        weights = descend(topology, weights, x, np.where(met, np.nan, wanted), part).weights
    return weights * schedule.hidden_gain


def _inner_error(family: Family, samples: Samples, seed: int) -> float:
    fold, predicted = deal_groups(samples.group, FOLDS, seed), np.empty(len(samples.y))
    for each in np.unique(fold):
        part = samples.part(fold != each)
        predicted[fold == each] = family.train(part, seed).formula(samples.raw[fold == each])[:, 0]
    met = censored_as_met(samples.y, samples.target.bounded(predicted), samples.side)
    return float(np.sqrt(np.average((samples.y - met) ** 2, weights=samples.count)))


def first_to_meet(settings: Sequence[F], goal: float, samples: Samples, seed: int) -> tuple[F, float]:
    """The first settings whose RMSE on groups held out of `samples` is within `goal`, or else the best."""
    if len(np.unique(samples.group)) < 2:
        raise FitError("--target-error needs at least three experiments, to hold some out")
    errors = []
    for each in settings:
        errors.append(_inner_error(each, samples, seed))
        if errors[-1] <= goal:
            break
    return settings[int(np.argmin(errors))], min(errors)
