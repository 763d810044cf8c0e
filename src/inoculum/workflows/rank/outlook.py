"""What each design may truly yield: the model's prediction, and the ways in which it may be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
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


def _coordinates(encoding: Encoding, raw: Floats, own: list[int]) -> Floats:
    """The design columns, scaled. What the experiments never tried lies a whole range away from them."""
    x = np.array(encoding.scaled(raw))
    for column, each in encoding.numeric.items():
        if each.low == each.high:
            x[:, column] = 2 * (raw[:, column] - each.low) / (np.ptp(raw[:, column]) or 1.0)
    unseen = [~raw[:, place].any(axis=1) for place, _ in encoding.categories if place.start in own]
    return np.column_stack([x[:, own], *(2.0 * each for each in unseen if each.any())])


def _overreach(encoding: Encoding, scenario: Scenario, design: Floats, own: list[int]) -> float:
    """How far the inputs that all designs share lie outside their tested ranges, in half-ranges."""
    raw = np.tile(design, (len(scenario.nodes), 1))
    raw[:, scenario.columns] = scenario.nodes
    beyond = np.maximum(np.abs(np.delete(encoding.scaled(raw), own, axis=1)) - 1, 0)
    return float(beyond.sum(axis=1).mean())


def _tested(
    encoding: Encoding, response: Response, own: list[int], design: Floats
) -> tuple[Floats, Floats, Floats, Integers]:
    """Each tested setting as a design, the model's mean miss there, that mean's variance, and its group."""
    training = response.training
    first, number = distinct_rows(training.raw[:, own])
    residuals = training.y - response.expected(training.raw)[:, 0]
    residuals[training.side * residuals < 0] = 0.0
    offsets = np.bincount(number, residuals * training.count) / np.bincount(number, training.count)
    scatter = np.sum((residuals - offsets[number]) ** 2) / max(len(number) - len(first), 1)
    replicates = training.scatter.sum() / max(training.count.sum() - len(number), 1)
    noise = np.maximum(scatter / np.bincount(number), replicates / np.bincount(number, training.count))
    group = np.arange(len(first))
    if encoding.time_column in own:  # the times of one curve are then settings that share their luck
        noise, group = np.full(len(first), np.mean(residuals**2)), training.group[first].astype(np.int64)
    some = np.sort(np.random.default_rng(0).permutation(len(first))[:_MOST_SETTINGS])
    settings = np.tile(design, (len(some), 1))
    settings[:, own] = training.raw[first[some]][:, own]
    return settings, offsets[some], noise[some], group[some]


def foresee(
    encoding: Encoding,
    responses: Sequence[Response],
    scenario: Scenario,
    designs: Floats,
    random: np.random.Generator,
    work: Work,
) -> list[Outlook]:
    """Each tested setting counts as one experiment, however many rows it gave.

    Every outlook's `tested` draws are at the first response's settings, so that they pair up.
    """
    own, outlooks = design_columns(encoding, scenario, designs), []
    asked = np.vstack([designs, _tested(encoding, responses[0], own, designs[0])[0]])
    each = int(np.clip(_DRAWN_VALUES // len(asked) // KERNELS, 5, 100))
    for response in responses:
        settings, offsets, noise, group = _tested(encoding, response, own, designs[0])
        raw, count = np.vstack([asked, settings]), len(asked)
        by_profile = simulate(response, scenario, designs, work)
        # The tested settings meet a sample of the days, and the first design tells how far off
        # that sample is.
        others = simulate(
            response, scenario.rough(64), np.vstack([designs[:1], raw[len(designs) :]]), work
        ).mean(axis=1)
        predicted = np.r_[by_profile.mean(axis=1), others[1:] + by_profile[0].mean() - others[0]]
        if not np.isfinite(predicted).all():
            raise InputError(
                "The model has no finite prediction for some designs. Keep nearer the tested ranges."
            )
        work.tell("Weighing the model's own uncertainty")
        x, measured = _coordinates(encoding, raw, own), predicted[count:] + offsets
        # What no model could predict may well be noise.
        noise = noise if has_skill(response) else np.maximum(noise, 0.15 * measured.var())
        surfaces = Surfaces.through(Experiments(x[count:], measured, noise, group), random)
        smooth, draws = surfaces.draws(x[:count], each, random)
        # The surfaces are a second opinion. The truth may lie near either, unless the model has
        # shown no skill.
        usual, doubt = (0.5, 0.5) if has_skill(response) else (0.0, 0.25)
        draws += (predicted[:count] - smooth)[:, None] * random.normal(usual, doubt, draws.shape[1])
        overreach = response.training.y.std() * _overreach(encoding, scenario, designs[0], own)
        draws += random.normal(0, overreach, draws.shape[1])
        repeatability, shown = float(np.sqrt(surfaces.luck**2 + noise.mean())), len(designs)
        outlooks.append(Outlook(by_profile, draws[:shown], draws[shown:], repeatability))
    return outlooks
