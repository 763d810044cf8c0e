from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from inoculum.engine import bfgs, networks
from inoculum.engine.activations import LINEAR, TANH
from inoculum.engine.layers import Topology, new_scratch
from inoculum.engine.networks import mean_squared_errors, pack_rows, starting_weights, train_networks

EXACT = (lambda z: z, expit, np.tanh)
PLAIN = Topology(2, 5, 1, TANH, LINEAR)


def predict(topology, weights, x):
    hidden, outputs = topology.split(np.asarray(weights, float))
    units = EXACT[topology.hidden_activation](x @ hidden[:, 1:].T + hidden[:, 0])
    return EXACT[topology.output_activation](units @ outputs[:, 1:].T + outputs[:, 0])


def exact_error(topology, weights, x, y, weight, side):
    miss = predict(topology, weights, x) - y
    counts = ~np.isnan(y) * weight[:, None]
    return np.sum(counts * np.where(np.isnan(y) | (side * miss > 0), 0.0, miss) ** 2) / counts.sum()


def problem(topology, count, seed):
    """Weighted rows with gaps, and with limits on both sides."""
    random, shape = np.random.default_rng(seed), (count, topology.outputs)
    y = np.where(random.random(shape) < 0.1, np.nan, random.normal(0, 0.7, shape))
    y[0] = 0.3
    side = random.choice([-1, 0, 0, 1], shape)
    return random.uniform(-1, 1, (count, topology.inputs)), y, random.uniform(0.2, 3, count), side


def surface(count, seed=0, noise=0.0):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (count, 2))
    return x, (np.sin(2 * x[:, :1]) * x[:, 1:] + random.normal(0, noise, (count, 1)))


def first_gradient(topology, start, rows, decay):
    """The loss and gradient that training hands to the optimiser at `start`."""
    search, scratch = bfgs.new_search(topology.size), new_scratch(topology, topology.size)
    decays = np.zeros(len(search.trial), np.float32)
    decays[: topology.size] = decay
    unwatched, outcomes = rows._replace(length=0, blocks=0), np.zeros((1, 2), np.int64)
    networks._train(topology, start[None].copy(), rows, unwatched, decays, 0, search, scratch, outcomes)
    return search.numbers[bfgs.LOSS], search.gradient[: topology.size]


