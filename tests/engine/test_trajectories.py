import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum.engine.tape import Prior, exact_layers, record
from inoculum.engine.trajectories import Observed, run_trajectories, train_trajectories


def tangle(layer, state, drive):
    """Every operation, with broadcasting, a slice and a shared layer."""
    units = np.tanh(layer("hidden", np.concatenate([state, drive], axis=-1), 3, Prior()))
    rates = layer("rates", units, 2, Prior()) - layer("rates", units * units, 2, Prior())
    share = state / np.sum(np.exp(state), axis=-1, keepdims=True)
    level = np.maximum(state + 0.2 * rates * share, 0.3) + np.log(1.0 + state[..., :1]) * np.array(
        [0.01, 0.02]
    )
    return np.minimum(level * np.exp(0.1 * layer("drift", None, 2, Prior())), 1.4)


def course(tape, step, weights, start, drive):
    layer, nodes = exact_layers(tape, weights[None]), [start[None]]
    for each in drive.swapaxes(0, 1):
        nodes.append(step(layer, nodes[-1], each[None]))
    return np.stack(nodes, axis=2)[0]


def at_nodes(values, side=0):
    run, node, state = np.nonzero(np.ones(values.shape) * np.arange(values.shape[1])[:, None])
    return Observed(
        run, state, node * 1.0, values[run, node, state], np.ones(len(run)), np.full(len(run), side)
    )


@given(st.integers(0, 1000), st.integers(1, 40))
def test_the_first_move_follows_the_exact_gradient(seed, runs):
    random, tape = np.random.default_rng(seed), record(tangle, 2, 1)
    weights, start = random.normal(0, 0.5, tape.priors.shape[1]), random.uniform(0.2, 1.3, (runs, 2))
    drive, values = random.normal(size=(runs, 5, 1)), random.uniform(0, 2, (runs, 6, 2))

    def loss(trial):
        misses = (course(tape, tangle, trial, start, drive) - values)[:, 1:]
        return np.mean(0.25 * (np.sqrt(1 + 4 * misses**2) - 1))

    slope = np.array([loss(weights + nudge) - loss(weights - nudge) for nudge in 1e-6 * np.eye(len(weights))])
    moved, misfit = train_trajectories(tape, start, drive, at_nodes(values), weights, 0 * weights, 1)
    exact = course(tape, tangle, weights, start, drive)
    assert run_trajectories(tape, start, drive, weights) == pytest.approx(exact, abs=1e-4)
    move = weights - moved
    assert misfit == pytest.approx(loss(moved), rel=1e-3)
    assert move @ slope > 0.999 * np.linalg.norm(move) * np.linalg.norm(slope)


def decay(layer, state, drive):
    return state * np.exp(layer("rate", drive, 1, Prior()))


def test_a_rate_is_recovered_and_a_limit_only_bounds_it():
    tape, start = record(decay, 1, 1), np.ones((20, 1))
    drive = np.random.default_rng(0).uniform(-1, 1, (20, 10, 1))
    values = course(tape, decay, np.array([-0.2, 0.1]), start, drive)
    found = train_trajectories(tape, start, drive, at_nodes(values), np.zeros(2), np.zeros(2), 100)[0]
    assert found == pytest.approx([-0.2, 0.1], abs=1e-3)
    below = np.array([-0.6, 0.0])
    assert train_trajectories(tape, start, drive, at_nodes(values, -1), below, np.zeros(2), 100)[
        0
    ] == pytest.approx(below)
