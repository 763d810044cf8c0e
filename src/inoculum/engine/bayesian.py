"""Levenberg-Marquardt with Bayesian regularisation (MacKay; Foresee and Hagan), for networks of one output.

It minimises E_D + decay · E_W, and after each step sets the decay that the evidence favours.
"""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.engine.activations import LINEAR, LOGISTIC
from inoculum.engine.layers import Topology
from inoculum.engine.marquardt import Marquardt, normal_equations

_FIRST_DECAY = 1e-2
_SETTLING = 8  # steps at that decay: judged on random weights, the evidence would flatten the network
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Regularised:
    """A row for each network."""

    weights: Floats
    decay: Floats  # alpha / beta
    effective: Floats  # gamma, the number of weights that the data determine


def _with_slope(activation: int, z: Floats) -> tuple[Floats, Floats]:
    if activation == LINEAR:
        return z, np.ones_like(z)
    t = np.tanh(z / 2 if activation == LOGISTIC else z)
    return (0.5 + 0.5 * t, 0.25 * (1 - t * t)) if activation == LOGISTIC else (t, 1 - t * t)


def outputs_and_slopes(topology: Topology, weights: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Networks × rows, and its derivative by each weight as networks × weights × rows."""
    hidden, last = topology.split(weights)
    padded = np.vstack([np.ones(len(x)), x.T])
    units, steepness = _with_slope(topology.hidden_activation, hidden @ padded)
    output, gain = _with_slope(topology.output_activation, last[:, :, 1:] @ units + last[:, :, :1])
    back = steepness * gain * last[:, 0, 1:, None]
    first = (back[:, :, None, :] * padded).reshape(len(weights), -1, len(x))
    return output[:, 0], np.concatenate([first, gain, gain * units], axis=1)


def _batch(
    topology: Topology, starts: Floats, x: Floats, y: Floats, root: Floats, side: Array, iterations: int
) -> Floats:
    """For each network: its weights, its decay and its effective number of weights."""
    search, identity = Marquardt(starts, iterations=iterations, tolerance=1e-7), np.eye(topology.size)
    decay, effective = np.full(len(starts), _FIRST_DECAY), np.full(len(starts), np.nan)
    for step in range(iterations):
        if not (active := search.active).size:
            break
        trial, own = search.trial, decay[active]
        output, slopes = outputs_and_slopes(topology, trial, x)
        pulling = root * (side * (output - y) <= 0)
        misfit, gradient, curvature = normal_equations((output - y) * pulling, slopes * pulling[:, None, :])
        size = np.sum(trial * trial, axis=1)
        damped = curvature + own[:, None, None] * identity
        taken = search.advance(misfit + own * size, gradient + own[:, None] * trial, damped)
        moved = active[taken]
        gamma = topology.size - own[taken] * np.trace(np.linalg.inv(damped[taken]), axis1=1, axis2=2)
        effective[moved] = gamma
        if step >= _SETTLING and taken.any():
            favoured = gamma * misfit[taken] / (np.maximum(len(y) - gamma, 1.0) * size[taken] + 1e-30)
            new = decay[moved] = np.clip(favoured, 1e-9, 1e6)
            search.loss[moved] = misfit[taken] + new * size[taken]
            search.gradient[moved] = gradient[taken] + new[:, None] * trial[taken]
            search.curvature[moved] = curvature[taken] + new[:, None, None] * identity
            search.active = active
            search.propose()
        elif step < _SETTLING and not np.array_equal(search.active, active):
            # Weights that start at a minimum must still have their decay set.
            search.active, search.trial = active, search.point[active]
            search.loss[active] = np.inf
    return np.column_stack([search.point, decay, effective])


def train_by_evidence(
    topology: Topology, starts: Array, x: Floats, y: Floats, weight: Floats, side: Array, iterations: int
) -> Regularised:
    """Train from each row of `starts`. `side` is -1 where the truth is below y, and 1 where above."""
    root, at_once = np.sqrt(weight / weight.mean()), max(_CELLS_AT_ONCE // (topology.size * len(y)), 1)
    batches = [np.array(starts[at : at + at_once], np.float64) for at in range(0, len(starts), at_once)]
    found = np.vstack([_batch(topology, each, x, y, root, side, iterations) for each in batches])
    return Regularised(found[:, :-2], found[:, -2], found[:, -1])
