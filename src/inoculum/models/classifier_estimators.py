"""Every classifier family as a scikit-learn estimator."""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from inoculum.common.arrays import Array, Floats
from inoculum.models.classifiers.cases import Cases
from inoculum.models.classifiers.odds import softmax
from inoculum.models.classifiers.table import CLASSIFIERS, classifier_class
from inoculum.models.estimators import FamilyEstimator, derive_estimator, row_weights
from inoculum.tables.encoding import Encoding, Numeric


class Classifier(ClassifierMixin, FamilyEstimator):  # type: ignore[misc]
    """A column of 0, 0.5 and 1 is a test, and NaN is a test not done. Only `fit` calibrates."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        weight = row_weights(sample_weight, X)
        self.classes_, label = np.unique(y, return_inverse=True)
        X, label, weight = X[weight > 0], label[weight > 0], weight[weight > 0]
        tests = (np.isin(X, (0, 0.5, 1)) | np.isnan(X)).all(axis=0)
        self.order_ = np.argsort(~tests, kind="stable")
        # Sorted and merged, so that neither the rows' order nor repeats in place of weights matter.
        rows = np.column_stack([np.nan_to_num(X[:, self.order_], nan=-np.inf), label])
        _, first, number = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        inputs = tuple(Numeric(name=f"x{column}", low=0.0, high=1.0, median=0.0) for column in self.order_)
        parts: Any = (
            X[first][:, self.order_],
            label[first],
            np.bincount(number.ravel(), weight),
            np.arange(len(first)),
        )
        cases, self.trained_ = Cases(Encoding(inputs=inputs), int(tests.sum()), *parts).part(first >= 0)
        self.member_ = self.settings().train(cases, self.seed())
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        raw = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        shares = np.zeros((len(raw), len(self.classes_)))
        shares[:, self.trained_] = softmax(self.member_.formula(raw[:, self.order_]), len(self.trained_))
        return shares

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        # Methods for test results are not meant to describe arbitrary data.
        tags.classifier_tags.poor_score = not self.family.general
        return tags


@cache
def estimator_class(name: str) -> type | None:
    for key, entry in CLASSIFIERS.items():
        if name == f"{entry.name}Classifier":
            return derive_estimator(name, classifier_class(key), Classifier)
    return None
