"""The report of a process model."""

import numpy as np

from inoculum.common.errors import listed
from inoculum.models.process.family import FAMILIES, Dynamics
from inoculum.models.process.record import Process
from inoculum.report.page import Block, Bullets, Page, Section, Table, Text, Verdict, number, percent
from inoculum.report.process_charts import interaction_chart, rate_charts, run_charts
from inoculum.workflows.process.evidence import Standing
from inoculum.workflows.process.fitting import ProcessResult
from inoculum.workflows.process.rates import specific_rates

_TITLES = {name: each.title for name, each in FAMILIES.items()} | {
    "model": "This model",
    "mean": "The training runs' mean course",
}


def _headline_states(model: Process) -> list[int]:
    return (model.vessel.metabolites if model.vessel.is_community else []) or list(range(len(model.states)))


def _against_balance(standings: dict[str, Standing]) -> list[str]:
    networks = {
        name: each.error for name, each in standings.items() if name in FAMILIES and FAMILIES[name].network
    }
    if "mass-balance" not in standings or not networks:
        return []
    best, theirs = min(networks, key=networks.__getitem__), standings["mass-balance"].error
    errors = f"({_TITLES[best]} {number(networks[best], 2)}, mass balance {number(theirs, 2)}, as RMSE / SD)"
    if networks[best] < 0.9 * theirs:
        return [f"A network does better than a mass balance here {errors}."]
    return [f"A network adds nothing here {errors}: --model mass-balance will do."]


def _verdict(model: Process, standings: dict[str, Standing]) -> Verdict:
    shown = [(model.setup.states[each], model.states[each]) for each in _headline_states(model)[:4]]
    errors = ", ".join(f"{number(own.metrics.rmse, 2)} in {state.name}" for state, own in shown)
    headline = f"Expect errors of about {errors} on a new {model.unit}."
    sentences = [
        f"Those are RMSEs on {model.groups} held-out {model.unit}(s), each simulated "
        "freely from its first values "
        "by a model that had no sight of it."
    ]
    r2 = float(np.median([model.states[each].metrics.r2 or 0.0 for each in _headline_states(model)]))
    figures = [
        (f"Held-out R², {state.name}", number(own.metrics.r2, 2 + (r2 > 0.99))) for state, own in shown
    ]
    if r2 < 0.1:
        advice = "Do not rely on it: add runs, or the inputs that set them apart."
        return Verdict(
            f"No skill: this model does not predict a new {model.unit}.",
            [headline, *sentences, advice],
            figures,
            "poor",
        )
    if model.beats_mean:
        sentences.append("It beats the mean course of the training runs.")
    else:
        sentences.append(
            "It does not clearly beat the mean course of the training runs, which may be too "
            "few or too alike."
        )
    pairs = zip(model.setup.names, model.states, strict=True)
    if weak := [name for name, each in pairs if each.metrics.r2 is not None and each.metrics.r2 < 0.1]:
        sentences.append(f"It has no skill for {listed(weak)}.")
    sound = model.beats_mean and not {state.name for state, _ in shown} & set(weak)
    if any(each.interval.approximate for each in model.states):
        sentences.append("With under nine held-out runs, the 90% intervals are approximate.")
    return Verdict(headline, sentences + _against_balance(standings), figures, "good" if sound else "caution")


def _errors(model: Process) -> Table:
    rows = [
        (name, each.metrics.rmse, each.metrics.r2, each.metrics.mae, each.mean_rmse, each.one_step_rmse)
        for name, each in zip(model.setup.names, model.states, strict=True)
    ]
    caption = "Held out, and running freely. One step ahead starts anew from every sample, and so flatters."
    if len(model.vessel.organisms) > 1:
        caption += " A species is scored only in the runs that have it."
    return Table(
        ("State", "RMSE", "R²", "MAE", "RMSE of the mean course", "RMSE one step ahead"), rows, caption
    )


def _league(result: ProcessResult) -> list[Block]:
    rows = [
        (
            _TITLES[name],
            each.error,
            each.one_step_error,
            percent(each.share) if each.share and name != "model" else "–",
        )
        for name, each in sorted(result.standings.items(), key=lambda pair: pair[1].error)
    ]
    caption = (
        "RMSE / SD on the same held-out runs, averaged over the states. 1 is no better than one constant."
    )
    failed = [
        Text(f"{_TITLES[name]} could not be fitted: {why}.", "quiet") for name, why in result.failures.items()
    ]
    return [
        Table(("Model", "Running freely", "One step ahead", "Share of this model"), rows, caption),
        *failed,
    ]