def check_gradient(topology, count, seed):
    data, start = problem(topology, count, seed), starting_weights(topology, seed, range(1))[0]
    decay = np.random.default_rng(seed).uniform(0, 0.05, topology.size)

    def loss(weights):
        return (exact_error(topology, weights, *data) + decay @ weights**2) / 2

    differences = [(loss(start + step) - loss(start - step)) / 2e-6 for step in 1e-6 * np.eye(topology.size)]
    value, gradient = first_gradient(topology, start, pack_rows(*data), decay)
    assert value == pytest.approx(loss(start.astype(float)), rel=1e-4, abs=1e-5)
    assert gradient == pytest.approx(differences, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize(("hidden", "output"), list(product(range(3), repeat=2)))
def test_gradients_match_finite_differences_for_every_activation_pair(hidden, output, outputs):
    check_gradient(Topology(3, 5, outputs, hidden, output), 70, 1)


topologies = st.builds(
    Topology, st.integers(1, 6), st.integers(1, 12), st.integers(1, 4), st.integers(0, 2), st.integers(0, 2)
)


@given(topologies, st.integers(1, 100), st.integers(0, 2**32))
def test_gradients_match_finite_differences_for_any_shape(topology, count, seed):
    check_gradient(topology, count, seed)


@given(topologies, st.integers(1, 100), st.integers(0, 2**32))
def test_training_never_raises_the_error_and_reports_it_rightly(topology, count, seed):
    data, starts = problem(topology, count, seed), starting_weights(topology, seed, range(2))
    rows = pack_rows(*data)
    weights = train_networks(topology, starts, rows, iterations=10).weights
    errors = mean_squared_errors(topology, weights, rows)
    assert (errors <= mean_squared_errors(topology, starts, rows)).all()
    assert errors == pytest.approx(
        [exact_error(topology, each, *data) for each in weights], rel=1e-3, abs=1e-4
    )


def test_a_linear_network_is_weighted_least_squares():
    topology = Topology(3, 2, 1, LINEAR, LINEAR)
    x, y, weight, _ = problem(topology, 90, 0)
    y, design = np.nan_to_num(y), np.column_stack([np.ones(90), x])
    best = np.linalg.lstsq(design * np.sqrt(weight)[:, None], y * np.sqrt(weight)[:, None])[0]
    trained = train_networks(topology, starting_weights(topology, 0, range(3)), pack_rows(x, y, weight))
    for weights in trained.weights:
        assert predict(topology, weights, x) == pytest.approx(design @ best, abs=2e-3)


@pytest.mark.parametrize("hidden", [10, 100])  # 100 has too many weights for a dense inverse Hessian
def test_a_smooth_surface_is_learnt(hidden):
    topology, (new, truth) = PLAIN._replace(hidden=hidden), surface(200, 1)
    starts = starting_weights(topology, 0, range(3))
    trained = train_networks(topology, starts, pack_rows(*surface(300)), iterations=400)
    for weights in trained.weights:
        assert np.std(predict(topology, weights, new) - truth) < 0.05 * np.std(truth)


def test_readings_below_a_limit_do_not_flatten_the_fit():
    topology, x = Topology(1, 1, 1, LINEAR, LINEAR), np.linspace(-1, 1, 41)[:, None]
    rows = pack_rows(x, np.maximum(x, 0), side=np.where(x < 0, -1, 0))
    weights = train_networks(topology, starting_weights(topology, 0, range(1)), rows).weights[0]
    assert predict(topology, weights, x) == pytest.approx(x, abs=1e-3)


def test_early_stopping_keeps_the_iteration_that_did_best_on_the_monitor():
    topology = PLAIN._replace(hidden=12)
    rows, monitor = pack_rows(*surface(40, 0, 0.3)), pack_rows(*surface(60, 1, 0.3))
    starts = starting_weights(topology, 0, range(4))
    stopped = train_networks(topology, starts, rows, monitor=monitor)
    path = np.array([train_networks(topology, starts, rows, iterations=each).weights for each in range(201)])
    assert (stopped.status == bfgs.STOPPED_EARLY).all()
    for network, last in enumerate(stopped.iterations):
        errors = mean_squared_errors(topology, path[:, network], monitor)
        best = errors[: last + 1].argmin()
        assert last == best + networks.PATIENCE
        assert np.array_equal(stopped.weights[network], path[best, network])
        assert errors[best] < errors[-1]


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e30])
def test_a_diverged_network_says_so_and_harms_no_other(wild, watched):
    rows, starts = pack_rows(*surface(50)), starting_weights(PLAIN, 0, range(5))
    monitor = pack_rows(*surface(20, 1)) if watched else None
    sound = train_networks(PLAIN, starts, rows, monitor=monitor)
    starts[2] = wild
    mixed, others = train_networks(PLAIN, starts, rows, monitor=monitor), [0, 1, 3, 4]
    assert mixed.status[2] == bfgs.DIVERGED
    assert np.isnan(mixed.weights[2]).all()
    assert np.array_equal(mixed.weights[others], sound.weights[others])
    assert np.isnan(mean_squared_errors(PLAIN, mixed.weights, rows)).tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_seed_gives_the_same_networks_however_they_are_shared_out(threads):
    rows = pack_rows(*surface(100, noise=0.1))

    def train(restarts):
        return train_networks(PLAIN, starting_weights(PLAIN, 7, restarts), rows).weights

    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(train, [range(at, at + 20 // threads) for at in range(0, 20, 20 // threads)]))
    together = train(range(20))
    assert np.array_equal(np.vstack(parts), together)
    assert len(np.unique(together, axis=0)) == 20
