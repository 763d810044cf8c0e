"""What a target's numbers mean, and the scale on which they are modelled."""

import re
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import InputError, unknown
from inoculum.common.records import Record
from inoculum.tables.censoring import censoring
from inoculum.tables.columns import find_column, insist_on_unit, numbers
from inoculum.tables.units import column_unit

Scale = Literal["count", "log10", "ln", "od", "linear"]

_HEADERS: dict[Scale, str] = {
    "ln": r"(?<![a-z])(ln|loge)(?![a-z])|(?<![a-z])ln(n|c|cfu|count)\b",
    "log10": r"(?<![a-z])(log(?!2|g|ist| ?phase)|lg(?![a-z]))|log10|log₁₀",
    "od": r"(?<![a-z])(od|abs)(?![a-z])|absorbance|optical|turbidity|^a\d{3}\b"
    r"|^(read ?\d*:)?(5[4-9]\d|6\d\d)( ?nm)? ?$",  # plate readers head a column with its wavelength
    "count": r"cfu|ufc|kbe|pfu|mpn|count|cells|colonies|spores|copies|tit(re|er)(?!.*(g ?/ ?m?l|g m?l))",
}


class Target(Record):
    """A `count` is modelled as its log10. Every other scale is modelled as it is."""

    name: str
    scale: Scale
    unit: str | None = None
    floor: float | None = None  # in modelled units, for a quantity that cannot be negative
    ceiling: float | None = None  # for a percentage of a whole

    @property
    def log10_per_unit(self) -> float | None:
        """Decades in one modelled unit, if the modelled values are logarithms."""
        return {"count": 1.0, "log10": 1.0, "ln": float(np.log10(np.e))}.get(self.scale)

    @property
    def title(self) -> str:
        """The name of the modelled values."""
        return f"log10 {self.name}" if self.scale == "count" else self.name

    def modelled(self, values: Any) -> Any:
        return np.log10(values) if self.scale == "count" else values

    def bounded(self, values: Any) -> Any:
        values = values if self.floor is None else np.maximum(values, self.floor)
        return values if self.ceiling is None else np.minimum(values, self.ceiling)

    def restored(self, values: Any) -> Any:
        """Modelled values in the user's units. It can be traced."""
        return (
            np.exp(np.minimum(values, 300.0) * np.log(10.0))
            if self.scale == "count"
            else self.bounded(values)
        )


@dataclass(frozen=True)
class Readings:
    """A target column in modelled units. `side` is -1 below a limit, 1 above one, and 0 where measured."""

    target: Target
    values: Floats
    side: Array
    notes: tuple[str, ...]


def describe_target(table: pd.DataFrame, name: str, scale: str | None = None) -> Target:
    name = find_column(table, name)
    return describe_scale(name, numbers(table, name), scale, column_unit(table, name))


def describe_scale(name: str, values: Floats, scale: str | None, unit: str | None = None) -> Target:
    values = values[~np.isnan(values)]
    if scale is not None and scale.casefold() not in get_args(Scale):
        raise unknown("scale", scale, get_args(Scale))
    header = f"{name} {unit or ''}"
    found = cast(Scale, scale.casefold()) if scale else _guess_scale(header, values)
    never_negative = found in ("od", "linear") and len(values) > 0 and values.min() >= 0
    ceiling = 100.0 if never_negative and _is_percentage(header.casefold(), values) else None
    return Target(name=name, scale=found, unit=unit, floor=0.0 if never_negative else None, ceiling=ceiling)


def _is_percentage(header: str, values: Floats) -> bool:
    """Whether the values are parts of a whole: by their header, or by piling up at 100."""
    named = re.search("%|percent|pct", header) and not re.search(
        "control|relative|increase|change|gain", header
    )
    return bool(values.max() <= 100 and (named or np.count_nonzero(values == 100) >= 3))


def _guess_scale(header: str, values: Floats) -> Scale:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold().replace("_", " ")
    named = next((scale for scale, pattern in _HEADERS.items() if re.search(pattern, words)), None)
    if named and named != "count":
        return named
    positive = values[values > 0]
    if len(positive) < 2 or values.min() < 0:
        return "linear"
    if named:
        return "count" if positive.max() >= max(1000, 30 * positive.min()) else "linear"
    # With no hint in the header, the bulk must span decades: one reading near zero is not enough.
    low, high = np.quantile(positive, [0.1, 0.9])
    return "count" if positive.min() >= 1 and positive.max() >= 1e4 and high >= 300 * low else "linear"


def read_target(table: pd.DataFrame, target: Target) -> Readings:
    name = find_column(table, target.name)
    insist_on_unit(table, name, target.unit)
    side, values, notes = censoring(table, name), numbers(table, name), []
    if target.scale == "count":
        if (values < 0).any():
            raise InputError(
                f"'{name}' is modelled as a count, but data row {(values < 0).argmax() + 1} is negative. "
                "Correct it, or say what the numbers are with --scale."
            )
        notes.append(
            f"'{name}' holds raw counts: it is modelled and scored as log10, and predicted as counts."
        )
        if (zero := values == 0).any():
            # Whatever the limit was, it cannot have been above the smallest count that was read.
            limit = table.attrs.get("detection_limit") or (
                values[values > 0].min() if (values > 0).any() else 1
            )
            values, side = np.where(zero, limit, values), np.where(zero, -1, side).astype(np.int8)
            notes.append(f"{zero.sum()} zero count(s) in '{name}' are taken as below a limit of {limit:g}.")
    if side.any():
        notes.append(
            f"{np.count_nonzero(side)} value(s) of '{name}' lie beyond a limit: "
            "a prediction on the same side of it costs nothing."
        )
    return Readings(target, target.modelled(values), side, tuple(notes))
