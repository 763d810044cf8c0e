"""The MLP's trainers, and carrying its weights to a new scaling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inoculum
from inoculum.engine.bayesian import outputs_and_slopes, train_by_evidence
from inoculum.engine.layers import Topology
from inoculum.engine.networks import starting_weights
from inoculum.examples.chemostat import ROLES, printed_network, simulate
from inoculum.models.mlp import MLP, SATURATIONS, network_output
from inoculum.models.samples import Samples
from inoculum.tables.encoding import Category, Encoding, Numeric
from inoculum.tables.targets import Target


def samples_of(raw, y, side=None, levels=()):
    numbers = raw.shape[1] - len(levels)
    inputs = [Numeric(name=f"x{each}", low=0, high=0, median=0) for each in range(numbers)]
    encoding = Encoding(inputs=(*inputs, *([Category(name="strain", levels=levels)] if levels else [])))
    side = np.zeros(len(y), np.int8) if side is None else side
    return Samples.collect(encoding, Target(name="y", scale="linear"), raw, y, side, np.arange(len(y)))[
        0
    ].whole()


def fitted(**options):
    return inoculum.fit(simulate(), **ROLES, model="mlp", jobs=1, **options)


@given(st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_the_printed_network_follows_the_papers_equations(x):
    s1 = 0.134 + 17.311 * x[0] - 1.473 * x[1] - 0.065 * x[2] + 0.314 * x[3] + 0.395 * x[4]
    s2 = 2.936 + 9.487 * x[0] - 3.458 * x[1] + 3.448 * x[2] + 5.705 * x[3] - 8.559 * x[4]
    s3 = 4.432 + 0.449 * x[0] - 2.244 * x[1] - 1.796 * x[2] - 0.867 * x[3] + 0.626 * x[4]
    y1, y2, y3 = 1 / (1 + np.exp(-2 * np.array([s1, s2, s3])))
    expected = 1 / (1 + np.exp(-2 * (1.802 + 2.226 * y1 - 0.660 * y2 - 3.191 * y3)))
    assert printed_network(np.array(x)) == pytest.approx([expected], abs=1e-12)


def test_backpropagation_recovers_the_printed_network():
    x, new = np.random.default_rng(0).random((2, 400, 5))
    member = MLP(hidden=3, restarts=1, trainer="backprop").train(samples_of(x, printed_network(x)), 0)
    assert np.std(member.formula(new)[:, 0] - printed_network(new)) < 0.2 * np.std(printed_network(new))


def test_one_epoch_is_the_delta_rule_with_its_saturation():
    samples = samples_of(np.array([[0.0], [1.0], [3.0]]), np.array([1.0, 2.0, 5.0]))
    family = MLP(hidden=1, restarts=1, trainer="backprop", saturation=2.5, epochs=1)
    b, w, c, v = starting_weights(family.topology(samples), 0, range(1))[0].astype(float) / 2.5
    gain, shift = family.output_scaling(samples)
    for row in np.random.default_rng(0).permutation(3):
        x, wanted = samples.x[row, 0], (samples.y[row] - shift) / gain
        h = 1 / (1 + np.exp(-2.5 * (b + w * x)))
        y = 1 / (1 + np.exp(-2.5 * (c + v * h)))
        outer = 0.5 * (wanted - y) * 2.5 * y * (1 - y)
        inner = outer * v * 2.5 * h * (1 - h)
        b, w, c, v = b + inner, w + inner * x, c + outer, v + outer * h
    assert family.train(samples, 0).weights["networks"][0] / 2.5 == pytest.approx([b, w, c, v], abs=1e-7)


@pytest.mark.parametrize("trainer", ["backprop", "bayes"])
def test_a_detection_limit_does_not_hold_the_curve_up(trainer):
    x = np.linspace(0, 1, 60)[:, None]
    truth = 5 - 6 * x[:, 0] + np.random.default_rng(0).normal(0, 0.05, 60)
    y, side = np.maximum(truth, 1.0), -(truth < 1).astype(np.int8)
    family = MLP(hidden=2, restarts=1, trainer=trainer)
    honoured, ignored = (family.train(samples_of(x, y, each), 0).formula(x)[-1, 0] for each in (side, None))
    assert honoured < min(ignored - 0.03, 1.0)


@pytest.mark.parametrize("activations", [(2, 0), (1, 1), (0, 2)])
def test_slopes_match_differences(activations):
    topology, random = Topology(2, 3, 1, *activations), np.random.default_rng(0)
    weights, x = random.normal(size=(1, topology.size)), random.normal(size=(5, 2))
    steps = [network_output(topology, weights + each, x)[:, 0] for each in np.eye(topology.size) * 1e-7]
    output, slopes = outputs_and_slopes(topology, weights, x)
    np.testing.assert_allclose(slopes[0], (steps - output) / 1e-7, atol=1e-5)


def test_the_evidence_finds_the_noise_and_ignores_spare_units():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (200, 1))
    y, found = np.sin(4 * x[:, 0]) + random.normal(0, 0.2, 200), {}
    for hidden in (6, 25):
        topology = Topology(1, hidden, 1, 2, 0)
        starts = starting_weights(topology, 0, range(1))
        found[hidden] = train_by_evidence(topology, starts, x, y, np.ones(200), np.zeros(200), 200)
        weights, gamma = found[hidden].weights, found[hidden].effective[0]
        assert np.std(network_output(topology, weights, x) - np.sin(4 * x)) < 0.06
        # alpha = gamma / 2 E_W, and the decay is alpha / beta, where 1 / 2 beta is the noise's variance.
        assert np.sqrt(found[hidden].decay[0] * np.sum(weights**2) / gamma) == pytest.approx(0.2, rel=0.15)
    assert 5 < found[6].effective[0] < 13
    assert found[25].effective[0] == pytest.approx(found[6].effective[0], abs=3)


def test_carried_weights_give_the_same_predictions_after_ranges_and_levels_grow():
    random, family = np.random.default_rng(0), MLP(hidden=4, restarts=2)
    raw = np.column_stack([random.uniform(1, 2, (40, 2)), np.eye(3)[np.arange(40) % 2]])
    old = family.train(samples_of(raw, np.sin(3 * raw[:, 0]) + raw[:, 2], levels=("a", "b", "c")), 0)
    raw = np.column_stack([random.uniform(1, 5, (40, 2)), np.eye(3)[np.arange(40) % 3]])
    grown = samples_of(raw, 10 * raw[:, 1], levels=("a", "b", "c"))
    np.testing.assert_allclose(
        family.ensemble(grown, family.carried(old, grown)).formula(raw), old.formula(raw)
    )


def test_the_saturation_is_searched_from_half_to_three():
    choices = MLP.choices(None, {"trainer": "backprop"})
    assert sorted({each.saturation for each in choices}) == [0.5, 1.0, 1.5, 2.0, 2.5, 3.0]
    model = fitted(hidden=3, trainer="backprop")
    settings = model.record.responses[0].members[0].settings
    assert (settings["trainer"], settings["rate"], settings["last_rate"]) == ("backprop", 0.5, 0.03)
    assert settings["saturation"] in SATURATIONS
    assert model.validation["log_cfu"]["r2"] > 0.8


def test_settings_change_until_the_error_is_met_or_the_model_says_that_it_was_not():
    options = {"trainer": "backprop", "saturation": 2, "hidden": 3, "epochs": 100, "hold_out": ["OF5a"]}
    easy, hard = (fitted(target_error=goal, **options).record.responses[0].members[0] for goal in (1, 0.001))
    assert easy.settings["hidden"] == 2
    assert "first settings to meet" in easy.summary
    assert "short of the target" in hard.summary


def test_the_target_error_never_sees_the_held_out_run():
    options = {"model": "mlp", "target_error": 0.2, "hidden": 4, "hold_out": ["OF5a"], "jobs": 1}
    table = simulate()
    spoilt = table.assign(log_cfu=table["log_cfu"] + 3 * (table["run"] == "OF5a"))
    first, second = (
        inoculum.fit(each, **ROLES, **options).result.evidence[0].held_out for each in (table, spoilt)
    )
    assert first["predicted"].tolist() == second["predicted"].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trainer": "bayes", "decay": 1}, "--decay is no setting of the bayes trainer"),
        ({"trainer": "bfgs", "saturation": 2}, "--trainer backprop"),
        ({"trainer": "adam"}, "'bfgs', 'backprop' or 'bayes'"),
        ({"saturation": -1}, "--saturation -1"),
        ({"trainer": "bayes", "hidden": 200}, "takes 1000 weights"),
    ],
)
def test_settings_that_do_not_fit_are_named(options, message):
    with pytest.raises(inoculum.InputError, match=message):
        fitted(**options)
