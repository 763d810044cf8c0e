"""Conditions in the names of sheets, blocks and columns, such as `pH 5.5, 10 mM`."""

import re
from collections import Counter

from inoculum.tables.reading import words
from inoculum.tables.reading.cells import CLOCK, DATE, simplified
from inoculum.tables.reading.grid import Column, free_name, made_column
from inoculum.tables.units import UNIT, known_time_unit, names_time

_TERM = (
    r"(?:(?P<before>[^\W\d_]+) ?[=:_]? ?)?(?P<number>(?:(?<![^\s=:])-)?\d+"
    r"(?:[.{comma}]\d+)?) ?(?:(?P<unit>{unit})(?![^\W\d_])(?: (?P<after>[^\W\d_][^\W_]*)(?![\w.]| ?\d))?)?"
)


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
        if name and len(
            {term["number"] for term in terms} | {term["unit"] for term in terms if term["unit"]}
        ) > 1 + any(term["unit"] for term in terms):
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
    if not unit or 2 * units.total() < len(terms) or unit == "nm" or len(afters) > 1:
        return None
    if re.fullmatch(r"° ?[CF]?|deg ?C|C", unit):
        return "temperature"
    named = afters.pop() if afters else before if not words.is_identifier(before) else ""
    return named or ("concentration" if re.search(r"M$|/|%|ppm", unit) else unit)
