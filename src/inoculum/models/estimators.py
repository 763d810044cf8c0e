"""Every regression family as a scikit-learn estimator."""

from dataclasses import field, fields, make_dataclass
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from inoculum.common.arrays import Floats
from inoculum.models.family import with_settings
from inoculum.models.samples import Samples, distinct_rows
from inoculum.models.table import FAMILIES, family_class
from inoculum.tables.encoding import Encoding, Numeric
from inoculum.tables.targets import describe_scale


class FamilyEstimator(BaseEstimator):  # type: ignore[misc]
    """Holds a family's settings as parameters."""

    family: ClassVar[Any]
    random_state: Any

    def settings(self) -> Any:
        chosen = {each.name: getattr(self, each.name) for each in fields(self.family)}
        return with_settings(self.family(), chosen, type(self).__name__)

    def seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def derive_estimator(name: str, family: Any, base: type, **extra: Any) -> type:
    """An estimator class whose constructor takes the family's settings, `extra` and `random_state`."""
    defaults = {each.name: each.default for each in fields(family)} | extra | {"random_state": 0}
    made = make_dataclass(
        name,
        [(setting, Any, field(default=default)) for setting, default in defaults.items()],
        bases=(base,),
        namespace={"family": family, "__doc__": family.__doc__},
        repr=False,
        eq=False,
    )
    made.__module__ = "inoculum.models"  # where pickle finds it
    return made


def row_weights(sample_weight: Any, X: Floats) -> Floats:
    weight: Floats = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
    if not weight.any():
        raise ValueError("Every sample weight is zero, so there is nothing to fit.")
    return weight


class Regressor(RegressorMixin, FamilyEstimator):  # type: ignore[misc]
    """`time` is the place of X's time column, and `scale` says what y is, as --scale does."""

    time: int | None
    scale: str

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, multi_output=True)
        weight = row_weights(sample_weight, X)
        names = getattr(self, "feature_names_in_", [f"x{column}" for column in range(X.shape[1])])
        inputs = tuple(Numeric(name=name, low=0.0, high=0.0, median=0.0) for name in names)
        time = 0 if self.time is None and self.family.needs_time else self.time
        encoding = Encoding(inputs=inputs, time=None if time is None else names[time])
        # Sorted, so that neither the rows' order nor repeating a row in place of weighting it matters.
        order = np.lexsort(X.T)
        order = order[weight[order] > 0]
        raw, group = X[order], distinct_rows(X[order][:, encoding.condition_columns])[1]
        family, seed, self.flat_ = self.settings(), self.seed(), y.ndim == 1
        self.targets_, self.members_ = [], []
        for column in y.reshape(len(y), -1)[order].T.astype(np.float64):
            target = describe_scale("y", column, self.scale).model_copy(
                update={"floor": None, "ceiling": None}
            )
            side = np.zeros(len(raw), np.int8)
            samples, _ = Samples.collect(
                encoding, target, raw, target.modelled(column), side, group, weight[order]
            )
            self.targets_.append(target)
            self.members_.append(family.train(samples.whole(), seed))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        raw = validate_data(self, X, dtype=np.float64, reset=False)
        pairs = zip(self.targets_, self.members_, strict=True)
        columns = np.hstack([target.restored(member.formula(raw)) for target, member in pairs])
        return columns[:, 0] if self.flat_ else columns

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        # A kinetic law is not meant to describe arbitrary data.
        tags.regressor_tags.poor_score = not self.family.general
        return tags


@cache
def estimator_class(name: str) -> type | None:
    for key, entry in FAMILIES.items():
        if name == f"{entry.name}Regressor":
            return derive_estimator(name, family_class(key), Regressor, time=None, scale="linear")
    return None
