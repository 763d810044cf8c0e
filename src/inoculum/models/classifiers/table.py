"""The classifier families. A line here makes one validated, saved, reported and offered in the app."""

from importlib import import_module
from typing import Any

from inoculum.common.errors import unknown
from inoculum.models.table import Entry

# Each scikit-learn estimator is the class's name plus "Classifier".
CLASSIFIERS = {
    "mlp": Entry("mlp", "MLP", "Neural network (MLP)", in_auto=True),
    "willcox": Entry("willcox", "Willcox", "Willcox probability", in_auto=True),
    "strains": Entry("willcox", "Strains", "Willcox probability, strain by strain", in_auto=True),
    "linked": Entry("linked", "Linked", "Willcox probability with linked tests", in_auto=True),
    "discriminant": Entry("discriminant", "Discriminant", "Discriminant analysis", in_auto=True),
    "kernel": Entry("discriminant", "Kernel", "Kernel discriminant", in_auto=True),
    "logistic": Entry("logistic", "Logistic", "Logistic regression", in_auto=True),
    "backprop": Entry("backprop", "Backprop", "Two logistic layers by gradient descent"),
}


def classifier_class(name: str) -> Any:
    if name not in CLASSIFIERS:
        raise unknown("classifier model", name, ["auto", *CLASSIFIERS])
    entry = CLASSIFIERS[name]
    return getattr(import_module(f"inoculum.models.classifiers.{entry.module}"), entry.name)


def classifier_name(family: type) -> str:
    return next(name for name, entry in CLASSIFIERS.items() if entry.name == family.__name__)
