"""What each design may truly yield: the model's prediction, and the ways in which it may be wrong."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.regression import Response
from inoculum.models.samples import distinct_rows
from inoculum.tables.encoding import Encoding
from inoculum.workflows.rank.plausible import KERNELS, Experiments, Surfaces
from inoculum.workflows.rank.scenario import Scenario, simulate

_MOST_SETTINGS = 400
_DRAWN_VALUES = 4_000_000


@dataclass(frozen=True)
class Outlook:
    """In modelled units. Each column of the draws is one way that the world may be."""

    by_profile: Floats  # designs × profiles
    draws: Floats  # designs × draws, of the mean over the profiles
    tested: Floats  # the same draws, at the settings that were tested
    repeatability: float  # the SD between real repeats of one design

    @property
    def mean(self) -> Floats:
        return np.asarray(self.by_profile.mean(axis=1))

    def outcomes(self) -> Floats:
        """The draws, each under one of the profiles."""
        swings = self.by_profile - self.mean[:, None]
        return np.asarray(self.draws + swings[:, np.arange(self.draws.shape[1]) % swings.shape[1]])


def has_skill(response: Response) -> bool:
    return response.validation.beats_mean or (response.validation.metrics.r2 or 0.0) > 0.5


def design_columns(encoding: Encoding, scenario: Scenario, designs: Floats) -> list[int]:
    """The raw columns that tell designs apart. A time that they all share is not among them."""
    time = encoding.time_column
    shared = [time] if time is not None and not np.ptp(designs[:, time]) else []
    return [each for each in range(encoding.width) if each not in (*scenario.columns, *shared)]


def beyond_tested(encoding: Encoding, scenario: Scenario, designs: Floats) -> Flags:
    """Designs whose own settings lie outside the tested ranges."""
    raw = designs.copy()
    for column in scenario.columns:
        raw[:, column] = encoding.numeric[column].median if column in encoding.numeric else 1.0
    return encoding.outside(raw)


def _coordinates(encoding: Encoding, settings: Floats, designs: Floats) -> Floats:
    """Both, scaled. What the experiments never varied gets its scale from the designs."""
    raw = np.vstack([settings, designs])
    x = np.array(encoding.scaled(raw))
    for column, each in encoding.numeric.items():
        if each.low == each.high:
            x[:, column] = 2 * (raw[:, column] - each.low) / (np.ptp(raw[:, column]) or 1.0)
    return x


def _overreach(encoding: Encoding, scenario: Scenario, design: Floats, own: list[int]) -> float:
    """How far the inputs that all designs share lie outside their tested ranges, in half-ranges."""
    raw = np.tile(design, (len(scenario.nodes), 1))
    raw[:, scenario.columns] = scenario.nodes
    beyond = np.maximum(np.abs(np.delete(encoding.scaled(raw), own, axis=1)) - 1, 0)
    return float(beyond.sum(axis=1).mean())


def foresee(
    encoding: Encoding,
    response: Response,
    scenario: Scenario,
    designs: Floats,
    random: np.random.Generator,
    work: Work,
) -> Outlook:
    """Each tested setting counts as one experiment, however many rows it gave."""
    training, own = response.training, design_columns(encoding, scenario, designs)
    first, number = distinct_rows(training.raw[:, own])
    residuals = training.y - response.expected(training.raw)[:, 0]
    residuals[training.side * residuals < 0] = 0.0
    counts, rows = np.bincount(number, training.count), np.bincount(number)
    offsets = np.bincount(number, residuals * training.count) / counts
    scatter = np.sum((residuals - offsets[number]) ** 2) / max(len(number) - len(first), 1)
    timed = encoding.time_column in own
    noise = np.full(len(first), np.mean(residuals**2)) if timed else scatter / rows
    some = np.sort(random.permutation(len(first))[:_MOST_SETTINGS])
    settings = np.tile(designs[0], (len(some), 1))
    settings[:, own] = training.raw[first[some]][:, own]

    by_profile = simulate(response, scenario, np.vstack([settings, designs]), work)
    if not np.isfinite(by_profile).all():
        raise InputError(
            "The model has no finite prediction for some designs. Keep nearer the tested ranges."
        )
    predicted = by_profile.mean(axis=1)
    unseen = [
        np.r_[np.zeros(len(some)), ~designs[:, place].any(axis=1)]
        for place, _ in encoding.categories
        if place.start in own
    ]
    x = np.column_stack(
        [_coordinates(encoding, settings, designs)[:, own], *(2 * each for each in unseen if each.any())]
    )
    group = training.group[first[some]].astype(np.int64) if timed else np.arange(len(some))
    tested = Experiments(x[: len(some)], predicted[: len(some)] + offsets[some], noise[some], group)

    work.tell("Weighing the model's own uncertainty")
    surfaces = Surfaces.through(tested, random)
    smooth, draws = surfaces.draws(x, int(np.clip(_DRAWN_VALUES // len(x) // KERNELS, 10, 200)), random)
    # The surfaces are a second opinion. The truth may lie near either, unless the model has shown no skill.
    trust = random.normal(*((0.5, 0.5) if has_skill(response) else (0.0, 0.25)), draws.shape[1])
    draws += (predicted - smooth)[:, None] * trust
    draws += random.normal(0, training.y.std() * _overreach(encoding, scenario, designs[0], own), len(trust))
    repeatability = float(np.sqrt(surfaces.luck**2 + noise.mean()))
    return Outlook(by_profile[len(some) :], draws[len(some) :], draws[: len(some)], repeatability)
