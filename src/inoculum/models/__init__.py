"""Model families and the model file.

Each family is also a scikit-learn estimator here, such as `MLPRegressor`, made when first asked for.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    module = {"Regressor": "estimators", "Classifier": "classifier_estimators"}
    for suffix, source in module.items():
        if name.endswith(suffix) and (found := import_module(f"{__name__}.{source}").estimator_class(name)):
            return found
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
