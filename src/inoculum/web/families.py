"""The fields that choose a model family and its settings, both taken from the tables of families."""

from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from inoculum.models import table as regressions
from inoculum.models.classifiers import table as classifiers
from inoculum.models.process import family as processes
from inoculum.web.forms import Form

_TABLES: dict[str, Any] = {
    "regression": (regressions.FAMILIES, regressions.family_class),
    "classifier": (classifiers.CLASSIFIERS, classifiers.classifier_class),
    "process": (processes.FAMILIES, processes.family_class),
}
SEARCH = "search"


def ask_family(form: Form, kind: str) -> str:
    titles = {"auto": "Automatic (recommended)"} | {
        name: each.title for name, each in _TABLES[kind][0].items()
    }
    titles |= {SEARCH: "Search every network topology"} if kind == "regression" else {}
    model = form.select("model", "Model", titles, "auto")
    if model == "auto":
        form.hint("Networks, kinetic and plain models compete, and the best are blended.")
    return model


def ask_settings(form: Form, kind: str, model: str) -> dict[str, Any]:
    if model == "auto":
        return {}
    family, settings = _TABLES[kind][1](model), dict[str, Any]()
    types = get_type_hints(family)
    for each in fields(family):
        name, label = each.name, each.name.replace("_", " ").capitalize()
        if get_origin(types[name]) is Literal:
            settings[name] = form.optional(name, label, list(map(str, get_args(types[name]))), "Automatic")
        elif types[name] is bool:
            settings[name] = form.optional(name, label, {"true": "Yes", "false": "No"}, "Automatic")
        else:
            settings[name] = form.text(name, label, example="Automatic")
    return settings


def ask_search(form: Form) -> dict[str, Any]:
    sizes = "One size, a range such as 2:16, or none."
    return {
        "hidden": form.text("hidden", "Hidden units", hint=sizes, example="2:16"),
        "rbf": form.text("rbf", "RBF units", example="2:50"),
        "activations": form.text("activations", "Activations", hint="Such as tanh/linear.", example="all"),
        "restarts": form.whole("restarts", "Restarts of each", example="1000"),
        "iterations": form.whole("iterations", "Iterations", example="200"),
    }
