"""Fit each curve by itself, and compare groups of them."""

from functools import lru_cache

from inoculum.kinetics.shapes import SHAPES
from inoculum.models.table import FAMILIES
from inoculum.tables.columns import constant_within
from inoculum.tables.roles import Roles
from inoculum.web.calls import Call, Sheet, given
from inoculum.web.forms import Form
from inoculum.web.holdings import show_dataset
from inoculum.web.parts import empty, link
from inoculum.web.scales import ask_scale, ask_time_unit
from inoculum.web.views import View, needs_data
from inoculum.workflows.overview import run_names

_ABOUT = "Each well or run gets its own growth rate, lag and plateau, or its D-value, with standard errors."


@lru_cache(4)
def _groupings(sheet: Sheet, roles: Roles) -> list[str]:
    """The inputs, and any other label that several runs share, such as a plate key's ID."""
    table, run = sheet.table, roles.run
    shared = [
        name
        for name in table.attrs["labels"]
        if run and 1 < table[name].nunique() < table[run].nunique() and constant_within(table, name, run)
    ]
    return list(dict.fromkeys([*roles.inputs, *shared]))


def show(form: Form) -> View:
    if (data := show_dataset(form)) is None:
        return needs_data("curve", _ABOUT)
    roles, form = data.roles, form.about(f"curves {data.sheet.key}")
    if not (roles.time and roles.targets):
        text = "Say which column holds the time and which the measurements."
        return View(
            empty("curve", "Curves run over time", text, link("Choose the columns", "data", "button primary"))
        )
    target = form.select("target", "Measured", roles.targets) if len(roles.targets) > 1 else roles.targets[0]
    shapes = {name: FAMILIES[name].title for name in SHAPES}
    options = {"target": target, "time": roles.time, "run": roles.run, "exclude": data.exclude}
    options["model"] = form.optional("model", "Shape", shapes, "The best for each curve")
    if groupings := _groupings(data.sheet, roles):
        hint = "A dose series also gives EC50 and MIC."
        by = options["by"] = form.checks("by", "Compare by", groupings, hint=hint)
        if len(by) == 1 and by[0] not in data.table.attrs["faults"]:
            groups = run_names(data.table, by[0])[:500]
            options["control"] = form.optional("control", "Control group", groups, "The first")
    options |= ask_scale(form, data) | ask_time_unit(form, data)
    return View(
        empty("curve", "Ready to fit the curves", _ABOUT),
        Call("curves", [data.sheet], given(options)),
        "Fit the curves",
    )
