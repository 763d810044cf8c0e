"""The random operating profiles that every design meets, and the model's mean outcome under each."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.regression import Response
from inoculum.models.samples import distinct_rows
from inoculum.tables.encoding import Encoding
from inoculum.workflows.design.orthogonal import full_factorial
from inoculum.workflows.rank.request import RankRequest
from inoculum.workflows.rank.space import Space, raw_columns, raw_settings

_GRIDS = {1: 33, 2: 21}  # points along each changing input, by their number
_ROWS_AT_ONCE = 8192
_MOST_ROWS = 50_000_000


@dataclass(frozen=True)
class Scenario:
    """A profile's mean outcome is the sum of the outcomes at `nodes[places]` times `weights`.

    With one or two changing inputs the nodes are a fine grid, and each day is interpolated on it: the model
    is then asked 33 times a design, however many days there are. Otherwise they are the days themselves.
    """

    columns: list[int]  # of the raw matrix
    days: Floats  # profiles × days × columns
    nodes: Floats
    places: Integers  # profiles × terms
    weights: Floats

    @property
    def profiles(self) -> int:
        return len(self.days)

    def rough(self, most: int) -> "Scenario":
        """One short profile that stands for them all."""
        days = np.vstack(list(self.days))
        if len(self.nodes) <= most:
            return self
        middles = (np.arange(most) + 0.5) * len(days) / most
        return _day_by_day(self.columns, days[None, np.argsort(days[:, 0])[middles.astype(np.int64)]])


def _day_by_day(columns: list[int], days: Floats) -> Scenario:
    rows = np.vstack(list(days))
    first, number = distinct_rows(rows)
    return Scenario(
        columns, days, rows[first], number.reshape(len(days), -1), np.full(days.shape[:2], 1 / days.shape[1])
    )


def _on_grid(encoding: Encoding, columns: list[int], days: Floats) -> Scenario:
    points, axes, positions = _GRIDS[len(columns)], [], []
    for column, values in zip(columns, np.moveaxis(days, 2, 0), strict=True):
        # Half the points follow the days and half the model's scale, so that no stretch is left coarse.
        ordered = np.sort(values, axis=None)
        stretched = encoding.numeric[column].stretched(ordered)
        way = np.linspace(0, 1, ordered.size) + (stretched - stretched[0]) / (np.ptp(stretched) or 1.0)
        axes.append(np.interp(np.linspace(0, way[-1], points), way, ordered))
        positions.append(np.interp(values, axes[-1], np.arange(points)))
    position = np.stack(positions, axis=2)[:, :, None]
    corners = np.minimum(position.astype(np.int64), points - 2) + full_factorial([2] * len(columns))
    weights = np.prod(1 - np.abs(position - corners), axis=3) / days.shape[1]
    places = corners @ points ** np.arange(len(columns))[::-1]
    nodes = np.column_stack([each.ravel() for each in np.meshgrid(*axes, indexing="ij")])
    pairs = zip(places, weights, strict=True)
    summed = np.array([np.bincount(at.ravel(), own.ravel(), len(nodes)) for at, own in pairs], np.float64)
    return Scenario(columns, days, nodes, np.broadcast_to(np.arange(len(nodes)), summed.shape), summed)


def _resampled(rows: int, shape: tuple[int, int], random: np.random.Generator) -> Integers:
    """Stretches of consecutive rows, which keeps a log's wet weeks and the ties between its columns."""
    stretch = int(np.ceil(rows ** (1 / 3)))
    starts = random.integers(rows, size=(shape[0], -(-shape[1] // stretch), 1))
    return ((starts + np.arange(stretch)) % rows).reshape(shape[0], -1)[:, : shape[1]]


def draw_scenario(
    encoding: Encoding, space: Space, request: RankRequest, random: np.random.Generator
) -> Scenario:
    shape = (
        request.profiles if space.operating else 1,
        request.days if space.operating or space.along_time else 1,
    )
    values: dict[str, Array] = {
        each.name: random.uniform(each.levels[0], each.levels[1], shape)
        if each.continuous
        else random.choice(each.values, shape)
        for each in space.varied
    }
    if len(space.logged):
        rows = _resampled(len(space.logged), shape, random)
        values |= {name: space.logged[name].to_numpy()[rows] for name in space.logged.columns}
    if space.along_time:
        time = encoding.numeric[encoding.time_column or 0]
        values[time.name] = np.broadcast_to(np.linspace(time.low, time.high, shape[1]), shape)
    table = pd.DataFrame({name: each.ravel() for name, each in values.items()}, range(shape[0] * shape[1]))
    raw, columns = raw_settings(encoding, table).reshape(*shape, -1), raw_columns(encoding, list(values))
    for column, each in encoding.numeric.items():
        raw[:, :, column] = np.roll(raw[:, :, column], each.lag, axis=1)
    exact = _day_by_day(columns, raw[:, :, columns])
    gridded = len(columns) in _GRIDS and set(columns) <= set(encoding.numeric)
    if gridded and len(exact.nodes) > _GRIDS[len(columns)] ** len(columns):
        return _on_grid(encoding, columns, exact.days)
    return exact


def profile_means(response: Response, scenario: Scenario, designs: Floats) -> Floats:
    """Designs × profiles, in modelled units."""
    rows = np.repeat(designs[:, None], len(scenario.nodes), axis=1)
    rows[:, :, scenario.columns] = scenario.nodes
    outcomes = response.expected(rows.reshape(-1, designs.shape[1])).reshape(len(designs), -1)
    return np.column_stack(
        [outcomes[:, at] @ own for at, own in zip(scenario.places, scenario.weights, strict=True)]
    )


def simulate(response: Response, scenario: Scenario, designs: Floats, work: Work) -> Floats:
    """`profile_means`, in pieces."""
    if len(designs) * len(scenario.nodes) > _MOST_ROWS:
        raise InputError(
            f"{len(designs):,} designs × {len(scenario.nodes):,} different days is past the limit of "
            f"{_MOST_ROWS:,}. Use fewer designs, --days or --profiles."
        )
    step = max(_ROWS_AT_ONCE // len(scenario.nodes), 1)
    pieces = [
        partial(profile_means, response, scenario, designs[at : at + step])
        for at in range(0, len(designs), step)
    ]
    return np.vstack(work.run("Simulating the designs", pieces))
