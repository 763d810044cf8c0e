import json

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.examples.rapeseed import HELD_OUT, ROLES, simulate, true_level
from inoculum.workflows.search import restarts

SMALL = {
    "hidden": (2, 6),
    "activations": ["tanh/linear", "logistic/logistic"],
    "rbf": (5, 20),
    "restarts": 20,
}
COLUMNS = ["--target", "log_cfu", "--inputs", "temperature", "aw", "--time", "day", "--run", "experiment"]


@pytest.fixture(scope="module")
def table():
    return simulate()


@pytest.fixture(scope="module")
def found(table):
    return inoculum.search(table, **ROLES, **SMALL, hold_out=HELD_OUT)


def rmse(model, table, target="log_cfu"):
    return np.sqrt(np.mean((model.predict(table)[f"{target}_pred"] - table[target]) ** 2))


def test_the_true_growth_is_recovered_at_held_out_conditions(table, found):
    held = found.predict(table[table["experiment"].isin(HELD_OUT)])
    truth = true_level(*(held[name].to_numpy() for name in ("day", "temperature", "aw")))
    assert np.sqrt(np.mean((held["log_cfu_pred"] - truth) ** 2)) < 0.2 * np.std(truth)


def test_the_reported_error_is_that_of_the_saved_model_on_the_named_runs(table, found, tmp_path):
    found.save(tmp_path / "model.json")
    held = table[table["experiment"].isin(HELD_OUT)]
    assert found.validation["log_cfu"]["rmse"] == pytest.approx(rmse(inoculum.load(tmp_path), held))
    assert set(found.summary["held_out_runs"]) == set(HELD_OUT)


def test_the_winner_has_the_lowest_stopping_error(found):
    topologies = found.result.topologies
    assert found.summary["winners"]["log_cfu"] == topologies["name"][topologies["stop_rmse"].idxmin()]
    assert found.record.responses[0].members[0].summary.startswith("10 × ")


@pytest.mark.parametrize("early_stop", [True, False])
@pytest.mark.parametrize("hold_out", [HELD_OUT, None])
def test_held_out_readings_take_no_part_in_training_or_choosing(table, hold_out, early_stop):
    options = {**ROLES, **SMALL, "hold_out": hold_out, "early_stop": early_stop}
    first = inoculum.search(table, **options)
    held = table["experiment"].isin(first.summary["held_out_runs"])
    second = inoculum.search(
        table.assign(log_cfu=table["log_cfu"].mask(held, 13 - table["log_cfu"])), **options
    )
    assert second.predict(table)["log_cfu_pred"].equals(first.predict(table)["log_cfu_pred"])
    one, other = (each.result.topologies for each in (first, second))
    assert one.drop(columns="held_out_rmse").equals(other.drop(columns="held_out_rmse"))
    assert (other["held_out_rmse"] > one["held_out_rmse"]).all()


@pytest.mark.parametrize("seed", range(4))
def test_conditions_are_whole_in_each_part_with_their_replicates(table, seed):
    twice = pd.concat([table, table.assign(experiment=table["experiment"] + "b")])
    search = inoculum.search(twice, **ROLES, hidden=2, rbf=None, restarts=1, seed=seed).result.searches[0]
    parts = search.train, search.stop, search.held
    assert [each.groups for each in parts] == [9, 3, 4]
    assert sum(each.rows for each in parts) == len(twice)
    assert [len({run.rstrip("b") for run in each.runs}) for each in parts] == [9, 3, 4]


def test_with_few_conditions_rows_do_the_stopping(table):
    few = table[table["temperature"] == 24]
    model = inoculum.search(few, **ROLES, **SMALL)
    assert [model.summary[f"{part}_rows"] for part in ("train", "stop", "held_out")] == [40, 14, 18]
    assert "single rows, since there are few conditions" in model.html()


@pytest.mark.parametrize("family", [{"hidden": 4, "rbf": None}, {"hidden": None, "rbf": 12}])
@pytest.mark.parametrize("pair", ["tanh/linear", "logistic/tanh", "tanh/logistic"])
def test_errors_are_those_of_every_reading_in_the_targets_units(table, family, pair):
    noise = np.random.default_rng(0).normal(0, 0.3, len(table))
    twice = pd.concat([table, table.assign(log_cfu=table["log_cfu"] + noise)], ignore_index=True)
    model = inoculum.search(twice, **ROLES, **family, activations=pair, restarts=1)
    search, (topology,) = model.result.searches[0], model.summary["topologies"]
    parts = {"median_train_rmse": search.train, "stop_rmse": search.stop, "held_out_rmse": search.held}
    for name, part in parts.items():
        assert topology[name] == pytest.approx(
            rmse(model, twice[twice["experiment"].isin(part.runs)]), rel=2e-3
        )


def test_one_network_is_the_best_restart_and_the_kept_tenth_stands_for_its_topology(table):
    options = {**ROLES, "hidden": 5, "activations": "tanh/linear", "rbf": None, "ensemble": 1}
    ten, thirty = (inoculum.search(table, **options, restarts=count) for count in (10, 30))
    stop = table[table["experiment"].isin(ten.summary["stop_runs"])]
    assert ten.summary["topologies"][0]["stop_rmse"] == pytest.approx(rmse(ten, stop), rel=1e-3)
    assert rmse(thirty, stop) < thirty.summary["topologies"][0]["stop_rmse"]
    assert rmse(thirty, stop) <= rmse(ten, stop)


