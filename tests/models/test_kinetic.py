from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import inoculum
from inoculum.kinetics import primary, secondary
from inoculum.kinetics.primary import LN10


def fit(table, target, model, **options):
    return inoculum.fit(table, target, model=model, jobs=1, **options)


def parameters(model, field="value"):
    return {each.name: getattr(each, field) for each in model.record.responses[0].members[0].parameters}


def chosen(model, expected):
    return {name: parameters(model)[name] for name in expected}


def study(rate, curve=primary.baranyi, scatter=0.08, **factors):
    """Simulated curves at every combination, each sampled until it has come to rest."""
    runs = pd.DataFrame(product(*factors.values()), columns=list(factors)).rename_axis("run").reset_index()
    table = runs.merge(pd.DataFrame({"work": np.linspace(0, 24, 13)}), how="cross")
    level = curve(table["work"], 3 * LN10, 9 * LN10, 1.0, 2.0) / LN10
    noise = np.random.default_rng(0).normal(0, scatter, len(table))
    return table.assign(hours=table["work"] / rate(table), log_cfu=level + noise).drop(columns="work")


def square_root_law(table):
    return (0.03 * (table["temperature"] - 3)) ** 2


@pytest.mark.parametrize("model", ["bigelow", "log-linear"])
def test_published_bigelow_fit(shared, model):
    roles = {"inputs": ["temperature_C"], "time": "time", "run": "experiment", "reference_temperature": 100}
    fitted = fit(shared / "data/bioinactivation_isothermal.csv", "log10_ratio", model, **roles)
    values, errors = parameters(fitted), parameters(fitted, "error")
    found = (values["D_ref"], errors["D_ref"], values["z"], errors["z"], values["y0"])
    assert found == pytest.approx((2.9805, 0.1422, 7.7605, 0.2442, 0), abs=1e-4)


@pytest.mark.parametrize("model", ["baranyi", "gompertz", "logistic", "buchanan"])
def test_one_step_fit_recovers_the_law(model):
    table = study(square_root_law, getattr(primary, model), 0.04, temperature=[8, 12, 16, 20, 25])
    fitted = fit(table, "log_cfu", model)
    expected = {"b": 0.03, "Tmin": 3, "h0": 2, "y0": 3, "ymax": 9}
    assert chosen(fitted, expected) == pytest.approx(expected, rel=0.1)
    assert fitted.validation["log_cfu"]["rmse"] < 0.12


@pytest.mark.parametrize("tested", [[10, 20], [10, 15, 20]])
def test_few_temperatures_extend_sensibly(tested):
    fitted = fit(study(square_root_law, temperature=tested, replicate=[1, 2]), "log_cfu", "baranyi")
    beyond = study(square_root_law, scatter=0, temperature=[7, 13, 24])
    assert fitted.predict(beyond).attrs["scores"]["log_cfu"]["rmse"] < 0.3


def test_cardinal_values_and_a_categorys_effect():
    def rate(table):
        gammas = secondary.cardinal(table["temperature"], 4, 35, 44, 2) * secondary.cardinal(
            table["pH"], 4.2, 7, 9.5, 1
        )
        return 1.5 * gammas * np.where(table["strain"] == "fast", 1.3, 1.0)

    table = study(rate, temperature=[10, 20, 30, 37, 42], pH=[4.8, 5.5, 7, 8.5], strain=["slow", "fast"])
    fitted = fit(table, "log_cfu", "baranyi", secondary="cardinal")
    expected = {"Tmin": 4, "Topt": 35, "Tmax": 44, "pHmin": 4.2, "pHopt": 7}
    assert chosen(fitted, expected) == pytest.approx(expected, abs=0.25)
    effects = parameters(fitted)
    assert effects["ln mu_max: strain fast"] - effects["ln mu_max: strain slow"] == pytest.approx(
        np.log(1.3), abs=0.02
    )


def test_any_other_input_gets_a_log_polynomial():
    table = study(lambda t: np.exp(-(((t["stirring"] - 300) / 200) ** 2)), stirring=[100, 200, 300, 400, 500])
    # The scaled input runs from -1 to 1, so the true coefficient of its square is -1.
    assert parameters(fit(table, "log_cfu", "baranyi"))["ln mu_max: stirring²"] == pytest.approx(-1, abs=0.05)


