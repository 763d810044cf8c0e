import numpy as np
import pytest
from scipy.optimize import nnls

from inoculum import InputError
from inoculum.common.work import Work
from inoculum.scoring.splits import grouped_splits, single_split
from inoculum.validation.blending import best_one, stacked
from inoculum.validation.intervals import degrees_of_freedom, fit_variance, group_quantile
from inoculum.validation.nested import cross_fit

GROUP = np.arange(30)


def choose(y):
    return lambda predictions, rows, running: best_one((predictions - y[rows]) ** 2, running)


def test_choosing_among_lucky_guessers_gains_nothing_on_held_out_rows():
    random = np.random.default_rng(0)
    y, guesses = random.choice([-1.0, 1.0], 30), random.choice([-1.0, 1.0], (400, 30))
    fitted = cross_fit(
        grouped_splits(GROUP, 0), range(400), lambda each, _, wanted: guesses[each, wanted], Work(1)
    )
    assert (guesses == y).mean(axis=1).max() >= 0.75
    assert (fitted.blend(choose(y)).predictions == y).mean() < 0.62


def test_a_named_hold_out_has_no_say_in_the_final_weights():
    y = np.where(GROUP < 20, 0.0, 100.0)
    fitted = cross_fit(
        single_split(GROUP, GROUP >= 20, 0),
        [100.0, 0.0],
        lambda each, _, wanted: np.full(wanted.sum(), each),
        Work(1),
    )
    assert fitted.blend(choose(y)).weights.tolist() == [0, 1]


def test_a_failed_candidate_drops_out_and_a_failed_field_says_why():
    def fit(each, _, wanted):
        return np.full(wanted.sum(), 1 / each)

    splits, weigh = grouped_splits(GROUP, 0), choose(np.zeros(30))
    assert cross_fit(splits, [0, 2], fit, Work(1)).blend(weigh).weights.tolist() == [0, 1]
    with pytest.raises(InputError, match="division by zero"):
        cross_fit(splits, [0], fit, Work(1)).blend(weigh)


def test_with_many_groups_stacking_finds_the_least_squares_blend():
    residuals = np.random.default_rng(0).normal(size=(3, 2000)) * np.array([[1.0], [2.0], [30.0]])
    best = nnls(np.vstack([residuals.T, np.full(3, 1e5)]), np.r_[np.zeros(2000), 1e5])[0]
    np.testing.assert_allclose(stacked(residuals, np.arange(2000), np.ones(3)), best, atol=0.03)


@pytest.mark.parametrize("groups", [4, 12, 40])
def test_intervals_cover_a_new_batch_under_strong_batch_effects(groups):
    random, covered = np.random.default_rng(0), []
    for _ in range(500):
        misses = random.normal(size=(groups + 1, 1)) + random.normal(0, 0.3, (groups + 1, 10))
        bound, approximate = group_quantile(misses[1:].ravel(), np.repeat(np.arange(groups), 10))
        covered.append(np.mean(np.abs(misses[0]) <= bound))
    assert approximate == (groups < 9)
    assert 0.87 < np.mean(covered) < 0.97


@pytest.mark.parametrize("batch", [0.0, 0.5, 3.0])
def test_three_groups_cover_nine_tenths_whether_they_miss_together_or_not(batch):
    random, covered, group = np.random.default_rng(0), [], np.repeat(np.arange(3), 15)
    for _ in range(500):
        misses = batch * random.normal(size=(4, 1)) + random.normal(size=(4, 15))
        known = misses[1:].ravel()
        covered.append(
            np.mean(np.abs(misses[0]) <= group_quantile(known, group, degrees_of_freedom(known, group))[0])
        )
    assert 0.85 < np.mean(covered) < 0.93


def test_the_doubt_that_drives_the_errors_gets_the_weight():
    random = np.random.default_rng(0)
    doubts = np.column_stack([np.ones(4000), random.exponential(size=(4000, 2))])
    variances = fit_variance(
        random.laplace(size=4000) * np.sqrt(doubts @ [0.1, 4.0, 0.0]), doubts, np.arange(4000)
    )
    assert variances[1] == pytest.approx(4.0, 0.15) and variances[2] < 0.15
