import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, top_k_accuracy_score
from sklearn.naive_bayes import BernoulliNB
from sklearn.utils.estimator_checks import check_estimator

from inoculum import models
from inoculum.models.classifiers.linked import _log_normalisers
from inoculum.models.classifiers.odds import softmax
from inoculum.models.classifiers.table import CLASSIFIERS
from inoculum.models.tracing import trace
from inoculum.scoring.classes import calibration_error, score_classes


def strips(count=1500):
    random = np.random.default_rng(0)
    label = random.integers(3, size=count)
    return 1.0 * (random.random((count, 6)) < random.uniform(0.15, 0.85, (3, 6))[label]), label


@pytest.mark.parametrize("entry", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_the_estimator_checks(entry):
    check_estimator(getattr(models, f"{entry.name}Classifier")(), on_skip=None)


@pytest.mark.parametrize(
    ("ours", "settings", "peer", "tolerance"),
    [
        ("Willcox", {}, BernoulliNB(alpha=0.5), 0.005),
        ("Strains", {"likeness": 0, "misreading": 1e-6}, BernoulliNB(alpha=0.5), 0.005),
        ("Linked", {"link_decay": 1e6}, BernoulliNB(alpha=0.5), 0.01),
        ("Logistic", {}, LogisticRegression(), 0.01),
        ("Discriminant", {"shrinkage": 1e-6, "pooling": 1e-6}, QuadraticDiscriminantAnalysis(), 0.04),
    ],
)
def test_agrees_with_scikit_learn_where_the_models_coincide(ours, settings, peer, tolerance):
    x, label = strips()
    found = getattr(models, f"{ours}Classifier")(**settings).fit(x, label).predict_proba(x)
    np.testing.assert_allclose(found, peer.fit(x, label).predict_proba(x), atol=tolerance)


def test_linked_tests_count_a_repeated_test_once():
    x, label = strips()
    repeated = np.hstack([x, *[x[:, :1]] * 3])
    truth = BernoulliNB().fit(x, label).predict_proba(x)
    linked, naive = (
        np.abs(each().fit(repeated, label).predict_proba(repeated) - truth).mean()
        for each in (models.LinkedClassifier, models.WillcoxClassifier)
    )
    assert linked < naive / 3


@given(st.integers(1, 11), st.integers(0, 99))
def test_traced_arithmetic(width, seed):
    random = np.random.default_rng(seed)
    x, offsets = random.normal(0, 4, (5, width)), random.normal(0, 3, (3, width))
    direct = np.logaddexp(0, x[:, None] + offsets).sum(axis=2)
    np.testing.assert_allclose(trace(lambda raw: _log_normalisers(raw, offsets), width)(x), direct, atol=1e-9)
    shares = trace(lambda raw: softmax(raw, width), width)(300 * x)
    np.testing.assert_allclose(
        shares, np.exp(300 * x - np.logaddexp.reduce(300 * x, axis=1)[:, None]), atol=1e-9
    )


def test_metrics():
    random = np.random.default_rng(0)
    shares, label = random.dirichlet(np.ones(5), 200), random.integers(5, size=200)
    found = score_classes(label, shares)
    assert found.log_loss == pytest.approx(log_loss(label, shares))
    assert found.balanced_accuracy == pytest.approx(balanced_accuracy_score(label, shares.argmax(axis=1)))
    assert found.top_3_accuracy == pytest.approx(top_k_accuracy_score(label, shares, k=3))
    # Half the rows say 0.95 and are right half the time; the rest say 0.55 and are always right.
    assert calibration_error(
        np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 1], bool)
    ) == pytest.approx(0.45)
