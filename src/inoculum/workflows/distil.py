"""One small network that imitates a model across its tested range, and how far it strays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.engine.activations import LINEAR, TANH
from inoculum.engine.layers import Topology
from inoculum.engine.networks import mean_squared_errors, pack_rows, starting_weights, train_networks
from inoculum.models.classifier import Classifier
from inoculum.models.classifiers.odds import is_known, softmax
from inoculum.models.formula import Formula
from inoculum.models.regression import Regression
from inoculum.models.tracing import trace
from inoculum.tables.encoding import Category, Encoding

SIZES = (3, 5, 8, 12, 20)
MOST_HIDDEN = 200
_POINTS = 3000
_RESTARTS = 4
_SHARE_OF_ERROR = 0.2  # straying by this much of the held-out RMSE adds 2% to it
_CHANCE_ENOUGH = 0.01
_LEAST_CHANCE = 1e-3
_GAPS = 0.1  # the share of tests left undone among the points


@dataclass(frozen=True)
class Deviation:
    rms: float
    largest: float


@dataclass(frozen=True)
class Distilled:
    """`deviations` are from the full model, at points that the network was not trained or chosen on."""

    formula: Formula
    hidden: int
    deviations: dict[str, Deviation]  # in modelled units by target, or of the probabilities

    @property
    def statement(self) -> str:
        strays = "; ".join(
            f"{name} by {each.rms:.2g} RMS and at most {each.largest:.2g}"
            for name, each in self.deviations.items()
        )
        return (
            f"This is a compact network of {self.hidden} hidden units that imitates the full model. "
            f"At {_POINTS:,} random points in the tested range it deviates in {strays}."
        )


def _box(encoding: Encoding, random: np.random.Generator) -> Floats:
    """Points throughout the tested ranges, and on their edges, which is where networks stray."""
    columns = []
    for each in encoding.inputs:
        if isinstance(each, Category):
            columns.append(np.eye(len(each.levels))[random.integers(len(each.levels), size=_POINTS)])
            continue
        low, high = each.stretched(each.low), each.stretched(each.high)
        even = low + (high - low) * random.uniform(-0.05, 1.05, (_POINTS, 1))
        columns.append(
            np.clip(even if each.log_offset is None else np.exp(even) - each.log_offset, each.low, each.high)
        )
    return np.hstack(columns)


def _points(model: Regression | Classifier, random: np.random.Generator) -> Floats:
    raw = _box(model.encoding, random)
    if isinstance(model, Classifier) and model.tests:
        # Most combinations of results belong to no organism, so these are drawn from the classes' own.
        rates = np.clip(model.key.rates, 0.05, 0.95)[random.integers(len(model.classes), size=_POINTS)]
        results = (random.random(rates.shape) < rates) * 1.0
        raw[:, : model.tests] = np.where(random.random(rates.shape) < _GAPS, np.nan, results)
    return raw


def _scaled(model: Regression | Classifier, raw: Any) -> Any:
    if isinstance(model, Regression) or not (model.tests or model.kit):
        return model.encoding.scaled(raw)
    middles = np.zeros(model.encoding.width)
    middles[list(model.encoding.numeric)] = [
        (each.low + each.high) / 2 for each in model.encoding.numeric.values()
    ]
    return model.encoding.scaled(np.where(is_known(raw), raw, middles))


def _imitate(x: Floats, y: Floats, hidden: int, seed: int, work: Work) -> Callable[[Any], Any]:
    topology, centre = Topology(x.shape[1], hidden, y.shape[1], TANH, LINEAR), y.mean(axis=0)
    spread = np.where(np.ptp(y, axis=0) > 0, y.std(axis=0), 1.0)
    rows = pack_rows(x, (y - centre) / spread)
    train = partial(train_networks, topology, rows=rows, decay=1e-8, iterations=1500)
    pieces = [partial(train, starting_weights(topology, seed, range(at, at + 1))) for at in range(_RESTARTS)]
    weights = np.vstack([each.weights for each in work.run(f"Imitating it with {hidden} units", pieces)])
    best = weights[np.nanargmin(mean_squared_errors(topology, weights, rows))]
    first, last = topology.split(best.astype(np.float64))
    last = last * spread[:, None]
    return lambda x: np.tanh(x @ first[:, 1:].T + first[:, 0]) @ last[:, 1:].T + (last[:, 0] + centre)


def _taught(model: Regression | Classifier, raw: Floats) -> Floats:
    """What the network is to give: modelled values, or scores whose softmax is the probabilities."""
    if isinstance(model, Regression):
        return np.hstack([each.expected(raw) for each in model.responses])
    scores = np.log(model.formula()(raw) + _LEAST_CHANCE)
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _formula(model: Regression | Classifier, network: Callable[[Any], Any]) -> Formula:
    def answer(raw: Any) -> Any:
        values = network(_scaled(model, raw))
        if isinstance(model, Classifier):
            return softmax(values, len(model.classes))
        return np.hstack([each.target.restored(values[:, at]) for at, each in enumerate(model.responses)])

    return trace(answer, model.encoding.width)


def _deviations(model: Regression | Classifier, formula: Formula, raw: Floats) -> dict[str, Deviation]:
    own, full = formula(raw), model.formula()(raw)
    if isinstance(model, Classifier):
        gaps = {"a row's worst probability": np.abs(own - full).max(axis=1)}
    else:
        targets = enumerate(each.target for each in model.responses)
        gaps = {each.title: each.modelled(own[:, at]) - each.modelled(full[:, at]) for at, each in targets}
    return {
        name: Deviation(float(np.sqrt(np.mean(gap**2))), float(np.abs(gap).max()))
        for name, gap in gaps.items()
    }


def distil(model: Regression | Classifier, hidden: int | None, work: Work) -> Distilled:
    """Without `hidden`, the smallest of SIZES that strays little beside the model's own error."""
    if hidden is not None and not 1 <= hidden <= MOST_HIDDEN:
        raise InputError(f"--hidden must be from 1 to {MOST_HIDDEN}, not {hidden}.")
    random = np.random.default_rng(model.seed)
    raw, fresh = _points(model, random), _points(model, random)
    x, y, enough = _scaled(model, raw), _taught(model, raw), [_CHANCE_ENOUGH]
    if isinstance(model, Regression):
        enough = [_SHARE_OF_ERROR * each.validation.metrics.rmse for each in model.responses]
    for size in SIZES if hidden is None else (hidden,):
        formula = _formula(model, _imitate(x, y, size, model.seed, work))
        if np.less_equal([each.rms for each in _deviations(model, formula, raw).values()], enough).all():
            break
    return Distilled(formula, size, _deviations(model, formula, fresh))
