"""Small pieces that every page is built from."""

from collections.abc import Callable
from pathlib import Path

from htmltools import HTML, Tag, TagChild, tags

from inoculum.report.html import page_fragment
from inoculum.report.page import Block, Page, Section
from inoculum.web.bench import Bench, Download

# Strokes on a grid of 24.
_ICONS = {
    "table": "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
    "curve": "M4 4v16h16M7 16.5c6 0 3-9.5 12-9.5",
    "model": "M4 4v16h16M7 16l12-9M8 12.5h.01M12 15h.01M13.5 8.5h.01M18 11.5h.01",
    "sliders": "M4 8h8m4 0h4M4 16h3m4 0h9M14 6a2 2 0 100 4 2 2 0 000-4M9 14a2 2 0 100 4 2 2 0 000-4",
    "clock": "M12 4a8 8 0 100 16 8 8 0 000-16M12 8v4l3 2",
    "flask": "M9 4h6M10 4v6l-5 8.5A1 1 0 006 20h12a1 1 0 001-1.5L14 10V4M7.5 15h9",
    "lens": "M11 4.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M16 16l4 4",
    "grid": "M5 5h5v5H5zM14 5h5v5h-5zM5 14h5v5H5zM14 14h5v5h-5z",
    "bars": "M4 4v16M8 7h12M8 12h8M8 17h5",
    "download": "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
    "upload": "M12 15V4M7.5 8.5L12 4l4.5 4.5M5 19.5h14",
}


def icon(name: str) -> HTML:
    return HTML(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{_ICONS[name]}"/></svg>')


def alert(message: str) -> Tag:
    return tags.p(message, class_="alert", role="alert")


def action(title: TagChild, verb: str, subject: str = "", look: str = "button") -> Tag:
    """A button that `wiring` hears."""
    return tags.button(title, type="button", class_=look, data_verb=verb, data_subject=subject)


def link(title: str, screen: str, look: str = "button") -> Tag:
    return tags.a(title, href=f"#{screen}", class_=look)


def file_button(title: str, slot: str, look: str = "button") -> Tag:
    return tags.label(title, tags.input(type="file", data_slot=slot, class_="unseen"), class_=look)


def paste_button(title: str, slot: str, look: str = "button", template: str = "") -> Tag:
    return tags.button(title, type="button", class_=look, data_paste=slot, data_template=template)


def download(bench: Bench, screen: str, title: str, file: str, write: Callable[[Path], object]) -> Tag:
    return download_link(bench, screen, [icon("download"), title], file, write, "button")


def download_link(
    bench: Bench, screen: str, title: TagChild, file: str, write: Callable[[Path], object], look: str = "link"
) -> Tag:
    bench.downloads[key := f"{screen}/{file}"] = Download(file, write)
    return tags.button(title, type="button", class_=look, data_download=key)


def buttons(*each: TagChild) -> Tag:
    return tags.div(*each, class_="buttons")


def empty(picture: str, title: str, text: str, *actions: TagChild) -> Tag:
    return tags.div(icon(picture), tags.h2(title), tags.p(text), buttons(*actions), class_="empty")


def blocks(*content: Block, title: str = "") -> HTML:
    """Text, tables and charts as a report draws them."""
    return HTML(page_fragment(Page("", "", (), [Section(title, content)])))


def command_box(command: str) -> Tag:
    return tags.section(
        tags.h2("The same on the command line"),
        tags.div(tags.pre(command), tags.button("Copy", type="button", class_="button", data_copy=True)),
        class_="command",
    )
