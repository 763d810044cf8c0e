import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from inoculum import models
from inoculum.models.table import FAMILIES

# The paper's recipe would take minutes over the hundred fits of the checks.
QUICK = {"deep": {"depth": 1, "width": 32}}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("family", FAMILIES)
def test_scikit_learns_checks_pass(family):
    check_estimator(getattr(models, f"{FAMILIES[family].name}Regressor")(**QUICK.get(family, {})))


@pytest.fixture
def surface():
    x = np.random.default_rng(0).uniform(-2, 2, (120, 2))
    return x, np.sin(x[:, 0]) * x[:, 1]


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_a_polynomial_is_ordinary_least_squares(surface, degree):
    peer = make_pipeline(PolynomialFeatures(degree), LinearRegression()).fit(*surface)
    own = models.PolynomialRegressor(degree=degree).fit(*surface)
    np.testing.assert_allclose(own.predict(surface[0] * 1.1), peer.predict(surface[0] * 1.1), atol=1e-5)


@pytest.mark.parametrize("name", ["MLPRegressor", "RBFRegressor", "GaussianProcessRegressor"])
def test_general_families_learn_a_curved_surface_in_a_pipeline(surface, name):
    assert (
        cross_val_score(make_pipeline(StandardScaler(), getattr(models, name)()), *surface, cv=3).min() > 0.95
    )


def test_an_estimator_can_be_sent_to_another_process(surface):
    fitted = models.MLPRegressor(hidden=3).fit(*surface)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).predict(surface[0]), fitted.predict(surface[0])
    )
