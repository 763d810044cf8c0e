"""Fit a model, and validate it on experiments that it has not seen."""

from typing import Any

from inoculum.tables.columns import holds_numbers
from inoculum.tables.roles import as_names
from inoculum.web.calls import Call, given
from inoculum.web.families import SEARCH, ask_family, ask_search, ask_settings
from inoculum.web.forms import Form
from inoculum.web.holdings import show_dataset
from inoculum.web.parts import empty, link
from inoculum.web.roles import Dataset
from inoculum.web.scales import ask_scale, ask_time_unit
from inoculum.web.views import View, needs_data
from inoculum.workflows.overview import run_names

_ABOUT = (
    "The model is tested on whole experiments that it has not seen, so the error that it reports "
    "is the one to expect in your next experiment."
)
_VALIDATIONS = {
    "runs": "Runs, parting replicates (optimistic)",
    "rows": "Random rows (optimistic)",
    "leave-one-out": "One row at a time (optimistic)",
}
_MOST_CLASSES, _MOST_RUNS = 12, 200


def _ask_kind(form: Form, data: Dataset) -> str:
    table, roles = data.table, data.roles
    if not all(holds_numbers(table, name) for name in roles.targets):
        return "classifier"
    kinds = {"regression": "Values, from the conditions"}
    if roles.time:
        kinds["process"] = "A whole run, from its start"
    if len(roles.targets) == 1 and table[roles.targets[0]].nunique() <= _MOST_CLASSES:
        kinds["classifier"] = "A class, such as growth or none"
    usual = "process" if roles.time and "states" in form.preset else "regression"
    return form.select("kind", "Predict", kinds, usual) if len(kinds) > 1 else usual


def _ask_balance(form: Form, data: Dataset) -> dict[str, Any]:
    states, inputs, guessed = data.roles.targets, data.roles.inputs, "Automatic"
    with form.folded("Roles in the fermenter"):
        roles: dict[str, Any] = {
            name: form.optional(name, name.capitalize(), states, guessed)
            for name in ("biomass", "substrate", "oxygen")
        }
        roles |= {
            "feed": form.optional("feed", "Feed flow", inputs, guessed),
            "feed_concentration": form.text(
                "feed_concentration", "Substrate in the feed", hint="A number or a column."
            ),
            "volume": form.text("volume", "Volume", hint="At the start, or a column."),
            "dilution": form.optional("dilution", "Dilution rate", inputs, guessed),
        }
        usual = dict(each.partition("=")[::2] for each in as_names(form.preset.get("terms")))
        hint = "Its words from least to most, if they have an order."
        orders = {
            name: form.text(f"terms:{name}", f"Order of {name}", usual.get(name), hint)
            for name in inputs
            if not holds_numbers(data.table, name)
        }
        return roles | {"terms": [f"{name}={words}" for name, words in orders.items() if words]}


def _ask_validation(form: Form, data: Dataset, searching: bool) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if not searching:
        options["validation"] = form.optional("validation", "Hold out", _VALIDATIONS, "Whole experiments")
    runs = (
        [name for name in run_names(data.table, data.roles.run) if name not in data.exclude]
        if data.roles.run
        else []
    )
    if 1 < len(runs) <= _MOST_RUNS:
        hint = "With none chosen, each has its turn."
        options["hold_out"] = form.checks("hold_out", "Test on these runs alone", runs, hint=hint)
    return options | {
        "seed": form.whole("seed", "Seed", hint="The same seed gives the same model.", example="0")
    }


def show(form: Form) -> View:
    if (data := show_dataset(form)) is None:
        return needs_data("model", _ABOUT)
    roles, form = data.roles, form.about(f"fit {data.sheet.key}", form.bench.preset("fit"))
    if not (roles.targets and (roles.inputs or roles.time)):
        text = "Say which column was measured, and which it depends on."
        return View(
            empty(
                "model", "What should it predict?", text, link("Choose the columns", "data", "button primary")
            )
        )
    kind = _ask_kind(form, data)
    model = ask_family(form, kind)
    options: dict[str, Any] = {"states" if kind == "process" else "target": list(roles.targets)}
    # Naming the time alone keeps `fit` from choosing inputs that were unticked.
    options |= {"inputs": list(roles.inputs or [roles.time]), "time": roles.time, "run": roles.run}
    options |= {
        "exclude": data.exclude,
        "classify": kind == "classifier" and holds_numbers(data.table, roles.targets[0]),
    }
    options |= ask_scale(form, data) if kind == "regression" else {}
    options |= ask_time_unit(form, data) | (_ask_balance(form, data) if kind == "process" else {})
    with form.folded("Settings of this model"):
        options |= ask_search(form) if model == SEARCH else {"model": model} | ask_settings(form, kind, model)
    with form.folded("How it is tested"):
        options |= _ask_validation(form, data, model == SEARCH)
    call = Call("search" if model == SEARCH else "fit", [data.sheet], given(options))
    return View(empty("model", "Ready to fit", _ABOUT), call, "Fit the model")
