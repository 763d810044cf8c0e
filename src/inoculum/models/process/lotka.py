"""Generalised Lotka-Volterra: each growth rate is linear in the species, the metabolites and the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from inoculum.engine.tape import Layer, Prior, exact_layers
from inoculum.models.family import FitError
from inoculum.models.member import Parameter
from inoculum.models.process.family import Dynamics
from inoculum.models.process.runs import Runs
from inoculum.models.process.stepping import Advance, Surroundings, join, relax, total
from inoculum.models.process.taped import Taped
from inoculum.models.process.vessel import Vessel


def _speed(vessel: Vessel) -> float:
    return 2.5 * vessel.growth


def _growth_rates(vessel: Vessel, layer: Layer, state: Any, inputs: Any) -> Any:
    """In units of `_speed`. The prior is logistic growth, with competition for room in a crowd."""
    living, seen = len(vessel.organisms), join(state, inputs)
    prior = Prior(1.0, -np.eye(living, seen.shape[-1]), bias_decay=0.1, weight_decay=0.5, spread=0.02)
    mu = layer("effects", seen, living, prior)
    if not vessel.is_community:
        return mu
    top = np.array(vessel.top)[list(vessel.organisms)]
    crowding = layer("crowding", None, living, Prior(0.3, bias_decay=0.1, spread=0.02))
    return mu - crowding * total(state[..., :living] * (top / top.max()))


@dataclass(frozen=True)
class LotkaVolterra(Taped):
    """Metabolites are made or used in proportion to each species' growth and to its abundance."""

    decay: Annotated[float, Field(gt=0, le=1e6)] = 1.0

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        return [(cls(), 1.0 if len(vessel.organisms) > 1 else 0.2)] if vessel.organisms else []

    def advance(self, vessel: Vessel) -> Advance:
        living, pools = len(vessel.organisms), len(vessel.metabolites)

        def advance(layer: Layer, state: Any, at: Any, around: Surroundings, length: float) -> Any:
            mu = _growth_rates(vessel, layer, at, around.conditions[..., 1:])
            # Bounds that a fitted course seldom meets keep mutual help from exploding within a step.
            mu = _speed(vessel) * np.maximum(np.minimum(mu, 3.0), -3.0)
            grown = state[..., :living] * np.exp(length * (mu - around.dilution))
            if not pools:
                return grown
            cells = at[..., :living]
            made = layer(
                "yields", join(np.maximum(mu, 0.0) * cells, cells), pools, Prior(bias_decay=10.0, spread=0.02)
            )
            loss = np.maximum(0.0 - made, 0.0) / (at[..., living:] + 0.05) + around.dilution
            gain = np.maximum(made, 0.0) + around.supply
            return join(grown, relax(state[..., living:], length * gain, length * loss))

        return advance

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        if not vessel.organisms:
            raise FitError("no state grows like an organism, so name the species with --biomass")
        tape, members = self.learn(runs, vessel, self.decay, seed, 1)
        # The rates are linear, so nothing and then one of each state give the coefficients.
        probes = np.vstack([np.zeros(len(vessel.order)), np.diag(1 / np.array(vessel.top)[vessel.order])])[
            None
        ]
        inputs = np.zeros((*probes.shape[:2], len(vessel.conditions)))
        rates = (
            _growth_rates(vessel, exact_layers(tape, members), probes, inputs)[0]
            * _speed(vessel)
            / vessel.duration
        )
        growth = [
            Parameter(name=f"growth rate of {vessel.names[each]}", value=rate, unit="ln/{time}")
            for each, rate in zip(vessel.organisms, rates[0], strict=True)
        ]
        summary = (
            f"Lotka-Volterra with {len(vessel.organisms)} species and {len(vessel.metabolites)} metabolites"
        )
        return self.fitted(
            vessel, summary, {"members": members, "interactions": (rates[1:] - rates[0]).T}, growth
        )
