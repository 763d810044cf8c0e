import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import inoculum
from inoculum.models.linguistic import memberships, usual_order
from inoculum.models.neurofuzzy import RIDGES, hidden_units, random_layer, solutions
from inoculum.tables.encoding import Category


def test_one_svd_gives_weighted_ridge_regression():
    random = np.random.default_rng(0)
    units, y, weight = (
        hidden_units(random.random((60, 3)), random_layer(3, 8, 0)),
        random.random((60, 2)),
        random.random(60),
    )
    peer = Ridge(RIDGES[6], fit_intercept=False).fit(units, y, weight / weight.sum())
    assert solutions(units, y, weight)[0][6] == pytest.approx(peer.coef_.T, rel=1e-6)


def test_a_term_resembles_its_neighbours_alone():
    category = Category(name="smell", levels=("High", "low", "medium"))
    assert usual_order(category.levels) == ("low", "medium", "High")
    assert memberships(category, None).tolist() == [[0, 0.5, 1], [1, 0.5, 0], [0.5, 1, 0.5]]
    assert (memberships(Category(name="strain", levels=("a", "b")), None) == np.eye(2)).all()


def test_an_ordinary_fit_with_a_linguistic_input():
    random, terms = np.random.default_rng(0), ["sweet", "yeasty", "sour"]
    table = pd.DataFrame({"ph": random.uniform(4, 7, 90), "smell": terms * 30})
    table["protein"] = np.sin(table["ph"]) + table["smell"].map(terms.index) + random.normal(0, 0.05, 90)
    model = inoculum.fit(table, "protein", model="neuro-fuzzy", terms=["smell=" + ",".join(terms)], jobs=1)
    assert model.validation["protein"]["rmse"] < 0.08
    far = model.predict(pd.DataFrame({"ph": [-50.0, 50.0], "smell": "sour"}))["protein_pred"]
    assert far.between(table["protein"].min() - 1.1, table["protein"].max() + 1.1).all()
    with pytest.raises(inoculum.InputError, match="also holds 'sour'"):
        inoculum.fit(table, "protein", model="neuro-fuzzy", terms=["smell=sweet,yeasty"], jobs=1)
