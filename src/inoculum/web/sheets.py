"""The field that takes a lab file, with the options that settle how it is read."""

import csv
import io
from collections.abc import Iterable
from functools import lru_cache, partial
from shutil import copyfile
from typing import Any

from htmltools import Tag, TagChild, tags
from python_calamine import CalamineError, CalamineWorkbook

from inoculum.tables.censoring import flag_columns
from inoculum.tables.reading import read_table
from inoculum.web.bench import Slot
from inoculum.web.calls import Sheet, Upload, given
from inoculum.web.forms import Form
from inoculum.web.parts import action, download_link, file_button, icon, paste_button
from inoculum.web.problems import explained, options_in

_AUTOMATIC = "Automatic"


@lru_cache(32)
def _sheet_names(upload: Upload) -> list[str]:
    try:
        with CalamineWorkbook.from_path(upload.path) as book:
            return book.sheet_names
    except (CalamineError, OSError):
        return []


def file_card(picture: str, name: str, detail: str, slot: str, *actions: TagChild) -> Tag:
    about = tags.div(tags.b(name, title=name), tags.small(detail), tags.div(*actions, class_="links"))
    return tags.div(icon(picture), about, class_="file", data_drop=slot)


def drop_zone(slot: str, *actions: TagChild) -> Tag:
    return tags.div(file_button("Choose a file", slot, "link"), *actions, class_="drop", data_drop=slot)


def template(rows: Iterable[Iterable[object]]) -> str:
    """The start of a table that the user types."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def ask_upload(form: Form, slot: str, name: str, label: str, hint: str) -> Upload | None:
    """A file that is passed on unread."""
    upload = form.bench.slots[slot].upload()
    remove = action("Remove", "put-away", slot, "link")
    shown = file_card("table", str(upload), "", slot, remove) if upload else drop_zone(slot)
    form.add([tags.span(label, class_="label"), shown, tags.p(hint, class_="hint")], name, label)
    return upload


def _reading_options(form: Form, upload: Upload, for_data: bool) -> dict[str, Any]:
    sheets, options = _sheet_names(upload), dict[str, Any]()
    if len(sheets) > 1:
        options["sheet"] = form.checks("sheet", "Sheet", sheets, hint="Choose several to stack them.")
    dates = {"day-first": "Day first (31/12)", "month-first": "Month first (12/31)"}
    marks = {"point": "Point (1.5)", "comma": "Comma (1,5)"}
    options |= {
        "block": form.text("block", "Table", hint="Of several on a sheet: its number or title."),
        "header_row": form.whole("header_row", "Header row", example=_AUTOMATIC),
        "decimal": form.optional("decimal", "Decimal mark", marks, _AUTOMATIC),
        "dates": form.optional("dates", "Dates", dates, _AUTOMATIC),
        "gaps": form.text("gaps", "Text for a missing value", example="such as lost"),
        "encoding": form.text("encoding", "Text encoding", example=_AUTOMATIC),
    }
    return options | (_plate_options(form, upload, sheets) if for_data else {})


def _plate_options(form: Form, upload: Upload, sheets: list[str]) -> dict[str, Any]:
    wide = {"yes": "Yes, gather them", "no": "No, keep them apart"}
    options: dict[str, Any] = {"wide": form.optional("wide", "A column per well", wide, _AUTOMATIC)}
    with form.folded("Plate key, blanks and limits"):
        hint = "Says what each well holds."
        layout: object = ask_upload(form, f"layout {upload.number}", "layout", "Plate key", hint)
        if layout is None and len(sheets) > 1:
            layout = form.optional("key_sheet", "Or the sheet with the key", sheets, _AUTOMATIC)
        blanks = form.text(
            "blank", "Blank", hint="Wells or a label, to be subtracted.", example="such as A1, A2"
        )
        hint = "Offline samples or a log, joined by time."
        return options | {
            "layout": layout,
            "blank": [each.strip() for each in (blanks or "").split(",") if each.strip()],
            "detection_limit": form.number(
                "detection_limit", "Detection limit", hint="For ND and zero counts."
            ),
            "counting_limit": form.number("counting_limit", "Counting limit", hint="For TNTC."),
            "colonies": form.text("colonies", "Column of colonies", hint="To work out CFU per mL."),
            "diluted": form.text("diluted", "Column of dilutions"),
            "plated": form.text("plated", "Plated volume", hint="In mL, or the column that holds it."),
            "join": ask_upload(form, f"join {upload.number}", "join", "Second file", hint),
        }


def _read(slot: Slot, upload: Upload, options: dict[str, Any], as_text: bool) -> None:
    def attempt() -> Sheet | str:
        try:
            return Sheet(upload, options, read_table(upload, **options, as_text=as_text))
        except Exception as error:
            return explained(error)

    read = slot.reading.result((upload, options), f"Reading {upload}", attempt)
    slot.sheet, slot.problem = (read, None) if isinstance(read, Sheet) else (slot.sheet, read)


def reading_form(form: Form, upload: Upload) -> Form:
    """Where the options for reading a file are filed."""
    return form.about(f"reading {upload.number}")


def ask_sheet(form: Form, name: str, label: str, hint: str = "", start: str = "") -> Sheet | None:
    """The table in the slot `name`. `start` is a `template` for typing it."""
    slot, title = form.bench.slots[name], tags.span(label, class_="label")
    if (upload := slot.upload()) is None:
        zone = drop_zone(name, " or ", paste_button("type or paste", name, "link", start))
        form.add([title, zone, tags.p(hint, class_="hint") if hint else None], name, label)
        return None
    part, first = reading_form(form, upload), len(form.fields)
    with part.folded("How the file is read"):
        _read(slot, upload, given(_reading_options(part, upload, name == "data")), as_text=name == "key")
    sheet, others = slot.sheet, [file_button("Replace", name, "link")]
    if sheet and sheet.upload != upload:
        others.append(action("Go back to the last file", "put-away", name, "link"))
    else:
        others += [paste_button("Paste", name, "link", start), action("Remove", "put-away", name, "link")]
    if str(upload) == f"pasted-{name}.txt":  # the command names it, and the user has no such file
        others.append(download_link(form.bench, name, "Save", str(upload), partial(copyfile, upload.path)))
    detail = "Not read yet"
    if sheet and not slot.problem:
        detail = (
            f"{len(sheet.table):,} rows · {sheet.table.shape[1] - len(flag_columns(sheet.table))} columns"
        )
        # An open question about one column stops only the work that uses that column.
        for fault in sheet.table.attrs["faults"].values():
            if {"dates", "decimal"} & set(options_in(fault)):
                form.blame(fault, first, blocking=False)
    unplaced = slot.problem and not form.blame(slot.problem, first)
    card = file_card("table", str(upload), detail, name, *others)
    form.add([title, card], name, label, slot.problem if unplaced else None)
    # The card comes first, though what it says is known last.
    form.fields.insert(first, form.fields.pop())
    return sheet
