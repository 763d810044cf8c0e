import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.examples import whey

PREDICTED = [f"{name}_pred" for name in whey.STATES]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("whey") / "model.json"
    inoculum.fit(whey.simulate(), **whey.ROLES, **whey.BALANCE, model="monod", jobs=1).save(path)
    return path


def test_the_command_follows_the_truth_and_gives_a_time(saved, command, tmp_path):
    whey.plan().to_csv(tmp_path / "plan.csv", index=False)
    table = pd.read_csv(io.StringIO(command("simulate", saved, tmp_path / "plan.csv").out))
    truth = whey.true_course(np.arange(13.0), 44, "cream")
    assert list(table.columns[: len(whey.plan().columns)]) == list(whey.plan().columns)
    for name, own in zip(whey.STATES, truth.T, strict=True):
        assert (table[f"{name}_low"] <= own + 1e-6).all() and (own <= table[f"{name}_high"]).all()
    goals = "--until", "lactose=2", "biomass=99", "--json", "--report", tmp_path / "course.html"
    used, never = json.loads(command("simulate", saved, tmp_path / "plan.csv", *goals).out)["reached"]
    hours = np.linspace(0, 12, 1201)
    assert used["time"] == pytest.approx(hours[whey.true_course(hours, 44, "cream")[:, 1] < 2][0], abs=0.2)
    assert used["early"] < used["time"] < used["late"]
    assert never["time"] is None
    assert "does not reach 99" in (tmp_path / "course.html").read_text()


def test_later_samples_count_only_in_a_restart(saved):
    plan, behind = whey.plan(), whey.true_course(np.arange(13.0), 44, "cream")
    sampled = plan.copy()
    sampled.loc[5, whey.STATES] = behind[4]
    sampled.loc[6, "oxygen"] = behind[5, 2]
    free = inoculum.simulate(saved, plan).table[PREDICTED].to_numpy()
    assert np.array_equal(inoculum.simulate(saved, sampled).table[PREDICTED], free)
    restarted = inoculum.simulate(saved, sampled, restart=True).table[PREDICTED].to_numpy()
    assert np.array_equal(restarted[:5], free[:5])
    assert restarted[6:] == pytest.approx(behind[5:-1], rel=0.05, abs=0.6)
    passed = inoculum.simulate(saved, sampled, restart=True, until={"lactose": 43}).summary["reached"][0]
    assert passed["late"] == pytest.approx(5 / (44 - behind[4, 1]))


def test_gaps_order_and_sampling_of_a_plan_change_nothing(saved):
    free = inoculum.simulate(saved, whey.plan()).table
    plan = whey.plan().iloc[[0, 1, 7, 12]].copy()
    plan.loc[[0, 1], "lactose"] = np.nan, 44.0
    plan.loc[[1, 7, 12], "colour"] = None
    sparse = inoculum.simulate(saved, plan.iloc[::-1].drop(columns="run").reset_index(drop=True)).table
    assert sparse[PREDICTED].to_numpy() == pytest.approx(
        free.loc[[12, 7, 1, 0], PREDICTED].to_numpy(), abs=2e-3
    )


def test_an_input_holds_until_the_next_row(saved):
    changed = whey.plan().assign(colour=["pale"] * 4 + ["yellow"] * 9)
    first, second = (
        inoculum.simulate(saved, each).table["biomass_pred"]
        for each in (whey.plan().assign(colour="pale"), changed)
    )
    assert second[4] == pytest.approx(first[4], rel=1e-4)
    assert second[5] > 1.04 * first[5]


@pytest.mark.parametrize(
    ("plan", "until", "message"),
    [
        (whey.plan().drop(columns="colour"), {}, "lacks the input 'colour'"),
        (whey.plan().drop(columns="oxygen"), {}, "lacks the starting value 'oxygen'"),
        (whey.plan().assign(time_h=np.arange(13.0) * 3600), {}, "Check the unit of 'time_h'"),
        (whey.plan(), {"lactose": "low"}, "a state and a number"),
        (whey.plan(), {"sugar": 1}, "no state 'sugar'"),
    ],
)
def test_a_bad_plan_is_named(saved, plan, until, message):
    with pytest.raises(inoculum.InputError, match=message):
        inoculum.simulate(saved, plan, until=until)


def test_damaged_weights_are_refused(saved, tmp_path):
    fields = json.loads(saved.read_text())
    del fields["members"][0]["weights"]["constants"][3:]
    (tmp_path / "model.json").write_text(json.dumps(fields))
    with pytest.raises(inoculum.InputError, match="damaged"):
        inoculum.simulate(tmp_path, whey.plan())


def test_opening_a_model_loads_no_heavy_library(saved):
    code = "import inoculum, sys; inoculum.load(sys.argv[1]); "
    code += "print({'numba', 'sklearn', 'jax'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code, saved], capture_output=True, text=True).stdout.strip()
        == "set()"
    )