def _adequacy(standings: dict[str, Standing]) -> list[Block]:
    compared = {
        name: each
        for name, each in standings.items()
        if name == "mass-balance" or (name in FAMILIES and FAMILIES[name].network)
    }
    if "mass-balance" not in compared or not standings["model"].adequacy:
        return []
    rows = [
        (state, _TITLES[name], own.r2, own.r2_critical, own.f_e, own.f_e_critical, own.s_l)
        for state in standings["model"].adequacy
        for name, each in compared.items()
        for own in [each.adequacy[state]]
    ]
    return [
        Table(
            ("State", "Model", "R²", "Critical R²", "F_E", "Critical F_E", "S_L"),
            rows,
            "Held out and running freely; critical values at 5%. "
            "R² is the squared correlation, and should pass its "
            "critical value. F_E is the model's variance over the data's, and should lie "
            "between 1 / critical and "
            "critical. S_L is the relative error, which readings near zero inflate.",
        ),
        Table(
            ("Model", "λ", "Critical λ"),
            [(_TITLES[name], *each.joint_bias) for name, each in compared.items()],
            "λ tests for bias in all states at once. "
            "Small is good: below its critical value, no bias is shown. "
            "These tests take the rows as independent, which the rows of one run are not.",
        ),
    ]


def _constants(model: Process, member: Dynamics) -> list[Block]:
    units = {each.name: each.unit or f"as {each.name}" for each in model.setup.states}
    time = model.setup.encoding.time_unit or "time"
    rows = [
        (
            each.name,
            each.value,
            each.error,
            units.get(each.unit or "") or (each.unit or "").replace("{time}", time),
        )
        for each in member.parameters
    ]
    caption = (
        f"{member.summary}, fitted to all runs. "
        "Terms that the data do not show are left out, and the standard "
        "errors hold only if the model's form is right."
    )
    return [Table(("Constant", "Value", "Standard error", "Unit"), rows, caption)]


def _misfit(standings: dict[str, Standing]) -> list[Block]:
    if standings["mass-balance"].error < min(1.5 * standings["model"].error, 0.5):
        return []
    return [Text("These balances predict new runs poorly, so their constants may mean little.", "warning")]


def _rates(result: ProcessResult) -> list[Block]:
    if (rates := specific_rates(result.model, result.study.data)) is None:
        return []
    note = "From the final model's course through each run, per unit of time, with growth in ln units. "
    if not rates.corrected:
        note += "These are net rates. To allow for the feed, give --volume and --feed-concentration."
    elif rates.by_run.shape[1] > 2:
        note += "Yields are per unit of substrate used."
    return [
        Text(note, "quiet"),
        *rate_charts(result.model, list(rates.by_run["Run"]), rates.times, rates.specific),
        Table.of(rates.by_run, most=12),
    ]


def _members(model: Process) -> Table:
    return Table(
        ("Family", "Fitted as", "Share"),
        [(_TITLES[each.family], each.summary, percent(each.share)) for each in model.members],
    )


def _title(model: Process) -> str:
    names = model.setup.names
    return f"Process model of {', '.join(names) if len(names) <= 4 else f'{len(names)} states'}"


def page(result: ProcessResult) -> Page:
    model, data, effects = result.model, result.study.data, result.interactions()
    tested = np.flatnonzero(~np.isnan(result.curves[0, :, 0, 0]))
    courses = run_charts(model, data, tested.tolist(), result.curve_times[tested], result.curves[:, tested])
    balance, top = (
        result.described.get("mass-balance"),
        dict(zip(model.vessel.names, model.vessel.top, strict=True)),
    )
    sections = [
        Section(
            f"Held-out {model.unit}s",
            [Text(f"Each course comes from a model that never saw that {model.unit}.", "quiet"), *courses],
        ),
        Section("Errors", [_errors(model)]),
        Section("Against other models", _league(result)),
        Section("Network against mass balance", _adequacy(result.standings)),
        Section("Mass balance", [*_misfit(result.standings), *_constants(model, balance)] if balance else []),
        Section(
            "Who helps or hinders whom",
            [interaction_chart(effects, top)] if effects is not None and len(effects) > 1 else [],
        ),
        Section("Rates and yields", _rates(result)),
        Section("The model", [_members(model)]),
        Section("Notes", [Bullets(result.notes)] if result.notes else []),
    ]
    subtitle = (
        f"{len(data.rows)} rows in {len(data.runs)} {model.unit}s · seed {model.seed} · {model.program}"
    )
    return Page(_title(model), subtitle, [_verdict(model, result.standings)], sections)


def stored_page(model: Process) -> Page:
    """What a model file can tell without its data."""
    constants = [
        block for each in model.members if each.family == "mass-balance" for block in _constants(model, each)
    ]
    sections = [Section("Errors", [_errors(model)]), Section("The model", [_members(model), *constants])]
    return Page(_title(model), model.program, [_verdict(model, {})], sections)
