"""What the user asks of `rank`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed, unknown
from inoculum.models.regression import Regression, Response
from inoculum.tables.columns import match_name
from inoculum.workflows.design.factors import Factor, as_number

_MOST_DAYS = 1_000_000  # in all the profiles together
_MOST_PROPOSED = 384

# (low, high) with None for an open end, or as the command line spells it: 2:5, :5 or 2:
Limits = str | Sequence[float | None]


@dataclass(frozen=True)
class RankRequest:
    factors: Sequence[Factor]
    candidates: pd.DataFrame | None
    vary: Sequence[Factor]
    log: pd.DataFrame | None
    days: int
    profiles: int
    target: str | None
    minimise: bool
    keep: Mapping[str, Limits]
    optimum: bool
    propose: int | None
    replicates: int
    seed: int

    def __post_init__(self) -> None:
        if (
            min(self.days, self.profiles) < 1
            or self.days * self.profiles > _MOST_DAYS
            or self.profiles > 2000
        ):
            raise InputError(
                "--days and --profiles must be 1 or more, with at most 2,000 profiles and "
                f"{_MOST_DAYS:,} days "
                f"in all, not {self.days} × {self.profiles}."
            )
        if self.propose is not None and not 1 <= self.propose <= _MOST_PROPOSED:
            raise InputError(f"--propose must be from 1 to {_MOST_PROPOSED}, not {self.propose}.")


@dataclass(frozen=True)
class Bound:
    """`low` and `high` are in the user's units, and infinite where open."""

    response: Response
    low: float
    high: float

    def excess(self, modelled: Floats) -> Floats:
        """How far values lie beyond the bound, in SDs of the training data."""
        target = self.response.target
        with np.errstate(divide="ignore"):
            ends = np.array([self.low, self.high])
            low, high = target.modelled(np.maximum(ends, 0.0) if target.scale == "count" else ends)
        beyond = np.maximum(np.maximum(low - modelled, modelled - high), 0.0)
        return np.asarray(beyond / (self.response.training.y.std() or 1.0))

    def __str__(self) -> str:
        ends = [f"at least {self.low:g}"] * (self.low > -np.inf) + [f"at most {self.high:g}"] * (
            self.high < np.inf
        )
        return f"{self.response.target.name} {' and '.join(ends)}"


@dataclass(frozen=True)
class Goal:
    response: Response
    sign: float  # 1 to maximise, -1 to minimise
    bounds: tuple[Bound, ...]


def _response(model: Regression, name: str) -> Response:
    responses = {each.target.name: each for each in model.responses}
    if (found := match_name(responses, name)) is None:
        raise unknown("target", name, responses)
    return responses[found]


def _bound(model: Regression, name: str, given: Limits) -> Bound:
    parts = given.split(":") if isinstance(given, str) else given if isinstance(given, Sequence) else ()
    ends = [
        open_end if each is None or str(each).strip() == "" else as_number(each)
        for each, open_end in zip(parts, (-np.inf, np.inf), strict=False)
    ]
    if (
        len(parts) != 2
        or ends[0] is None
        or ends[1] is None
        or not ends[0] < ends[1]
        or ends == [-np.inf, np.inf]
    ):
        raise InputError(f"--keep {name} takes limits as low:high, :high or low:, not '{given}'.")
    return Bound(_response(model, name), ends[0], ends[1])


def read_goal(model: Regression, request: RankRequest) -> Goal:
    bounds = tuple(_bound(model, name, given) for name, given in request.keep.items())
    kept = [each.response.target.name for each in bounds]
    names = [each.target.name for each in model.responses]
    free = [name for name in names if name not in kept] or names
    if request.target is None and len(free) > 1:
        raise InputError(f"The model predicts {listed(free)}. Say which to rank by with --target.")
    return Goal(_response(model, request.target or free[0]), -1.0 if request.minimise else 1.0, bounds)
