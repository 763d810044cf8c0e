import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson
from statsmodels.tsa.stattools import acf

import inoculum
from inoculum.examples import filter as example
from inoculum.workflows.checks import statistics
from inoculum.workflows.checks.effects import anova
from inoculum.workflows.transform import as_trained, best_power, train_transformed, yeo_johnson


@given(st.integers(12, 2000), st.floats(0.5, 50))
def test_shapiro_wilk_is_scipys(size, shape):
    values = np.random.default_rng(size).gamma(shape, size=size)
    assert statistics.shapiro_wilk(values) == pytest.approx(tuple(stats.shapiro(values)), rel=1e-3)


@given(st.integers(30, 300), st.floats(0, 0.6))
def test_kolmogorov_smirnov_is_scipys(size, shift):
    random = np.random.default_rng(size)
    one, other = random.normal(size=size), random.normal(shift, size=171)
    (distance, p), theirs = statistics.kolmogorov_smirnov(one, other), stats.ks_2samp(one, other)
    assert distance == pytest.approx(theirs.statistic) and p == pytest.approx(theirs.pvalue, abs=0.03)


def test_inflation_and_dependence_are_statsmodels():
    x = np.random.default_rng(0).normal(size=(80, 3)).cumsum(axis=1)
    theirs = [variance_inflation_factor(np.c_[x, np.ones(80)], each) for each in range(3)]
    assert statistics.variance_inflation(x) == pytest.approx(theirs)
    assert np.isinf(statistics.variance_inflation(np.c_[x, x[:, 0]])).tolist() == [True, False, False, True]
    walk, run = x[:, 0].cumsum(), np.zeros(80, int)
    assert statistics.autocorrelation(walk, run, 5) == pytest.approx(acf(walk, nlags=5)[1:])
    assert statistics.durbin_watson(walk, run) == pytest.approx(durbin_watson(walk - walk.mean()))


def test_anova_is_statsmodels_on_an_unbalanced_design():
    table = inoculum.design("factorial", {"a": [1, 2, 4], "b": ["x", "y"]}, replicates=3).table.iloc[2:]
    table["y"] = table["a"] * (table["b"] == "x") + np.random.default_rng(0).normal(size=16)
    ours = anova({"a": table["a"].to_numpy(), "b": table["b"].to_numpy(object)}, table["y"].to_numpy())
    theirs = anova_lm(ols("y ~ C(a) * C(b)", table).fit(), typ=2)
    assert [each.squares for each in ours] == pytest.approx(theirs["sum_sq"].tolist())
    assert [each.p for each in ours[:-1]] == pytest.approx(theirs["PR(>F)"].tolist()[:-1])


@pytest.mark.parametrize(
    ("kind", "factors", "freedoms"),
    [
        ("taguchi", dict.fromkeys("abcd", "1,2,3"), [2, 2, 2, 2, 0]),
        ("central-composite", dict.fromkeys("ab", "1:3"), [2, 2, 1, 5]),
        ("box-behnken", dict.fromkeys("abc", "1,3"), [2, 2, 2, 1, 1, 1, 5]),
        ("plackett-burman", dict.fromkeys("abcdefgh", "1,2"), [1] * 8 + [3]),
        ("latin-hypercube", dict.fromkeys("ab", "1:3"), [2, 2, 1, 14]),
    ],
)
def test_each_design_gets_the_anova_that_it_can_bear(kind, factors, freedoms):
    sheet = inoculum.design(kind, factors).table
    sheet["response"] = sheet["a"] + np.random.default_rng(0).normal(0, 0.1, len(sheet))
    terms = inoculum.fit(sheet, "response", model="polynomial", degree=1).result.checks[0].effects.anova
    assert [each.freedom for each in terms] == freedoms
    assert (terms[0].p is None) == (freedoms[-1] == 0) and terms[0].share > 0.8


def test_the_filter_study_gets_every_check_and_counts_nine_experiments():
    table = example.simulate()
    table.loc[table["experiment"] == "E9", "CV_reduction"] = table["CV_reduction"][:170].to_numpy()
    model = inoculum.fit(table, **example.ROLES, model="polynomial", degree=2)
    checks, html = model.result.checks[0], model.html()
    assert (checks.experiments[0].one, checks.experiments[0].other, checks.experiments[0].p) == (
        "E1",
        "E9",
        1,
    )
    assert checks.effects.runs == 9 and checks.effects.anova[-1].freedom == 2
    assert len(checks.absences) == 9 and all(each.left_out > each.included for each in checks.absences[:3])
    assert model.result.evidence[0].shuffled_r2 > model.validation["CV_reduction"]["r2"]
    for words in (
        "Shapiro-Wilk",
        "Kolmogorov-Smirnov",
        "variance inflation",
        "Durbin-Watson",
        "Shuffled-row R²",
    ):
        assert words in html


def skewed(seed, rows=120):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(0, 2, (rows, 2)), columns=["a", "b"])
    return table.assign(y=np.expm1(2 * table["a"] + table["b"] + random.normal(0, 0.02, rows)))


def test_checks_that_do_not_apply_are_absent():
    model = inoculum.fit(skewed(0), "y", model="polynomial", degree=1)
    checks = model.result.checks[0]
    assert (checks.dependence, checks.effects, checks.experiments, checks.absences) == (None, None, (), ())
    assert "--transform yeo-johnson" in model.html() and "Durbin-Watson" not in model.html()


@pytest.mark.parametrize("shift", [0, -3])
def test_yeo_johnson_is_scipys(shift):
    values = np.random.default_rng(0).gamma(2, 2, 300) + shift
    assert best_power(values) == pytest.approx(stats.yeojohnson_normmax(values), abs=0.01)
    assert yeo_johnson(values, 0.3) == pytest.approx(stats.yeojohnson(values, 0.3))


def test_a_transformed_model_predicts_in_the_targets_own_units(tmp_path):
    plain, changed = (
        inoculum.fit(skewed(0), "y", model="polynomial", degree=1, transform=each)
        for each in (None, "yeo-johnson")
    )
    assert changed.validation["y"]["rmse"] < plain.validation["y"]["rmse"] / 2
    changed.save(tmp_path / "model.json")
    assert inoculum.predict(tmp_path / "model.json", skewed(1)).attrs["scores"]["y"]["r2"] > 0.9
    assert as_trained(changed.record.responses[0].members[0])[1] is train_transformed
    with pytest.raises(inoculum.InputError, match="yeo-johnson"):
        inoculum.fit(skewed(0), "y", transform="box-cox")
