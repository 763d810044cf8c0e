"""What a process family is, and the table of them. A line there makes one validated, saved and reported."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import JsonValue

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import unknown
from inoculum.common.records import Numbers, Record
from inoculum.models.family import FitError, with_settings
from inoculum.models.member import Parameter
from inoculum.models.process.runs import Runs
from inoculum.models.process.vessel import Vessel


class Entry(NamedTuple):
    module: str  # loaded when first used, since most need numba and opening a model does not
    name: str
    title: str
    network: bool = False
    in_auto: bool = True


FAMILIES = {
    "mass-balance": Entry("balance", "MassBalance", "Mass balance"),
    "hybrid": Entry("hybrid", "Hybrid", "Hybrid", network=True),
    "lotka-volterra": Entry("lotka", "LotkaVolterra", "Lotka-Volterra"),
    "neuro-fuzzy": Entry("fuzzy", "NeuroFuzzy", "Neuro-fuzzy", network=True),
    "lstm": Entry("lstm", "LSTM", "LSTM", network=True, in_auto=False),
}


def family_class(name: str) -> Any:
    if name not in FAMILIES:
        raise unknown("process model", name, ["auto", *FAMILIES])
    return getattr(import_module(f"inoculum.models.process.{FAMILIES[name].module}"), FAMILIES[name].name)


class Dynamics(Record):
    """One fitted model of one family."""

    family: str
    settings: dict[str, JsonValue]
    summary: str  # a phrase for the report
    vessel: Vessel
    weights: dict[str, Numbers]
    parameters: tuple[Parameter, ...] = ()
    share: float = 1.0  # in a blend

    def course(self, runs: Runs, rough: bool = False) -> Floats:
        """Runs × rows × states, running freely from each start. The rules here hold for every family."""
        family = with_settings(family_class(self.family)(), self.settings, self.family)
        with np.errstate(all="ignore"):
            course = np.maximum((family.rough_course if rough else family.course)(self, runs), 0.0)
        organisms, unseen = list(self.vessel.organisms), list(self.vessel.unseen)
        course[..., unseen] = runs.start[:, None, unseen]
        course[..., organisms] *= runs.start[:, None, organisms] > 0
        return np.where((runs.time == runs.time[:, :1])[..., None], runs.start[:, None], course)


@dataclass(frozen=True)
class ProcessFamily(ABC):
    """A way to model whole runs. Its fields are its settings, with defaults that work by themselves."""

    @abstractmethod
    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        """Fit, or raise FitError."""

    @abstractmethod
    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        """Runs × rows × states, from the starts and inputs alone."""

    def rough_course(self, fitted: Dynamics, runs: Runs) -> Floats:
        """For validation, which needs many courses and few digits."""
        return self.course(fitted, runs)

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        """The settings to weigh, with their prior weights. None if the family does not apply."""
        return [(cls(), 1.0)]

    @property
    def name(self) -> str:
        return next(name for name, entry in FAMILIES.items() if entry.name == type(self).__name__)

    def fitted(
        self, vessel: Vessel, summary: str, weights: Mapping[str, Array], parameters: Sequence[Parameter] = ()
    ) -> Dynamics:
        if not all(np.isfinite(each).all() for each in weights.values()):
            raise FitError("training diverged")
        described = {"family": self.name, "settings": asdict(self), "summary": summary, "vessel": vessel}
        return Dynamics.model_validate({**described, "weights": dict(weights), "parameters": parameters})
