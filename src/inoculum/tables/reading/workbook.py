"""Workbooks (xlsx, xls, ods): from bytes to a grid of cells for each sheet."""

import io
import zipfile
import zlib
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from inoculum.common.errors import InputError, listed, unknown
from inoculum.tables.columns import match_name
from inoculum.tables.reading.cells import classify
from inoculum.tables.reading.grid import Grid
from inoculum.tables.reading.limits import check_shape
from inoculum.tables.reading.xlsx import Formats, inspect, show_formats

Merge = tuple[tuple[int, int], tuple[int, int]]

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLE))


def workbook_grids(content: bytes, wanted: list[str], name: str) -> tuple[list[Grid], list[str]]:
    """The `wanted` sheets, or else all that are visible, and notes on the workbook."""
    try:
        formats, notes = (
            inspect(zipfile.ZipFile(io.BytesIO(content)), name) if content.startswith(_ZIP) else ({}, [])
        )
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets]
        hidden = [each.name for each in sheets if each.visible != SheetVisibleEnum.Visible]
        chosen = [_sheet_name(names, each) for each in wanted] or [n for n in names if n not in hidden]
        if hidden and not wanted:
            notes.append(f"Left out the hidden sheets: {listed(hidden)}.")
        grids = [
            _grid(*_loaded(book, each), formats.get(each, {}), names.index(each))
            for each in dict.fromkeys(chosen)
        ]
    except PasswordError as error:
        raise InputError(f"{name} is protected by a password. Save a copy without one.") from error
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{name} is damaged, or is not a workbook ({error}). Open it and save it again as xlsx or CSV."
        ) from error
    return grids, notes


def _sheet_name(names: list[str], wanted: str) -> str:
    if found := match_name(names, wanted):
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown("sheet", wanted, names)


def _grid(sheet: CalamineSheet, merged: list[Merge], formats: Formats, number: int) -> Grid:
    last_row, last_column = sheet.end or (-1, -1)
    check_shape(last_row + 1, last_column + 1, f"Sheet '{sheet.name}'")
    rows = sheet.to_python(skip_empty_area=False)
    cells = np.array(rows, object).reshape(len(rows), len(rows[0]) if rows else 0)
    show_formats(cells, formats)
    # True equals 1, and would be taken for it among the distinct cells.
    for row, column in np.argwhere((cells == 1) | (cells == 0)):
        if type(cells[row, column]) is bool:
            cells[row, column] = str(cells[row, column]).upper()
    for (top, left), (bottom, _) in merged:
        if top < cells.shape[0] and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    return Grid(sheet.name, number, *classify(cells))


def _loaded(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Merge]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        # In ods, a merged cell is filled down like any that was written once.
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges
