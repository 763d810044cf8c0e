import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum import InputError

TESTS = [f"t{each}" for each in range(10)]
RATES = np.random.default_rng(0).choice([0.05, 0.3, 0.7, 0.95], (4, 10))


def strains(count, seed, undone=0.0):
    """Simulated strains, and the true probability of each taxon given the tests done."""
    random = np.random.default_rng(seed)
    label = random.integers(4, size=count)
    positive, done = random.random((count, 10)) < RATES[label], random.random((count, 10)) >= undone
    odds = np.exp((positive & done) @ np.log(RATES.T) + (~positive & done) @ np.log(1 - RATES.T))
    table = pd.DataFrame(np.where(done, np.where(positive, "+", "-"), None), columns=TESTS)
    table = table.assign(strain=[f"s{each}" for each in range(count)], genus=np.array(list("ABCD"))[label])
    return table, odds / odds.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def model():
    return inoculum.fit(strains(300, 1, 0.03)[0], "genus", jobs=1)


@pytest.mark.parametrize("undone", [0.0, 0.3, 0.7])
def test_probabilities_come_near_the_truth_however_many_tests_are_undone(model, undone):
    table, truth = strains(1500, 2, undone)
    predicted = model.predict(table)
    shares = predicted.filter(like="genus_p_").to_numpy()
    assert np.nanmean(np.abs(shares - truth)) < 0.045
    assert predicted.attrs["scores"]["genus"]["calibration_error"] < 0.06


def test_the_reported_accuracy_is_that_of_new_strains(model):
    held, new = model.validation["genus"], model.predict(strains(3000, 3, 0.03)[0]).attrs["scores"]["genus"]
    assert (held["unit"], held["groups"], held["beats_majority"]) == ("strain", 300, True)
    assert held["accuracy"] == pytest.approx(new["accuracy"], abs=0.05)


def test_repeated_strips_do_not_leak():
    random = np.random.default_rng(0)
    table = strains(80, 4)[0].assign(genus=random.choice(list("ABCD"), 80))
    table = pd.concat([table] * 3, ignore_index=True)
    honest, leaky = (
        inoculum.fit(table, "genus", model="kernel", shrinkage=0.01, validation=each, jobs=1)
        for each in ("auto", "rows")
    )
    assert honest.validation["genus"]["accuracy"] < 0.42 < 0.6 < leaky.validation["genus"]["accuracy"]
    assert leaky.validation["genus"]["optimistic"]
    assert honest.page.verdicts[0].tone == "poor"


def test_an_absent_column_is_a_test_not_done_and_never_a_negative(model):
    table = strains(30, 5)[0]
    absent, blank, negative = (
        model.predict(each).filter(like="genus_p_")
        for each in (
            table.drop(columns=TESTS[:4]),
            *(table.assign(**dict.fromkeys(TESTS[:4], cell)) for cell in ("ND", "-")),
        )
    )
    pd.testing.assert_frame_equal(absent, blank)
    assert (absent - negative).abs().max().max() > 0.2


