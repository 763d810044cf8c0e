"""A slider for each input, with the prediction and its band following."""

from functools import partial

import numpy as np
from htmltools import HTML, Tag, tags

from inoculum.common.errors import InputError
from inoculum.models.classifier import Classifier
from inoculum.models.regression import Regression
from inoculum.report.html import page_fragment
from inoculum.report.page import Chart, Page
from inoculum.report.profiler import shown_classes, sweep_chart, verdict
from inoculum.tables.encoding import Category, Input, Numeric
from inoculum.tables.writing import write_table
from inoculum.web.calls import Call
from inoculum.web.forms import Form, typed_number
from inoculum.web.holdings import ask_model, tested_range
from inoculum.web.parts import action, blocks, buttons, command_box, download, empty, link
from inoculum.web.views import View, needs_model
from inoculum.workflows.profiler import Profile, Setting, Sweep, profile, stops, typical

_ABOUT = "Move a slider for each input, and watch the prediction and its 90% interval follow."


def _setting(form: Form, name: str, each: Input) -> Setting | None:
    """None where what was typed is no value of this input."""
    if not (said := form.values(name)):
        return typical(each)
    if isinstance(each, Category):
        return said[0] if said[0] in each.levels else typical(each)
    return typed_number(said[0])


def _slider(form: Form, name: str, each: Numeric, setting: float) -> Tag:
    values = stops(each)
    start, end = (
        100 * np.interp(edge, values, np.linspace(0, 1, len(values))) for edge in (each.low, each.high)
    )
    return tags.input(
        form.control(name),
        {
            "aria-label": each.title,
            "aria-valuetext": f"{setting:g}",
            "style": f"--from:{start:.1f}%;--to:{end:.1f}%",
        },
        type="range",
        max=len(values) - 1,
        value=int(np.abs(values - setting).argmin()),
        data_stops=" ".join(f"{value:.12g}" for value in values),
    )


def _card(form: Form, name: str, found: Profile, sweep: Sweep, height: int) -> Tag:
    each, slider, note, doubtful = sweep.input, None, None, sweep.outside
    if isinstance(each, Numeric):
        control, slider = form.entry(name, sweep.setting)[1], _slider(form, name, each, float(sweep.setting))
        note = f"{'Outside the tested' if doubtful else 'Tested from'} {tested_range(each)}"
        note += f" {each.unit}" if each.unit else ""
        if _setting(form, name, each) is None:
            note, doubtful = f"That is not a number, so {sweep.setting:g} is used", True
    else:
        control = form.menu(name, each.levels)[1]
    return tags.div(
        tags.label(tags.b(each.title, title=each.title), control),
        blocks(Chart(sweep_chart(found, sweep, height), f"{found.name} as {each.title} varies")),
        slider,
        tags.small(note),
        class_="sweep outside" if doubtful else "sweep",
    )


def _legend(found: Profile) -> Tag:
    marks = {f"background:{colour}": found.classes[place] for place, colour in shown_classes(found).items()}
    if found.target:
        marks = {
            "background:#0072b2;height:3px": f"Predicted {found.target.title}",
            "background:#d6e8f3": "90% interval",
        }
    marks["background:#e6e7ea"] = "Beyond the tested range"
    return tags.ul(*(tags.li(tags.i(style=look), title) for look, title in marks.items()), class_="legend")


def show(form: Form) -> View:
    if (held := ask_model(form)) is None:
        return needs_model("sliders", _ABOUT)
    record, form = held.model.record, form.about(f"profiler {held.key}")
    if isinstance(record, Classifier) and record.kit:
        text = "This model takes test results. Click them on the Identify page."
        return View(empty("lens", "Nothing to slide", text, link("Identify", "identify", "button primary")))
    if not isinstance(record, Regression | Classifier):
        text = "A process model follows a whole run from its start. Try one on the Simulate page."
        return View(
            empty("flask", "Nothing to slide", text, link("Simulate a run", "simulate", "button primary"))
        )
    targets, inputs = list(held.model.validation), record.encoding.inputs
    target = form.select("target", "Show", targets) if len(targets) > 1 else targets[0]
    names = [f"input {place}" for place in range(len(inputs))]
    settings = [_setting(form, name, each) for name, each in zip(names, inputs, strict=True)]
    reset = action("Back to typical values", "reset", form.key)
    try:
        chosen = [typical(each) if at is None else at for at, each in zip(settings, inputs, strict=True)]
        found = profile(record, chosen, targets.index(target))
    except InputError as error:
        return View(empty("sliders", "Too far out", str(error), reset))
    form.heading(
        "Reading the charts", "Each shows what happens if that input alone changes, with the others held."
    )
    form.add(_legend(found))
    if verdicts := held.model.page.verdicts:
        trust = verdicts[min(targets.index(target), len(verdicts) - 1)]
        form.heading("How far to trust it")
        form.add(tags.p(trust.headline, class_="hint" if trust.tone == "good" else "notice"))
    height = 290 if len(inputs) <= 3 else 150
    cards = [_card(form, name, found, sweep, height) for name, sweep in zip(names, found.sweeps, strict=True)]
    save = download(
        form.bench, "profiler", "These settings", "settings.csv", partial(write_table, found.settings)
    )
    main = tags.div(
        tags.div(HTML(page_fragment(Page("", "", [verdict(found)], ()))), class_="answer", role="status"),
        tags.div(*cards, class_="sweeps four" if len(cards) == 4 else "sweeps"),
        command_box(Call("predict", [held, "settings.csv"]).spelt()),
        class_="profiler",
    )
    return View(main, footer=buttons(reset, save))
