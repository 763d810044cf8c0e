"""One store's course, when it passes the limit, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.kinetics.carrying import TINY, first_passing
from inoculum.tables.columns import match_name, numbers
from inoculum.workflows.forecast.following import Follower, Path
from inoculum.workflows.forecast.history import Store
from inoculum.workflows.forecast.request import ForecastRequest, modelled_level

PASSED, AHEAD, NEVER = "passed", "ahead", "never reached"
_Z90 = 1.6448536


@dataclass(frozen=True)
class Outlook:
    """One store. Times are in the model's unit, from the start of storage, and None for never."""

    store: Store
    path: Path
    band: Floats  # at the path's knots, in modelled units
    outside: Flags  # at the path's knots
    start: float | None
    expected: float | None
    early: float | None
    late: float | None
    chance: Floats  # of having passed the limit by each knot

    @property
    def now(self) -> float:
        return float(self.store.time[-1])

    @property
    def status(self) -> str:
        return NEVER if self.expected is None else PASSED if self.expected <= self.now else AHEAD

    def outside_stretches(self) -> list[tuple[float, float]]:
        """Within the history."""
        edges = np.flatnonzero(np.diff(self.outside[: self.path.known], prepend=False, append=False))
        moments = self.path.knots[np.minimum(edges, self.path.known - 1)].tolist()
        return list(zip(moments[::2], moments[1::2], strict=True))


def follow_stores(
    follower: Follower, stores: Sequence[Store], count: int, request: ForecastRequest, limit: float | None
) -> list[Outlook]:
    """Some of `count` stores, whose curves are drawn in one go."""
    paths = [follower.cut(store.time, store.raw, request.ramp) for store in stores]
    conditions, cells = zip(*(follower.pool(path.raw, count) for path in paths), strict=True)
    ends, outlooks = np.cumsum([len(each) for each in conditions])[:-1], []
    drawn = np.split(follower.curves(np.vstack(conditions)), ends, axis=1)
    for store, path, own, curves in zip(stores, paths, cells, drawn, strict=True):
        start = _start(follower, store, request.start)
        band, age = follower.follow(path, own, curves, start)
        outside = _beyond(follower, path.raw)
        outside = np.r_[outside, outside[-1]] | (np.minimum(age, path.knots) > follower.longest * (1 + 1e-9))
        times, chance = _passing(
            path.knots, follower.sign * band, follower.sign * (np.nan if limit is None else limit)
        )
        outlooks.append(Outlook(store, path, band, outside, start, times[0], times[1], times[2], chance))
    return outlooks


def _start(follower: Follower, store: Store, given: float | str | None) -> float | None:
    if isinstance(given, str) and (column := match_name(store.rows.columns, given)):
        values = numbers(store.rows, column)
        if np.isnan(values[0]):
            where = f" of '{store.name}'" if store.name else ""
            raise InputError(f"'{column}' is empty in the first row{where}, so it gives no starting level.")
        given = float(values[0])
    return None if given is None else modelled_level(follower.response.target, given, "--start")


def _beyond(follower: Follower, raw: Floats) -> Flags:
    """Rows whose conditions lie outside the trained range, whatever their time."""
    timeless = raw.copy()
    timeless[:, follower.clock] = follower.longest
    return follower.encoding.outside(timeless)


def _passing(knots: Floats, band: Floats, limit: float) -> tuple[list[float | None], Floats]:
    """The expected, early and late times, and the chance by each knot, for a band turned to rise."""
    value, slow, fast = np.maximum.accumulate([band[0], band[1:].min(0), band[1:].max(0)], axis=1)
    width = np.where(value < limit, fast - value, value - slow)
    z = np.clip(_Z90 * (value - limit) / np.maximum(width, TINY), -9, 9)
    grid = np.linspace(-9, 9, 721)
    chance = np.interp(z, grid, [0.5 * math.erfc(-each / math.sqrt(2)) for each in grid])
    return [first_passing(knots, each, limit) for each in (value, fast, slow)], np.maximum.accumulate(chance)
