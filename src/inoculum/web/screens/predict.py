"""Predict a table of new rows, or train the model further on it."""

from inoculum.models.process.record import Process
from inoculum.web.calls import Call
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model, encoding_of
from inoculum.web.parts import empty
from inoculum.web.sheets import ask_sheet, template
from inoculum.web.views import View, needs_model

_ABOUT = (
    "Give a table of conditions, and each row gets its prediction. If the table holds measurements too, "
    "the model is scored against them."
)


def show(form: Form) -> View:
    if (held := ask_model(form)) is None:
        return needs_model("table", _ABOUT)
    record, form = held.model.record, form.about("predict")
    names = list(dict.fromkeys(each.name for each in encoding_of(record).inputs))
    names += record.setup.names if isinstance(record, Process) else []
    sheet = ask_sheet(
        form, "new", "New rows", f"With columns for {', '.join(names[:12])}.", template([names])
    )
    further = record.kind == "regression" and form.switch(
        "update",
        "Train the model further on them",
        hint="Needs their measurements. It reports the error before and after.",
    )
    call = Call("update" if further else "predict", [held, sheet]) if sheet else None
    if further and sheet and held.origin and held.origin.sheet is sheet:
        form.hint("The model has learnt these rows already.")
        call = None
    title = "Ready to predict" if sheet else "Add the rows to predict"
    return View(empty("table", title, _ABOUT), call, "Train further" if further else "Predict")
