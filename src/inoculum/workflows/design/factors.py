"""Factors as people give them: levels such as 20,30,40 or glucose,lactose, or a range such as 20:40."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from inoculum.common.arrays import Array
from inoculum.common.errors import InputError
from inoculum.tables.columns import plain

# A list of levels, a tuple (low, high) for a range, one value, or any of these as the command line spells it.
Levels = str | float | Iterable[Any]


@dataclass(frozen=True)
class Factor:
    """A range has its two ends as its `levels`."""

    name: str
    levels: tuple[Any, ...]
    continuous: bool = False

    @property
    def numeric(self) -> bool:
        return not isinstance(self.levels[0], str)

    @property
    def values(self) -> Array:
        return np.array(self.levels, None if self.numeric else object)


def as_number(value: Any) -> float | None:
    try:
        number = float(value.replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _split(text: str) -> list[Any] | tuple[Any, ...]:
    if ";" in text:  # those who write 0,5 part their levels with semicolons
        parts = [each.strip() for each in text.split(";")]
        numbers = [as_number(each.replace(",", ".")) for each in parts]
        return parts if None in numbers else numbers
    ends = [as_number(each) for each in text.split(":")]
    return tuple(ends) if len(ends) == 2 and None not in ends else [each.strip() for each in text.split(",")]


def read_factor(name: str, given: Levels, option: str = "--factor") -> Factor:
    name, parts = name.strip(), _split(given) if isinstance(given, str) else given
    levels = list(parts) if isinstance(parts, Iterable) else [parts]
    if not (name and levels) or any(each is None or str(each).strip() == "" for each in levels):
        raise InputError(
            f"{option} {name} has an empty name or level. Write it as NAME=a,b,c or NAME=low:high."
        )
    numbers = [number for each in levels if (number := as_number(each)) is not None]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{option} {name} has a level that is not a finite number. Correct or remove it.")
    numeric = len(numbers) == len(levels)
    read: list[Any] = list(numbers) if numeric else [str(each).strip() for each in levels]
    continuous = numeric and isinstance(parts, tuple) and len(read) == 2
    if continuous and read[0] >= read[1]:
        raise InputError(f"{option} {name}={read[0]}:{read[1]} is no range. Write it as low:high.")
    if len(set(map(plain, read))) < len(read):
        hint = " With decimal commas, part the levels with semicolons." if numeric else ""
        raise InputError(f"{option} {name} has the same level twice. Give each level once.{hint}")
    return Factor(name, tuple(read), continuous)


def read_factors(given: Mapping[str, Levels] | None, option: str = "--factor") -> list[Factor]:
    factors = [read_factor(str(name), levels, option) for name, levels in (given or {}).items()]
    names = [plain(each.name) for each in factors]
    if twice := next((each.name for each in factors if names.count(plain(each.name)) > 1), None):
        raise InputError(f"{option} {twice} is given twice. Put all its levels in one option.")
    return factors
