"""The constants of a mass balance: where a fit starts, what it may leave out, and their names and units."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from inoculum.engine import balances as b
from inoculum.models.process.runs import DILUTION, Runs
from inoculum.models.process.vessel import Vessel


@dataclass(frozen=True)
class Term:
    """A fitted number, in the scaled balances. In the user's units it is `size` times that to the `power`.

    A term with a `start` is always there, and is fitted as a logarithm. Any other must earn its place.
    """

    place: int
    name: str
    unit: str | None
    size: float
    power: int = 1
    start: float | None = None
    low: float = 0.0
    high: float = np.inf
    usual: bool = True  # whether it is in the first, plain fit
    over_kla: bool = False  # whether it is fitted as a share of kLa


def state_order(vessel: Vessel) -> list[int]:
    """Biomass, substrate, and the rest."""
    first = [vessel.organisms[0], vessel.substrate or 0]
    return first + [each for each in range(len(vessel.names)) if each not in first]


def constant_count(vessel: Vessel) -> int:
    return b.SHARED + (len(vessel.names) - 2) * b.EACH


def _first_rate(vessel: Vessel, runs: Runs) -> float:
    """The growth rate that would take the biomass half way to its peak in time, in scaled time."""
    cells = vessel.organisms[0]
    first, peak = runs.start[:, cells], runs.peak[:, cells]
    row = (runs.states[..., cells] >= (first + peak)[:, None] / 2).argmax(axis=1)
    elapsed = runs.time[np.arange(len(runs)), row] - runs.time[:, 0]
    grew = (first > 0) & (elapsed > 0)
    rates = np.log((1 + peak[grew] / first[grew]) / 2) / elapsed[grew]
    net = float(np.median(rates)) if grew.any() else 0.0
    return max(1.3 * vessel.duration * (net + vessel.highest_flows[DILUTION]), 1.0)


def _of_other_state(vessel: Vessel, state: int, first: int) -> list[Term]:
    name, top, time = vessel.names[state], vessel.top[state], vessel.duration
    per_cell = top / vessel.top[vessel.organisms[0]]
    if state == vessel.oxygen:
        # Oxygen settles within minutes, so samples show only its uptake over kLa, and that is what is fitted.
        known, falls = (vessel.kla or 0.0) * time, partial(Term, low=-np.inf, high=0.0, over_kla=True)
        return [
            falls(first + b.GROWING, f"{name} used per biomass grown", None, -per_cell),
            falls(first + b.FEEDING, f"{name} for maintenance", "1/{time}", -per_cell / time, usual=False),
            Term(
                first + b.TRANSFER,
                "kLa",
                "1/{time}",
                1 / time,
                1,
                known or 300.0,
                known or 1e-3,
                known or 1e5,
            ),
            Term(first + b.SATURATION, f"{name} at saturation", name, top, start=1.0, low=0.1, high=10.0),
            Term(first + b.LIMITING, f"half-saturation for {name}", name, top, high=3.0, usual=False),
        ]
    return [
        Term(first + b.GROWING, f"{name} per biomass grown", None, per_cell, low=-np.inf),
        Term(
            first + b.FEEDING,
            f"{name} per biomass while fed",
            "1/{time}",
            per_cell / time,
            low=-np.inf,
            usual=False,
        ),
        Term(
            first + b.STARVING,
            f"{name} per biomass once starved",
            "1/{time}",
            per_cell / time,
            low=-np.inf,
            usual=False,
        ),
        Term(first + b.INHIBITION, f"{name} that stops growth", name, top, power=-1, usual=False),
    ]


def terms_of(vessel: Vessel, runs: Runs, growth: str) -> list[Term]:
    """Places past the constants are mu_max, then the straight and the curved effect of each input on it."""
    order, time, count = state_order(vessel), vessel.duration, constant_count(vessel)
    cells, sugar, unit = vessel.top[order[0]], vessel.top[order[1]], vessel.names[order[1]]
    affinity = partial(Term, start=0.03, low=1e-5, high=30.0)
    found = [
        Term(count, "mu_max", "ln/{time}", 1 / time, start=_first_rate(vessel, runs), low=1e-3, high=1e4),
        affinity(b.CONTOIS, "Kc", None, sugar / cells)
        if growth == "contois"
        else affinity(b.KS, "Ks", unit, sugar),
        *([Term(b.HALDANE, "Ki", unit, sugar, power=-1)] if growth == "haldane" else []),
        Term(b.NEED, "yield", None, cells / sugar, power=-1, start=1.0, low=1e-3, high=1e4),
        Term(b.MAINTENANCE, "maintenance", "1/{time}", sugar / cells / time),
        Term(b.DEATH, "death rate", "1/{time}", 1 / time, usual=False),
        Term(b.LAG, "lag", "{time}", time, high=2.0, usual=False),
    ]
    if (vessel.volume or vessel.diluted) and not vessel.concentration_known:
        found.append(Term(b.FED, "feed concentration", unit, sugar, start=3.0, low=1e-4, high=1e5))
    if vessel.volume and not vessel.volume_known:
        found.append(Term(b.VESSEL, "starting volume", None, vessel.volume, start=1.5, low=1e-3, high=1e4))
        found.append(
            Term(b.RETAINED, "share of the feed that stays", None, 1.0, start=0.9, low=1e-4, high=1.0)
        )
    for place, state in enumerate(order[2:]):
        found += _of_other_state(vessel, state, b.SHARED + place * b.EACH)
    for place, name in enumerate(vessel.conditions):
        first = count + 1 + 2 * place
        found.append(Term(first, f"effect of {name} on ln mu_max", None, 1.0, low=-5.0, high=5.0))
        found.append(Term(first + 1, f"curvature in {name}", None, 1.0, low=-5.0, high=0.0, usual=False))
    return found
