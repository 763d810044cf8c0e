import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import inoculum
from inoculum.examples import filter as example
from inoculum.workflows.rank.plausible import KERNELS, Experiments, Kernel, Surfaces


def titre(glucose, ph):
    return 10 - 0.02 * (glucose - 27) ** 2 - 3 * (ph - 6.4) ** 2


@pytest.fixture(scope="module")
def medium():
    """A simulated medium with its optimum at glucose 27 and pH 6.4, and a cost of glucose / 10."""
    sheet = inoculum.design(
        "factorial", {"glucose": [10, 20, 30, 40], "pH": [5.5, 6.25, 7], "N": "urea,yeast"}
    ).table
    noise = np.random.default_rng(0).normal(0, 0.05, len(sheet))
    sheet["titre"] = titre(sheet["glucose"], sheet["pH"]) + 3 + (sheet["N"] == "yeast") + noise
    sheet["cost"] = sheet["glucose"] / 10 + noise / 10
    return inoculum.fit(sheet, ["titre", "cost"], inputs=["glucose", "pH", "N"], model="polynomial", degree=2)


@pytest.fixture(scope="module")
def reactor():
    return inoculum.fit(example.simulate(), **example.ROLES, model="polynomial", degree=2)


def test_the_filter_ranking_follows_the_truth():
    table = inoculum.rank(inoculum.fit(example.simulate(), **example.ROLES), **example.RANKING).table
    flows = np.linspace(*example.FLOWS, 50)
    truth = example.true_reduction(*table[["ESD", "MAT", "HDR"]].to_numpy().T[:, :, None], flows, 291.0).mean(
        1
    )
    assert table["rank"].tolist() == list(range(1, 126))
    assert stats.spearmanr(table["mean"], truth).statistic > 0.9
    assert np.mean((table["low"] < truth) & (truth < table["high"])) > 0.8
    assert table["chance_best"].sum() == pytest.approx(1)
    assert table["outside_range"].equals(table["HDR"] > 3.6)


@pytest.mark.parametrize(
    "vary", [{"flow": (127, 516)}, {"flow": (127, 516), "MAT": (1, 11)}, {"flow": [200, 400]}]
)
def test_interpolated_days_equal_predicting_every_day(reactor, vary):
    factors = {name: levels[:2] for name, levels in example.LEVELS.items() if name not in vary}
    ranking = inoculum.rank(reactor, factors, vary=vary, profiles=3).details
    names = [reactor.record.encoding.numeric[each].name for each in ranking.scenario.columns]
    days = pd.DataFrame(np.vstack(list(ranking.scenario.days)), columns=names).assign(
        **ranking.designs.iloc[0]
    )
    assert ranking.table["mean"][0] == pytest.approx(
        reactor.predict(days)["CV_reduction_pred"].mean(), rel=5e-4
    )


def test_more_profiles_sharpen_the_t_test_but_not_the_chance(reactor):
    few, many = (inoculum.rank(reactor, **example.RANKING | {"profiles": each}) for each in (5, 500))
    assert many.details.duels[0].p_value < min(1e-6, few.details.duels[0].p_value)
    assert many.table["chance_best"][0] == pytest.approx(few.table["chance_best"][0], abs=0.12)
    assert many.table["chance_best"][0] < 0.7


def test_the_t_test_is_scipys(reactor):
    ranking = inoculum.rank(reactor, {"ESD": [30, 31], "MAT": 1, "HDR": 2}, vary={"flow": (127, 516)}).details
    flows = pd.DataFrame({"flow": ranking.scenario.days.ravel()})
    means = [
        reactor.predict(flows.assign(**each))["CV_reduction_pred"].to_numpy().reshape(20, -1).mean(axis=1)
        for each in ranking.designs.to_dict("records")
    ]
    assert ranking.duels[0].p_value == pytest.approx(stats.ttest_ind(*means).pvalue, rel=0.01)


def test_pure_noise_has_no_sure_winner():
    chances = []
    for seed in range(4):
        factors = {"a": [1, 2, 3], "b": [1, 2, 3]}
        sheet = inoculum.design("factorial", factors, replicates=2).table
        sheet["response"] = np.random.default_rng(seed).normal(size=18)
        result = inoculum.rank(inoculum.fit(sheet, "response", model="polynomial", degree=2), factors)
        chances.append(result.table["chance_best"].max())
    assert np.mean(chances) < 0.5


def test_a_clear_winner_is_sure_and_minimising_turns_the_order(medium):
    factors = {"glucose": [10, 20, 30], "ph": 6.25, "N": ["urea", "yeast"]}
    best, worst = (
        inoculum.rank(medium, factors, target="titre", minimise=each).table for each in (False, True)
    )
    assert best.loc[0, ["glucose", "N"]].tolist() == [30, "yeast"] and best["chance_best"][0] > 0.9
    assert worst["mean"].tolist() == best["mean"].tolist()[::-1]


