"""Validate a classifier on unseen strains or conditions, then refit it on everything."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError, listed
from inoculum.common.work import Work
from inoculum.models.classifier import Classifier, Validation
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.family import ClassifierFamily
from inoculum.models.classifiers.odds import softmax
from inoculum.models.keys import Key, shrunk_rates
from inoculum.models.member import Member
from inoculum.models.samples import distinct_rows
from inoculum.models.verdicts import IDENTIFIED, judge
from inoculum.scoring.classes import ClassMetrics, confusion, score_classes
from inoculum.scoring.metrics import clearly_better
from inoculum.scoring.splits import Split
from inoculum.validation.classifier import HeldOut, contenders, hold_out, usual_gaps
from inoculum.workflows.request import FitRequest
from inoculum.workflows.specimens import Specimens, gather

_CONFUSED = 0.2  # of a class's rows


@dataclass(frozen=True)
class ClassifyResult:
    """`label`, `probabilities` and `verdicts` are of the rows that were held out."""

    model: Classifier
    specimens: Specimens
    label: Integers
    probabilities: Floats
    verdicts: Array | None  # for test kits
    standings: dict[str, ClassMetrics]  # each family by itself
    notes: tuple[str, ...]

    @property
    def confusion(self) -> Integers:
        return confusion(self.label, self.probabilities.argmax(axis=1), len(self.model.classes))

    @property
    def recall(self) -> dict[str, float]:
        rows = zip(self.model.classes, self.confusion.diagonal(), self.confusion.sum(axis=1), strict=True)
        return {name: float(right / count) for name, right, count in rows if count}

    @property
    def confused(self) -> list[tuple[str, str, int, int]]:
        """A class, another that it is often taken for, how often, and out of how many; worst first."""
        counts, names = self.confusion, self.model.classes
        totals = counts.sum(axis=1)
        often = np.argwhere(
            (counts >= np.maximum(_CONFUSED * totals, 2)[:, None]) & ~np.eye(len(names), dtype=bool)
        )
        pairs = [
            (names[true], names[given], int(counts[true, given]), int(totals[true])) for true, given in often
        ]
        return sorted(pairs, key=lambda pair: -(pair[2] ** 2) / pair[3])

    def summary(self) -> dict[str, Any]:
        model = self.model
        return {
            "family": model.model,
            "inputs": [each.name for each in model.encoding.inputs],
            "run": model.encoding.run,
            "rows": len(self.specimens.table),
            "classes": model.classes,
            **{each.name: each.value for member in model.members for each in member.parameters},
            "members": {
                model.target: [each.model_dump(exclude={"formula", "weights"}) for each in model.members]
            },
            "families": {model.target: {name: each.accuracy for name, each in self.standings.items()}},
            "recall": self.recall,
            "confusion": self.confusion.tolist(),
            "confused": [
                dict(zip(("class", "taken_for", "rows", "of"), each, strict=True)) for each in self.confused
            ],
        }


def _key(specimens: Specimens, rows: Flags) -> Key:
    cases = specimens.cases
    results, membership = cases.raw[rows, : cases.tests], cases.membership[rows].T
    rates = shrunk_rates(membership @ np.nan_to_num(results), membership @ ~np.isnan(results))
    return Key(taxa=specimens.classes, assays=specimens.assays, rates=rates)


def _train(family: ClassifierFamily, cases: Cases, seed: int) -> Member:
    try:
        return family.train(cases, seed)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        raise InputError(f"The model could not be fitted: {error}. Try another --model.") from error


def _members(
    cases: Cases, candidates: Sequence[ClassifierFamily], weights: Floats, seed: int, work: Work
) -> tuple[tuple[Member, ...], Floats]:
    """The candidates that have a weight, fitted to all the rows, and the weights that go with them."""
    kept = [int(at) for at in np.argsort(-weights[0, :-1], kind="stable") if weights[0, at] > 0]
    members = work.run(
        "Fitting to all the data", [partial(_train, candidates[at], cases, seed) for at in kept]
    )
    pairs = zip(members, weights[0, kept] / weights[0, kept].sum(), strict=True)
    return tuple(each.model_copy(update={"share": float(share)}) for each, share in pairs), weights[
        :, [*kept, -1]
    ]


def _validation(
    specimens: Specimens, splits: Sequence[Split], held: HeldOut
) -> tuple[Validation, Array | None]:
    cases, tested = specimens.cases, ~np.isnan(held.probabilities[:, 0])
    base, verdicts = np.zeros_like(held.probabilities), np.empty(len(tested), object)
    for split in splits:
        base[split.test] = np.bincount(cases.label[split.train], minlength=cases.classes) / split.train.sum()
        if cases.kit:
            results = cases.raw[split.test, : cases.tests]
            verdicts[split.test] = judge(
                _key(specimens, split.train), results, held.probabilities[split.test]
            ).verdict
    label, group, truth = cases.label[tested], cases.group[tested], cases.membership[tested] > 0
    own, rival = (np.sum((each[tested] - truth) ** 2, axis=1) for each in (held.probabilities, base))
    for_kits: dict[str, Any] = {}
    if held.half_hidden is not None:
        right, sure = held.probabilities[tested].argmax(axis=1) == label, verdicts[tested] == IDENTIFIED
        for_kits = {
            "accuracy_half_hidden": np.mean(held.half_hidden[tested].argmax(axis=1) == label),
            "identified_share": sure.mean(),
            "identified_right": right[sure].mean() if sure.any() else None,
        }
    trained_on = any((each.train & each.test).any() for each in splits)
    validation = Validation(
        unit="nothing" if trained_on else specimens.unit,
        groups=0 if trained_on else len(np.unique(group)),
        optimistic=trained_on or specimens.optimistic,
        metrics=score_classes(label, held.probabilities[tested]),
        majority_accuracy=np.bincount(label).max() / len(label),
        beats_majority=clearly_better(own, rival, group),
        **for_kits,
    )
    return validation, verdicts[tested] if for_kits else None


def _lone_classes(specimens: Specimens) -> list[str]:
    """The classes with a single strain or condition, which cannot be both learnt and held out."""
    cases = specimens.cases
    groups = np.bincount(cases.label[distinct_rows(np.column_stack([cases.label, cases.group]))[0]])
    return [name for name, count in zip(specimens.classes, groups, strict=True) if count == 1]


def classify(table: pd.DataFrame, request: FitRequest, work: Work) -> ClassifyResult:
    specimens, seed = gather(table, request), request.seed
    cases, notes, lone = specimens.cases, list(specimens.notes), _lone_classes(specimens)
    candidates, everything = contenders(request.model, request.settings, cases), np.ones(len(cases.raw), bool)
    if len(lone) < cases.classes:
        splits = specimens.splits(seed)
        held = hold_out(cases, splits, candidates, seed, work)
        members, blend = _members(cases, candidates, held.weights, seed, work)
        notes += [
            f"With one {specimens.unit} each, these are always missed when held out: {listed(lone)}."
        ] * bool(lone)
        notes += [f"The {name} model could not be fitted: {why}." for name, why in held.failures.items()]
    elif request.model != "auto":
        # The identification paper's way: nothing is left to hold out, so the training rows are scored.
        splits = [Split(everything, everything)]
        members, blend = _members(cases, candidates[:1], np.array([[1.0, 0.0]] * 2), seed, work)
        held = HeldOut(softmax(members[0].formula(cases.raw), cases.classes), None, {}, blend, {})
    else:
        raise InputError(
            f"Each '{specimens.target}' has a single {specimens.unit}, so none can be held out. Add more, "
            "or, if this table has a profile for each taxon, use it as a key: inoculum identify --key FILE."
        )
    validation, verdicts = _validation(specimens, splits, held)
    model = Classifier(
        seed=seed,
        data_hash=specimens.data_hash,
        model=request.model,
        target=specimens.target,
        encoding=cases.encoding,
        key=_key(specimens, everything),
        members=members,
        log_prior=cases.log_prior,
        blend=blend,
        usual_gaps=usual_gaps(cases),
        held_out=validation,
    )
    tested = ~np.isnan(held.probabilities[:, 0])
    label = cases.label[tested]
    standings = {name: score_classes(label, each[tested]) for name, each in held.families.items()}
    return ClassifyResult(
        model, specimens, label, held.probabilities[tested], verdicts, standings, tuple(notes)
    )
