"""What kind of thing one cell holds, judged by itself."""

import datetime as dt
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags
from inoculum.tables.units import UNIT
from inoculum.tables.writing import SHIELDED

# MUDDLED is text that starts like a number. From BEYOND on, a cell is a value.
EMPTY, GAP, TEXT, MUDDLED, BEYOND, CLOCK, DATE, AMOUNT, ORNATE = range(9)
# Plain numbers. In `1.234` and `1,234` the mark may be a decimal or a thousands mark.
PADDED, WHOLE, POINT_OR_GROUP, COMMA_OR_GROUP, POINT, COMMA, NATIVE = range(9, 16)

_PLAIN = re.compile(
    r"(0\d+|\d{16,})|([-+]?\d+)|([-+]?[1-9]\d{0,2}\.\d{3})|([-+]?[1-9]\d{0,2},\d{3})"
    r"|([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|([-+]?\d*,\d+(?:[eE][-+]?\d+)?)",
    re.ASCII,
)
_DIGITS = (
    r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?"
    r"|\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d*)?|[.,]\d+"
)
_NUMBER = re.compile(
    rf"(?P<side>[<>]=?|[≤≥])? ?(?:(?:LO[DQ]|DL) ?\(?)?(?P<sign>[-+] ?)?"
    rf"(?:10 ?(?:\^|\*\*) ?\(?(?P<power>[-+]?\d+(?:\.\d+)?)\)?|(?P<digits>{_DIGITS})"
    r"(?: ?(?:[eE] ?|[xX×*·] ?10 ?(?:\^|\*\*|[eE]|(?=-)) ?\(?)(?P<exponent>[-+]?\d+)\)?)?)"
    rf"(?P<spread> ?(?:±|\+/-) ?[\d.,]+)?(?: ?(?P<unit>{UNIT}))?(?(side)\)?)",
    re.ASCII,
)
CLOCK_TIME = re.compile(
    r"(?P<minus>-)?(?:(?P<d>\d{1,3})(?:\.| ?d(?:ays?)?,? ?| |:(?=\d+:\d+:)))?(?P<h>\d+):(?P<m>[0-5]\d)"
    r"(?::(?P<s>[0-5]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.? ?m\.?| ?h)?",
    re.I | re.ASCII,
)
SPELLED_TIME = re.compile(
    r"(?=\d+ ?[a-z]+ ?\d)(?:(?P<d>\d+) ?d(?:ays?)? ?)?(?:(?P<h>\d+) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<m>\d+) ?(?:m(?:ins?)? ?|$))?(?:(?P<s>\d+) ?s(?:ec)?)?",
    re.ASCII,
)
_MONTH = r"(?:jan|feb|mar|mär|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-zä]{0,6}"
DATED = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:(?P<a>\d{{4}}|\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{{4}}|\d\d?)"
    rf"|(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})\.?,?[- /]?(?P<year>\d{{4}}|\d\d)"
    rf"|(?P<month2>{_MONTH})\.? (?P<day2>\d\d?)(?:st|nd|rd|th)?,? (?P<year2>\d{{4}}))"
    r"(?:(?:T|,? )(?P<h>\d\d?)[:.h](?P<m>\d\d)(?:[:.](?P<s>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.? ?m\.?)?"
    r"(?: ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d:?\d\d)?))?",
    re.I,
)

# These are gaps in any column. The rest are gaps only among numbers: `-` can be a test result.
NO_VALUE = re.compile(
    r"NA|N\.A\.|(?i:n/a|n\.a\.|nan|null|<na>|nat)|\?+|#[A-ZÄÖÜ/0_¡¿ ]{2,14}[!?]|#N/[AD]|#NV|#{3,}"
)
_NO_NUMBER = re.compile(
    r"[-–—−.*/]|--+|\*+|na|n\.a|n\.?[mt]\.?|n/[mt]|missing|no data|not (?:measured|determined"
    r"|tested|done|available)"
    r"|err:\d+",
    re.I,
)
BELOW = re.compile(
    r"n[./]? ?d\.?|b\.?d\.?l?\.?|b[lq][qld]|blo[dq]|(?:< ?|below )?(?:l?lo[dq]|m?dl)|(?:not "
    r"|un|non-?)detect(?:ed|able)"
    r"|below (?:the )?(?:detection(?: limit)?|limit(?: of detection)?)|n\.n\.|tftc",
    re.I,
)
UNCOUNTABLE = re.compile(
    r"t\.?[nm]\.?t\.?c\.?|too (?:numerous|many)(?: to count)?|uncountable|confluent|lawn", re.I
)
OVERFLOW = re.compile(r"ovrflw|over(?:flow)?|#sat|> ?u?loq", re.I)

_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_DASHES = str.maketrans("−–‐‑—º˚", "-----°°")
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|_x000D_|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff\xad]")


class Number(NamedTuple):
    """A number as it was typed, with the marks in its digits not yet interpreted."""

    digits: str
    exponent: float
    negative: bool
    side: int
    unit: str
    spread: bool
    scientific: bool


