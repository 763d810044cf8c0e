"""An LSTM that is fed its own predictions, and trained that way on whole runs."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.engine.lstm import run_lstm, train_lstm
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.runs import Runs
from inoculum.models.process.vessel import Vessel


@dataclass(frozen=True)
class LSTM(ProcessFamily):
    hidden: Annotated[int, Field(ge=1, le=256)] = 16
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 400
    decay: Annotated[float, Field(ge=0, le=1e6)] = 1e-4

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        values, nearness = runs.evenly(vessel.interval)
        values, inputs = values / vessel.top, vessel.network_inputs(runs)
        weight = nearness / np.maximum(values.var(axis=(0, 1)), 0.01)

        # The later half of each run is a run too, so that a restart is nothing new to the network.
        def with_later_half(array: Floats) -> Floats:
            half = array.shape[1] // 2
            return np.vstack([array, np.pad(array[:, half:], ((0, 0), (0, half), (0, 0)))])

        weights = train_lstm(
            with_later_half(inputs),
            with_later_half(values[:, 1:]),
            weight=with_later_half(weight[:, 1:]),
            start=np.vstack([runs.start / vessel.top, values[:, inputs.shape[1] // 2]]),
            hidden=self.hidden,
            epochs=self.epochs,
            decay=self.decay,
            seed=seed,
        )
        return self.fitted(vessel, f"LSTM with {self.hidden} units", weights)

    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        vessel, start = fitted.vessel, runs.start / fitted.vessel.top
        nodes = np.hstack([start[:, None], run_lstm(fitted.weights, vessel.network_inputs(runs), start)])
        bounded = np.minimum(nodes, vessel.ceiling(runs.start)[..., None])
        return np.asarray(runs.between(vessel.interval, bounded) * vessel.top)
