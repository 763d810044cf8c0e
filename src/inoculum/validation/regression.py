"""Choosing or blending regression candidates, and judging the result on groups that took no part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.doubts import blend_with_doubts, course, remoteness
from inoculum.models.family import Family
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.table import name_of
from inoculum.scoring.metrics import censored_as_met
from inoculum.scoring.splits import Split
from inoculum.validation.blending import best_one, stacked
from inoculum.validation.nested import cross_fit

Trainer = Callable[[Family, Samples, int, Member | None], Member]


def train_plainly(family: Family, samples: Samples, seed: int, start: Member | None) -> Member:
    return family.train(samples, seed, start)


@dataclass(frozen=True)
class Contest:
    """`priors` make it a blend. Without them, the best candidate is chosen."""

    candidates: Sequence[Family]
    priors: Sequence[float] | None = None
    train: Trainer = train_plainly


@dataclass(frozen=True)
class HeldOut:
    """Predictions for the rows asked about, each from a model that never saw its group. NaN if untested."""

    predicted: Floats
    doubts: Floats
    families: dict[str, Floats]  # each family by itself, where several were blended
    weights: Floats  # of the candidates, for the final model
    failures: dict[str, str]
    candidates: Floats | None = None  # each one's own predictions


def _fit(
    samples: Samples, asked: Floats, trainer: Trainer, seed: int, family: Family, train: Flags, wanted: Flags
) -> Floats:
    part = samples.part(train[: len(samples.y)])
    return course(
        trainer(family, part, seed, None).formula, part.encoding, part.encoding.filled(asked[wanted])
    )


def _weigh(samples: Samples, priors: Floats | None, courses: Floats, rows: Flags, running: Flags) -> Floats:
    own = rows[: len(samples.y)]
    y, predicted = samples.y[own], samples.target.bounded(courses[:, : own.sum(), 0])
    residuals = (y - censored_as_met(y, predicted, samples.side[own])) / (np.abs(y).max(initial=0.0) or 1.0)
    residuals = np.clip(residuals, -1e6, 1e6) * np.sqrt(samples.count[own])
    if priors is None:
        return best_one(residuals**2, running)
    return stacked(residuals, samples.group[own], priors * running)


def hold_out(
    samples: Samples,
    splits: Sequence[Split],
    contest: Contest,
    seed: int,
    work: Work,
    extra: Floats,
    stage: str,
) -> HeldOut:
    """Validate on `samples`. `extra` raw rows, such as points to draw curves through, are only predicted.

    The splits' masks cover the samples and then the extra rows.
    """
    asked, candidates = np.vstack([samples.raw, extra]), contest.candidates
    fit = partial(_fit, samples, asked, contest.train, seed)
    fitted = cross_fit(splits, candidates, fit, work, stage, inner=len(candidates) > 1)
    priors = None if contest.priors is None else np.array(contest.priors)
    blend = fitted.blend(partial(_weigh, samples, priors))
    remote = np.full(len(asked), np.nan)
    for split in splits:
        part = samples.part(split.train[: len(samples.y)])
        remote[split.test] = remoteness(part.encoding, part.raw, part.encoding.filled(asked[split.test]))
    value, doubts = blend_with_doubts(fitted.outer, blend.row_weights, remote)
    names = np.array([name_of(type(each)) for each in candidates])
    sound = np.isfinite(fitted.outer[:, fitted.tested]).all(axis=(1, 2))
    families = {
        name: samples.target.bounded(
            fitted.blend(partial(_weigh, samples, priors), names == name).predictions[:, 0]
        )
        for name in (dict.fromkeys(names[sound].tolist()) if len(set(names)) > 1 else ())
    }
    failures = {
        str(names[number]): why
        for number, why in fitted.failures.items()
        if names[number] not in names[sound]
    }
    predicted = np.where(fitted.tested, samples.target.bounded(value), np.nan)
    return HeldOut(predicted, doubts, families, blend.weights, failures, fitted.outer[..., 0])


def _train(trainer: Trainer, family: Family, samples: Samples, seed: int, start: Member | None) -> Member:
    try:
        return trainer(family, samples, seed, start)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        raise InputError(
            f"The {name_of(type(family))} model could not be fitted: {error}. Try another --model."
        ) from error


def train_members(
    samples: Samples,
    candidates: Sequence[Family],
    shares: Floats,
    seed: int,
    work: Work,
    starts: Sequence[Member] | None = None,
    train: Trainer = train_plainly,
) -> tuple[Member, ...]:
    """The candidates that have a share, fitted to all of `samples`."""
    kept = [int(each) for each in np.argsort(-shares, kind="stable") if shares[each] > 0]
    pieces = [
        partial(_train, train, candidates[each], samples, seed, starts[each] if starts else None)
        for each in kept
    ]
    members: list[Member] = []
    for member, share in zip(work.run("Fitting to all the data", pieces), shares[kept], strict=True):
        twin = next((place for place, each in enumerate(members) if _same(each, member, samples)), None)
        if twin is None:
            members.append(member.model_copy(update={"share": float(share)}))
        else:
            members[twin] = members[twin].model_copy(update={"share": members[twin].share + float(share)})
    return tuple(sorted(members, key=lambda each: -each.share))


def _same(one: Member, other: Member, samples: Samples) -> bool:
    """Two candidates come to one fit where the settings in which they differ have nothing to act on."""
    return one.summary == other.summary and np.allclose(
        one.formula(samples.raw), other.formula(samples.raw), 0, 1e-6 * samples.spread
    )
