import subprocess
import sys

import numpy as np
import pytest

import inoculum
from inoculum.common import extras
from inoculum.engine.deep import Course, starting_layers, train_deep
from inoculum.examples import filter as example
from inoculum.models import DeepRegressor
from inoculum.models.deep import Deep, deep_output


def test_the_papers_recipe():
    assert Deep("paper").course(1224) == Course("rmsprop", 1e-4, 4, 30_600, 0.05, 0.0)
    assert str(Deep("paper")) == "4 layers of 256 units"


def test_rmsprop_takes_the_steps_that_optax_takes():
    import jax
    import optax

    random = np.random.default_rng(0)
    x, y, layers = random.normal(size=(4, 3)), random.normal(size=4), starting_layers([3, 8, 1], random, 0.1)
    ours = train_deep(layers, x, y, np.ones(4), np.zeros(4), Course("rmsprop", 1e-3, 4, 20), random)

    @jax.jit
    @jax.grad
    def gradient(own):
        hidden = jax.nn.relu(x @ own[0][1:] + own[0][0])
        return (((hidden @ own[1][1:] + own[1][0])[:, 0] - y) ** 2).mean()

    optimiser = optax.rmsprop(1e-3, decay=0.99, eps=1e-7, centered=True, momentum=0.05)
    state = optimiser.init(layers)
    for _ in range(20):
        changes, state = optimiser.update(gradient(layers), state)
        layers = optax.apply_updates(layers, changes)
    assert deep_output(ours, x) == pytest.approx(
        deep_output([np.asarray(each) for each in layers], x), abs=1e-4
    )


def test_it_learns_a_bent_surface_the_same_way_twice():
    x = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = np.abs(x[:, 0]) * np.sin(3 * x[:, 1])
    one, again = (DeepRegressor(depth=2, dropout=0.02).fit(x[:300], y[:300]) for _ in range(2))
    assert one.score(x[300:], y[300:]) > 0.95 and np.array_equal(one.predict(x), again.predict(x))


def test_a_search_with_repeats_and_rivals_predicts_without_jax(tmp_path):
    table = example.simulate().query("day % 6 == 0")
    model = inoculum.fit(table, **example.ROLES, model="deep", depth=2, width="8,32", epochs=20, repeats=2)
    checks = model.summary["checks"]["CV_reduction"]
    assert list(checks["sizes"]) == ["2 layers of 8 units", "2 layers of 32 units"]
    assert len({each["rmse"] for each in checks["repeats"]}) == 2
    assert {"LSTM", "Fourth-degree polynomial"} <= set(model.summary["families"]["CV_reduction"])
    model.write(tmp_path)
    table.to_csv(tmp_path / "data.csv", index=False)
    code = (
        "import sys; sys.modules['jax'] = None; import inoculum; "
        "print(inoculum.predict('model.json', 'data.csv')['CV_reduction_pred'].sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert float(printed) == pytest.approx(model.predict(table)["CV_reduction_pred"].sum())


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "deep", ("not_installed",))
    with pytest.raises(inoculum.InputError, match=r"pip install.*\[deep\]"):
        inoculum.fit(example.simulate(), **example.ROLES, model="deep")
