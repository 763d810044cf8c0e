"""Mass balances whose specific rates and yields come from a small network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from inoculum.engine.tape import Layer, Prior
from inoculum.models.family import FitError
from inoculum.models.process.family import Dynamics
from inoculum.models.process.runs import Runs
from inoculum.models.process.stepping import Advance, Surroundings, column, join, relax, total
from inoculum.models.process.taped import Taped
from inoculum.models.process.vessel import Vessel

_LOOSE = 0.06  # the pull on a constant, of which little is known beforehand
_MOST_POOLS = 10  # every pool may turn into every other, so the cost goes with the square of their number


def _uptake(vessel: Vessel, hidden: int) -> Advance:
    """Each organism takes up each metabolite, and turns it into its own mass and into other metabolites."""
    living, pools = len(vessel.organisms), len(vessel.metabolites)
    substrate, oxygen = (
        np.array([each == role for each in vessel.metabolites]) for role in (vessel.substrate, vessel.oxygen)
    )
    sources = [int(each) for each in np.flatnonzero(~oxygen)] if pools > 1 else []
    # An organism's rates: its uptakes, what it makes unfed, its yields, and then each source's products.
    expected = np.concatenate(
        [
            np.where(substrate | oxygen, np.log(3 * vessel.growth), 0.0),
            np.full(pools, -6.0 if living and substrate.any() else -2.0),
            np.where(substrate, -0.5, -2.0),
            *(np.full(pools, -1.0 if substrate[each] else -4.0) for each in sources),
        ]
    )
    # The network may move a rate 20-fold and a yield 4-fold, so a run unlike any other cannot run away.
    is_rate = np.arange(len(expected)) < 2 * pools
    reach, firmness = np.where(is_rate, 3.0, 1.5), np.where(is_rate, 9.0, 7.0)
    if not living:
        # The rates must then follow a biomass that nobody measured.
        reach, firmness = np.where(is_rate, 6.0, reach), np.where(is_rate, 1.0, firmness)

    def advance(layer: Layer, state: Any, at: Any, around: Surroundings, length: float) -> Any:
        seen = join(0.4 * np.log(at + 0.005) + 0.8, 4.0 * np.tanh(0.5 * at) - 1.0, around.conditions)
        pull = np.r_[np.full(seen.shape[-1], 0.2), np.ones(hidden)]
        if hidden:
            seen = join(seen, np.tanh(layer("hidden", seen, hidden, Prior(bias_decay=0.1, spread=0.5))))
        rates, draws, cells = [], [], [column(at, each) for each in range(living)] or [1.0]
        pool, gain, loss = state[..., living:], around.supply, around.dilution + 1e-6
        saturation = at[..., living:] + np.exp(layer("affinity", None, pools, Prior(-4.0, bias_decay=_LOOSE)))
        for each, mass in enumerate(cells):
            moved = Prior(bias_decay=1.0, weight_decay=np.outer(firmness, pull), spread=0.03)
            level = layer(f"constants {each}", None, len(expected), Prior(expected, bias_decay=_LOOSE))
            rates.append(np.exp(level + reach * np.tanh(layer(f"rates {each}", seen, len(expected), moved))))
            draws.append(rates[each][..., :pools] * mass / saturation)
            gain, loss = gain + rates[each][..., pools : 2 * pools] * mass, loss + draws[each]
        if oxygen.any():
            aeration = np.exp(layer("aeration", around.conditions, 2, Prior((4.0, 0.0), bias_decay=_LOOSE)))
            transfer = column(aeration, 0) * (1.0 * oxygen)
            gain, loss = gain + transfer * column(aeration, 1), loss + transfer
        gain = gain * length
        left = relax(pool, gain, loss * length)
        # What left a pool is shared out by who drew on it, so yields hold however long the step.
        exposure, grown = (
            np.maximum(pool + gain - left, 0.0) / loss * (1 / (1 + 0.5 * length * around.dilution)),
            [],
        )
        for rate, draw in zip(rates, draws, strict=True):
            taken = draw * exposure
            grown.append(total(taken * rate[..., 2 * pools : 3 * pools]))
            for place, source in enumerate(sources, 3):
                products = 1.0 * (~substrate & ~oxygen & (np.arange(pools) != source))
                left = (
                    left + column(taken, source) * rate[..., place * pools : (place + 1) * pools] * products
                )
        if not living:
            return left
        own = layer(
            "own growth", seen, living, Prior(bias_decay=_own(substrate), weight_decay=_own(substrate) * pull)
        )
        return join(state[..., :living] * np.exp(length * (own - around.dilution)) + join(*grown), left)

    return advance


def _own(substrate: Any) -> float:
    """The pull against growth on nothing that is measured."""
    return 10.0 if substrate.any() else 0.1


def _growth(vessel: Vessel, hidden: int) -> Advance:
    """Each organism has a growth rate that fades as the culture fills, and metabolites follow the growth."""
    living, pools = len(vessel.organisms), len(vessel.metabolites)
    share = np.array(vessel.top)[list(vessel.organisms)]
    share, speed = share / share.max(), 4 * vessel.rise

    def prior(bias: float = 0.0, pull: float = 0.3) -> Prior:
        return Prior(bias, bias_decay=0.1, weight_decay=pull, spread=0.02)

    def advance(layer: Layer, state: Any, at: Any, around: Surroundings, length: float) -> Any:
        cells, pool = at[..., :living], at[..., living:]
        mass = cells * share
        crowd = total(mass)
        # Who is there matters long before any of them is abundant.
        seen = join(
            0.8 * cells / (cells + 1e-6) - 0.4, mass, *([pool - 0.5] if pools else []), around.conditions
        )
        units = np.tanh(layer("hidden", seen, hidden, Prior(bias_decay=0.03, weight_decay=0.3, spread=0.2)))
        vigour = speed * np.exp(layer("crowding", crowd, 1, Prior(0.0, -2.0, 0.1, 0.1, 0.02)))
        mu = layer("early", units, living, prior(1.0)) * vigour + 2.0 * layer(
            "late", join(units, pool), living, prior()
        )
        grown = state[..., :living] * np.exp(length * (mu - around.dilution))
        if not pools:
            return grown
        yields = Prior(bias_decay=10.0, weight_decay=0.3, spread=0.02)
        made = layer("yields", join(np.maximum(mu, 0.0) * mass, 2.0 * mass), pools, yields)
        made = made + crowd * (
            layer("made early", units, pools, prior(pull=0.6)) * vigour
            + layer("made late", units, pools, prior(pull=0.6))
        )
        used = np.exp(layer("used", join(units, mass), pools, prior(-1.0, 0.6))) * crowd
        loss = np.maximum(0.0 - made, 0.0) / (pool + 0.1) + used + around.dilution
        gain = np.maximum(made, 0.0) + around.supply
        return join(grown, relax(state[..., living:], length * gain, length * loss))

    return advance


def _has_uptake(vessel: Vessel) -> bool:
    return not vessel.is_community and 0 < len(vessel.metabolites) <= _MOST_POOLS


@dataclass(frozen=True)
class Hybrid(Taped):
    """`rates` says what the network gives: uptake rates and yields, or growth rates, which suit many species.

    With `one_organism`, only the likeliest biomass is taken as one.
    """

    rates: Literal["uptake", "growth"] = "uptake"
    hidden: Annotated[int, Field(ge=1, le=64)] = 4
    decay: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    restarts: Annotated[int, Field(ge=1, le=100)] = 1
    one_organism: bool = False

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        if not _has_uptake(vessel):
            return [(cls("growth", 8, 5.0), 1.0), (cls("growth", 12, 3.0), 1.0), (cls("growth", 6, 2.5), 1.0)]
        found = [(cls(), 1.0), (cls(hidden=2, decay=4.0), 1.0), (cls(hidden=3, decay=0.3), 0.5)]
        # Growth that no substrate pays for drifts off a continuous culture's steady state.
        if vessel.organisms and not (vessel.diluted and vessel.substrate is not None):
            found.append((cls("growth", 4, 2.0), 0.3))
        return found + ([(cls(one_organism=True), 0.5)] if len(vessel.organisms) > 1 else [])

    def advance(self, vessel: Vessel) -> Advance:
        return (_uptake if self.rates == "uptake" else _growth)(vessel, self.hidden)

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        if self.one_organism:
            vessel = vessel.model_copy(update={"organisms": vessel.organisms[:1]})
        if self.rates == "growth" and not vessel.organisms:
            raise FitError("no state grows like an organism, so name them with --biomass")
        if self.rates == "uptake" and not _has_uptake(vessel):
            raise FitError(f"uptake rates suit up to 3 organisms with 1 to {_MOST_POOLS} other states")
        members = self.learn(runs, vessel, self.decay, seed, self.restarts)[1]
        return self.fitted(
            vessel, f"balances with {self.rates} rates from {self.hidden} hidden units", {"members": members}
        )
