"""Blending and calibrating classifiers, and judging the result on strains that took no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.work import Work
from inoculum.engine.minimise import minimise
from inoculum.models.classifier import SPARSE, sparseness
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.classifiers.odds import softmax
from inoculum.models.classifiers.table import CLASSIFIERS, classifier_class, classifier_name
from inoculum.models.family import with_settings
from inoculum.scoring.splits import Split
from inoculum.validation.nested import CrossFit, cross_fit

_UNSEEN = -30.0  # the score of a class that a training part lacks
_FLUKE = 1e-4  # so that one mislabelled strain cannot flatten every probability


@dataclass(frozen=True)
class HeldOut:
    """Probabilities for each row from a model that never saw its group. NaN if it was not tested."""

    probabilities: Floats
    half_hidden: Floats | None  # with SPARSE of the tests hidden
    families: dict[str, Floats]  # each family by itself, where several were blended
    weights: Floats  # for the final model: complete and sparse × the candidates and then the prior
    failures: dict[str, str]


def contenders(model: str, settings: Mapping[str, Any], cases: Cases) -> list[ClassifierFamily]:
    if model != "auto":
        candidates = classifier_class(model).candidates(cases)
        return list(dict.fromkeys(with_settings(each, settings, model) for each in candidates))
    with_settings(classifier_class("willcox")(), settings, model)  # like Willcox, it takes none
    families = [classifier_class(name) for name, entry in CLASSIFIERS.items() if entry.in_auto]
    return [each for family in families if family.general or cases.kit for each in family.candidates(cases)]


def usual_gaps(cases: Cases) -> float:
    return min(float(np.isnan(cases.raw[:, : cases.tests]).mean()), 0.99) if cases.tests else 0.0


def _fit(
    cases: Cases, views: Floats, seed: int, family: ClassifierFamily | None, train: Flags, wanted: Flags
) -> Floats:
    """Rows × views × classes. No family stands for the prior, which is 0 for a class that was not seen."""
    part, classes = cases.part(train)
    scores = np.full((wanted.sum(), len(views), cases.classes), _UNSEEN if family else 0.0)
    if family is None:
        scores[..., classes] = part.log_prior
        return scores
    formula = family.train(part, seed).formula
    for place, view in enumerate(views):
        own = formula(view[wanted])
        scores[:, place, classes] = own - own.max(axis=1, keepdims=True)
        scores[:, place, ~np.isin(np.arange(cases.classes), classes)] += scores[:, place, classes].min(
            1, keepdims=True
        )
    return scores


def _weigh(cases: Cases, priors: Floats, scores: Floats, rows: Flags, running: Flags) -> Floats:
    """The weights on log probabilities that best predict held-out rows. Their sum sets the temperature.

    A few hundred strains cannot tell near rivals apart, so the weights are held toward the priors.
    """
    members = running & (np.arange(len(priors)) < len(priors) - 1)
    usual = np.where(members, priors / (priors[members].sum() or 1.0), priors)[running]
    seen, truth, weight = scores[-1] < 0, cases.membership[rows] > 0, cases.weight[rows]
    scores, total, stranger = (
        scores[running],
        max(weight.sum(), 1.0),
        ~(seen & truth).any(axis=1, keepdims=True),
    )
    # The first parameter moves all the weights together.
    stiffness = np.r_[1.0, np.where(members[running], 3.0 if cases.kit else 0.5, 1.0)]
    # One more row, of no class in particular, keeps a clean record from being taken for certainty (Platt).
    imagined = seen * weight[:, None] / (total * np.maximum(seen.sum(axis=1, keepdims=True), 1))

    def objective(logs: Floats) -> tuple[float, Floats]:
        weights = usual * np.exp(logs[0] + logs[1:])
        shares = softmax(np.tensordot(weights, scores, 1), cases.classes)
        # Of a row whose class was never seen, all that is known is that the best match is wrong.
        right = shares * np.where(stranger, shares < shares.max(axis=1, keepdims=True), truth)
        true = right.sum(axis=1)
        loss = (
            0.5 * stiffness @ logs**2
            - weight @ np.log(true + _FLUKE)
            - np.sum(imagined * np.log(shares + 1e-300))
        )
        pull = (shares * true[:, None] - right) * (weight / (true + _FLUKE))[:, None]
        pull += shares * imagined.sum(axis=1, keepdims=True) - imagined
        slopes = weights * np.tensordot(scores, pull, 2)
        return loss / total, (np.r_[slopes.sum(), slopes] + stiffness * logs) / total

    logs = np.zeros(len(stiffness))
    logs = (
        minimise(objective, logs, 0.3 * np.r_[1.0, usual**2] + stiffness / total, 30) if rows.any() else logs
    )
    weights = np.zeros(len(priors))
    weights[running] = usual * np.exp(logs[0] + logs[1:])
    return weights


def _blended(
    cases: Cases, views: Floats, fitted: CrossFit, priors: Floats, among: Flags | None = None
) -> tuple[Floats, Floats]:
    """Held-out probabilities (views × rows × classes), and the final weights."""
    blends = [
        replace(
            fitted, outer=fitted.outer[:, :, view], inner=[each[:, :, view] for each in fitted.inner]
        ).blend(partial(_weigh, cases, priors[view]), among)
        for view in range(len(views))
    ]
    full, sparse = blends[0], blends[-1]
    probabilities = np.full((len(views), len(cases.raw), cases.classes), np.nan)
    for place, view in enumerate(views):
        along = sparseness(view, cases.tests, usual_gaps(cases))[:, 0] if cases.kit else 0.0
        weights = full.row_weights + along * (sparse.row_weights - full.row_weights)
        scores = np.einsum("cr,crk->rk", weights, np.nan_to_num(fitted.outer[:, :, place]))
        probabilities[place, fitted.tested] = softmax(scores[fitted.tested], cases.classes)
    return probabilities, np.array([full.weights, sparse.weights])


def hold_out(
    cases: Cases, splits: Sequence[Split], candidates: Sequence[ClassifierFamily], seed: int, work: Work
) -> HeldOut:
    views = np.array(
        [cases.raw, *([cases.blanked(SPARSE, np.random.default_rng(seed))] if cases.kit else [])]
    )
    fitted = cross_fit(splits, [*candidates, None], partial(_fit, cases, views, seed), work)
    priors = np.array([*(each.priors if cases.kit else (1.0, 1.0) for each in candidates), (0.2, 0.1)]).T
    names = np.array([*(classifier_name(type(each)) for each in candidates), ""])
    sound = np.isfinite(fitted.outer[:, fitted.tested]).all(axis=(1, 2, 3)) & (names != "")
    # With no sound candidate the prior would be all that is left, so then it is out of the running too.
    probabilities, weights = _blended(cases, views, fitted, priors, sound | (names == "") & sound.any())
    families = {
        name: _blended(cases, views[:1], fitted, priors, (names == name) | (names == ""))[0][0]
        for name in (dict.fromkeys(names[sound].tolist()) if len(set(names)) > 2 else ())
    }
    failures = {str(names[at]): why for at, why in fitted.failures.items() if names[at] not in names[sound]}
    return HeldOut(probabilities[0], probabilities[1] if cases.kit else None, families, weights, failures)
