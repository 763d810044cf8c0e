"""What the user asks of `fit` or `search`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from inoculum.common.errors import InputError, unknown

VALIDATIONS = ("auto", "runs", "rows", "leave-one-out")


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

    def __post_init__(self) -> None:
        if bool(self.targets) == bool(self.states):
            raise InputError("Say what to predict with either --target or, for a process model, --states.")
        if self.validation not in VALIDATIONS:
            raise unknown("kind of validation", self.validation, VALIDATIONS)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.tolerance is not None and not 0 < self.tolerance < float("inf"):
            raise InputError(f"--tolerance must be above 0, not {self.tolerance}.")
