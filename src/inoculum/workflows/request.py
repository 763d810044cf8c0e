"""What the user asks of `fit` or `search`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from pydantic import Field

from inoculum.common.errors import InputError, unknown
from inoculum.models.family import with_settings

VALIDATIONS = ("auto", "runs", "rows", "leave-one-out")


@dataclass(frozen=True)
class Options:
    """The settings that a regression takes whatever its family."""

    transform: str | None = None
    lags: Annotated[int, Field(ge=0, le=1000)] | None = None  # the furthest that a soft sensor looks back
    repeats: Annotated[int, Field(ge=1, le=100)] = 1


_OPTIONS = {each.name for each in fields(Options)}


@dataclass(frozen=True)
class FitRequest:
    """Column names are as the user typed them. `inputs` is None where they are to be chosen."""

    targets: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None
    time: str | None = None
    run: str | None = None
    model: str = "auto"
    seed: int = 0
    exclude: tuple[str, ...] = ()
    hold_out: tuple[str, ...] = ()
    validation: str = "auto"
    scale: str | None = None
    time_unit: str | None = None
    tolerance: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> Options:
        given = {name: value for name, value in self.settings.items() if name in _OPTIONS}
        return with_settings(Options(), given, self.model)

    @property
    def family_settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name not in _OPTIONS}

    def __post_init__(self) -> None:
        if bool(self.targets) == bool(self.states):
            raise InputError("Say what to predict with either --target or, for a process model, --states.")
        if self.validation not in VALIDATIONS:
            raise unknown("kind of validation", self.validation, VALIDATIONS)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.tolerance is not None and not 0 < self.tolerance < float("inf"):
            raise InputError(f"--tolerance must be above 0, not {self.tolerance}.")
