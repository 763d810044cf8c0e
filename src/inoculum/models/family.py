"""What a model family is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from inoculum.common.arrays import Array
from inoculum.common.errors import InputError, listed
from inoculum.models.member import Member, Parameter
from inoculum.models.samples import Samples
from inoculum.models.table import name_of
from inoculum.models.tracing import trace

S = TypeVar("S")


class FitError(ArithmeticError):
    """This family cannot be fitted to these rows. The message says why."""


@dataclass(frozen=True)
class Family(ABC):
    """A way to fit a model. Its fields are its settings, with defaults that work by themselves."""

    simple: ClassVar[bool] = False  # whether a reader could check the fit by hand
    general: ClassVar[bool] = True  # whether it suits any table, as opposed to curves or rates
    needs_time: ClassVar[bool] = False

    @abstractmethod
    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        """Fit, or raise FitError. `start` is an earlier fit with these settings, to go on from."""

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        """The settings that validation chooses among, likeliest first. None if the family does not apply.

        They may depend on the design of the experiments. The target's values belong to `train`.
        """
        return [cls()]

    @classmethod
    def choices(cls, samples: Samples, settings: Mapping[str, Any]) -> Sequence[Self]:
        """The candidates, where the settings that the user fixed decide what is left to vary."""
        return cls.candidates(samples)

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        """The few settings that enter `auto`, each with its prior weight; 1 is an ordinary one."""
        return [(each, 1.0) for each in cls.candidates(samples)[:3]]

    def member(
        self,
        samples: Samples,
        predict: Callable[[Any], Any],
        summary: str,
        weights: Mapping[str, Array] | None = None,
        parameters: Sequence[Parameter] = (),
    ) -> Member:
        """The result of `train`. `predict` is NumPy code from the raw matrix to one column; see `trace`."""
        return Member(
            family=name_of(type(self)),
            settings=asdict(self),
            summary=summary,
            formula=trace(predict, samples.encoding.width),
            weights=dict(weights or {}),
            parameters=tuple(parameters),
        )


def with_settings(default: S, settings: Mapping[str, Any], model: str) -> S:
    """A dataclass of settings with the user's choices, which may be text, checked and put in."""
    current: Any = default
    known = [each.name for each in fields(current)]
    for name in settings:
        if name not in known:
            options = listed(["--" + each.replace("_", "-") for each in known], 20) or "none"
            raise InputError(
                f"--{name.replace('_', '-')} is no option of the {model} model. It has: {options}."
            )
    try:
        return TypeAdapter(type(default)).validate_python({**asdict(current), **settings})
    except ValidationError as error:
        first = error.errors()[0]
        option = f"--{first['loc'][0]} {first['input']}".replace("_", "-") if first["loc"] else model
        raise InputError(f"{option}: {first['msg'].removeprefix('Value error, ')}.") from error
