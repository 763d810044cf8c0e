"""What a page shows beside its form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd
from htmltools import HTML, Tag, TagChild, tags

from inoculum.api.model import Model
from inoculum.api.results import Result
from inoculum.common.errors import InputError
from inoculum.common.work import Progress
from inoculum.models.classifier import Classifier
from inoculum.report.html import page_fragment
from inoculum.report.predictions import predictions_page
from inoculum.tables.writing import write_table
from inoculum.web.bench import Bench
from inoculum.web.calls import Call
from inoculum.web.forms import Form
from inoculum.web.jobs import Outcome
from inoculum.web.parts import buttons, command_box, download, empty, file_button, link
from inoculum.web.problems import page_in_lab_words


@dataclass(frozen=True)
class View:
    """`main` is shown until the page has an outcome. `call` is what its button runs, once it can."""

    main: TagChild
    call: Call | None = None
    button: str = ""
    footer: TagChild = None


def needs_data(picture: str, text: str) -> View:
    return View(empty(picture, "Start with your data", text, link("Open data", "data", "button primary")))


def needs_model(picture: str, text: str, title: str = "This needs a model") -> View:
    actions = link("Fit a model", "fit", "button primary"), file_button("Open a saved model", "model")
    return View(empty(picture, title, text, *actions))


def produce(form: Form, call: Call, progress: Progress | None = None) -> Outcome:
    result = call.run(form.bench.cores, progress)
    if progress:
        progress("Drawing the charts", 0, 0)
    page = predictions_page(result) if isinstance(result, pd.DataFrame) else result.page
    return Outcome(call, result, page_fragment(page_in_lab_words(page, form.labels)))


def at_once(form: Form, call: Call) -> Outcome | None:
    """For work that follows each click, with no button to start it. Its problem goes on the form."""
    try:
        return form.bench.errand.result(call, "Working", partial(produce, form, call))
    except InputError as error:
        if not form.blame(str(error)):
            form.add(None, problem=str(error))
        return None


def table_downloads(bench: Bench, screen: str, name: str, table: pd.DataFrame) -> list[Tag]:
    write = partial(write_table, table)
    return [
        download(bench, screen, "Excel table", f"{name}.xlsx", write),
        download(bench, screen, "CSV", f"{name}.csv", write),
    ]


# Further tables that a result may have: by attribute, the title of the button.
_FURTHER: Mapping[str, Mapping[str, str]] = {
    "curves": {"groups": "Group means", "doses": "EC50 and MIC", "rates": "Rates between points"},
}


def outcome_downloads(bench: Bench, screen: str, outcome: Outcome) -> list[Tag]:
    result, name = outcome.result, outcome.call.command
    offer: Callable[..., Tag] = partial(download, bench, screen)
    if isinstance(result, Model):
        return [offer("Report", "report.html", result.report), offer("Model", "model.json", result.save)]
    if not isinstance(result, Result):
        return table_downloads(bench, screen, "predictions", result)
    further = {each: getattr(result, each) for each in _FURTHER.get(name, {})}
    return [
        offer("Report", f"{name}.html", result.report),
        *table_downloads(bench, screen, name, result.table),
        *(
            offer(_FURTHER[name][each], f"{each}.xlsx", partial(write_table, table))
            for each, table in further.items()
            if table is not None
        ),
    ]


def _next_steps(model: Model) -> list[Tag]:
    if model.record.kind == "process":
        return [link("Simulate a run →", "simulate", "link")]
    if isinstance(model.record, Classifier) and model.record.kit:
        return [link("Identify with it →", "identify", "link")]
    return [link("Explore it in the profiler →", "profiler", "link")]


def outcome_view(bench: Bench, screen: str, outcome: Outcome) -> TagChild:
    onward = _next_steps(outcome.result) if isinstance(outcome.result, Model) else []
    toolbar = buttons(*outcome_downloads(bench, screen, outcome), *onward).add_class("toolbar")
    return tags.div(
        toolbar,
        HTML(outcome.html),
        command_box(outcome.call.spelt()),
        class_="outcome",
        data_subject_key=id(outcome),
    )
