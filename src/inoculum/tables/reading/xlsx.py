"""What an xlsx file says that the workbook library does not pass on: its size, and its cells' formats."""

import re
import zipfile
from collections import Counter, defaultdict
from functools import reduce
from xml.etree import ElementTree

from inoculum.common.arrays import Array
from inoculum.tables.reading.limits import MOST_CELLS, MOST_COLUMNS, check_bytes, check_shape

# For each column and format, the rows that have it.
Formats = dict[tuple[int, str], list[int]]

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_NOT_CALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_BUILT_IN = {"9": "0%", "10": "0.00%"}


def inspect(archive: zipfile.ZipFile, name: str) -> tuple[dict[str, Formats], list[str]]:
    """Each sheet's percentages and codes, and notes.

    A workbook that is too large is refused here, since loading it would fill in every empty cell.
    """
    check_bytes(sum(part.file_size for part in archive.infolist()), f"{name}, unpacked,")
    styles = _telling_styles(archive)
    titles = _sheet_titles(archive) if styles else {}
    formats = {}
    notes = []
    if "content.xml" in archive.namelist() and b'value-type="percentage"' in archive.read("content.xml"):
        notes.append("In ods, a cell shown as 5% is read as 0.05. Save as xlsx to have it read as 5.")
    for part in archive.infolist():
        found = re.fullmatch(r"xl/(worksheets/[^/]+\.xml)", part.filename)
        if found is None or part.flag_bits & 1:
            continue
        sheet = archive.read(part)
        _check_extent(sheet, name)
        if found[1] in titles:
            formats[titles[found[1]]] = _formats(sheet, styles)
        if b"</f>" in sheet and _NOT_CALCULATED.search(sheet) and b't="str"' not in sheet:
            notes = [
                "Some formulas were saved without their results, and are gaps. "
                "Open the workbook and save it again."
            ]
    return formats, notes


def show_formats(cells: Array, formats: Formats) -> None:
    """Turn 0.05 into `5%` and 104140 into `0104140` where the sheet shows them so, as its CSV would."""
    across = Counter(row for rows in formats.values() for row in rows)
    for (column, code), rows in formats.items():
        if column >= cells.shape[1]:
            continue
        numeric = {row for row, cell in enumerate(cells[:, column]) if type(cell) in (float, int)}
        formatted = numeric.intersection(rows)
        heading = len(formatted) == 1 and min(numeric) in formatted and across[min(numeric)] > 1
        # A few cells in a stray format are still the same kind of number as the rest.
        if 2 * len(formatted) <= len(numeric) and not heading:
            continue
        for row in formatted:
            number = cells[row, column]
            if code == "%":
                # With just three decimals, the point could be taken for a thousands mark.
                cells[row, column] = re.sub(r"\.\d{3}$", r"\g<0>0", f"{100 * number:.15g}") + "%"
            elif number % 1 == 0:
                cells[row, column] = f"{number:0{len(code)}.0f}"


def _check_extent(sheet: bytes, name: str) -> None:
    stated = _EXTENT.search(sheet, 0, 4000)
    if stated and (width := _count(stated[1])) <= MOST_COLUMNS and width * int(stated[2]) <= MOST_CELLS:
        return
    # The stated extent includes cells that are only formatted.
    columns = rows = 0
    for cell in _FILLED.finditer(sheet):
        columns, rows = max(columns, _count(cell[1])), max(rows, int(cell[2]))
        check_shape(rows, columns, f"A sheet of {name}")


def _count(letters: bytes) -> int:
    """A column's number, counted from 1."""
    return reduce(lambda count, letter: count * 26 + letter - 64, letters, 0)


def _elements(archive: zipfile.ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []


def _telling_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The styles, by number, that show a percentage (`%`) or leading zeros (such as `0000000`)."""
    own = _elements(archive, "xl/styles.xml", "{*}numFmts/*")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
    styles = {}
    for number, style in enumerate(_elements(archive, "xl/styles.xml", "{*}cellXfs/*")):
        # A sign in quotation marks or after a backslash is only printed, and scales nothing.
        code = re.sub(r'"[^"]*"|[\\_].', "x", codes.get(style.get("numFmtId", ""), ""))
        if "%" in code or re.fullmatch(r"0{3,30}", code):
            styles[b"%d" % number] = "%" if "%" in code else code
    return styles


def _sheet_titles(archive: zipfile.ZipFile) -> dict[str, str]:
    """The name of each sheet, by its part of the archive."""
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "*")
    parts = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    return {
        parts.get(value, ""): sheet.get("name", "")
        for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/*")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }


def _formats(sheet: bytes, styles: dict[bytes, str]) -> Formats:
    formats: Formats = defaultdict(list)
    styled = rb'c r="([A-Z]+)(\d+)"[^>]* s="(%s)"(?!/)' % b"|".join(styles)
    for letters, row, style in re.findall(styled, sheet):
        formats[_count(letters) - 1, styles[style]].append(int(row) - 1)
    return formats
