"""Dividing the rows into those that train, those that stop and choose, and those that are held out.

The hold-out follows from the design of the experiments alone, and its readings take no part in the rest.
"""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.models.samples import Samples, distinct_rows
from inoculum.scoring.splits import deal_groups
from inoculum.workflows.study import Study

_ONE_IN = 4
_ENOUGH_GROUPS = 6  # below this, training cannot spare a whole group for stopping
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Division:
    """Masks over a target's samples. Without early stopping, `stop` is empty."""

    train: Flags
    stop: Flags
    held: Flags
    whole_groups: bool  # whether the stopping rows are whole groups, as opposed to rows of the training ones


def divide(study: Study, samples: Samples, early_stop: bool) -> Division:
    held = _held_out(study, samples)
    if (~held).sum() < _FEWEST_ROWS:
        raise InputError(
            f"Only {(~held).sum()} distinct row(s) of '{samples.target.name}' are left to train on beside "
            f"those held out, and a search needs {_FEWEST_ROWS}. Add experiments, or use `inoculum fit`."
        )
    stop, group = np.zeros(len(held), bool), samples.group[~held]
    whole = study.unit == "period" or len(np.unique(group)) >= _ENOUGH_GROUPS
    if early_stop and study.unit == "period":
        stop[~held] = _latest(group)
    elif early_stop:
        units = group if whole else np.arange(len(group))
        stop[~held] = _typical_groups(samples.raw[~held], samples.y[~held], units, study.request.seed)
    return Division(~held & ~stop, stop, held, whole)


def _held_out(study: Study, samples: Samples) -> Flags:
    if study.named.any():
        held = np.isin(samples.group, study.group[study.named])
        if held.all() or not held.any():
            raise InputError("--hold-out must leave rows both to train on and to test. Name other runs.")
        return held
    if study.unit == "period":
        return _latest(samples.group)
    levels = [column for place, _ in study.encoding.categories for column in range(place.start, place.stop)]
    strata = distinct_rows(samples.raw[:, levels])[1]
    return np.asarray(deal_groups(samples.group, _ONE_IN, study.request.seed, strata) == 0)


def _share(count: int) -> int:
    return max(round(count / _ONE_IN), 1)


def _latest(block: Integers) -> Flags:
    blocks = np.unique(block)
    return np.asarray(block >= blocks[-_share(len(blocks))])


def _typical_groups(raw: Floats, y: Floats, group: Integers, seed: int) -> Flags:
    """A quarter of the groups, drawn evenly from those with low to those with high readings.

    Three flat curves, drawn by chance, would stop every network before it had learnt any growth. Where there
    is a choice, a group at each input's ends and one of each level are left to train on.
    """
    number = np.unique(group, return_inverse=True)[1]
    turn = np.random.default_rng([seed, 1]).permutation(number.max() + 1)[number]
    spared = np.zeros(turn.max() + 1, bool)
    for column in raw.T:
        for end in (column.min(), column.max()):
            holders = turn[column == end]
            if len(holders) and not spared[holders].any():
                spared[holders.max()] = True
    by_level = np.argsort(np.bincount(turn, y) / np.bincount(turn), kind="stable")
    bands = np.array_split(by_level, _share(len(spared)))
    return np.isin(turn, [min(band, key=lambda each: (spared[each], each)) for band in bands])
