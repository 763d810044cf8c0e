"""What the names of sheets, blocks and columns state: `pH 5.5, 10 mM`, `WT rep 2`, `Day 3`."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from inoculum.tables.reading import words
from inoculum.tables.reading.cells import CLOCK, DATE, simplified
from inoculum.tables.reading.grid import Column, free_name, made_column
from inoculum.tables.units import UNIT, known_time_unit, names_time

_TERM = (
    r"(?:(?P<before>[^\W\d_]+) ?[=:_]? ?)?(?P<number>(?:(?<![^\s=:])-)?\d+"
    r"(?:[.{comma}]\d+)?) ?(?:(?P<unit>{unit})(?![^\W\d_])(?: (?P<after>[^\W\d_][^\W_]*)(?![\w.]| ?\d))?)?"
)
_NUMBERED = re.compile(
    rf"(?P<stem>.*?)[ _.,-]*(?:(?<![^\W_])\(?(?P<word>{words.REPLICATE})(?:[ _.#-]*"
    rf"(?P<n>\d{{1,3}})|[ _.-]+(?P<a>[A-H]))\)?"
    r"|(?<!\d)(?<!\d[.,])(?P<bare>\d\d?))(?P<unit> ?[(\[][^()\[\]]+[)\]])?",
    re.I,
)
_TIMED = re.compile(
    r"(?:(?P<stem>.+?)[ _,-]+\(?)??(?:(?P<before>[^\W\d_]+) ?[=_]? ?)?(?P<n>\d+"
    r"(?:[.,]\d+)?)[ _]?(?P<after>[^\W\d_]+)?\)?"
)


class Numbered(NamedTuple):
    """`WT rep 2`: its stem, its number, and whether a word says that it is a replicate."""

    stem: str
    number: str
    worded: bool


@lru_cache(maxsize=4096)
def numbered(name: str) -> Numbered | None:
    found = _NUMBERED.fullmatch(name)
    if found is None:
        return None
    number = found["n"] or found["a"] or found["bare"]
    return Numbered(found["stem"] + (found["unit"] or ""), number, bool(found["word"]))


def timed(name: str) -> tuple[str, str] | None:
    """`Day 3`, `24 h` and `OD t=2h` give their stem, and their time as it would be typed in a cell."""
    found = _TIMED.fullmatch(name)
    if found is None:
        return None
    before, after, stem = found["before"] or "", found["after"] or "", found["stem"] or ""
    # H12 is a well and S1 a sample.
    unit = known_time_unit(after or ("" if before in ("H", "S", "s") else before))
    if unit and after and before and before.casefold() not in ("t", "time"):
        stem = f"{stem} {before}".strip()
    if unit or (before.casefold() in ("t", "time") and not after):
        return stem, f"{found['n']} {unit or ''}".strip()
    return None


def title_columns(titles: list[str]) -> list[Column]:
    """A column, with a row for each title, for each quantity that all the titles state."""
    if len(titles) < 2:
        return []
    whole = made_column("time", [re.sub(r"(?i)^time\b[^\d]*", "", title) for title in titles])
    if all(kind in (CLOCK, DATE) for kind in whole.kinds):
        return [whole]
    for comma in (",", ""):
        term = re.compile(_TERM.replace("{comma}", comma).replace("{unit}", UNIT))
        found = [list(term.finditer(simplified(title))) for title in titles]
        if len({len(terms) for terms in found}) == 1:
            break
    else:
        return []
    columns: list[Column] = []
    for terms in zip(*found, strict=True):
        name = _quantity(terms)
        stated = {(term["number"], term["unit"]) for term in terms}
        varies = len({number for number, _ in stated}) > 1 or len({unit for _, unit in stated if unit}) > 1
        if name and varies:
            before = known_time_unit(terms[0]["before"] or "") or ""
            cells = [f"{term['number'].replace(',', '.')} {term['unit'] or before}".strip() for term in terms]
            columns.append(made_column(free_name(name, [column.name for column in columns]), cells))
    return columns


def _quantity(terms: tuple[re.Match[str], ...]) -> str | None:
    """What the numbers at one position of the titles are. `Plate 2` and `Sheet3` only count."""
    befores = {(term["before"] or "").casefold() for term in terms}
    before = (terms[0]["before"] or "") if len(befores) == 1 else ""
    afters = {term["after"] for term in terms if term["after"]}
    units = Counter(term["unit"] for term in terms if term["unit"])
    unit = units.most_common(1)[0][0] if units else ""
    if len(units) > 1 and any(len(each) == 1 and each.isupper() and each != "M" for each in units):
        return None
    if not unit and len(before) > 1 and words.is_condition(before) and not words.is_identifier(before):
        return before
    if known_time_unit(unit) or (not unit and len(before) > 2 and names_time(before)):
        return "time" if 2 * units.total() >= len(terms) or not unit else None
    # Zero needs no unit: `pH 7, 0` beside `pH 7, 10 mM`.
    nonzero = sum(bool(term["number"].strip("0.,")) for term in terms)
    if not unit or 2 * units.total() < nonzero or unit == "nm" or len(afters) > 1:
        return None
    if re.fullmatch(r"° ?[CF]?|deg ?C|C", unit):
        return "temperature"
    named = afters.pop() if afters else before if not words.is_identifier(before) else ""
    return named or ("concentration" if re.search(r"M$|/|%|ppm", unit) else unit)