def test_without_early_stopping_the_largest_network_does_not_win_by_memorising():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (120, 2)), columns=["a", "b"])
    table["y"] = np.tanh(2 * table["a"] + table["b"]) + random.normal(0, 0.2, 120)
    options = {"hidden": (1, 12, 30), "activations": "tanh/linear", "rbf": None, "restarts": 10}
    model = inoculum.search(table, "y", early_stop=False, **options)
    assert model.result.topologies["train_rmse"].is_monotonic_decreasing
    assert model.summary["winners"]["y"] == "MLP 2-1-1 tanh/linear"
    assert (model.summary["train_rows"], model.summary["stop_rows"]) == (90, 0)


def test_neither_threads_nor_the_size_of_pieces_change_the_result(table, found, monkeypatch):
    monkeypatch.setattr(restarts, "_PIECE_SECONDS", (1e-4, 1e-4))
    again = inoculum.search(table, **ROLES, **SMALL, hold_out=HELD_OUT, jobs=1)
    assert again.json() == found.json()
    assert again.result.topologies.equals(found.result.topologies)
    assert inoculum.search(table, **ROLES, **SMALL, hold_out=HELD_OUT, seed=1).json() != found.json()


def test_rows_beyond_what_the_model_saw_are_outside_its_range(table):
    warm = table["temperature"] == 30
    model = inoculum.search(table, **ROLES, **SMALL, hold_out=list(table["experiment"][warm].unique()))
    assert model.predict(table)["outside_range"].equals(warm)


def test_noise_for_each_condition_shows_no_skill():
    random = np.random.default_rng(1)
    conditions = pd.DataFrame(random.uniform(0, 1, (40, 3)), columns=["a", "b", "c"])
    table = pd.concat([conditions.assign(y=random.normal(5, 1, 40))] * 4, ignore_index=True)
    table["y"] += random.normal(0, 0.01, len(table))
    assert inoculum.search(table, "y", **SMALL).page.verdicts[0].headline.startswith("No skill")


def test_several_targets_a_category_and_gaps(table):
    table = table.assign(lot=np.where(table["aw"] > 0.82, "<b>", "dry"), fat=table["day"] * table["aw"])
    table.loc[::7, "fat"] = np.nan
    roles = ROLES | {"target": ["log_cfu", "fat"], "inputs": ["temperature", "aw", "lot"]}
    model = inoculum.search(table, **roles, **SMALL)
    assert model.summary["networks"] == 2 * 6 * 20
    assert min(each["r2"] for each in model.validation.values()) > 0.7
    assert [each.title for each in model.page.sections[:2]] == ["The search: log_cfu", "The search: fat"]


def test_a_long_log_is_divided_forward_in_time():
    random = np.random.default_rng(0)
    log = pd.DataFrame(
        {"hour": np.arange(240.0), "load": random.uniform(1, 5, 240), "ph": random.normal(7, 0.2, 240)}
    )
    log["gas"] = np.sqrt(log["load"]) + random.normal(0, 0.02, 240)
    log.loc[[5, 150, 230], "ph"] = np.nan
    model = inoculum.search(log, "gas", inputs=["load", "ph"], time="hour", **SMALL)
    assert model.result.fit.evidence[0].held_out["row"].tolist() == list(range(180, 240))
    assert model.validation["gas"]["r2"] > 0.95
    assert model.result.topologies["diverged"].sum() == 0
    assert "later stretches of time" in model.html()


def test_rbf_sizes_beyond_the_rows_are_left_out_with_a_note():
    table = pd.DataFrame({"x": np.arange(16.0), "y": np.sqrt(np.arange(16.0))})
    model = inoculum.search(table, "y", inputs="x", hidden=None, restarts=3)
    assert model.result.topologies["hidden"].tolist() == list(range(2, 10))
    assert any("9 distinct training rows" in each for each in model.notes)


def test_progress_reaches_its_end_and_can_cancel(table):
    heard = []
    inoculum.search(table, **ROLES, **SMALL, progress=lambda *told: heard.append(told))
    _, done, total = [each for each in heard if each[0].startswith("Training 120 networks")][-1]
    assert done == total > 0

    def cancel(stage, done, total):
        if stage.startswith("Training") and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inoculum.search(table, **ROLES, restarts=100_000, progress=cancel)


def test_the_command_writes_a_model_a_report_and_its_json(table, command, tmp_path):
    table.to_csv(data := tmp_path / "mould.csv", index=False)
    space = ["--hidden", "8:9", "--activations", "tanh/linear", "--rbf", "none", "--restarts", "5"]
    done = command(
        "search", data, *COLUMNS, *space, "--iterations", 30, "--no-early-stop", "--json", "--out", tmp_path
    )
    summary = json.loads(done.out)
    assert (summary["networks"], summary["train_rows"] + summary["held_out_rows"]) == (10, 296)
    assert summary["train_seconds"] > 0
    assert [(each["name"], each["mean_iterations"], each["stop_rmse"]) for each in summary["topologies"]] == [
        ("MLP 3-8-1 tanh/linear", 30, None),
        ("MLP 3-9-1 tanh/linear", 30, None),
    ]
    assert f"trained on {summary['train_rows']} of the 296 rows" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert "log_cfu_high" in command("predict", tmp_path, data).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--hidden", "16:2"], "--hidden takes"),
        (["--activations", "relu/linear"], "no activation pair"),
        (["--hidden", "none", "--rbf", "none"], "nothing to search"),
        (["--hidden", "none", "--rbf", "400"], "smaller sizes"),
        (["--restarts", "0"], "--restarts must be"),
        (["--ensemble", "0"], "--ensemble must be"),
        (["--hold-out", "nowhere"], "nowhere"),
    ],
)
def test_bad_options_get_one_message(table, command, tmp_path, options, cause):
    table.to_csv(data := tmp_path / "mould.csv", index=False)
    done = command("search", data, *COLUMNS, *options, "--out", tmp_path / "out")
    assert (done.code, done.out) == (2, "")
    assert cause in done.err
    assert not (tmp_path / "out").exists()
