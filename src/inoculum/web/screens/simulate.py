"""Run a process model from a start, under a plan."""

import numpy as np

from inoculum.models.process.record import Process
from inoculum.web.calls import Call, given
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model
from inoculum.web.parts import empty
from inoculum.web.sheets import ask_sheet, template
from inoculum.web.views import View, needs_model
from inoculum.workflows.profiler import typical

_ABOUT = (
    "Give the starting values and the inputs over time, and see the course of the whole run with its band."
)
_HOW = (
    "On the Data page, tick each state, such as biomass and sugar, as measured. "
    "Then fit “A whole run, from its start”."
)


def _typical_plan(record: Process) -> str:
    encoding, setup = record.setup.encoding, record.setup
    inputs = [each for each in encoding.inputs if each.name != encoding.time]
    usual, starts = [typical(each) for each in inputs], record.starts.mean(axis=0) + setup.floors
    first, *later = (
        f"{time:.4g}" for time in (setup.origin or 0) + np.linspace(0, record.vessel.duration, 5)
    )
    rows: list[list[object]] = [[encoding.time, *setup.names, *(each.name for each in inputs)]]
    rows += [[first, *(f"{each:.3g}" for each in starts), *usual]]
    return template([*rows, *([time, *[""] * len(starts), *usual] for time in later)])


def show(form: Form) -> View:
    if (held := ask_model(form)) is None or not isinstance(record := held.model.record, Process):
        return needs_model("flask", f"{_ABOUT} {_HOW}", "This needs a process model")
    form = form.about(f"simulate {held.key}", form.bench.preset("simulate"))
    hint = "“Type or paste” starts you off with a typical run."
    plan = ask_sheet(form, "plan", "Plan", hint, _typical_plan(record))
    restart = form.switch("restart", "Go on from the latest sample", hint="For a run in progress.")
    form.heading("When will it reach a value?")
    goals = {name: form.number(f"until:{name}", name) for name in record.setup.names}
    options = {"restart": restart, "until": given(goals)}
    call = Call("simulate", [held, plan], given(options)) if plan else None
    return View(empty("flask", "Ready to simulate" if plan else "Add a plan", _ABOUT), call, "Simulate")