def simplified(text: str) -> str:
    """Typography taken out: `3.4×10⁶` gives `3.4×10^6`, and wide digits and minus signs become plain."""
    if text.isascii():
        return text
    raised = re.sub(rf"(?<=10){_RAISED.pattern}", r"^\g<0>", text)
    return unicodedata.normalize("NFKC", raised.translate(_DASHES)).translate(_DASHES).replace("μ", "µ")


def split_number(text: str) -> Number | None:
    found = _NUMBER.fullmatch(simplified(text))
    if found is None:
        return None
    exponent = found["power"] or found["exponent"]
    return Number(
        digits=found["digits"] or "1",
        exponent=float(exponent or 0),
        negative="-" in (found["sign"] or ""),
        side=0 if not found["side"] else -1 if found["side"][0] in "<≤" else 1,
        unit=found["unit"] or "",
        spread=bool(found["spread"]),
        scientific=bool(exponent),
    )


def plain_kind(text: str) -> int | None:
    found = _PLAIN.fullmatch(text)
    return PADDED - 1 + (found.lastindex or 0) if found else None


def _kind(text: str) -> int:
    if not text:
        return EMPTY
    if len(text) > 60:
        return TEXT
    if NO_VALUE.fullmatch(text) or _NO_NUMBER.fullmatch(text):
        return GAP
    if BELOW.fullmatch(text) or UNCOUNTABLE.fullmatch(text) or OVERFLOW.fullmatch(text):
        return BEYOND
    simple = simplified(text)
    if number := split_number(simple):
        return AMOUNT if number.unit else ORNATE
    if CLOCK_TIME.fullmatch(simple) or SPELLED_TIME.fullmatch(simple):
        return CLOCK
    if (date := DATED.fullmatch(simple)) and (not date["c"] or len(date["a"]) == 4 or len(date["c"]) > 1):
        return DATE
    return MUDDLED if re.match(r"[-+<>~(]? ?\.?\d", simple) else TEXT


def _as_text(cell: Any) -> str:
    """Dates, times and truth values are read by the same rules as their typed forms."""
    if isinstance(cell, dt.datetime) and cell.year in (1899, 1900, 1904):
        # A duration of a day or more in a clock format: spreadsheets count it from their first day.
        cell = cell - (dt.datetime(1904, 1, 1) if cell.year == 1904 else dt.datetime(1899, 12, 31))
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(dt.date.min, cell, None) - dt.datetime.min
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
        typed = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" + typed if cell < dt.timedelta(0) else typed
    return str(cell)


def _judge(cell: Any) -> tuple[str | float, int]:
    if type(cell) is not str:
        if isinstance(cell, float | int | np.number) and not isinstance(cell, bool):
            return float(cell), NATIVE
        cell = _as_text(cell)
    elif found := _PLAIN.fullmatch(cell):
        return cell, PADDED - 1 + (found.lastindex or 0)
    text = unicodedata.normalize("NFC", " ".join(_UNSEEN.sub("", cell).split()))
    if SHIELDED.match(text):
        return text[1:], TEXT
    if text[:1] in ("=", "'") and (kept := re.fullmatch(r'="([^"]*)"|\'([\d.,]+)', text)):
        # The two ways in which exports make a spreadsheet keep leading zeros.
        text = kept[1] or kept[2] or ""
    return text, plain_kind(text) or _kind(text)


def classify(cells: Array) -> tuple[Array, Array]:
    """Cells as trimmed text or floats, and the kind of each. Each distinct cell is judged once."""
    codes, distinct = pd.factorize(cells.ravel())
    cleaned = np.append(distinct, np.array([""], object))
    kinds = np.full(len(cleaned), NATIVE, np.uint8)
    others = [at for at, cell in enumerate(cleaned.tolist()) if type(cell) is not float]
    cleaned[others], kinds[others] = zip(*map(_judge, cleaned[others]), strict=True)
    return cleaned[codes].reshape(cells.shape), kinds[codes].reshape(cells.shape)


def is_value(kinds: Array) -> Flags:
    values: Flags = kinds >= BEYOND
    return values


def is_text(kinds: Array) -> Flags:
    texts: Flags = (kinds == TEXT) | (kinds == MUDDLED)
    return texts


def holds_values(kinds: Array) -> Flags:
    """For each column, whether it holds numbers or times rather than labels."""
    values = is_value(kinds).sum(0)
    result: Flags = (values > 0) & (values >= is_text(kinds).sum(0))
    return result


def shown(cell: str | float) -> str:
    """A cell as the user sees it."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def rough_number(cell: str | float) -> float:
    """A cell's number, well enough to tell the shape of a table. NaN if it has none."""
    if not isinstance(cell, str):
        return cell
    if number := split_number(cell):
        digits = re.sub(r"[ '’]|[.,](?=.*[.,])", "", number.digits).replace(",", ".")
        return float(f"{'-' * number.negative}{digits}e{number.exponent:.0f}")
    return np.nan
