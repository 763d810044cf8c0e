"""Reading a column of numbers: decimal and thousands marks, powers of ten and units."""

import re
from collections import Counter

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    AMOUNT,
    COMMA,
    COMMA_OR_GROUP,
    NATIVE,
    ORNATE,
    PADDED,
    POINT,
    POINT_OR_GROUP,
    WHOLE,
    Number,
    plain_kind,
    split_number,
)
from inoculum.tables.reading.context import Context, Distinct
from inoculum.tables.units import SECONDS, header_time_unit, header_unit, known_time_unit

_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0, "k": 1e3}


class Numerals:
    """The numbers among a column's distinct cells, and what their marks show."""

    def __init__(self, cells: Distinct) -> None:
        self.cells = cells
        self.digits, self.forms = cells.cells.copy(), cells.kinds.copy()
        self.ornate: dict[int, Number] = {}
        self.grouped = ""
        for at in np.flatnonzero(cells.of(AMOUNT, ORNATE)):
            if number := split_number(cells.cells[at]):
                self.ornate[int(at)] = number
                self.digits[at], self.forms[at] = self._ungrouped(number)

    def _ungrouped(self, number: Number) -> tuple[str, int]:
        digits = re.sub(r"[ '’]", "", number.digits).rstrip(".,")
        marks = re.findall(r"[.,]", digits)
        if len(marks) > 1:
            self.grouped = marks[0]
            digits = digits.replace(marks[0], "")
        form = plain_kind(digits) or WHOLE
        if number.scientific or len(marks) > 1 or digits != number.digits.rstrip(".,"):
            form = {POINT_OR_GROUP: POINT, COMMA_OR_GROUP: COMMA}.get(form, form)
        return digits, form

    def votes(self) -> Counter[str]:
        """How many cells show that the decimal mark is a point, and how many a comma."""
        votes: Counter[str] = Counter()
        votes["."] = int(self.cells.counts[self.forms == POINT].sum()) + (self.grouped == ",")
        votes[","] = int(self.cells.counts[self.forms == COMMA].sum()) + (self.grouped == ".")
        return votes

    def _is_decimal(
        self, mark: str, doubtful: Array, sure: Floats, table: Counter[str], option: str
    ) -> bool | None:
        """Whether the mark in `1,234` or `1.234` is a decimal mark. None if the file does not show it."""
        if option != "auto":
            return (option == "point") == (mark == ".")
        other, own = "," if mark == "." else ".", self.votes()
        if own[mark] or self.grouped:
            return self.grouped != mark
        large = bool((np.abs(sure) >= 100).any())
        # Fixed decimals would have given 900.000, and free ones 12 in place of 12.000.
        padded = large and any(text.endswith("0") for text in doubtful)
        counted = words.is_count(self.cells.name)
        # The rest of the table has the other decimal mark.
        foreign = table[other] > 4 * table[mark]
        if mark == ".":
            if not foreign:
                return None if padded and counted else True
            return False if large or counted else None
        if table[mark] > 4 * table[other] and not own[other]:
            return True
        tens_of_thousands = any(len(text.lstrip("-")) > 5 for text in doubtful)
        grouping = padded or (counted and large) or (foreign and (large or tens_of_thousands))
        return False if grouping else None

    def values(self, table: Counter[str], context: Context) -> Floats:
        forms, name = self.forms, self.cells.name
        values = np.full(len(forms), np.nan)
        sure = np.isin(forms, (PADDED, WHOLE, POINT, NATIVE))
        values[sure] = self.digits[sure].astype(np.float64)
        values[forms == COMMA] = [float(text.replace(",", ".")) for text in self.digits[forms == COMMA]]
        if (forms == COMMA).any():
            context.notes.append("Read commas in numbers as decimal marks.")
        known = values[np.isfinite(values)]
        for mark, form in ((".", POINT_OR_GROUP), (",", COMMA_OR_GROUP)):
            if not (doubtful := forms == form).any():
                continue
            decimal = self._is_decimal(mark, self.digits[doubtful], known, table, context.options.decimal)
            if decimal is None:
                remedy = "Say which with --decimal point or --decimal comma."
                context.fault(
                    self.cells, doubtful, f"in which '{mark}' may be a decimal or a thousands mark. {remedy}"
                )
                continue
            values[doubtful] = [float(text.replace(mark, "." * decimal)) for text in self.digits[doubtful]]
            if not decimal or (mark == "," and not table[","]):
                context.notes.append(
                    f"Read '{mark}' in '{name}' as a {'decimal' if decimal else 'thousands'} mark."
                )
        for at, number in self.ornate.items():
            if np.isfinite(values[at]):
                whole, part = divmod(number.exponent, 1)
                digits = np.format_float_positional(values[at] * 10**part, trim="0")
                values[at] = float(f"{'-' * number.negative}{digits}e{whole:.0f}")
        if any(number.spread for number in self.ornate.values()):
            context.notes.append(f"Kept only the number before each ± in '{name}'.")
        if np.isinf(values).any():
            context.fault(self.cells, np.isinf(values), "which is too large to be a number. Correct it.")
            values[np.isinf(values)] = np.nan
        self._to_one_unit(values, context)
        return values

    def _to_one_unit(self, values: Floats, context: Context) -> None:
        cells = self.cells
        units = {at: number.unit for at, number in self.ornate.items() if number.unit}
        if not units:
            return
        typed: Counter[str] = Counter()
        for at, unit in units.items():
            typed[unit] += int(cells.counts[at])
        common = typed.most_common(1)[0][0]
        stated = cells.column.unit or header_unit(cells.name) or header_time_unit(cells.name)
        target = stated if stated and _ratio(common, stated) else common
        bare = np.isfinite(values) & (values != 0) & (cells.kinds != AMOUNT)
        unclear = (
            not stated and bare.any() and (len(typed) > 1 or (common == "%" and (values[bare] < 1).all()))
        )
        bad = np.zeros(len(values), bool)
        for at, unit in units.items():
            ratio = _ratio(unit, target)
            bad[at] = ratio is None or unclear
            values[at] = np.nan if bad[at] else float(f"{values[at] * (ratio or 1):.15g}")
        if bad.any():
            context.fault(cells, bad, "whose unit is not that of the other cells. Give them all one unit.")
        elif stated or 2 * typed.total() >= cells.counts[bare].sum():
            context.units[cells.name] = known_time_unit(target) or target
        context.notes.append(f"Read the cells of '{cells.name}' that have a unit as numbers in {target}.")


def _ratio(unit: str, target: str) -> float | None:
    """How many of `target` one `unit` is, where they differ only in spelling or in scale."""
    if (old := known_time_unit(unit)) and (new := known_time_unit(target)):
        return SECONDS[old] / SECONDS[new]
    unit, target = (re.sub(r" |°|deg", "", each).replace("l", "L") for each in (unit, target))
    one, other = (re.fullmatch(r"([pnuµμmck]?)(M|moL|g|L|m)(/.*)?", each) for each in (unit, target))
    if one and other and one.groups()[1:] == other.groups()[1:]:
        return _PREFIXES[one[1]] / _PREFIXES[other[1]]
    return 1.0 if unit.casefold() == target.casefold() and not one else None
