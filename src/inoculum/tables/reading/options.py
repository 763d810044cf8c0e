"""What a user can say about a file that does not say it itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from inoculum.common.errors import InputError, unknown
from inoculum.common.files import PathLike

Data = PathLike | pd.DataFrame

_CHOICES = {
    "wide": ("auto", "yes", "no"),
    "decimal": ("auto", "point", "comma"),
    "dates": ("auto", "day-first", "month-first"),
    "labels": ("merge", "exact"),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `inoculum.read`, which describes them."""

    sheet: str | int | Sequence[str | int] | None = None
    block: str | int | None = None
    header_row: int | None = None
    wide: str = "auto"
    layout: Data | None = None
    blank: str | Sequence[str] | None = None
    join: Data | None = None
    decimal: str = "auto"
    dates: str = "auto"
    gaps: str | Sequence[str] | None = None
    labels: str = "merge"
    detection_limit: float | None = None
    counting_limit: float | None = None
    colonies: str | None = None
    diluted: str | None = None
    plated: str | float | None = None
    encoding: str | None = None
    # For tables of test results, whose cells only identification can interpret.
    as_text: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(f"--{name} setting", getattr(self, name), choices)
        for name in ("detection_limit", "counting_limit"):
            if (limit := getattr(self, name)) is not None and not math.isfinite(limit):
                raise InputError(f"--{name.replace('_', '-')} must be a number, not {limit}.")


def several(given: str | int | Sequence[str | int] | None) -> list[str]:
    """An option that takes one value or many, as a list."""
    if given is None:
        return []
    return [str(given)] if isinstance(given, str | int) else [str(each) for each in given]
