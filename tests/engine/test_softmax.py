import numpy as np
from sklearn.linear_model import LogisticRegression

from inoculum.engine.activations import LINEAR, TANH
from inoculum.engine.layers import Topology
from inoculum.engine.networks import starting_weights
from inoculum.engine.softmax import pack_labelled, train_classifiers


def probabilities(topology, weights, x, activation):
    hidden, outputs = topology.split(weights.astype(float))
    odds = np.exp(activation(x @ hidden[:, 1:].T + hidden[:, 0]) @ outputs[:, 1:].T + outputs[:, 0])
    return odds / odds.sum(1, keepdims=True)


def test_a_linear_network_is_weighted_logistic_regression():
    rng = np.random.default_rng(0)
    x, weight = rng.uniform(-1, 1, (150, 3)), rng.uniform(0.2, 2, 150)
    labels = (2 * x @ rng.normal(size=(3, 4)) + rng.gumbel(size=(150, 4))).argmax(1)
    topology = Topology(3, 3, 4, LINEAR, LINEAR)
    rows = pack_labelled(x, labels, 4, weight)
    trained = train_classifiers(topology, starting_weights(topology, 0, range(1)), rows)
    peer = LogisticRegression(C=1e9, tol=1e-10, max_iter=2000).fit(x, labels, weight)
    ours = probabilities(topology, trained.weights[0], x, lambda z: z)
    np.testing.assert_allclose(ours, peer.predict_proba(x), atol=5e-3)


def test_learns_a_boundary_that_no_line_gives():
    x = np.random.default_rng(1).uniform(-1, 1, (400, 2))
    labels = (np.hypot(*x.T) < 0.7).astype(int)
    topology = Topology(2, 6, 2, TANH, LINEAR)
    rows = pack_labelled(x[:300], labels[:300], 2, np.ones(300))
    trained = train_classifiers(topology, starting_weights(topology, 0, range(1)), rows, decay=1e-4)
    assert (
        np.mean(probabilities(topology, trained.weights[0], x[300:], np.tanh).argmax(1) == labels[300:])
        > 0.94
    )
