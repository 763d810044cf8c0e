import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inoculum.scoring.splits import deal_groups, forward_splits, grouped_splits, single_split, time_blocks

GROUPS = st.lists(st.integers(0, 30), min_size=2, max_size=80).filter(lambda each: len(set(each)) > 1)


@given(GROUPS, st.integers(0, 99))
def test_groups_stay_whole_and_inner_splits_never_touch_the_test_rows(group, seed):
    group = np.array(group)
    splits = grouped_splits(group, seed)
    assert (np.sum([each.test for each in splits], axis=0) == 1).all()
    for outer in splits:
        for each in (outer, *outer.inner):
            assert each.train.any() and not set(group[each.train]) & set(group[each.test])
        assert not any(((each.train | each.test) & outer.test).any() for each in outer.inner)


def test_a_named_hold_out_is_the_only_test():
    group = np.repeat(np.arange(10), 2)
    (split,) = single_split(group, group > 6, 0)
    assert (split.test == (group > 6)).all()
    assert (np.sum([each.test for each in split.inner], axis=0) == (group <= 6)).all()


def test_a_stratum_is_spread_over_the_folds():
    group = np.arange(20)
    assert all(len(set(each)) == 5 for each in deal_groups(group, 5, 3, group // 5).reshape(4, 5))


@given(st.integers(0, 99))
def test_a_series_is_never_predicted_from_its_future(seed):
    time = np.random.default_rng(seed).integers(0, 200, 100).astype(float)
    splits = forward_splits(time_blocks(time, 12))
    assert len(splits) >= 4
    for outer in splits:
        assert all(time[each.train].max() < time[each.test].min() for each in (outer, *outer.inner))
        assert all(time[each.test].max() < time[outer.test].min() for each in outer.inner)
