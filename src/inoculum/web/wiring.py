"""Joins one tab's bench to its page: what each event does, and what each output shows."""

import time
from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, reactive, render

from inoculum.api.model import Model
from inoculum.web.bench import Bench
from inoculum.web.calls import HeldModel
from inoculum.web.forms import Form
from inoculum.web.jobs import Attempt, Pending
from inoculum.web.parts import action, alert
from inoculum.web.problems import explained
from inoculum.web.screens.table import SCREENS, Screen
from inoculum.web.views import View, outcome_view, produce


def _progress(attempt: Attempt, screen: str) -> TagChild:
    (stage, done, total), seconds = attempt.progress, int(time.monotonic() - attempt.began)
    bar = tags.progress({"value": done, "max": total} if total else {}, aria_label="Progress")
    clock = tags.span(f"{seconds // 60}:{seconds % 60:02}")
    return [tags.div(tags.span(stage), clock, class_="stage-name"), bar, action("Cancel", "cancel", screen)]


def _wire_screen(bench: Bench, screen: Screen, outputs: Outputs) -> Callable[[], None]:
    """Fill a screen's outputs, and give the function that starts its work."""
    name, job = screen.name, bench.jobs[screen.name]

    @reactive.calc
    def shown() -> tuple[Form, View, str | None]:
        """The form, the view, and a problem that belongs to none of the fields."""
        form = Form(bench)
        try:
            view, problem = screen.show(form), job.problem()
        except Pending:
            raise
        except Exception as error:
            view, problem = View(None), explained(error)
        return form, view, None if problem is None or form.blame(problem) else form.worded(problem)

    @outputs(id=f"{name}_fields")
    @render.ui
    def _fields() -> list[Tag]:
        return shown()[0].draw()

    @outputs(id=f"{name}_main")
    @render.ui
    def _main() -> TagChild:
        return outcome_view(bench, name, outcome) if (outcome := job.outcome()) else shown()[1].main

    @outputs(id=f"{name}_footer")
    @render.ui
    def _footer() -> TagChild:
        if attempt := job.watched():
            return _progress(attempt, name)
        try:
            (_, view, problem), outcome = shown(), job.outcome()
        except Pending as pending:
            return [tags.div(str(pending), class_="stage-name pending"), tags.progress(aria_label="Progress")]
        stale = outcome and view.call != outcome.call and outcome.call.command != "update" and not problem
        return [
            alert(problem) if problem else None,
            tags.p("The result shown is from earlier data or settings.", class_="stale") if stale else None,
            tags.button(view.button, class_="button primary", disabled=not view.call)
            if view.button
            else None,
            view.footer,
        ]

    @reactive.effect
    def _collect() -> None:
        if (outcome := job.collect()) and isinstance(outcome.result, Model):
            bench.use(HeldModel(outcome.result, origin=outcome.call))

    def start() -> None:
        job.problem.set(None)
        form, view, _ = shown()
        if view.call and form.sound and not job.running():
            job.start(partial(produce, form, view.call))

    return start


def wire(bench: Bench, inputs: Inputs, outputs: Outputs) -> None:
    starts = {screen.name: _wire_screen(bench, screen, outputs) for screen in SCREENS}
    verbs: dict[str, Callable[..., object]] = {
        "answer": lambda form, name, *values: bench.answer(form, name, values),
        "reset": lambda form: bench.answers[form].set({}),
        "open": lambda slot, number: bench.open(slot, bench.uploads[int(number)]),
        "put-away": bench.put_away,
        "example": bench.open_example,
        "start": lambda screen: starts[screen](),
        "cancel": lambda screen: bench.jobs[screen].cancel(),
    }

    @outputs(id="heard")
    @render.ui
    def _heard() -> str:
        return str(inputs.event()[0])

    # Before the outputs, which would otherwise be drawn twice.
    @reactive.effect(priority=1)
    @reactive.event(inputs.event)
    def _hear() -> None:
        _, screen, verb, *subjects = inputs.event()
        # A complaint about the settings is out of date once they change.
        bench.jobs[screen].problem.set(None)
        try:
            verbs[verb](*subjects)
        except Pending:
            pass  # Enter was pressed while a file is being read: the page has no button then
        except Exception as error:
            bench.jobs[screen].problem.set(explained(error))
