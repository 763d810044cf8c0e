import json
from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.examples import rapeseed
from inoculum.examples.chemostat import ROLES, simulate
from inoculum.scoring.metrics import score
from inoculum.validation.pooling import pooled_metrics

HEIGHTS = {"a": 5.0, "b": 4.0, "new": 2.0}


def growth(strains, temperatures, seed=0):
    random, time, runs = np.random.default_rng(seed), np.linspace(0, 24, 9), []
    for strain in strains:
        for temperature in temperatures:
            y = 3 + HEIGHTS[strain] / (1 + np.exp(3 - time * temperature / 50)) + random.normal(0, 0.05, 9)
            settings = {"run": f"{strain}{temperature}", "strain": strain, "temperature": temperature}
            runs.append(pd.DataFrame({**settings, "time": time, "log_cfu": y}))
    return pd.concat(runs, ignore_index=True)


OLD, NEW = growth("ab", (10, 13, 16, 19, 22)), growth(["new"], (11, 15, 20, 26, 32), 1)


@cache
def old_model(model="mlp"):
    settings = {"hidden": 6, "decay": 1e-5} if model == "mlp" else {}
    roles = {"inputs": ["strain", "temperature"], "time": "time", "run": "run"}
    return inoculum.fit(OLD, "log_cfu", **roles, model=model, jobs=1, **settings)


def rmse(model, table):
    return model.predict(table).attrs["scores"]["log_cfu"]["rmse"]


@pytest.mark.parametrize("family", ["mlp", "auto", "rbf"])
def test_a_new_level_and_a_wider_range_are_learnt_and_the_old_kept(family, tmp_path):
    old = old_model(family)
    inoculum.update(old, NEW, jobs=1).save(tmp_path / "model.json")
    new, later = inoculum.load(tmp_path), growth(["new"], (13, 29), 2)
    assert rmse(new, later) < 0.3 * rmse(old, later)
    assert old.predict(later)["outside_range"].all()
    assert not new.predict(later)["outside_range"].any()
    assert rmse(new, OLD) < max(2 * rmse(old, OLD), 0.2)


def test_before_is_predicts_score_and_after_never_saw_its_run():
    updated = inoculum.update(old_model(), NEW, jobs=1)
    summary = updated.summary
    assert summary["before"]["log_cfu"]["rmse"] == pytest.approx(rmse(old_model(), NEW))
    assert summary["after_on_training_rows"]["log_cfu"]["rmse"] == pytest.approx(rmse(updated, NEW))
    assert summary["after"]["log_cfu"]["held_out"]
    own = NEW["run"] == "new20"
    spoilt = inoculum.update(old_model(), NEW.assign(log_cfu=NEW["log_cfu"] + 2 * own), jobs=1)
    first, second = (each.result.changes[0].points["after"][own].tolist() for each in (updated, spoilt))
    assert first == second


def test_training_goes_on_from_the_present_weights():
    before, after = (
        each.record.responses[0].members[0].weights["networks"]
        for each in (old_model(), inoculum.update(old_model(), growth("a", [15], 3), seed=9, jobs=1))
    )
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.8


def test_a_lone_experiment_has_no_held_out_after():
    updated = inoculum.update(old_model(), growth("a", [15], 3), jobs=1)
    assert not updated.summary["after"]["log_cfu"]["held_out"]
    assert "the gain is not measured" in repr(updated)
    old, before = old_model().validation["log_cfu"], updated.summary["before"]["log_cfu"]
    pooled = np.sqrt((90 * old["rmse"] ** 2 + 9 * before["rmse"] ** 2) / 99)
    assert updated.validation["log_cfu"]["rmse"] == pytest.approx(pooled)


def test_intervals_widen_when_the_new_experiments_are_noisier():
    def noisy(seed):
        table = growth("ab", np.arange(11, 21, 2) + seed / 10, seed)
        return table.assign(log_cfu=table["log_cfu"] + np.random.default_rng(seed).normal(0, 0.5, len(table)))

    updated = inoculum.update(old_model(), noisy(1), jobs=1)
    before, after = (
        each.predict(noisy(2)).attrs["scores"]["log_cfu"]["coverage"] for each in (old_model(), updated)
    )
    assert before < 0.6
    assert after > 0.8


