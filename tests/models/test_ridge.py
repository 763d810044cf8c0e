import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge

from inoculum.models import RidgeRegressor


def test_it_shrinks_as_scikit_learns_bayesian_ridge_does():
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 20))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x @ random.normal(0, 0.2, 20) + random.normal(size=80)
    assert RidgeRegressor().fit(x, y).predict(x) == pytest.approx(
        BayesianRidge().fit(x, y).predict(x), abs=0.1
    )


def test_skewed_inputs_are_straightened():
    x = np.random.default_rng(0).lognormal(size=(200, 2))
    y = np.log(x).sum(axis=1)
    assert (
        RidgeRegressor().fit(x, y).score(x, y) > 0.95 > 0.8 > RidgeRegressor(logs=False).fit(x, y).score(x, y)
    )
