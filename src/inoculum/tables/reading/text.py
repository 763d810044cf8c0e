"""Text files: from bytes to a grid of cells."""

import csv
import io
import re

import numpy as np
from charset_normalizer import from_bytes

from inoculum.common.errors import InputError
from inoculum.tables.reading.cells import classify, is_value, split_number
from inoculum.tables.reading.grid import Grid
from inoculum.tables.reading.limits import check_shape

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\n]*(?=\n)', re.I)
_UNSPLIT = re.compile(r"\t|\d[,;|]|[,;|]-?\d|\d +-?\d| -?\d+\.\d+$")
_OTHER_FORMAT = re.compile(r'%PDF|\{\\rtf|<[?!]|<(?:html|table)|[{\[]\s*[{"]', re.I)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_QUOTED = re.compile(r'"[^"\n]*"')


def decode(content: bytes, encoding: str | None, name: str) -> tuple[str, str, list[str]]:
    """The file's text with plain line ends, its encoding, and what was assumed to get it."""
    notes = []
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{name} cannot be read as {encoding} ({error}). Check --encoding.") from error
    elif matches := from_bytes(content, cp_isolation=_ENCODINGS, threshold=1):
        # In a short table, `best` can like `Â±` better than `±`.
        match = min(matches, key=lambda each: each.encoding != "utf_8")
        text, encoding = str(match), match.encoding
        if encoding == "cp1252":
            notes.append("Read the text as Windows-1252. If letters look wrong, give --encoding.")
    else:
        raise InputError(
            f"{name} is neither a workbook nor text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as xlsx or CSV, or name its encoding with --encoding."
        )
    start = text[:2000].lstrip("\ufeff \r\n")
    if _OTHER_FORMAT.match(start) or len(_CONTROL.findall(start)) > 2 + len(start) // 100:
        raise InputError(f"{name} is not a table of text or a workbook. Save it as xlsx or CSV.")
    if "\r" in text:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    if "\0" in text:
        text = text.replace("\0", "")
    return text.removeprefix("\ufeff"), encoding, notes


def separator_of(text: str) -> str:
    """What separates the fields: one of `_SEPARATORS`, a space, or nothing where there is one column.

    Dialect sniffers go by how regular the rows are, which a wordy preamble over decimal commas defeats.
    """
    if declared := _DECLARED.match(text):
        return declared[1]
    lines = [line for line in text[:400_000].split("\n", 200)[:200] if line.strip()]
    bare = [_QUOTED.sub("x", line) for line in lines]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in bare)]
    if present == [","] and "," not in bare[0] and all(split_number(line.strip()) for line in lines[1:]):
        return ""
    sample = bare[:10] + bare[10:][-30:]
    return max([*present, "", " "], key=lambda mark: _fitness(sample, mark))


def _fitness(lines: list[str], separator: str) -> float:
    """The right separator gives numbers. A wrong one leaves the right one among their digits."""
    rows = [line.split(separator.strip(" ") or None, 8)[:8] if separator else [line] for line in lines]
    rows = [row for row in rows if len(row) > 1 or not separator]
    cells = np.array([cell for row in rows for cell in row], object)
    values = is_value(classify(cells)[1])
    spoilt = sum(bool(_UNSPLIT.search(cell.strip())) for cell in cells[~values])
    # Names and sentences hold spaces too, so splitting at them earns nothing by itself.
    fields = sum(min(len(row), 4) for row in rows) if separator != " " else 0
    score = int(values.sum()) - 3 * spoilt + fields / 2
    return score * {"": 0.5, " ": 0.3}.get(separator, 1)


def _split_rows(text: str, separator: str) -> list[list[str]]:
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


def _check_quotes(rows: list[list[str]], separator: str, usual: int, balanced: bool) -> None:
    """Lines that a stray quotation mark has swallowed still hold their `usual` count of separators."""
    # With two columns and every quotation closed, a line or two with a comma may be an honest remark.
    least = 4 if usual == 1 and balanced else 0
    for number, row in enumerate(rows):
        for cell in row:
            lines = cell.split("\n")[1:]
            if 2 * sum(line.count(separator) >= usual for line in lines) > max(len(lines), least):
                raise _open_quote(number)


def text_grid(text: str, separator: str, name: str) -> Grid:
    rows = _split_rows(_DECLARED.sub("", text, count=1) if _DECLARED.match(text) else text, separator)
    fields = np.array([len(row) for row in rows], np.int64)
    width = int(fields.max(initial=0))
    check_shape(len(rows), width, name)
    if separator.strip(" ") and '"' in text and len(rows) < text.count("\n") + (not text.endswith("\n")):
        _check_quotes(rows, separator, max(1, int(np.median(fields)) - 1), text.count('"') % 2 == 0)
    cells = np.full((len(rows), width), "", object)
    for number, row in enumerate(rows):
        cells[number, : len(row)] = row
    return Grid("", 0, *classify(cells), fields)
