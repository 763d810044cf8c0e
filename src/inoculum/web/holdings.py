"""The fields that show which table and model a page works with."""

from typing import Any

from htmltools import tags

from inoculum.tables.encoding import Encoding, Numeric
from inoculum.web.calls import HeldModel
from inoculum.web.forms import Form
from inoculum.web.parts import file_button, link
from inoculum.web.roles import Dataset, dataset
from inoculum.web.sheets import drop_zone, file_card

_KINDS = {"regression": "Model", "classifier": "Classifier", "process": "Process model"}


def encoding_of(record: Any) -> Encoding:
    encoding: Encoding = (record.setup if record.kind == "process" else record).encoding
    return encoding


def tested_range(each: Numeric) -> str:
    """To four digits, with no exponent below a million."""
    return " to ".join(f"{float(f'{end:.4g}'):g}" for end in (each.low, each.high))


def show_dataset(form: Form) -> Dataset | None:
    if (data := dataset(form.bench)) is None:
        return None
    roles = data.roles
    facts = {
        "Measured": roles.targets,
        "Inputs": roles.inputs,
        "Time": [roles.time] if roles.time else [],
        "Run": [roles.run] if roles.run else [],
        "Left out": data.exclude,
    }
    rows = [
        [tags.dt(name), tags.dd(", ".join(each), title=", ".join(each))]
        for name, each in facts.items()
        if each
    ]
    card = file_card(
        "table", str(data.sheet), f"{len(data.table):,} rows", "", link("Change", "data", "link")
    )
    form.add([tags.span("Data", class_="label"), card, tags.dl(*rows, class_="facts")])
    return data


def ask_model(form: Form) -> HeldModel | None:
    if (held := form.bench.model()) is None:
        shown = drop_zone("model", " or ", link("fit one", "fit", "link"))
    else:
        title = f"{_KINDS[held.model.record.kind]} of {', '.join(held.model.validation)}"
        source = f"From {held.name}"
        if held.origin:
            source = (
                f"{'Updated with' if held.origin.command == 'update' else 'Fitted to'} {held.origin.sheet}"
            )
        shown = file_card("model", title, source, "model", file_button("Open a saved model", "model", "link"))
    form.add([tags.span("Model", class_="label"), shown], problem=form.bench.model_problem())
    return held
