"""The neuro-fuzzy network as a process model: from the states and inputs at one sample to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Flags, Floats
from inoculum.models.family import FitError
from inoculum.models.neurofuzzy import HEADROOM, SIZES, hidden_units, random_layer, solutions, time_weights
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.runs import Runs
from inoculum.models.process.vessel import Vessel

_RIDGES = [4, 5, 6, 7, 8]  # by their places among those that one solve gives
_ROWS, _JITTER, _FOLDS = 600, 0.03, 3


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
class _Pairs:
    """Each state of a run with its change to the next. Arrays are runs × steps × copies × ..."""

    seen: Floats
    changes: Floats
    weight: Floats

    def solve(self, layer: Floats, sizes: Sequence[int], runs: Flags) -> Floats:
        """Output weights for each size and ridge, with zeros for the units left out."""
        used = (self.weight > 0) & runs[:, None, None]
        if not used.any():
            raise FitError("no run spans a whole sampling interval")
        units, outputs = hidden_units(self.seen[used], layer), []
        for size in sizes:
            solved = solutions(units[:, : 1 + size], self.changes[used], self.weight[used])[0][_RIDGES]
            outputs.append(np.pad(solved, ((0, 0), (0, layer.shape[1] - size), (0, 0))))
        return np.vstack(outputs)


def _pairs(values: Floats, inputs: Floats, nearness: Floats, seed: int) -> _Pairs:
    """Copies that start a little off course teach the network to find its way back in a free run."""
    weight = np.minimum(nearness[:, 1:], nearness[:, :-1]).mean(axis=2) * time_weights(inputs[..., 0])
    copies = int(np.clip(_ROWS // weight.size, 1, 8))
    before, after, inputs, weight = (
        np.repeat(each[:, :, None], copies, axis=2)
        for each in (values[:, :-1], values[:, 1:], inputs, weight)
    )
    before = before + _JITTER * np.random.default_rng(seed).normal(size=before.shape) * (before + 0.1)
    return _Pairs(np.concatenate([before, inputs], axis=-1), after - before, weight)


@dataclass(frozen=True)
class NeuroFuzzy(ProcessFamily):
    """With no `hidden`, the size is the one that runs best through training runs that it was not solved on.

    Uneven samples are interpolated to their typical interval.
    """

    hidden: Annotated[int, Field(ge=1, le=1000)] | None = None

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        return [] if vessel.is_community else [(cls(), 0.2)]

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        values, nearness = runs.evenly(vessel.interval)
        values, inputs, start = values / vessel.top, vessel.network_inputs(runs), runs.start / vessel.top
        pairs, sizes = _pairs(values, inputs, nearness, seed), [self.hidden] if self.hidden else SIZES[1::2]
        layer = random_layer(pairs.seen.shape[-1], sizes[-1], seed)
        fold, errors = np.arange(len(runs)) % _FOLDS, np.zeros(len(sizes) * len(_RIDGES))
        for test in (fold == each for each in np.unique(fold)):
            outputs = pairs.solve(layer, sizes, ~test if len(runs) > 1 else test)
            misses = _run_freely(layer, outputs, start[test], inputs[test]) - values[test]
            errors += (misses**2 * nearness[test]).sum(axis=(1, 2, 3))
        place, ridge = divmod(int(errors.argmin()), len(_RIDGES))
        layer = layer[:, : sizes[place]]
        weights = {"layer": layer, "output": pairs.solve(layer, [sizes[place]], fold >= 0)[ridge]}
        return self.fitted(vessel, f"neuro-fuzzy network with {sizes[place]} hidden units", weights)

    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        vessel, layer, output = fitted.vessel, fitted.weights["layer"], fitted.weights["output"]
        nodes = _run_freely(layer, output[None], runs.start / vessel.top, vessel.network_inputs(runs))[0]
        return np.asarray(runs.between(vessel.interval, nodes) * vessel.top)
