"""Which rows are held out together, and the nested plan of splits."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers

FOLDS = 5


@dataclass(frozen=True)
class Split:
    """`inner` splits lie within `train`. Every choice is made on them, so `test` never takes part."""

    train: Flags
    test: Flags
    inner: tuple["Split", ...] = ()


def deal_groups(group: Integers, folds: int, seed: int, strata: Array | None = None) -> Integers:
    """A fold for each row, with groups whole. Groups of one stratum (a taxon, a strain) are spread out."""
    _, first, number = np.unique(group, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first))
    if strata is not None:
        order = order[np.argsort(strata[first][order], kind="stable")]
    fold = np.empty(len(first), np.int64)
    fold[order] = np.arange(len(first)) % folds
    return fold[number]


def nested_splits(fold: Integers) -> list[Split]:
    """Each fold in turn, with the other folds as its inner ones.

    The fit without folds i and j then serves twice, so five folds take 15 fits in place of 25.
    """
    tests = [fold == each for each in np.unique(fold)]
    splits = []
    for test in tests:
        inner = [Split(~test & ~other, other) for other in tests if other is not test]
        splits.append(Split(~test, test, tuple(each for each in inner if each.train.any())))
    return splits


def grouped_splits(
    group: Integers, seed: int, strata: Array | None = None, folds: int = FOLDS
) -> list[Split]:
    """Nested splits of whole groups. Up to one more group than `folds`, each is left out by itself."""
    count = len(np.unique(group))
    return nested_splits(deal_groups(group, count if count <= folds + 1 else folds, seed, strata))


def folds_for_table(groups: int) -> int:
    """A small designed experiment has no runs to spare, and its fits are cheap, so it gets more folds."""
    return 14 if groups <= 15 else 8 if groups <= 40 else FOLDS


def single_split(group: Integers, test: Flags, seed: int, strata: Array | None = None) -> list[Split]:
    """One named hold-out, with the remaining groups as its inner folds."""
    fold = np.full(len(group), -1)
    fold[~test] = deal_groups(group[~test], FOLDS, seed, None if strata is None else strata[~test])
    return nested_splits(fold)[:1]


def time_blocks(time: Floats, blocks: int) -> Integers:
    """Consecutive stretches with about the same number of rows. Equal times stay together."""
    return np.searchsorted(np.quantile(time, np.arange(1, blocks) / blocks), time, side="right").astype(
        np.int64
    )


def forward_splits(block: Integers) -> list[Split]:
    """Each stretch of the later half is predicted from all before it, with choices made on earlier ones."""
    blocks = np.unique(block)
    steps = [Split(block < each, block == each) for each in blocks[max(len(blocks) // 4, 1) :]]
    first = len(steps) // 3
    return [Split(each.train, each.test, tuple(steps[:place])) for place, each in enumerate(steps)][first:]
