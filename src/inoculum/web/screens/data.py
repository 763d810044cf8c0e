"""Open a table, see it as it was read, confirm its columns, and leave runs out."""

import re
from functools import lru_cache
from html import escape
from typing import Any

import pandas as pd
from htmltools import HTML, Tag, TagChild, tags

from inoculum.common.errors import InputError
from inoculum.examples.table import EXAMPLES
from inoculum.report.page import Table
from inoculum.tables.censoring import censoring, flag_columns
from inoculum.tables.writing import headers
from inoculum.web.calls import Call, Sheet
from inoculum.web.forms import Form
from inoculum.web.parts import (
    action,
    alert,
    blocks,
    buttons,
    command_box,
    empty,
    file_button,
    icon,
    link,
    paste_button,
)
from inoculum.web.roles import Dataset, ask_dataset, runs_form
from inoculum.web.sheets import reading_form
from inoculum.web.views import View, table_downloads
from inoculum.workflows.overview import Sketch, sketches

_MOST_ROWS, _MOST_COLUMNS, _MOST_RUNS = 200, 60, 1536
_WELL = re.compile(r"([A-P])(\d\d?)")


def show(form: Form) -> View:
    data, slot = ask_dataset(form), form.bench.slots["data"]
    if data is None and slot.upload():
        return View(empty("table", "That file is not read yet", "The note on the left says what it needs."))
    if data is None:
        form.heading("How it goes")
        form.add(_steps())
        return View(_welcome())
    form = form.about(f"examples {data.sheet.key}")
    with form.folded("Open an example instead"):
        form.add(
            tags.div(
                *(action(about, "example", name, "link") for name, about in EXAMPLES.items()), class_="list"
            )
        )
    onward = [link("Fit a model", "fit", "button primary")]
    is_log = data.roles.run is None and len(data.roles.inputs) > 2
    onward += [link("Growth curves", "curves")] if data.roles.time and not is_log else []
    onward += [link("Identify", "identify")] if form.bench.preset("identify") else []
    return View(_overview(form, data), footer=buttons(*onward))


def _steps() -> Tag:
    steps = {
        "Open a table": "As your instrument or spreadsheet saved it.",
        "Fit a model": "It is tested on whole experiments that it has not seen.",
        "Ask it": "Days left in a store, the next batch, the best design.",
    }
    return tags.ol(*(tags.li(tags.b(title), text) for title, text in steps.items()), class_="steps")


def _welcome() -> Tag:
    zone = tags.div(
        icon("upload"),
        tags.h2("Drop a file here"),
        tags.p("Excel, CSV, or a plate reader's or logger's export. It stays on this computer."),
        buttons(file_button("Choose a file", "data", "button primary"), paste_button("Paste cells", "data")),
        class_="empty landing",
        data_drop="data",
    )
    examples = [
        action([tags.b(name.capitalize()), tags.span(about)], "example", name, "card")
        for name, about in EXAMPLES.items()
    ]
    note = tags.p("Their measurements are simulated.", class_="hint")
    return tags.div(
        zone, tags.h2("Or try an example"), note, tags.div(*examples, class_="cards"), class_="welcome"
    )


def _cell(value: Any) -> str:
    """Every digit that was typed, since this is where the reading is checked against the file."""
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return typed if len(typed := f"{value:.15g}") < 14 else f"{value:.6g}"


def _cells(table: pd.DataFrame, name: str) -> list[str]:
    # As text, a column of plain dates has no midnights.
    values = table[name].astype(str) if table[name].dtype.kind == "M" else table[name]
    return [
        ("", ">", "<")[side] + _cell(each) for side, each in zip(censoring(table, name), values, strict=True)
    ]


@lru_cache(4)
def _preview(sheet: Sheet) -> HTML:
    table = sheet.table.head(_MOST_ROWS)
    titles = dict(zip(table.columns, headers(table), strict=True))
    names = list(table.columns.drop(flag_columns(table)))
    rows = list(zip(*(_cells(table, name) for name in names[:_MOST_COLUMNS]), strict=True))
    cuts = [f"The first {_MOST_ROWS} of {len(sheet.table):,} rows."] * (len(sheet.table) > _MOST_ROWS)
    cuts += [f"The first {_MOST_COLUMNS} of {len(names):,} columns."] * (len(names) > _MOST_COLUMNS)
    return blocks(Table([titles[name] for name in names[:_MOST_COLUMNS]], rows, " ".join(cuts)))


