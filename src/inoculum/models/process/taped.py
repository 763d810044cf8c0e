"""Families that are one time step, trained on whole trajectories."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine.streams import uniforms
from inoculum.engine.tape import Tape, exact_layers, record
from inoculum.engine.trajectories import Observed, run_trajectories, train_trajectories
from inoculum.models.family import FitError
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.runs import Runs
from inoculum.models.process.stepping import Advance, drives, midpoint
from inoculum.models.process.vessel import Vessel, spreads

_FIRST_MISFIT = 0.02


def _relevance(tape: Tape, weights: Floats) -> Floats:
    """Factors for the decay, which ease it on the inputs that a layer has found a use for."""
    factors, squares = np.ones(len(weights)), (weights - tape.priors[0]) ** 2
    for first, outputs, inputs in tape.layers.values():
        own = slice(first, first + outputs * (1 + inputs))
        used = squares[own].reshape(outputs, -1)[:, 1:].mean(axis=0)
        if used.any():
            factors[own].reshape(outputs, -1)[:, 1:] = (1.1 / (used / used.mean() + 0.1)) ** 0.6
    return factors


@dataclass(frozen=True)
class Taped(ProcessFamily):
    iterations: ClassVar[int] = 90  # in each of three rounds

    @abstractmethod
    def advance(self, vessel: Vessel) -> Advance: ...

    def learn(
        self, runs: Runs, vessel: Vessel, decay: float, seed: int, restarts: int
    ) -> tuple[Tape, Floats]:
        """A row of weights for each restart that did well.

        The decay is set anew from the misfit between rounds, so clean data get a flexible model, and noisy
        data or few runs a stiff one.
        """
        order, top, drive = vessel.order, np.array(vessel.top), drives(vessel, runs)
        tape = record(midpoint(vessel, self.advance(vessel)), len(order), drive.shape[2])
        run, row, state = where = np.nonzero(runs.scored)
        if not len(run):
            raise FitError("no state is measured twice in a run")
        position = (runs.time - runs.time[:, :1])[run, row] / vessel.step
        spread = (spreads(vessel, runs, 1.0) / top)[run, state]
        observed = Observed(
            run, np.argsort(order)[state], position, (runs.states / top)[where], spread, runs.side[where]
        )
        start, (mean, pull, scatter) = (runs.start / top)[:, order], tape.priors
        members = mean + scatter * 1.7 * (2 * uniforms(seed, range(restarts), len(mean)) - 1)
        misfits = np.full(restarts, _FIRST_MISFIT)
        for member in range(restarts):
            for later in (False, True, True):
                decays = pull * decay * max(misfits[member], 1e-5) / np.sqrt(len(runs))
                decays *= _relevance(tape, members[member]) if later else 1.0
                members[member], misfits[member] = train_trajectories(
                    tape, start, drive, observed, members[member], decays, self.iterations
                )
                if not np.isfinite(misfits[member]):
                    break
        if not np.isfinite(misfits).any():
            raise FitError("training diverged")
        return tape, members[misfits <= 1.5 * misfits.min()]

    def _follow(self, fitted: Dynamics, runs: Runs, rough: bool) -> Floats:
        vessel, members = fitted.vessel, fitted.weights["members"]
        order, drive, step = vessel.order, drives(vessel, runs), midpoint(vessel, self.advance(vessel))
        tape, start = record(step, len(order), drive.shape[2]), (runs.start / vessel.top)[:, order]
        if rough:
            nodes = np.stack([run_trajectories(tape, start, drive, each) for each in members])
        else:
            layer, course = exact_layers(tape, members), [np.tile(start, (len(members), 1, 1))]
            for each in np.broadcast_to(drive, (len(members), *drive.shape)).transpose(2, 0, 1, 3):
                course.append(step(layer, course[-1], each))
            nodes = np.stack(course, axis=2)
        between = runs.between(vessel.step, np.median(nodes, axis=0))
        return np.asarray(between[..., np.argsort(order)] * vessel.top)

    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        return self._follow(fitted, runs, False)

    def rough_course(self, fitted: Dynamics, runs: Runs) -> Floats:
        return self._follow(fitted, runs, True)