def test_new_readings_that_contradict_the_old_are_pointed_out():
    table = growth("ab", (10, 16), 4)
    updated = inoculum.update(old_model(), table.assign(log_cfu=table["log_cfu"] * 2.303), jobs=1)
    assert "measured in the same way" in repr(updated)


def test_rows_that_the_model_has_are_not_counted_twice_or_called_unseen():
    with pytest.raises(inoculum.InputError, match="trained on all these rows already"):
        inoculum.update(old_model(), OLD)
    repeat = growth("a", [10], 7).assign(run="again")
    updated = inoculum.update(old_model(), pd.concat([OLD, repeat, NEW], ignore_index=True), jobs=1)
    assert updated.summary["before"]["log_cfu"]["n"] == len(NEW) + 9
    assert updated.record.responses[0].training.count.sum() == len(OLD) + len(NEW) + 9


def test_pooled_metrics_are_those_of_all_the_rows():
    random = np.random.default_rng(0)
    observed = random.uniform(3, 9, 50) + (np.arange(50) >= 30)
    predicted = observed + random.normal(0, 0.4, 50)
    old, new, both = (score(observed[part], predicted[part], 0.5, 1.0) for part in np.s_[:30, 30:, :])
    pooled = pooled_metrics(old, new, observed[:30].mean(), observed[30:], np.ptp(observed))
    assert asdict(pooled) == pytest.approx(asdict(both) | {"slope": None})


def test_the_command_never_writes_over_the_old_model(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old_model().save("model.json")
    NEW.to_csv("new.csv", index=False)
    for out in (".", "model.json"):
        refused = command("update", ".", "new.csv", "--out", out)
        assert (refused.code, "would be overwritten" in refused.err) == (2, True)
    ran = command("update", "model.json", "new.csv", "--exclude", "new32", "--json", "--jobs", 1)
    assert json.loads(ran.out)["before"]["log_cfu"]["n"] == 36
    assert "trained on them" in (tmp_path / "updated" / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "model.json").read_text(encoding="utf-8") == old_model().json()


def test_what_cannot_be_done_says_why():
    with pytest.raises(inoculum.InputError, match="no column 'log_cfu'"):
        inoculum.update(old_model(), NEW.drop(columns="log_cfu"))
    with pytest.raises(inoculum.InputError, match="No row has"):
        inoculum.update(old_model(), NEW.assign(log_cfu=np.nan))
    classifier = inoculum.fit(OLD, "strain", inputs=["log_cfu", "temperature"], model="logistic", jobs=1)
    with pytest.raises(inoculum.InputError, match="classifier model cannot be updated"):
        inoculum.update(classifier, NEW)


@pytest.mark.parametrize("trainer", ["backprop", "bayes"])
def test_every_trainer_trains_on(trainer):
    settings = {"saturation": 2} if trainer == "backprop" else {}
    old = inoculum.fit(simulate(), **ROLES, model="mlp", trainer=trainer, hidden=3, jobs=1, **settings)
    summary = inoculum.update(old, simulate((25.0,), seed=1), jobs=1).summary
    assert summary["after_on_training_rows"]["log_cfu"]["rmse"] < min(
        summary["before"]["log_cfu"]["rmse"], 0.15
    )


def test_a_searched_network_does_not_overfit_for_want_of_stopping_rows():
    table = rapeseed.simulate()
    new = table["experiment"].isin(
        np.random.default_rng(4).permutation(table["experiment"].unique().tolist())[:4]
    )
    space = {"hidden": "3:9:3", "rbf": None, "activations": "tanh/linear", "restarts": 50}
    summary = inoculum.update(
        inoculum.search(table[~new], **rapeseed.ROLES, **space, seed=4), table[new]
    ).summary
    assert summary["after"]["log_cfu"]["rmse"] < 2 * summary["before"]["log_cfu"]["rmse"]


def test_repeats_of_trained_conditions_do_not_flatter_the_stored_error():
    table = rapeseed.simulate()
    old = inoculum.fit(table, **rapeseed.ROLES, model="polynomial", degree=3)
    noise = np.random.default_rng(0).normal(0, 0.05, len(table))
    new = inoculum.update(old, table.assign(log_cfu=table["log_cfu"] + noise))
    assert new.record.responses[0].validation == old.record.responses[0].validation
