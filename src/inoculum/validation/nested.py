"""Nested validation of any candidates, whose predictions for a row may have any shape."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.scoring.splits import Split

C = TypeVar("C")

# Given the predictions (candidates × rows × ...) for some held-out rows, which rows those are and which
# candidates are in the running: a weight for each candidate. There may be no rows; the prior then decides.
Weigh = Callable[[Floats, Flags, Flags], Floats]


@dataclass(frozen=True)
class Blend:
    predictions: Floats  # rows × ...; NaN for rows that were never held out
    row_weights: Floats  # candidates × rows: the weights behind each of those predictions
    weights: Floats  # for the model that is refitted on everything


@dataclass(frozen=True)
class CrossFit:
    """Every candidate's predictions from every training part."""

    splits: Sequence[Split]
    outer: Floats  # candidates × rows × ...; NaN if never held out, or where a fit failed
    inner: list[Floats]  # the same for each split's inner splits
    failures: dict[int, str]  # why a candidate failed

    @property
    def tested(self) -> Flags:
        return _tested(self.splits, self.outer.shape[1])

    def blend(self, weigh: Weigh, among: Flags | None = None) -> Blend:
        """Weigh the candidates inside each training part, and predict its held-out rows accordingly."""
        count, rows = self.outer.shape[:2]
        among = np.ones(count, bool) if among is None else among
        predictions, row_weights = np.full(self.outer.shape[1:], np.nan), np.zeros((count, rows))
        for split, inner in zip(self.splits, self.inner, strict=True):
            held_out = self.outer[:, split.test]
            weights = self._weigh(weigh, inner, _tested(split.inner, rows), among & _finite(held_out))
            predictions[split.test] = np.tensordot(weights[weights > 0], held_out[weights > 0], 1)
            row_weights[:, split.test] = weights[:, None]
        # A lone hold-out stays out of every choice, so the final weights are those that it tested.
        if len(self.splits) > 1:
            weights = self._weigh(weigh, self.outer, self.tested, among)
        return Blend(predictions, row_weights, weights)

    def _weigh(self, weigh: Weigh, predictions: Floats, rows: Flags, running: Flags) -> Floats:
        if not running.any():
            reasons = "; ".join(dict.fromkeys(self.failures.values())) or "its predictions are not finite"
            raise InputError(f"The model could not be fitted: {reasons}. Try another --model.")
        judged = running & _finite(predictions[:, rows])
        rows = rows & judged.any()
        return weigh(np.nan_to_num(predictions[:, rows]), rows, judged if judged.any() else running)


def _tested(splits: Iterable[Split], rows: int) -> Flags:
    return np.asarray(np.any([np.zeros(rows, bool), *(each.test for each in splits)], axis=0))


def _finite(predictions: Floats) -> Flags:
    return np.asarray(np.isfinite(predictions).all(axis=tuple(range(1, predictions.ndim))))


def _attempt(
    fit: Callable[[C, Flags, Flags], Floats], candidate: C, train: Flags, wanted: Flags
) -> Floats | str:
    try:
        return fit(candidate, train, wanted)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        return str(error)


def cross_fit(
    splits: Sequence[Split],
    candidates: Sequence[C],
    fit: Callable[[C, Flags, Flags], Floats],
    work: Work,
    stage: str = "Validating",
    inner: bool = True,
) -> CrossFit:
    """`fit(candidate, training rows, wanted rows)` gives predictions for the wanted rows.

    It fails by raising an ArithmeticError, such as FitError. Without `inner` nothing can be chosen, which
    suits a single candidate.
    """
    splits = splits if inner else [Split(each.train, each.test) for each in splits]
    parts: dict[bytes, tuple[Flags, Flags]] = {}
    for split in (each for outer in splits for each in (outer, *outer.inner)):
        wanted = parts.get(key := split.train.tobytes(), (split.train, split.test))[1]
        parts[key] = split.train, wanted | split.test
    jobs = [(number, key) for number in range(len(candidates)) for key in parts]
    pieces = [partial(_attempt, fit, candidates[number], *parts[key]) for number, key in jobs]
    results = dict(zip(jobs, work.run(stage, pieces), strict=True))
    shape = next((each.shape[1:] for each in results.values() if not isinstance(each, str)), ())

    def gather(these: Sequence[Split]) -> Floats:
        gathered = np.full((len(candidates), len(splits[0].test), *shape), np.nan)
        for split in these:
            key = split.train.tobytes()
            for number in range(len(candidates)):
                if not isinstance(result := results[number, key], str):
                    gathered[number, split.test] = result[split.test[parts[key][1]]]
        return gathered

    failures = {number: result for (number, _), result in results.items() if isinstance(result, str)}
    return CrossFit(splits, gather(splits), [gather(each.inner) for each in splits], failures)
