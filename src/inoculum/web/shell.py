"""The frame of the page, which never changes. `wiring` fills it."""

from itertools import groupby

from htmltools import HTMLDependency, Tag, TagList, head_content, tags

from inoculum.web.screens.table import SCREENS, Screen


def _output(name: str, look: str = "") -> Tag:
    return tags.div(id=name, class_=f"live {look}".strip())


def _screen(screen: Screen) -> Tag:
    name = screen.name
    fields = tags.div(tags.h1(screen.heading), _output(f"{name}_fields"), class_="fields")
    panel = tags.form(fields, _output(f"{name}_footer", "footer"), class_="panel", data_screen=name)
    stage = tags.div(_output(f"{name}_main"), class_="stage", tabindex="-1")
    return tags.section(
        panel, stage, id=f"{name}_screen", class_="screen", aria_label=screen.title, hidden=True
    )


def _paste_dialog() -> Tag:
    form = tags.form(
        tags.h2("Type or paste cells", id="paste_title"),
        tags.p("Copy them from a spreadsheet with their header row, or type them with commas between."),
        tags.textarea(rows="12", aria_label="Cells", spellcheck="false", wrap="off", required=True),
        tags.div(
            tags.button("Use these cells", value="use", class_="button primary"),
            tags.button("Cancel", class_="button", formnovalidate=True),
            class_="buttons",
        ),
    )
    return tags.dialog(form, id="paste", aria_labelledby="paste_title")


def shell() -> TagList:
    groups = [
        tags.div(*(tags.a(each.title, href=f"#{each.name}") for each in screens))
        for _, screens in groupby(SCREENS, lambda each: each.group)
    ]
    head = head_content(
        tags.title("Inoculum"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.link(rel="icon", href="app/logo.svg"),
        tags.link(rel="stylesheet", href="report/report.css"),
        tags.link(rel="stylesheet", href="app/app.css"),
        *(tags.script(src=f"app/{name}.js", defer=True) for name in ("live", "files", "app")),
    )
    stopped = "Inoculum has stopped. What is on screen stays, but to go on, start it again with: inoculum app"
    body = TagList(
        tags.header(
            tags.span(tags.img(src="app/logo.svg", alt=""), "Inoculum", class_="brand"), tags.nav(*groups)
        ),
        tags.p(stopped, id="stopped", role="alert", hidden=True),
        tags.main(*map(_screen, SCREENS)),
        _paste_dialog(),
        tags.div(_output("heard"), class_="unseen", aria_hidden="true"),
    )
    # A later version replaces Shiny's spinners, whose inline script the page's policy forbids.
    return TagList(head, HTMLDependency("shiny-busy-indicators", "999"), body)