def test_inactivation_with_counts_under_the_limit():
    table = pd.DataFrame(product([55, 58, 61, 64], np.linspace(0, 5, 9)), columns=["temperature", "deltas"])
    level = 7 - table["deltas"] ** 1.5 + np.random.default_rng(0).normal(0, 0.05, len(table))
    table["minutes"] = table.pop("deltas") * secondary.bigelow(table["temperature"], 2.0, 60, 6.0)
    table = table.assign(log_cfu=np.maximum(level, 1), log_cfu_censored=np.where(level < 1, "below", None))
    expected = {"delta_ref": 2, "z": 6, "p": 1.5, "y0": 7}
    assert chosen(fit(table, "log_cfu", "mafart"), expected) == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(("column", "power"), [("mu_max", 1), ("sqrt_mu", 0.5)])
def test_a_table_of_rates_by_the_gamma_concept(column, power):
    table = pd.DataFrame(
        product([8, 15, 25, 35, 42], [0.95, 0.97, 0.99], [0, 5, 10, 20]), columns=["temp", "aw", "acid_mM"]
    )
    rate = (
        2
        * secondary.cardinal(table["temp"], 5, 37, 45, 2)
        * secondary.cardinal(table["aw"], 0.93, 0.995, 1, 2)
    )
    table[column] = (rate * secondary.inhibition(table["acid_mM"], 30, 0.8)) ** power
    expected = {"mu_opt": 2, "Tmin": 5, "Topt": 37, "Tmax": 45, "aw_min": 0.93, "MIC of acid_mM": 30}
    assert chosen(fit(table, column, "gamma"), expected) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("column", ["D", "log_D"])
def test_a_table_of_d_values_is_a_straight_line_in_logs(column):
    temperature, d_value = np.array([54, 56, 58, 60, 62.0]), np.array([21, 8.5, 4.1, 1.5, 0.7])
    table = pd.DataFrame(
        {"temperature": temperature, column: d_value if column == "D" else np.log10(d_value)}
    )
    slope, intercept = np.polyfit(temperature - 58, np.log10(d_value), 1)
    expected = {"z": -1 / slope, "D_ref": 10**intercept}
    assert chosen(fit(table, column, "bigelow"), expected) == pytest.approx(expected, rel=1e-3)


def test_real_rates_are_fitted_as_scipy_fits_them(shared):
    table, inputs = pd.read_csv(shared / "data/ross_ecoli_rates.csv"), ["temperature_C", "pH", "aw"]

    def root(x, mu_opt, t_min, t_opt, t_max, ph_min, ph_opt, ph_max, aw_min, aw_opt):
        gammas = secondary.cardinal(x[0], t_min, t_opt, t_max, 2) * secondary.cardinal(
            x[1], ph_min, ph_opt, ph_max, 1
        )
        return np.sqrt(np.abs(mu_opt * gammas * secondary.cardinal(x[2], aw_min, aw_opt, 1, 2)))

    x, start = table[inputs].to_numpy().T, (2, 5, 39, 48, 3.8, 6.5, 10, 0.95, 0.995)
    best = curve_fit(root, x, table["sqrtmumax"], start)[0]
    fitted = fit(table, "sqrtmumax", "cardinal", inputs=inputs)
    least = np.sqrt(np.mean((root(x, *best) - table["sqrtmumax"]) ** 2))
    assert fitted.predict(table).attrs["scores"]["sqrtmumax"]["rmse"] == pytest.approx(least, rel=0.01)
    expected = {"Topt": best[2], "Tmax": best[3], "aw_min": best[7]}
    assert chosen(fitted, expected) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("model", "inputs", "time", "message"),
    [
        ("mafart", ["temperature"], "hours", "rises over time"),
        ("baranyi", ["temperature"], None, "needs --time"),
        ("cardinal", ["run"], None, "named as a temperature"),
    ],
)
def test_a_model_that_cannot_suit_the_data_says_why(model, inputs, time, message):
    with pytest.raises(inoculum.InputError, match=message):
        fit(study(square_root_law, temperature=[8, 12, 16, 20]), "log_cfu", model, inputs=inputs, time=time)
