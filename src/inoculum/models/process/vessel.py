"""What each state is, and how large and fast things are. Roles left open are read from the runs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from inoculum.common.arrays import Flags, Floats
from inoculum.common.records import Record
from inoculum.models.process.runs import DILUTION, FEED, VOLUME, Runs

_CELLS = re.compile(r"biomass|cell|\b(c?x\d*|od\d*|cdw|dcw|cdm|vcd|cfu)\b")
_OXYGEN = re.compile(r"oxygen|\b(do|do2|o2|po2|dot)\b")
_CHEMICAL = re.compile(r"(ose|(?<!isol)ate|ol|acid|product|sugar|protein|titre|titer)\b|\b(ph|co2|volume)\b")
# A substrate or a product, unless the letter is a genus, as in S. cerevisiae.
_SYMBOL = re.compile(r"\bc?[sp]\d*\b(?! (?!conc|meas)[a-z]{5})")
_FOOD = re.compile(r"substrate|sugar|ose\b|^c? ?s *$")
_TRACE = 0.02  # of a state's highest value: less than this may be noise around zero
_CEILING = 30.0  # times a state's highest value in training


def words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"[(\[].*", "", name)).casefold()


class Roles(Record):
    """What is known before training. States are given by their place."""

    names: tuple[str, ...] = Field(min_length=1)
    organisms: tuple[int, ...] = ()  # grow in proportion to themselves, so one that is absent stays absent
    substrate: int | None = None
    oxygen: int | None = None
    kla: PositiveFloat | None = None
    volume_known: bool = False
    concentration_known: bool = False
    conditions: tuple[str, ...] = ()  # the columns of `Runs.inputs`


class Vessel(Roles):
    """The roles completed, with the scales that bring states, time and flows to about 1."""

    top: tuple[PositiveFloat, ...]
    unseen: tuple[int, ...]  # were zero throughout, so nothing is known of how they change
    rise: float  # of the organisms in a typical run, in ln units
    duration: PositiveFloat
    interval: PositiveFloat  # between samples, typically
    step: PositiveFloat
    highest_flows: tuple[float, float, float, float]

    @property
    def volume(self) -> float:
        """The largest, or 0 if nothing is fed."""
        return self.highest_flows[VOLUME] if self.highest_flows[FEED] else 0.0

    @property
    def diluted(self) -> bool:
        return self.highest_flows[DILUTION] > 0

    @property
    def growth(self) -> float:
        """In a typical run, in ln units: the rise, and what made up for the washout."""
        return self.rise + 0.5 * self.highest_flows[DILUTION] * self.duration

    @property
    def is_community(self) -> bool:
        """Whether there are too many organisms to follow what each takes up."""
        return len(self.organisms) > 3

    @property
    def metabolites(self) -> list[int]:
        return [state for state in range(len(self.names)) if state not in self.organisms]

    @property
    def order(self) -> list[int]:
        return [*self.organisms, *self.metabolites]

    def ceiling(self, start: Floats) -> Floats:
        """For each run, the multiple of `top` that no network may pass. A richer start is given more room."""
        return np.asarray(_CEILING * np.maximum((start / self.top).max(axis=1, keepdims=True), 1.0))

    def scaled_flows(self, flows: Floats) -> Floats:
        volume, strength = (
            self.volume or 1.0,
            self.top[self.substrate or 0] if self.concentration_known else 1.0,
        )
        return np.asarray(flows * [self.duration / volume, 1 / strength, 1 / volume, self.duration])

    def network_inputs(self, runs: Runs) -> Floats:
        """For families without balances: time, inputs and flows over each `interval`, on about [0, 1]."""
        inputs, flows = runs.averages(self.interval)
        elapsed = (runs.time[:, :1] + self.interval * np.arange(inputs.shape[1])) / self.duration
        flowing = np.flatnonzero(self.highest_flows)
        relative = flows[..., flowing] / np.array(self.highest_flows)[flowing]
        return np.concatenate([np.minimum(elapsed, 2.0)[..., None], (inputs + 1) / 2, relative], axis=2)


def _named(names: Sequence[str], pattern: re.Pattern[str]) -> Flags:
    return np.array([bool(pattern.search(words(name))) for name in names])


def _organisms(runs: Runs, roles: Roles, peak: Floats, top: Floats) -> list[int]:
    """The likeliest biomass first. An organism never appears from nothing, and multiplies where it is."""
    if roles.organisms:
        return list(roles.organisms)
    present = runs.start > 0
    # One run in five may be contaminated.
    appears = (~present & (peak > _TRACE * top)).sum(axis=0) > (~present).sum(axis=0) / 5
    growth = np.where(present, peak / np.where(present, runs.start, 1.0), 1.0)
    grows = (growth > 1.5).sum(axis=0) >= np.maximum(present.sum(axis=0), 1) / 2
    patchy, cells = (~present).any(axis=0), _named(roles.names, _CELLS)
    chemical = _named(roles.names, _CHEMICAL) | _named(roles.names, _OXYGEN)
    # S1 and S2 are species if they multiply in some runs and are absent from others.
    symbol = _named(roles.names, _SYMBOL)
    chemical |= symbol & ~(patchy & grows)
    living = ~appears & ~chemical & (cells | grows | (patchy & ((patchy & grows & ~appears).sum() > 1)))
    living[[state for state in (roles.substrate, roles.oxygen) if state is not None]] = False
    if (living & cells).any():
        # Beside a named biomass, another state is a species only if some runs are without it.
        living &= cells | (patchy & (present.any(axis=0) | (living.sum() > 3)))
    # A product's first values scatter around zero, and an inoculum does not.
    inoculum = np.nan_to_num(np.fmin.reduce(np.where(present, runs.start, np.nan), axis=0) / top)
    return [int(each) for each in np.lexsort((-inoculum, ~cells)) if living[each]]


def _substrate(runs: Runs, names: Sequence[str], peak: Floats, taken: list[int | None]) -> int | None:
    """The state that falls furthest from its peak or, if none falls, one that is named like a substrate."""
    since_peak = np.fmax.accumulate(runs.states, axis=1)
    fall = np.nan_to_num(since_peak - runs.states).max(axis=1).sum(axis=0) / np.maximum(
        peak.sum(axis=0), 1e-300
    )
    supplied = runs.start.sum(axis=0) / np.maximum(peak.sum(axis=0), 1e-300)
    likelihood = np.where(fall > 0.2, fall + supplied, 0.1 * _named(names, _FOOD) * (supplied > 0.5))
    likelihood[[state for state in taken if state is not None]] = 0
    return int(likelihood.argmax()) if likelihood.any() else None


def describe(runs: Runs, roles: Roles) -> Vessel:
    peak = runs.peak
    top = peak.max(axis=0)
    unseen = np.flatnonzero(top == 0)
    top[unseen] = top[top > 0].min() if top.any() else 1.0
    organisms = _organisms(runs, roles, peak, top)
    oxygen, substrate = roles.oxygen, roles.substrate
    if oxygen is None:
        named = np.flatnonzero(_named(roles.names, _OXYGEN))
        oxygen = next((int(each) for each in named if each not in (*organisms, substrate)), None)
    if substrate is None:
        substrate = _substrate(runs, roles.names, peak, [*organisms, oxygen])
    inoculated = runs.start[:, organisms] > 0
    rises = np.log(peak[:, organisms][inoculated] / runs.start[:, organisms][inoculated])
    spans, gaps = runs.spans, np.diff(runs.time)
    duration = float(np.median(spans))
    interval = max(float(np.median(gaps[gaps > 0])), spans.max() / 200)
    found: dict[str, Any] = {"organisms": organisms, "substrate": substrate, "oxygen": oxygen}
    return Vessel(
        **roles.model_dump(include=set(Roles.model_fields)) | found,
        top=top.tolist(),
        unseen=tuple(unseen.tolist()),
        rise=max(float(np.median(rises)), 1.0) if len(rises) else 1.0,
        duration=duration,
        interval=interval,
        step=max(
            np.clip(interval, duration / 80, duration / (20 if len(organisms) > 3 else 32)), spans.max() / 400
        ),
        highest_flows=runs.flows.max(axis=(0, 1)).tolist(),
    )


def spreads(vessel: Vessel, runs: Runs, own_share: float) -> Floats:
    """Runs × states: the errors that count alike, in the states' own units.

    With `own_share` 1 they follow each run's own size, so that a dilute run is fitted as well as a rich one.
    """
    top, organisms = np.array(vessel.top), list(vessel.organisms)
    spread = np.maximum(np.nanstd(runs.states, axis=(0, 1)), 0.05 * top)
    if vessel.is_community:
        # Species share their units and their noise, and together count for as much as a few metabolites.
        typical = np.sqrt(np.mean(spread[organisms] ** 2))
        spread[organisms] = np.sqrt(len(organisms)) * spread[organisms] ** 0.7 * typical**0.3
        return np.tile(spread, (len(runs), 1))
    size = np.where(runs.peak > 0, runs.peak / top, 1.0) + _TRACE
    return np.asarray(spread * (size / size.mean(axis=0)) ** own_share)
