"""Errors and advice in the words of the page rather than of the command line."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace

from inoculum.common.errors import InputError
from inoculum.models.table import FAMILIES
from inoculum.report.page import Block, Bullets, Page, Text

_OPTION = re.compile(r"(?<![\w'-])--([a-z][a-z-]*[a-z])")
# Settled on the Data page, and spoken of on others.
_ON_DATA_PAGE = {
    "target": "Measured",
    "inputs": "Inputs",
    "time": "Time",
    "run": "Run or well",
    "exclude": "Runs",
    "gaps": "Text for a missing value",
    "dates": "Dates",
    "decimal": "Decimal mark",
    "blank": "Blank",
    "layout": "Plate key",
    "detection_limit": "Detection limit",
    "counting_limit": "Counting limit",
}


def explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("inoculum").error("A fault in Inoculum", exc_info=error)
    return (
        f"Inoculum met a fault of its own ({type(error).__name__}: {error}). Your work is kept. "
        "The details are in the window where you started it."
    )


def options_in(message: str) -> list[str]:
    return [name.replace("-", "_") for name in _OPTION.findall(message)]


def in_lab_words(message: str, labels: Mapping[str, str] | None = None) -> str:
    """Each --option becomes the label of its field."""

    def label(found: re.Match[str]) -> str:
        name = found[1].replace("-", "_")
        if labels and name in labels:
            return f"“{labels[name]}”"
        if name in _ON_DATA_PAGE:
            return f"“{_ON_DATA_PAGE[name]}” on the Data page"
        return f"“{found[1].replace('-', ' ').capitalize()}”"

    def family(found: re.Match[str]) -> str:
        return f"“{FAMILIES[found[1]].title}”" if found[1] in FAMILIES else found[0]

    # Beside a menu, its choices need no repeating.
    message = re.sub(r"(--[a-z-]+) [a-z-]+ or \1 [a-z-]+", r"\1", message)
    return _OPTION.sub(label, re.sub(r"--model ([a-z-]+)", family, message))


def page_in_lab_words(page: Page, labels: Mapping[str, str]) -> Page:
    def words(text: str) -> str:
        return in_lab_words(text, labels)

    def block(each: Block) -> Block:
        if isinstance(each, Text):
            return each if each.tone == "code" else replace(each, text=words(each.text))
        if isinstance(each, Bullets):
            return Bullets(list(map(words, each.items)))
        return replace(each, caption=words(each.caption))

    verdicts = [replace(each, sentences=list(map(words, each.sentences))) for each in page.verdicts]
    sections = [replace(each, blocks=list(map(block, each.blocks))) for each in page.sections]
    return replace(page, verdicts=verdicts, sections=sections)