def test_a_saved_model_identifies_without_the_training_libraries(model, tmp_path):
    model.write(tmp_path)
    table = strains(20, 6, 0.2)[0]
    pd.testing.assert_frame_equal(inoculum.load(tmp_path).predict(table), model.predict(table))
    found = inoculum.identify(table, key=tmp_path).table
    assert found["identification"].tolist() == model.predict(table)["genus_pred"].tolist()
    assert "held-out strains" in inoculum.load(tmp_path).html()
    code = (
        "import sys, inoculum; inoculum.identify(key=sys.argv[1], results={'t1': '+'}).page\n"
        "assert not {'numba', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)


def test_a_damaged_model_is_refused(model, tmp_path):
    fields = json.loads(model.json())
    fields["log_prior"].pop()
    (tmp_path / "model.json").write_text(json.dumps(fields))
    with pytest.raises(InputError, match="damaged"):
        inoculum.load(tmp_path)


def test_a_seed_gives_one_model_on_any_number_of_threads():
    table = strains(40, 7)[0]
    assert inoculum.fit(table, "genus", jobs=1).json() == inoculum.fit(table, "genus", jobs=2).json()


def test_look_alikes_are_reported():
    table = strains(200, 8)[0]
    table.loc[(table["genus"] == "A") & (table.index % 2 == 0), "genus"] = "A2"
    table.loc[0, "genus"] = "Lone"
    fitted = inoculum.fit(table, "genus", model="willcox", jobs=1)
    assert {frozenset((each["class"], each["taken_for"])) for each in fitted.summary["confused"][:2]} == {
        frozenset(("A", "A2"))
    }
    assert fitted.summary["recall"]["Lone"] == 0
    assert "cannot tell apart" in fitted.html()


def test_tests_numbers_and_categories_together():
    random, (table, _) = np.random.default_rng(0), strains(200, 9)
    twin = random.random(200) < 0.5
    table["genus"] += np.where(twin, "1", "2")
    table["size"] = np.where(random.random(200) < 0.1, np.nan, 2.0 * twin + random.normal(0, 0.4, 200))
    table["colour"] = np.where(twin, "yellow", random.choice(["white", "grey"], 200))
    fitted = inoculum.fit(table, "genus", jobs=1)
    assert fitted.validation["genus"]["accuracy"] > 0.75
    profile = {name: "-+"[int(rate > 0.5)] for name, rate in zip(TESTS, RATES[0], strict=True)}
    assert inoculum.identify(key=fitted, results=profile).summary["verdict"] == "ambiguous"
    assert (
        inoculum.identify(key=fitted, results=profile | {"size": "2.1", "Colour": "yellow"}).summary[
            "identification"
        ]
        == "A1"
    )


def test_a_growth_boundary(command, tmp_path):
    random = np.random.default_rng(0)

    def wells(count):
        table = pd.DataFrame(
            {"pH": random.uniform(3.5, 7, count), "aw": random.uniform(0.9, 1, count)}
        ).round(3)
        chance = 1 / (1 + np.exp(-8 * np.log((table["pH"] - 3.4) * (table["aw"] - 0.895) / 0.06)))
        return table, chance

    table, chance = wells(120)
    replicated = pd.concat([table.assign(growth=1 * (random.random(120) < chance)) for _ in range(3)])
    replicated.to_csv(tmp_path / "wells.csv", index=False)
    done = command(
        "fit",
        tmp_path / "wells.csv",
        "--target",
        "growth",
        "--classify",
        "--out",
        tmp_path,
        "--json",
        "--jobs",
        1,
    )
    held = json.loads(done.out)["validation"]["growth"]
    assert (held["unit"], held["groups"]) == ("condition", 120)
    new, chance = wells(500)
    assert np.abs(inoculum.predict(tmp_path, new)["growth_p_1"] - chance).mean() < 0.045
    odd = inoculum.predict(tmp_path, pd.DataFrame({"pH": [9, np.nan], "aw": [0.95, 0.95]}))
    assert odd["outside_range"][0]
    assert odd["growth_pred"].isna().tolist() == [False, True]
    with pytest.raises(InputError, match="inoculum predict"):
        inoculum.identify(new, key=tmp_path)


def test_profile_numbers_train_a_model_and_the_species_is_no_input(shared):
    fitted = inoculum.fit(shared / "data/api20e_profiles.csv", "genus", model="willcox", jobs=1)
    assert len(fitted.summary["inputs"]) == 21
    assert inoculum.identify(key=fitted, profile="5144572").summary["identification"] == "Escherichia"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"genus": "A"}, {}, "two classes"),
        ({"genus": list("ABCDEFGHIJKL")}, {}, "use it as a key"),
        ({"t3": ["+"] * 6 + ["-"] * 5 + ["+x"]}, {}, "Data row 12: There is no t3 result"),
        ({}, {"model": "wilcox"}, "Nearest: 'willcox'"),
        ({}, {"hidden": 3}, "--hidden is no option"),
        ({}, {"model": "mlp", "hidden": 0}, "--hidden 0"),
    ],
)
def test_bad_input(change, options, message):
    with pytest.raises(InputError, match=message):
        inoculum.fit(strains(12, 0)[0].assign(**change), "genus", jobs=1, **options)


def test_a_very_long_sheet_gets_the_answers_of_a_short_one(model, monkeypatch):
    table = strains(400, 2, 0.3)[0]
    exact = inoculum.identify(table, key=model).table
    monkeypatch.setattr("inoculum.workflows.identify._MOST_IN_DOUBLE", 10)
    monkeypatch.setattr("inoculum.workflows.identify._ROWS_AT_ONCE", 64)
    pd.testing.assert_frame_equal(inoculum.identify(table, key=model).table, exact, atol=2e-5)
