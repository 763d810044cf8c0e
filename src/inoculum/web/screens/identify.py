"""Click the test results, and see the candidates and the next test change."""

from typing import Any

from htmltools import tags

from inoculum.api.identify import open_key
from inoculum.common.errors import InputError
from inoculum.models.classifier import Classifier
from inoculum.models.keys import BUILT_IN
from inoculum.tables.assays import Assay
from inoculum.tables.reactions import API_20E, pair_names
from inoculum.web.calls import Call, given
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model
from inoculum.web.parts import action, empty
from inoculum.web.sheets import ask_sheet, template
from inoculum.web.views import View, at_once, outcome_view
from inoculum.workflows.identify import NOT_CLINICAL

_ABOUT = f"The likeliest taxa appear as you go, with the test that would tell them apart. {NOT_CLINICAL}"
_RESULTS = {"+": ("+", "positive"), "-": ("−", "negative"), "": ("?", "not done")}
_NONE = "none of these"


def _ask_key(form: Form) -> tuple[Any, Any]:
    """The key as the call takes it, and as `open_key` does."""
    held = form.bench.model()
    fitted = held and isinstance(held.model.record, Classifier) and held.model.record.key.assays
    sources = {name: f"Built in: {name} key, {len(rows)} species" for name, (rows, _) in BUILT_IN.items()}
    sources |= {"table": "A table of your own", "model": "A fitted model"}
    source = form.select("key", "Key", sources, "model" if fitted else None)
    if source == "model":
        return (held, held.model) if (held := ask_model(form)) else (None, None)
    if source == "table":
        sheet = ask_sheet(form, "key", "Key table", "Taxa and tests, with +, −, ±, v or percentages.")
        return (sheet, sheet.table) if sheet else (None, None)
    return source, source


def _result(form: Form, assay: Assay) -> str:
    said = form.values(f"test {assay.name}")
    return "-" if said == (_NONE,) else ", ".join(each for each in said if each != _NONE)


def _ask_test(form: Form, assay: Assay, suggested: bool) -> None:
    name, said = f"test {assay.name}", form.values(f"test {assay.name}") or ("",)
    if assay.reactions:
        boxes = [form.box("checkbox", name, each, each in said, each) for each in (*assay.reactions, _NONE)]
    else:
        boxes = [
            form.box(
                "radio",
                name,
                value,
                value in said,
                tags.span(sign, aria_hidden="true"),
                tags.span(word, class_="unseen"),
            )
            for value, (sign, word) in _RESULTS.items()
        ]
    title = tags.span(assay.name, tags.mark("do next") if suggested else None, class_="label")
    controls = tags.div(*boxes, class_="chips" if assay.reactions else "segments")
    form.add(tags.div(title, controls, class_="test", role="group", aria_label=assay.name))


def show(form: Form) -> View:
    key, content = _ask_key(form := form.about("identify"))
    if key is None:
        return View(empty("lens", "Add your key", _ABOUT))
    try:
        source = open_key(content)[0]
    except InputError as error:
        form.add(None, problem=str(error))
        return View(empty("lens", "That is no key yet", "The note beside it says what is wrong."))
    assays = (source.key if isinstance(source, Classifier) else source).assays
    if (
        form.segments("isolates", "Identify", {"one": "One isolate", "many": "A sheet of them"}, "one")
        == "many"
    ):
        start = template([["isolate", *(each.name for each in assays)]])
        sheet = ask_sheet(form, "isolates", "Isolates", "A row for each, with a column for each test.", start)
        outcome = at_once(form, Call("identify", [sheet], {"key": key})) if sheet else None
        return View(
            outcome_view(form.bench, "identify", outcome)
            if outcome
            else empty("lens", "Add the isolates", _ABOUT)
        )
    form, names = form.about(f"isolate {hash(assays)}"), [each.name for each in assays]
    strip = len(pair_names(API_20E, names)) > len(API_20E) / 2
    profile = form.text("profile", "API 20E profile number", example="such as 5144572") if strip else None
    options = given(
        {
            "key": key,
            "profile": profile,
            "results": given({each.name: _result(form, each) for each in assays}),
        }
    )
    outcome = at_once(form, Call("identify", [], options)) if len(options) > 1 else None
    for assay in assays:
        _ask_test(
            form, assay, outcome is not None and outcome.result.table["next_test"].iloc[0] == assay.name
        )
    main = (
        outcome_view(form.bench, "identify", outcome)
        if outcome
        else empty("lens", "Click each test's result", _ABOUT)
    )
    return View(main, footer=action("Clear the results", "reset", form.key))
