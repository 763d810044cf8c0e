"""Follow changing conditions, and give the time until a limit."""

from typing import Any

from inoculum.models.regression import Regression
from inoculum.tables.columns import match_name
from inoculum.tables.encoding import Category, Input
from inoculum.web.calls import Call, Sheet, given
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model, tested_range
from inoculum.web.parts import empty
from inoculum.web.scales import TIME_UNITS
from inoculum.web.sheets import ask_sheet, template
from inoculum.web.views import View, needs_model
from inoculum.workflows.forecast.conditions import only_value
from inoculum.workflows.profiler import typical

_ABOUT = (
    "Give a logger file or a planned profile, and see when the limit will be passed. "
    "Without one, you get a map of safe storage times."
)


def _ask_fixed(form: Form, each: Input, label: str, none: str) -> Any:
    if isinstance(each, Category):
        return form.optional(f"set:{each.name}", label, each.levels, none)
    return form.number(f"set:{each.name}", label, hint=f"Tested from {tested_range(each)}.", example=none)


def _ask_sources(form: Form, inputs: list[Input], history: Sheet) -> dict[str, Any]:
    """Each input comes from a column of the history, or is held at one value."""
    names, columns, fixed = list(history.table.columns), {}, {}
    form.heading("Where each condition comes from")
    for each in inputs:
        usual = match_name(names, each.name)
        column = form.optional(f"columns:{each.name}", each.name, names, "One fixed value", usual)
        if column is None:
            fixed[each.name] = _ask_fixed(form, each, f"Hold {each.name} at", "")
        elif column != usual:
            columns[each.name] = column
    with form.folded("More options"):
        return {
            "columns": columns,
            "set": given(fixed),
            "time": form.optional("time", "Time column", names, "Automatic"),
            "time_unit": form.optional("time_unit", "Time is in", TIME_UNITS, "As read"),
            "run": form.optional("run", "Column that names the stores", names, "Automatic"),
            "chance_by": form.text("chance_by", "Chance of passing it by", example="A date or a time"),
            "ramp": form.switch("ramp", "Conditions change evenly between rows"),
        }


def _ask_map(form: Form, inputs: list[Input]) -> dict[str, Any]:
    names = [each.name for each in sorted(inputs, key=lambda each: isinstance(each, Category))]
    axes = form.checks("map", "Map over", names, names[:2], "One or two conditions.")
    fixed = {
        each.name: _ask_fixed(form, each, f"Hold {each.name} at", "Typical")
        for each in inputs
        if each.name not in axes
    }
    return {"map": axes, "set": given(fixed)}


def show(form: Form) -> View:
    if (held := ask_model(form)) is None:
        return needs_model("clock", _ABOUT)
    record = held.model.record
    if not isinstance(record, Regression) or (clock := record.encoding.time_column) is None:
        text = "A forecast follows a level, such as a count, that was fitted over time. This model has none."
        return needs_model("clock", text, "This needs a model of curves")
    encoding, targets = record.encoding, list(held.model.validation)
    form = form.about(f"forecast {hash(tuple(targets))}", form.bench.preset("forecast"))
    inputs = [each for each in encoding.inputs if each.name != encoding.time and only_value(each) is None]
    end, usual = encoding.numeric[clock].high, [typical(each) for each in inputs]
    start = template([[encoding.time, *(each.name for each in inputs)], [0, *usual], [end, *usual]])
    history = ask_sheet(form, "history", "Storage history", "A logger file or a planned profile.", start)
    options: dict[str, Any] = {
        "target": form.select("target", "Follow", targets) if len(targets) > 1 else None
    }
    unit = f"In the units of {options['target'] or targets[0]}."
    options["limit"] = form.number("limit", "Limit not to be passed", hint=unit)
    options["start"] = form.number("start", "Level at the start", example="As in the experiments")
    options |= _ask_sources(form, inputs, history) if history else _ask_map(form, inputs)
    call = Call("forecast", [held, history] if history else [held], given(options))
    return View(
        empty("clock", "How many days are left?", _ABOUT),
        call,
        "Forecast" if history else "Map safe storage times",
    )
