"""Tables as CSV and xlsx, with text that no spreadsheet will run."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.common.files import PathLike, write_file
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.units import header_time_unit, header_unit

# Signs alone (`+`, `-`, `+/-`) are test results and a signed number is a number: neither can call anything.
_FORMULA = r"(?![-+/]+$|[-+][\d.,]+(?:[eE][-+]?\d+)?%?$)(?:\s*[-+=@]|[\t\r])"
_RUNNABLE = re.compile(rf"'*{_FORMULA}")
SHIELDED = re.compile(rf"'+{_FORMULA}")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_SHEET_ROWS = 1_048_575


def harmless(text: Any) -> Any:
    """Text that a spreadsheet would run gets a leading apostrophe, which reading takes off again."""
    return f"'{text}" if isinstance(text, str) and _RUNNABLE.match(text) else text


def headers(table: pd.DataFrame) -> list[str]:
    """Column names, with any unit that only `attrs` knows, so that it is not lost."""
    units = table.attrs.get("units", {})
    renamed = {
        name: f"{name} ({unit})"
        for name, unit in units.items()
        if not header_unit(name) and not header_time_unit(name) and not f" {name}".endswith(f" {unit}")
    }
    renamed |= {name + SUFFIX: full + SUFFIX for name, full in renamed.items()}
    return [renamed.get(name, name) for name in map(str, table.columns)]


def table_csv(table: pd.DataFrame) -> str:
    columns = [[_field(name), *_fields(table.iloc[:, place])] for place, name in enumerate(headers(table))]
    # A gap in the only column would be an empty line.
    return "".join((line or '""') + "\n" for line in map(",".join, zip(*columns, strict=True)))


def _fields(column: pd.Series) -> list[str]:
    """Each distinct value is formatted once, which takes a fraction of the time of `to_csv`."""
    codes, distinct = pd.factorize(column)
    if column.dtype.kind in "OUT":
        texts = [_field(each) for each in distinct.tolist()]
    elif column.dtype == np.float64:
        texts = list(map(repr, distinct.tolist()))
    else:
        texts = pd.Series(distinct).astype(str).tolist()
    fields: list[str] = np.array([*texts, ""], object)[codes].tolist()
    return fields


def _field(value: object) -> str:
    text = str(harmless(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def table_xlsx(table: pd.DataFrame) -> bytes:
    import xlsxwriter

    if len(table) > _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows and this table has {len(table):,}. Use CSV.")
    content = io.BytesIO()
    settings = {
        "in_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with xlsxwriter.Workbook(content, settings) as book:
        sheet, bold = book.add_worksheet("Data"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(headers(table)):
            values = table.iloc[:, place]
            sheet.set_column(
                place, place, min(40, max(len(name) + 2, 19 if values.dtype.kind == "M" else 10))
            )
            sheet.write_string(0, place, name, bold)
            for row, (value, gap) in enumerate(zip(values.tolist(), values.isna(), strict=True), 1):
                if gap:
                    continue
                # `write` would take `{=...}` for a formula, whatever the settings say.
                if isinstance(value, str) or value in (np.inf, -np.inf):
                    sheet.write_string(row, place, str(value))
                else:
                    sheet.write(row, place, value)
    return content.getvalue()


def write_table(table: pd.DataFrame, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Save as xlsx or CSV, by the suffix. Neither `inputs` nor the table's own sources are overwritten."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".html", ".json"):
        raise InputError(f"Tables are saved as .csv or .xlsx, not as {suffix}. Choose another --out.")
    text = None if suffix == ".xlsx" else table_csv(table)
    # Without the byte order mark, Excel shows ° and µ as other letters.
    content = table_xlsx(table) if text is None else text.encode("utf-8" if text.isascii() else "utf-8-sig")
    write_file(path, content, [*inputs, *table.attrs.get("sources", ())])
