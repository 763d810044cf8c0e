"""Additional training: score a model on new experiments, then train on from its weights on old and new."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.carrying import FIRST_INPUTS
from inoculum.models.file import StoredModel, data_hash
from inoculum.models.member import Member
from inoculum.models.regression import Regression, Response, Training
from inoculum.models.samples import Samples, distinct_rows
from inoculum.scoring.metrics import Metrics, censored_as_met, coverage, score
from inoculum.scoring.splits import FOLDS, deal_groups
from inoculum.tables.encoding import Encoding
from inoculum.validation.pooling import pooled_interval, pooled_validation
from inoculum.validation.regression import train_members
from inoculum.workflows.additions import Addition, additions, widened
from inoculum.workflows.transform import as_trained


@dataclass(frozen=True)
class Change:
    """One target before and after, in modelled units.

    `points` has the new rows' `run`, `time`, `observed`, `side`, and `before`, `after` and `trained`.
    """

    response: Response
    points: pd.DataFrame
    groups: int
    before: Metrics  # the old model on the new rows
    coverage: float  # of its 90% intervals there
    after: Metrics | None  # each new group, by a model updated without it; a lone group has none
    trained: Metrics  # the new model on the new rows, which it has seen
    earlier_before: float  # RMSE on the earlier rows, which both models have seen
    earlier_after: float
    widening: float  # of the intervals' multiplier


@dataclass(frozen=True)
class UpdateResult:
    model: Regression
    changes: tuple[Change, ...]
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        def by_target(figures: Any) -> dict[str, Any]:
            return {each.response.target.name: figures(each) for each in self.changes}

        return {
            "family": self.model.model,
            "before": by_target(lambda each: {**asdict(each.before), "coverage": each.coverage}),
            "after": by_target(
                lambda each: {**asdict(each.after or each.trained), "held_out": each.after is not None}
            ),
            "after_on_training_rows": by_target(lambda each: asdict(each.trained)),
            "earlier_training_rows": by_target(
                lambda each: {"rmse_before": each.earlier_before, "rmse_after": each.earlier_after}
            ),
        }


def _steadied(member: Member) -> Member:
    """A search's networks were kept from overfitting by stopping rows, and an update has none to spare."""
    if member.family != "mlp" or (member.settings.get("trainer"), member.settings.get("decay")) != (
        "bfgs",
        0,
    ):
        return member
    return member.model_copy(update={"settings": {**member.settings, "decay": 1e-4, "iterations": 30}})


def _trained_on(
    old: Response, encoding: Encoding, new: Addition, rows: Flags, seed: int, work: Work
) -> Response:
    """`old` after further training on its own rows and these of the new ones."""
    kept = old.training
    samples = Samples.collect(
        encoding,
        old.target,
        np.vstack([kept.raw, new.raw[rows]]),
        np.r_[kept.y, new.y[rows]],
        np.r_[kept.side, new.side[rows]].astype(np.int8),
        np.r_[kept.group, kept.group.max() + 1 + new.group[rows]].astype(np.int64),
        np.r_[kept.count, np.ones(rows.sum())],
        np.r_[kept.scatter, np.zeros(rows.sum())],
    )[0].whole()
    families, trainers = zip(*(as_trained(_steadied(each)) for each in old.members), strict=True)
    shares = np.array([each.share for each in old.members])
    members = train_members(samples, families, shares, seed, work, old.members, trainers[0])
    return old.model_copy(update={"members": members, "training": Training.of(samples)})


def _held_out(old: Response, encoding: Encoding, new: Addition, seed: int, work: Work) -> Floats:
    """The band of each new group from a model updated with the others.

    Only new groups can be held out: the present weights have seen all the earlier ones.
    """
    fold: Integers = deal_groups(new.group, FOLDS, seed)
    band, folds = np.empty((3, len(new.y))), int(fold.max()) + 1
    for each in range(folds):
        quiet = Work(work.jobs, partial(_tell_fold, work, each, folds))
        updated = _trained_on(old, encoding, new, fold != each, seed, quiet)
        band[:, fold == each] = updated.band(encoding.fitted_to(updated.training.raw), new.raw[fold == each])
    return band


def _tell_fold(work: Work, done: int, folds: int, *_: object) -> None:
    work.tell("Holding out the new experiments", done, folds)


def _earlier_error(response: Response, rows: Training) -> float:
    met = censored_as_met(rows.y, response.expected(rows.raw)[:, 0], rows.side)
    return float(np.sqrt(np.average((rows.y - met) ** 2, weights=rows.count)))


def _untested(old: Response, encoding: Encoding, raw: Floats) -> Flags:
    """The rows that may join the stored error. A repeat of a trained condition would flatter it."""
    if old.validation.unit != "condition":
        return np.ones(len(raw), bool)
    condition = distinct_rows(np.vstack([raw, old.training.raw])[:, encoding.condition_columns])[1]
    return ~np.isin(condition[: len(raw)], condition[len(raw) :])


def _change(
    old: Response, encoding: Encoding, new: Addition, before: Floats, seed: int, work: Work
) -> Change:
    def scored(predicted: Floats, rows: Flags | slice = slice(None)) -> Metrics:
        met = censored_as_met(new.y, predicted, new.side)[rows]
        return score(new.y[rows], met, old.validation.metrics.tolerance, old.target.log10_per_unit)

    groups = len(np.unique(new.group))
    held = _held_out(old, encoding, new, seed, work) if groups > 1 else before
    updated = _trained_on(old, encoding, new, np.ones(len(new.y), bool), seed, work)
    misses = new.y - censored_as_met(new.y, held[0], new.side)
    interval = pooled_interval(old, misses, held[2] - held[0], new.group)
    validation, fresh = old.validation, _untested(old, encoding, new.raw)
    if fresh.any():
        validation = pooled_validation(old, scored(held[0], fresh), new.y[fresh], len(set(new.group[fresh])))
    trained = updated.expected(new.raw)[:, 0]
    time = np.nan if encoding.time_column is None else new.raw[:, encoding.time_column]
    readings = {"run": new.runs, "time": time, "observed": new.y, "side": new.side}
    return Change(
        updated.model_copy(update={"interval": interval, "validation": validation}),
        pd.DataFrame({**readings, "before": before[0], "after": held[0], "trained": trained}),
        groups,
        scored(before[0]),
        coverage(new.y, before[1], before[2], new.side),
        scored(held[0]) if groups > 1 else None,
        scored(trained),
        _earlier_error(old, old.training),
        _earlier_error(updated, old.training),
        interval.multiplier / (old.interval.multiplier or 1.0),
    )


def update_model(
    model: StoredModel, table: pd.DataFrame, exclude: Sequence[str], seed: int | None, work: Work
) -> UpdateResult:
    if not isinstance(model, Regression):
        raise InputError(
            f"A {model.kind} model cannot be updated: only a regression can. "
            "Put the old and new experiments in one table, and run `inoculum fit` again."
        )
    if seed is not None and not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    seed = model.seed if seed is None else seed
    encoding, columns, added, notes = additions(model, table, exclude)
    changes, responses = [], []
    for response, new in zip(model.responses, added, strict=True):
        old = widened(response, columns, encoding.width, new.y)
        if len(new.y):
            before = np.array(response.band(model.encoding, new.raw[:, columns]))
            changes.append(_change(old, encoding, new, before, seed, work))
        responses.append(changes[-1].response if len(new.y) else old)
    members = [member for each in changes for member in each.response.members]
    if anew := dict.fromkeys(each.family for each in members if FIRST_INPUTS not in each.formula.outputs):
        notes.append(f"Fitted again on the old and new rows, with the same settings: {', '.join(anew)}.")
    record = Regression(
        seed=seed,
        data_hash=sha256((model.data_hash + data_hash(table)).encode()).hexdigest(),
        model=model.model,
        encoding=encoding,
        responses=tuple(responses),
    )
    return UpdateResult(record, tuple(changes), tuple(notes))