def test_the_optimum_is_found_and_a_bound_moves_it(medium):
    best = inoculum.rank(medium, target="titre", optimum=True).summary["optimum"]
    assert (best["glucose"], best["pH"], best["N"]) == (
        pytest.approx(27, abs=0.4),
        pytest.approx(6.4, abs=0.03),
        "yeast",
    )
    cheap = inoculum.rank(medium, optimum=True, keep={"cost": (None, 2)}).table
    assert cheap["glucose"][0] == pytest.approx(20, abs=0.2) and cheap["cost_mean"][0] <= 2
    assert cheap["within_bounds"].is_monotonic_decreasing


def test_proposals_are_new_distinct_and_promising(medium):
    sheet = inoculum.rank(medium, target="titre", propose=3, replicates=2).table
    assert len(sheet) == 6 and len(sheet.drop_duplicates(["glucose", "pH"])) == 3
    assert sheet[["titre", "cost"]].isna().all(axis=None) and (sheet["N"] == "yeast").all()
    assert titre(sheet["glucose"], sheet["pH"]).min() > 9.3
    sheet = inoculum.rank(
        medium, {"glucose": [30, 11], "pH": 6.25, "N": "yeast"}, target="titre", propose=2
    ).table
    assert sheet["glucose"].tolist() == [11]


def test_candidates_keep_their_names_and_a_log_supplies_the_flow(reactor, command, tmp_path):
    reactor.save(model := tmp_path / "model.json")
    (tmp_path / "designs.csv").write_text("name,esd,MAT,HDR\nsmall,4,1,1.8\nbig,50,1,1.8\ntwin,4,1,1.8\n")
    pd.DataFrame({"Flow": np.linspace(130, 170, 40)}).to_csv(tmp_path / "log.csv", index=False)
    files = ["--candidates", tmp_path / "designs.csv", "--log", tmp_path / "log.csv"]
    table = pd.read_csv(
        io.StringIO(command("rank", model, *files, "--report", tmp_path / "r.html").out), index_col="name"
    )
    assert table["outside_range"].to_dict() == {"big": True, "small": False, "twin": False}
    assert table.loc["small", "chance_best"] == pytest.approx(table.loc["twin", "chance_best"])
    steady = reactor.predict(pd.DataFrame({"ESD": [4], "MAT": 1, "HDR": 1.8, "flow": 150}))
    assert table.loc["small", "mean"] == pytest.approx(steady["CV_reduction_pred"][0], rel=0.02)
    assert json.loads(command("rank", model, *files, "--json").out)["profiles"] == 20
    assert command("rank", model, *files, "--out", tmp_path / "log.csv").code == 2


def test_an_untested_level_on_some_days_marks_every_design(medium):
    asked = {"factors": {"glucose": [20, 30], "pH": 6}, "target": "titre"}
    known, new = (inoculum.rank(medium, **asked, vary={"N": each}) for each in ("urea,yeast", "urea,soy"))
    assert not known.table["outside_range"].any() and new.table["outside_range"].all()


def test_a_leader_outside_the_tested_range_is_only_promising(medium):
    ranked = inoculum.rank(medium, {"glucose": [9, 30], "pH": 6, "N": "urea"}, target="cost", minimise=True)
    assert ranked.table["chance_best"][0] > 0.9 and "most promising design is" in str(ranked.page)


def test_flows_beyond_the_tested_mark_every_design(reactor):
    result = inoculum.rank(reactor, {"ESD": [4, 12], "MAT": 1, "HDR": 2}, vary={"flow": (400, 900)})
    assert result.table["outside_range"].all() and "'flow' lies outside" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--target titre --factor glucos=1,2", "'glucos'. Nearest: 'glucose'"),
        ("--target titre --factor glucose=10,20 N=urea", "needs 'pH'"),
        ("--target titre --factor glucose=10,lots N=urea pH=6", "'lots'"),
        ("--target titre --factor glucose=10 N=1:2 pH=6", "named levels"),
        ("--target titre --factor glucose=10 N=urea pH=6 --vary pH=5:6", "twice"),
        ("--target titre --optimum --vary pH=7:6", "low:high"),
        ("--target titre --optimum --profiles 0", "--profiles"),
        ("--optimum", "--target"),
        ("--optimum --keep cost=2", "low:high"),
        ("--optimum --keep price=:2", "'price'"),
    ],
)
def test_bad_input_is_named(medium, command, tmp_path, arguments, said):
    medium.save(tmp_path / "model.json")
    result = command("rank", tmp_path / "model.json", *arguments.split())
    assert result.code == 2 and said in result.err


def test_drawn_surfaces_have_the_exact_posterior():
    random = np.random.default_rng(0)
    x, asked = random.uniform(-1, 1, (8, 2)), random.uniform(-1, 1, (5, 2))
    tested = Experiments(x, np.sin(2 * x[:, 0]), np.full(8, 0.01), np.arange(8))
    kernel = Kernel(np.array([1.0, 2.0]), np.array([0.3, 0.1, 0.2, 0.4]), 1.0, 0.1)
    mean, draws = Surfaces(tested, 0.0, 1.0, (kernel,) * KERNELS).draws(asked, 200, random)
    gains = np.linalg.solve(kernel.of_readings(tested), kernel.between(x, asked))
    exact = kernel.between(asked, asked) - kernel.between(asked, x) @ gains
    assert mean == pytest.approx(tested.y @ gains)
    assert draws.std(axis=1) == pytest.approx(exact.diagonal() ** 0.5, rel=0.1)
