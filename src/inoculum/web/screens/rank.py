"""Simulate candidate designs, rank them, and propose what to try next."""

from typing import Any

import numpy as np
from htmltools import tags

from inoculum.models.regression import Regression
from inoculum.tables.encoding import Category, Input
from inoculum.web.calls import Call, given
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model
from inoculum.web.parts import empty
from inoculum.web.sheets import ask_sheet
from inoculum.web.views import View, needs_model
from inoculum.workflows.profiler import typical

_ABOUT = "Every combination of the levels is simulated, and ranked with its chance of being the best."
_COMPARED_INPUTS = 5  # at three levels each; more would make too many designs to start from


def _usual_levels(each: Input, compared: bool) -> str:
    if isinstance(each, Category):
        return ", ".join(each.levels[: 12 if compared else 1])
    levels = np.unique([each.low, float(typical(each)), each.high]) if compared else [typical(each)]
    return ", ".join(f"{level:.6g}" for level in levels)


def _ask_input(form: Form, each: Input, compared: bool, is_time: bool) -> tuple[str, str]:
    """The option that takes this input, and its value."""
    uses = {"factors": "Compare", "vary": "Varies", "": "All times" if is_time else "In a file"}
    varied = form.preset.get("vary", {}).get(each.name)
    use, menu = form.menu(f"use {each.name}", uses, "vary" if varied else "" if is_time else "factors")
    menu.attrs["aria-label"], text, entry = f"How {each.name} is set", "", None
    if use:
        usual = _usual_levels(each, compared)
        if use == "vary" and not isinstance(each, Category):
            usual = "{:.6g}:{:.6g}".format(*varied or (each.low, each.high))
        text, entry = form.entry(f"{use}:{each.name}" if use == "factors" else f"range {each.name}", usual)
        entry.attrs["aria-label"] = f"Values of {each.name}"
    form.add(
        [tags.span(each.name, class_="label"), tags.div(menu, entry, class_="pair")], f"input:{each.name}"
    )
    return use, text


def show(form: Form) -> View:
    if (held := ask_model(form)) is None or not isinstance(record := held.model.record, Regression):
        return needs_model("bars", _ABOUT, "This needs a model of a number")
    form, targets = form.about(f"rank {held.key}", form.bench.preset("rank")), list(held.model.validation)
    target = form.select("target", "Rank by", targets) if len(targets) > 1 else None
    goal = form.segments("goal", "Best is", {"high": "Highest", "low": "Lowest"}, "high")
    limits = {
        name: form.text(f"keep:{name}", f"Keep {name} within", example="2:5, :5 or 2:")
        for name in targets
        if target and name != target
    }
    options: dict[str, Any] = {"target": target, "minimise": goal == "low", "keep": given(limits)}
    form.heading(
        "Inputs",
        "Compare levels, as 4, 8, 12, or search a range, as 4:12. One that varies is drawn anew each day.",
    )
    for place, each in enumerate({each.name: each for each in record.encoding.inputs}.values()):
        use, text = _ask_input(form, each, place < _COMPARED_INPUTS, each.name == record.encoding.time)
        if text:
            options.setdefault(use, {})[each.name] = text
    hint = "Gives a run sheet of that many."
    options["propose"] = form.whole("propose", "Propose experiments to run next", hint=hint, example="None")
    with form.folded("More options"):
        options["days"] = form.whole("days", "Days to simulate", example="170")
        options["profiles"] = form.whole("profiles", "Random profiles", example="20")
        options["seed"] = form.whole("seed", "Seed", example="0")
        options["candidates"] = ask_sheet(form, "candidates", "Table of candidates", "A row for each design.")
        options["log"] = ask_sheet(form, "log", "Operating log", "Its rows are resampled as the days.")
    button = "Propose experiments" if options["propose"] else "Rank the designs"
    return View(empty("bars", "Which design is best?", _ABOUT), Call("rank", [held], given(options)), button)
