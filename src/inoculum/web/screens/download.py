"""The model, its report, its exports, and every result that this tab has made."""

from functools import partial

from htmltools import Tag, TagChild, tags

import inoculum
from inoculum.api.model import Model
from inoculum.common.errors import InputError
from inoculum.exporters.portable import portable
from inoculum.web.bench import Bench
from inoculum.web.calls import Call, HeldModel
from inoculum.web.forms import Form
from inoculum.web.holdings import ask_model
from inoculum.web.parts import buttons, command_box, download
from inoculum.web.problems import in_lab_words
from inoculum.web.views import View, needs_model, outcome_downloads

_EXPORTS = {
    "xlsx": ("Excel calculator", "Type the conditions, and live formulas give the prediction. No macros."),
    "equation": ("Equation", "As text or LaTeX, with a table of weights, for a paper."),
    "python": ("Python", "One file that needs NumPy alone."),
    "c": ("C", "One C99 file, for a silo's or a reactor's controller."),
    "onnx": ("ONNX", "For machine-learning tools and services."),
}
_ENDINGS = {"equation": ("txt", "tex"), "python": ("py",)}


def _card(title: str, about: str, *offers: TagChild) -> Tag:
    return tags.div(tags.b(title), tags.span(about), buttons(*offers), class_="card")


def _kept(bench: Bench, model: Model) -> list[Tag]:
    offer = partial(download, bench, "download")
    cards = [
        _card(
            "Model",
            "Open it here again later, or send it to a colleague.",
            offer("model.json", "model.json", model.save),
        ),
        _card(
            "Report",
            "One file that opens in any browser, and prints.",
            offer("report.html", "report.html", model.report),
        ),
    ]
    return [tags.h2("Keep the model"), tags.div(*cards, class_="cards")]


def _exports(bench: Bench, held: HeldModel, compact: bool) -> list[Tag]:
    heading = tags.h2("Use it without Inoculum")
    try:
        portable(held.model.record)
    except InputError as error:
        return [heading, tags.p(in_lab_words(str(error)), class_="hint")]
    cards, commands = [], []
    for to, (title, about) in _EXPORTS.items():
        files = [f"model.{ending}" for ending in _ENDINGS.get(to, (to,))]
        write = partial(inoculum.export, held.model, to, compact=compact, jobs=bench.cores)
        cards.append(_card(title, about, *(download(bench, "download", file, file, write) for file in files)))
        commands.append(Call("export", [held], {"to": to, "out": files[0], "compact": compact}).spelt())
    hint = tags.p("Each takes your own units in, and gives your own units out.", class_="hint")
    return [
        heading,
        hint,
        tags.div(*cards, class_="cards"),
        command_box("\n".join(commands)),
    ]


def _results(bench: Bench) -> list[Tag]:
    outcomes = {name: each for name, job in bench.jobs.items() if (each := job.outcome())}
    cards = [
        _card(name.capitalize(), str(each.call.sheet or ""), *outcome_downloads(bench, name, each))
        for name, each in outcomes.items()
        if not isinstance(each.result, Model)
    ]
    return [tags.h2("Results"), tags.div(*cards, class_="cards wide")] if cards else []


def show(form: Form) -> View:
    held, bench = ask_model(form), form.bench
    shelf = []
    if held:
        hint = "One small network that imitates the model, for a paper. The file states how far it strays."
        compact = form.about("download").switch("compact", "Compact exports", hint=hint)
        shelf += [*_kept(bench, held.model), *_exports(bench, held, compact)]
    form.heading("Before you close this tab", "Its work ends with it. Download whatever you want to keep.")
    if shelf := shelf + _results(bench):
        return View(tags.div(*shelf, class_="shelf"))
    return needs_model(
        "download", "Save the model and its report, or take it to Excel, Python, C or a paper."
    )
