"""The regression families. A line here makes one validated, saved, reported and offered in the app."""

from importlib import import_module
from typing import Any, NamedTuple

from inoculum.common.errors import unknown


class Entry(NamedTuple):
    module: str  # loaded when first used, since training needs numba and predicting does not
    name: str  # the class; the scikit-learn estimator is this plus "Regressor"
    title: str
    in_auto: bool = False


FAMILIES = {
    "hybrid": Entry("hybrid", "Hybrid", "Hybrid network", in_auto=True),
    "gp": Entry("gp", "GaussianProcess", "Gaussian process", in_auto=True),
    "mlp": Entry("mlp", "MLP", "Neural network (MLP)", in_auto=True),
    "rbf": Entry("rbf", "RBF", "RBF network", in_auto=True),
    "polynomial": Entry("polynomial", "Polynomial", "Polynomial", in_auto=True),
    "ridge": Entry("ridge", "Ridge", "Ridge regression", in_auto=True),
    "kinetic": Entry("kinetic", "Kinetic", "Kinetic model", in_auto=True),
    "baranyi": Entry("kinetic", "Baranyi", "Baranyi growth"),
    "gompertz": Entry("kinetic", "Gompertz", "Gompertz growth"),
    "logistic": Entry("kinetic", "Logistic", "Logistic growth"),
    "buchanan": Entry("kinetic", "Buchanan", "Buchanan growth"),
    "log-linear": Entry("kinetic", "LogLinear", "Log-linear inactivation"),
    "mafart": Entry("kinetic", "Mafart", "Mafart inactivation"),
    "geeraerd": Entry("kinetic", "Geeraerd", "Geeraerd inactivation"),
    "ratkowsky": Entry("kinetic", "Ratkowsky", "Ratkowsky rates"),
    "cardinal": Entry("kinetic", "Cardinal", "Cardinal rates"),
    "gamma": Entry("kinetic", "Gamma", "Gamma-concept rates", in_auto=True),
    "bigelow": Entry("kinetic", "Bigelow", "Bigelow D-values"),
    "neuro-fuzzy": Entry("neurofuzzy", "NeuroFuzzy", "Neuro-fuzzy network"),
    "deep": Entry("deep", "Deep", "Deep MLP"),
}


def family_class(name: str) -> Any:
    if name not in FAMILIES:
        raise unknown("model", name, ["auto", *FAMILIES])
    return getattr(import_module(f"inoculum.models.{FAMILIES[name].module}"), FAMILIES[name].name)


def name_of(family: type) -> str:
    return next(name for name, entry in FAMILIES.items() if entry.name == family.__name__)
