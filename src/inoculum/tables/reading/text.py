"""Text files: from bytes to a grid of cells."""

import csv
import io
import re
from collections import Counter

import numpy as np
from charset_normalizer import from_bytes

from inoculum.common.errors import InputError
from inoculum.tables.reading.cells import classify, split_number
from inoculum.tables.reading.grid import Grid
from inoculum.tables.reading.limits import check_shape

_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\n]*(?=\n)', re.I)
_QUOTED = re.compile(r'"[^"\n]*"')


def decode(content: bytes, encoding: str | None, name: str) -> tuple[str, list[str]]:
    """The file's text with plain line ends, and what was assumed to get it."""
    notes = []
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{name} cannot be read as {encoding} ({error}). Check --encoding.") from error
    else:
        match = from_bytes(content, cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"], threshold=1).best()
        if match is None:
            raise InputError(
                f"{name} is neither a workbook nor text in UTF-8, UTF-16 or Windows-1252. "
                "Save it as xlsx or CSV, or name its encoding with --encoding."
            )
        text = str(match)
        if match.encoding == "cp1252":
            notes.append("Read the text as Windows-1252. If letters look wrong, give --encoding.")
    start = text[:2000].lstrip("\ufeff \r\n")
    if (
        re.match(r"%PDF|\{\\rtf|<[?!]|<(?:html|table)|[{\[]\s*[{\"]", start, re.I)
        or len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > 2 + len(start) // 100
    ):
        raise InputError(f"{name} is not a table of text or a workbook. Save it as xlsx or CSV.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").removeprefix("\ufeff"), notes


def separator_of(text: str) -> str:
    """What separates the fields: one of `_SEPARATORS`, a space, or nothing where there is one column."""
    if declared := _DECLARED.match(text):
        return declared[1]
    lines = [line for line in text[:400_000].split("\n", 200)[:200] if line.strip()]
    bare = [_QUOTED.sub("", line) for line in lines]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in bare)]
    if present == [","] and "," not in bare[0] and all(split_number(line.strip()) for line in lines[1:]):
        return ""
    return max([*present, "", " "], key=lambda mark: _fitness(lines, mark))


def _fitness(lines: list[str], separator: str) -> float:
    """A wrong separator gives uneven rows, and leaves the right one inside cells that should be numbers."""
    if not separator:
        return 0.3 * len(lines)
    rows = [split_rows(line[:600], separator)[0] for line in lines]
    rows = [row[:12] if len(line) > 600 else row for row, line in zip(rows, lines, strict=True)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    usual = max(widths, key=lambda width: widths[width] * min(width, 4))
    even = [row for row in rows if len(row) == usual]
    sample = [cell.strip() for row in even[-10:] for cell in row[:12]]
    numbers = [bool(split_number(cell)) for cell in sample]
    spoilt = [
        not number and bool(re.search(r"[\t;|]|\d {2,}\d", cell))
        for cell, number in zip(sample, numbers, strict=True)
    ]
    headed = any(
        any(cell[:1].isalpha() for cell in row)
        for row in rows[: rows.index(even[0]) + 1]
        if len(row) >= usual - 1 and len(row) > 1
    )
    score = (len(even) + widths.total()) / 2 * (1 - sum(spoilt) / len(sample)) ** 2 * (1 if headed else 0.7)
    # Names and sentences hold spaces too.
    return score * (0.6 * (2 * sum(numbers) >= len(sample)) if separator == " " else 1)


def split_rows(text: str, separator: str) -> list[list[str]]:
    if separator == " ":
        text = re.sub(r"(?m) +$", "", text)
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text), delimiter=separator or "\0", skipinitialspace=True)
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise _open_quote(len(rows)) from error
    return rows


def _open_quote(row: int) -> InputError:
    return InputError(
        f'Row {row + 1} opens a quotation mark (") that is not closed, or holds a cell of more than '
        f"{csv.field_size_limit():,} characters. Mend that row."
    )


def text_grid(text: str, separator: str, name: str) -> Grid:
    rows = split_rows(_DECLARED.sub("", text, count=1) if _DECLARED.match(text) else text, separator)
    fields = np.array([len(row) for row in rows], np.int64)
    width = int(fields.max(initial=0))
    check_shape(len(rows), width, name)
    if '"' in text and len(rows) < text.count("\n") + (not text.endswith("\n")):
        # Lines that a stray quotation mark has swallowed still hold their separators.
        usual = max(1, int(np.median(fields)) - 1)
        for number, row in enumerate(rows):
            for cell in row:
                swallowed = cell.split("\n")[1:]
                if separator.strip(" ") and sum(
                    line.count(separator) >= usual for line in swallowed
                ) * 2 > max(len(swallowed), usual == 1 and text.count('"') % 2 == 0 and 4):
                    raise _open_quote(number)
    cells = np.full((len(rows), width), "", object)
    for number, row in enumerate(rows):
        cells[number, : len(row)] = row
    return Grid("", 0, *classify(cells), fields)
