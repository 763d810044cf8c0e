"""What time steps share: the flows in and out of the vessel, and a scheme that keeps levels positive.

Inside a step, states are divided by their highest values, with the organisms first, and time by a run's
length.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine.tape import Layer, Prior, Step
from inoculum.models.process.runs import CONCENTRATION, DILUTION, FEED, VOLUME, Runs
from inoculum.models.process.vessel import Vessel

_CLOCK, _CEILING, _INPUTS = 4, 5, 6  # the drive's columns after the flows


def join(*parts: Any) -> Any:
    return np.concatenate([part for part in parts if part.shape[-1]], axis=-1)


def total(values: Any) -> Any:
    return np.sum(values, axis=-1, keepdims=True)


def column(values: Any, place: int) -> Any:
    return values[..., place : place + 1]


def drives(vessel: Vessel, runs: Runs) -> Floats:
    """Runs × steps × what acts on a run from outside."""
    inputs, flows = runs.averages(vessel.step)
    elapsed = (runs.time[:, :1] + vessel.step * (np.arange(inputs.shape[1]) + 0.5)) / vessel.duration
    # The clock runs down, so that it can describe a lag and yet a long plan never leaves its range.
    clock = np.exp(-4.0 * elapsed)
    ceiling = np.broadcast_to(vessel.ceiling(runs.start), clock.shape)
    return np.concatenate([vessel.scaled_flows(flows), clock[..., None], ceiling[..., None], inputs], axis=2)


@dataclass(frozen=True)
class Surroundings:
    """What acts on the vessel during one step."""

    conditions: Any  # the clock and the inputs
    dilution: Any
    supply: Any  # of each metabolite, by the feed


def _surroundings(vessel: Vessel, layer: Layer, drive: Any) -> Surroundings:
    dilution = column(drive, DILUTION) if vessel.diluted else 0.0
    if vessel.volume:
        volume = column(drive, VOLUME)
        if not vessel.volume_known:
            # The starting volume, and the share of the feed that stays: none of it, in a chemostat.
            learnt = np.exp(layer("volume", None, 2, Prior((0.5, 0.0), bias_decay=0.1)))
            volume = column(learnt, 0) + column(learnt, 1) * volume
        dilution = dilution + column(drive, FEED) / volume
    supply: Any = 0.0
    if vessel.metabolites and (vessel.volume or vessel.diluted):
        fed = np.array([each == vessel.substrate for each in vessel.metabolites])
        expected = Prior(np.where(fed, 2.5 if vessel.volume else 0.0, -4.0), bias_decay=0.03)
        strength = (
            1.0 * fed if vessel.concentration_known else np.exp(layer("feed", None, len(fed), expected))
        )
        supply = dilution * column(drive, CONCENTRATION) * strength
    return Surroundings(join(column(drive, _CLOCK), drive[..., _INPUTS:]), dilution, supply)


def relax(level: Any, gain: Any, loss: Any) -> Any:
    """A level that gains an amount while it decays by `loss` ln units: second order, and never negative."""
    half = 1.0 + 0.5 * loss
    return (level + gain * half) / (1.0 + loss * half)


# advance(layer, state, at, around, length): the state after a while, with the rates of the state `at`.
Advance = Callable[[Layer, Any, Any, Surroundings, float], Any]


def midpoint(vessel: Vessel, advance: Advance) -> Step:
    length = vessel.step / vessel.duration

    def step(layer: Layer, state: Any, drive: Any) -> Any:
        around, ceiling = _surroundings(vessel, layer, drive), column(drive, _CEILING)
        halfway = np.minimum(advance(layer, state, state, around, length / 2), ceiling)
        return np.minimum(advance(layer, state, halfway, around, length), ceiling)

    return step