@lru_cache(4)
def _drawings(sheet: Sheet, target: str | None, time: str | None, run: str) -> dict[str, str]:
    def drawing(sketch: Sketch) -> str:
        points = " ".join(f"{100 * x:.0f},{50 - 50 * y:.1f}" for x, y in zip(sketch.x, sketch.y, strict=True))
        frame = 'viewBox="-3 -4 106 58" preserveAspectRatio="none" aria-hidden="true"'
        return f'<svg {frame}><polyline points="{points}"/></svg>' if points else ""

    few = sheet.table[run].nunique() <= _MOST_RUNS
    return {each.run: drawing(each) for each in sketches(sheet.table, target, time, run)} if few else {}


def _plate_places(names: list[str]) -> list[str]:
    """Styles that lay wells out as on their plate, if the runs are wells."""
    wells = [found for name in names if (found := _WELL.fullmatch(name)) and 0 < int(found[2]) <= 24]
    if len({(each[1], int(each[2])) for each in wells}) < max(len(names), 12):
        return []
    rows, columns = sorted({each[1] for each in wells}), sorted({int(each[2]) for each in wells})
    return [f"grid-area:{rows.index(each[1]) + 1}/{columns.index(int(each[2])) + 1}" for each in wells]


def _runs(form: Form, data: Dataset, run: str) -> TagChild:
    target = next(iter(data.roles.targets), None)
    try:
        drawings = _drawings(data.sheet, target, data.roles.time, run)
    except InputError as error:
        return None if str(error) in data.table.attrs["faults"].values() else alert(form.worded(str(error)))
    if len(drawings) < 2:
        return None
    key, places = escape(runs_form(form, data.sheet, run).key), _plate_places(list(drawings))
    # Written out as text: a plate has more tiles than tags are quick for.
    tiles = "".join(
        f'<label class="tile" style="{place}" title="{escape(name)}"><input type="checkbox" name="exclude" '
        f'data-form="{key}" value="{escape(name)}"{" checked" * (name in data.exclude)}>'
        f"<span><small>{escape(name)}</small>{drawing}</span></label>"
        for (name, drawing), place in zip(drawings.items(), places or [""] * len(drawings), strict=True)
    )
    count = f"{len(drawings)} runs" + (f", {len(data.exclude)} left out" if data.exclude else "")
    drawn = f"Each shows {target} over {data.roles.time}. " if any(drawings.values()) else ""
    look = "tiles plate" if places else "tiles many" if len(drawings) > 40 else "tiles"
    return tags.fieldset(
        tags.legend(tags.h2(count)),
        tags.p(f"{drawn}Click a contaminated one to leave it out.", class_="hint"),
        tags.div(HTML(tiles), class_=look),
    )


def _offer_blanks(form: Form, sheet: Sheet) -> Tag | None:
    """A switch that fills in the Blank field, which lies folded away."""
    if (label := sheet.table.attrs.get("blank")) is None:
        return None
    text = f"Subtract the wells labelled '{label}'. Growth rates come out too low without that."
    switch = reading_form(form, sheet.upload).box("checkbox", "blank", label, False, text)
    return tags.div(switch.add_class("switch"), class_="notice")


def _overview(form: Form, data: Dataset) -> Tag:
    sheet, faults = data.sheet, data.table.attrs["faults"].values()
    notes = [tags.li(form.worded(note)) for note in data.table.attrs["notes"] if note not in faults]
    simulated = "This is an example. Its measurements are simulated." if sheet.upload.example else None
    waiting = "The note on the left needs an answer. Until then, this table stays in use."
    return tags.div(
        tags.div(tags.p(waiting, class_="notice") if form.bench.slots["data"].problem else None),
        tags.div(
            tags.h2(str(sheet)),
            buttons(*table_downloads(form.bench, "data", "table", data.table)),
            class_="title",
        ),
        tags.p(simulated, class_="hint"),
        tags.div(*(alert(form.worded(fault)) for fault in faults)),
        tags.div(_offer_blanks(form, sheet)),
        tags.div(tags.ul(*notes, class_="notes") if notes else None),
        tags.div(_preview(sheet), class_="preview"),
        tags.div(_runs(form, data, data.roles.run) if data.roles.run else None),
        command_box(Call("read", [sheet]).spelt()),
        class_="overview",
        data_subject_key=sheet.key,
    )
