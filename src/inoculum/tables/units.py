"""Units, as headers give them, and conversion between units of time."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from inoculum.common.arrays import Floats
from inoculum.common.errors import unknown

SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0, "week": 604800.0}

_SPELLINGS = {
    "s": "s sec secs second seconds sek sekunden segundos secondes",
    "min": "min mins minute minutes minuten minutos minuti",
    "h": "h hr hrs hour hours std stunde stunden hora horas heure heures ore uur",
    "d": "d day days tag tage dia dias día días jour jours giorni dagen dpi",
    "week": "wk wks week weeks woche wochen semana semanas semaine semaines",
}
_TIME_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_TIME_WORD = re.compile(
    r"(?<![^\W_])(time|times|t|elapsed|age|duration|runtime|timepoint|eft|zeit|temps|tiempo|tempo|tijd|czas)"
    r"(?![^\W\d_])",
    re.I,
)
_BRACKETED = re.compile(r"[(\[]\s*([^()\[\]=]+?)\s*[)\]]\s*$")
# Only known units make a number of `12 mm`: `1a` and `3x` are labels or slips.
_AMOUNT = (
    r"[pnuµμmck]?(?:M|mol|g|[lL]|m)|(?i:(?:log(?:10)? ?)?(?:cfu|ufc|kbe|pfu|mpn|cells|spores)|log(?:10)?)|I?U"
)
UNIT = (
    r"(?:° ?[CF]?|deg ?C|C|K|%(?: ?\(?[vw]/[vw]\)?| ?sat| ?RH)?|‰|pp[mb]|rpm|vvm|lpm|m?bar"
    r"|[khM]?Pa|psi|mV|k?Gy|W"
    r"|[AR]F?L?U|OD\d*|"
    rf"(?i:{'|'.join(sorted((word for word in _TIME_UNITS if len(word) > 1), key=len, reverse=True))})"
    rf"|(?:{_AMOUNT})(?: ?/ ?\d* ?[a-zA-Zµμ]{{1,5}}[2²3³]?)*|1/[a-z]+|[shd])"
)
_UNIT = re.compile(rf"{UNIT}|pH|h+:mm(?::ss)?|mm:ss")


def unit_in_cell(text: str) -> str | None:
    """The unit that a cell of a row of units holds: a known one, or anything in brackets."""
    found = _BRACKETED.match(text)
    return found[1] if found else text if _UNIT.fullmatch(text) else None


def header_unit(name: str) -> str | None:
    """The unit in brackets at the end of a header, as in `Glucose (g/L)`."""
    found = _BRACKETED.search(name)
    return found[1] if found and found.start() > 0 and ": " not in found[1] else None


def column_unit(table: pd.DataFrame, column: str) -> str | None:
    return table.attrs.get("units", {}).get(column) or header_unit(column)


def known_time_unit(text: str) -> str | None:
    return _TIME_UNITS.get(text.strip().rstrip(".").casefold())


def parse_time_unit(text: str) -> str:
    """One of `SECONDS`, from any usual spelling."""
    unit = known_time_unit(text)
    if unit is None:
        raise unknown("time unit", text, SECONDS)
    return unit


def header_time_unit(name: str) -> str | None:
    """The unit of time that a header gives: `day`, `time_h`, `Time (min)`, `storage days`."""
    if unit := header_unit(name):
        return known_time_unit(re.sub(r"^in\s+", "", unit)) or header_time_unit(_BRACKETED.sub("", name))
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    if not words or "per" in words:
        return None
    last = known_time_unit(words[-1])
    # `feed_L_h` is a rate and `D` a decimal reduction time: one letter counts only after a word for time.
    if last and (len(words[-1]) > 1 or _TIME_WORD.search(" ".join(words[:-1])) or words == ["h"]):
        return last
    return known_time_unit(words[0]) if len(words[0]) > 3 or words[0].casefold() == "day" else None


def names_time(name: str) -> bool:
    """Whether a header speaks of time."""
    return bool(_TIME_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) or header_time_unit(name))


def time_unit(table: pd.DataFrame, column: str) -> str | None:
    """The unit of a time column, or None where neither the file nor the header gives it."""
    return known_time_unit(table.attrs.get("units", {}).get(column, "")) or header_time_unit(column)


def convert_time(values: ArrayLike, from_unit: str, to_unit: str) -> Floats:
    old, new = SECONDS[parse_time_unit(from_unit)], SECONDS[parse_time_unit(to_unit)]
    numbers = np.asarray(values, np.float64)
    return numbers if old == new else numbers * old / new
