"""A history's columns as a model's inputs."""

import re
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed
from inoculum.kinetics.factors import TEMPERATURE, kind_of
from inoculum.tables.columns import find_column, labels, match_name, numbers, plain
from inoculum.tables.encoding import Category, Encoding, Input, Numeric
from inoculum.tables.units import column_unit, header_unit
from inoculum.workflows.forecast.request import as_number

_DEGREES = re.compile(r"(?:^|[\s_(\[°]|deg)(c|f|k|celsius|fahrenheit|kelvin)[)\]]?$")
_ABSURD, _ABSURD_DEGREES = 8, 150.0  # trained ranges, or degrees, away


def fixed_value(each: Input, value: Any) -> Any:
    option = f"--set {each.name}"
    return str(value) if isinstance(each, Category) else _plausible(each, as_number(value, option), option)


def only_value(each: Input) -> Any:
    """The value of an input that never varied in training, and so need not be given."""
    if isinstance(each, Category):
        return each.levels[0] if len(each.levels) == 1 else None
    return each.low if each.low == each.high else None


def read_conditions(
    table: pd.DataFrame, encoding: Encoding, columns: dict[str, str], fixed: dict[str, Any], notes: list[str]
) -> tuple[pd.DataFrame, set[str]]:
    """The model's inputs at time 0, and the history's columns that gave them."""
    conditions, taken = pd.DataFrame({encoding.time: np.zeros(len(table))}), set()
    for each in (each for each in encoding.inputs if each.name != encoding.time):
        found = columns.get(each.name) or match_name(table.columns, each.name) or _alike(table, each.name)
        if each.name in fixed:
            conditions[each.name] = fixed_value(each, fixed[each.name])
            if found:
                notes.append(f"--set {each.name} is used in place of the history's '{found}'.")
        elif found:
            taken.add(found := find_column(table, found))
            conditions[each.name] = (
                labels(table, found) if isinstance(each, Category) else _readings(each, table, found, notes)
            )
        elif (value := only_value(each)) is not None:
            conditions[each.name] = value
        else:
            raise InputError(
                f"The history lacks the model's input '{each.name}'. Name its column with --column "
                f"{each.name}=COLUMN, or hold it fixed with --set {each.name}=VALUE. "
                f"It has {listed(table.columns, 20)}."
            )
    return conditions, taken


def _readings(each: Numeric, table: pd.DataFrame, column: str, notes: list[str]) -> Floats:
    """A logger's code for a failed reading, such as -9999, would pass for a spell without growth."""
    values = _plausible(each, _in_degrees_of(each, table, column, notes), f"'{column}'")
    if (codes := _remoteness(each, values) > 3).any():
        notes.append(
            f"{codes.sum()} value(s) of '{column}', such as {numbers(table, column)[codes][0]:g}, "
            "cannot be readings, and count as blank."
        )
    return np.where(codes, np.nan, values)


def _in_degrees_of(each: Numeric, table: pd.DataFrame, column: str, notes: list[str]) -> Floats:
    """The column's numbers, converted where it and the model's input state different temperature scales."""
    values = numbers(table, column)
    # Some loggers write the unit in a column of its own.
    beside = match_name(table.columns, "unit")
    stated = column_unit(table, column) or (str(table[beside].iloc[0]) if beside else column)
    given, wanted = (
        _DEGREES.search(plain(text)) for text in (stated, each.unit or header_unit(each.name) or each.name)
    )
    if not given or not (wanted or "temp" in plain(each.name)):
        return values
    old, new = given[1][0], wanted[1][0] if wanted else "k" if each.low > 200 else "c"
    if old == new:
        return values
    notes.append(f"'{column}' is converted from °{old.upper()} to °{new.upper()}.")
    steps, zeros = {"c": 1.0, "f": 1.8, "k": 1.0}, {"c": 0.0, "f": 32.0, "k": 273.15}
    return (values - zeros[old]) / steps[old] * steps[new] + zeros[new]


def _alike(table: pd.DataFrame, name: str) -> str | None:
    """`temperature`, `temperature_C` and `Temperature (°F)` are one input."""

    def bare(text: str) -> str:
        return _DEGREES.sub("", plain(text)).rstrip(" _([°")

    found = [each for each in table.columns if bare(each) == bare(name)]
    return found[0] if len(found) == 1 else None


def _remoteness(each: Numeric, values: Any) -> Any:
    """How far values lie outside the trained range, where 1 is as far as real conditions might."""
    room = _ABSURD * max(each.high - each.low, 0.3 * abs(each.high)) or np.inf
    if kind_of(each.name, np.array([each.low, each.high]), each.unit) == TEMPERATURE:
        room = _ABSURD_DEGREES
    return np.maximum(each.low - values, values - each.high) / room


def _plausible(each: Numeric, values: Any, source: str) -> Any:
    """Values that are mostly nowhere near the trained ones are in another unit, or from another column."""
    known = np.atleast_1d(values)[~np.isnan(np.atleast_1d(values))]
    if known.size and _remoteness(each, middle := np.median(known)) > 1:
        raise InputError(
            f"{source} is about {middle:.4g}, but the model knows '{each.name}' only from {each.low:.4g} to "
            f"{each.high:.4g}. Give it in the same unit."
        )
    return values
