"""The neuro-fuzzy network as a process model: from the states and inputs at one sample to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.models.family import FitError
from inoculum.models.neurofuzzy import HEADROOM, SIZES, hidden_units, random_layer, solutions, time_weights
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.runs import Runs
from inoculum.models.process.vessel import Vessel


def _run_freely(layer: Floats, outputs: Floats, start: Floats, inputs: Floats) -> Floats:
    """Rivals × runs × nodes × states, for each rival's output weights. States are divided by their maxima."""
    nodes = np.empty((len(outputs), len(start), inputs.shape[1] + 1, start.shape[1]))
    nodes[:, :, 0], highest = start, np.maximum(start, 1.0) * HEADROOM
    seen = np.empty((*nodes.shape[:2], len(layer) - 1))
    for node in range(inputs.shape[1]):
        seen[..., : start.shape[1]], seen[..., start.shape[1] :] = nodes[:, :, node], inputs[:, node]
        units = hidden_units(seen.reshape(-1, seen.shape[2]), layer).reshape(*seen.shape[:2], -1)
        nodes[:, :, node + 1] = np.clip(nodes[:, :, node] + units @ outputs, 0.0, highest)
    return nodes


@dataclass(frozen=True)
class NeuroFuzzy(ProcessFamily):
    """With no `hidden`, the size is the one that runs freely through the training runs best.

    Uneven samples are interpolated to their typical interval.
    """

    hidden: Annotated[int, Field(ge=1, le=1000)] | None = None

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        return [(cls(), 0.2)]

    def _rivals(self, units: Floats, changes: Floats, weight: Floats) -> Iterator[Floats]:
        """Output weights for each size and ridge, with zeros for the units left out."""
        for size in [self.hidden] if self.hidden else SIZES:
            outputs = solutions(units[:, : 1 + size], changes, weight)[0][2::2]
            yield np.pad(outputs, ((0, 0), (0, units.shape[1] - 1 - size), (0, 0)))

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        values, nearness = runs.evenly(vessel.interval)
        values, inputs = values / vessel.top, vessel.network_inputs(runs)
        weight = np.minimum(nearness[:, 1:], nearness[:, :-1]).mean(axis=2) * time_weights(
            np.minimum(inputs[..., 0], 1)
        )
        if not (used := weight > 0).any():
            raise FitError("no run spans a whole sampling interval")
        x = np.concatenate([values[:, :-1], inputs], axis=2)[used]
        layer = random_layer(x.shape[1], self.hidden or SIZES[-1], seed)
        outputs = np.vstack(
            list(self._rivals(hidden_units(x, layer), np.diff(values, axis=1)[used], weight[used]))
        )
        misses = _run_freely(layer, outputs, runs.start / vessel.top, inputs) - values
        sizes = outputs.any(axis=2).sum(axis=1)
        # Akaike's price for each unit, or the largest network would always win.
        errors = (misses**2 * nearness).sum(axis=(1, 2, 3)) * np.exp(np.minimum(2.0 * sizes / len(x), 50))
        size = max(sizes[errors.argmin()], 2)
        weights = {"layer": layer[:, : size - 1], "output": outputs[errors.argmin(), :size]}
        return self.fitted(vessel, f"neuro-fuzzy network with {size - 1} hidden units", weights)

    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        vessel, layer, output = fitted.vessel, fitted.weights["layer"], fitted.weights["output"]
        nodes = _run_freely(layer, output[None], runs.start / vessel.top, vessel.network_inputs(runs))[0]
        return np.asarray(runs.between(vessel.interval, nodes) * vessel.top)
