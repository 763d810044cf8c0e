"""What a model's inputs are, and how a table becomes numbers. It is saved with the model."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError, listed
from inoculum.common.records import Record
from inoculum.tables.columns import (
    find_column,
    holds_labels,
    insist_on_unit,
    labels,
    match_name,
    numbers,
    plain,
)
from inoculum.tables.times import elapsed
from inoculum.tables.units import column_unit

MOST_LEVELS = 1000


class Numeric(Record):
    kind: Literal["numeric"] = "numeric"
    name: str
    unit: str | None = None
    low: float
    high: float
    median: float
    # Set for a dilution series, which is scaled as log(value + offset) so that its doses lie evenly.
    log_offset: float | None = Field(default=None, gt=0)
    # In a series, the value this many rows earlier.
    lag: int = Field(default=0, ge=0, le=1000)
    # The last `lag` values of the log that was trained on, with None for gaps.
    latest: tuple[float | None, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name}, {self.lag} back" if self.lag else self.name

    def fitted_to(self, values: Floats) -> Self:
        known = values[~np.isnan(values)]
        levels = np.unique(known) if len(known) else np.zeros(1)
        median = float(np.median(known if len(known) else levels))
        update = {"low": float(levels[0]), "high": float(levels[-1]), "median": median}
        return self.model_copy(update={**update, "log_offset": _log_offset(levels)})

    def values(self, table: pd.DataFrame) -> Floats:
        """The table's column, which must not be in another unit."""
        column = find_column(table, self.name)
        insist_on_unit(table, column, self.unit)
        return numbers(table, column)

    def stretched(self, values: Any) -> Any:
        return values if self.log_offset is None else np.log(np.maximum(values, 0.0) + self.log_offset)


class Category(Record):
    kind: Literal["category"] = "category"
    name: str
    levels: tuple[str, ...] = Field(min_length=1, max_length=MOST_LEVELS)
    # Levels with no training rows, which therefore count as typical.
    absent: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        return self.name

    def codes(self, table: pd.DataFrame) -> Any:
        """Each row's place in `levels`: -1 for a level never seen, -2 for a gap."""
        places = {plain(level): place for place, level in enumerate(self.levels)} | {"": -2}
        codes, seen = pd.factorize(labels(table, self.name))
        return np.array([places.get(plain(each), -1) for each in seen], np.int64)[codes]


Input = Annotated[Numeric | Category, Field(discriminator="kind")]


class Encoding(Record):
    """The raw matrix has a column for each numeric input, in its own units, and one of 0 or 1 for each level.

    A level that was never seen has zeros throughout.
    """

    inputs: tuple[Input, ...] = Field(min_length=1)
    time: str | None = None
    time_unit: str | None = None
    run: str | None = None
    # One long log: time orders the rows but is no input, and gaps in the inputs are filled.
    series: bool = False
    # Where lags are inputs: the `moments` between which a table must start to carry on from that log.
    resumes: tuple[float, float] | None = None

    @property
    def places(self) -> list[slice]:
        """Each input's columns in the raw matrix."""
        ends = np.cumsum([len(each.levels) if isinstance(each, Category) else 1 for each in self.inputs])
        return [slice(int(start), int(end)) for start, end in zip([0, *ends], ends, strict=False)]

    @property
    def width(self) -> int:
        return int(self.places[-1].stop)

    @property
    def numeric(self) -> dict[int, Numeric]:
        """The numeric inputs, time included, by raw column."""
        pairs = zip(self.places, self.inputs, strict=True)
        return {place.start: each for place, each in pairs if isinstance(each, Numeric)}

    @property
    def categories(self) -> list[tuple[slice, Category]]:
        pairs = zip(self.places, self.inputs, strict=True)
        return [(place, each) for place, each in pairs if isinstance(each, Category)]

    @property
    def time_column(self) -> int | None:
        return next((column for column, each in self.numeric.items() if each.name == self.time), None)

    @property
    def condition_columns(self) -> list[int]:
        """Every raw column but time."""
        time = self.time_column
        return [column for column in range(self.width) if column != time]

    def raw(self, table: pd.DataFrame) -> Floats:
        """The raw matrix, with NaN for gaps."""
        matrix = np.zeros((len(table), self.width))
        for place, each in zip(self.places, self.inputs, strict=True):
            if isinstance(each, Category):
                codes = each.codes(table)
                matrix[np.flatnonzero(codes >= 0), place.start + codes[codes >= 0]] = 1.0
                matrix[codes == -2, place] = 0.0 if self.series else np.nan
            elif each.name == self.time:
                matrix[:, place.start] = self.times(table)
            else:
                matrix[:, place.start] = self._earlier(table, each)
        return matrix

    def times(self, table: pd.DataFrame) -> Floats:
        """The table's times, in the model's unit."""
        time = find_column(table, self.time or "")
        if table[time].dtype.kind not in "Mm":
            numbers(table, time)
        elif not (self.time_unit or self.series):
            raise InputError(
                f"'{time}' holds dates or clock times, but the unit of the model's time is not known. "
                "Give the times as plain numbers, or fit the model again with --time-unit."
            )
        run = match_name(table.columns, self.run) if self.run else None
        return elapsed(table, time, run, self.time_unit)[0]

    def moments(self, table: pd.DataFrame) -> Floats:
        """A log's times on one clock for all tables: seconds since 1970, or the numbers as they stand."""
        time = table[find_column(table, self.time or "")]
        if time.dtype.kind not in "Mm":
            return numbers(table, str(time.name))
        since = time - pd.Timestamp(0, tz=time.dt.tz) if time.dtype.kind == "M" else time
        return np.asarray(since.dt.total_seconds(), np.float64)

    def _carries_on(self, table: pd.DataFrame) -> bool:
        start = pd.Series(self.moments(table)).min()
        return bool(self.resumes and self.resumes[0] < start <= self.resumes[1])

    def _earlier(self, table: pd.DataFrame, each: Numeric) -> Floats:
        values = each.values(table)
        if not each.lag:
            return values
        order = np.argsort(self.times(table), kind="stable")
        known = len(each.latest) == each.lag and self._carries_on(table)
        before = np.array(each.latest, np.float64) if known else values[order[:1]].repeat(each.lag)
        shifted = np.empty_like(values)
        shifted[order] = np.r_[before, values[order]][: len(values)]
        return shifted

    def without_past(self, table: pd.DataFrame) -> Flags:
        """Rows whose lagged inputs are in neither the table nor the model. The first row stands in."""
        longest = max((each.lag for each in self.numeric.values()), default=0)
        if not longest or self._carries_on(table):
            return np.zeros(len(table), bool)
        return np.argsort(np.argsort(self.times(table), kind="stable")) < longest

    def filled(self, raw: Floats) -> Floats:
        """In a series, gaps take the training median. Elsewhere they stay gaps."""
        if not self.series:
            return raw
        medians = np.zeros(self.width)
        medians[list(self.numeric)] = [each.median for each in self.numeric.values()]
        return np.where(np.isnan(raw), medians, raw)

    def fitted_to(self, raw: Floats) -> Self:
        """The same columns, with ranges and scaling from these rows alone."""
        inputs = [
            each.fitted_to(raw[:, place.start])
            if isinstance(each, Numeric)
            else each.model_copy(update={"absent": tuple(np.flatnonzero(~raw[:, place].any(0)).tolist())})
            for place, each in zip(self.places, self.inputs, strict=True)
        ]
        return self.model_copy(update={"inputs": tuple(inputs)})

    def scaled(self, raw: Any) -> Any:
        """Numbers on [-1, 1], and levels centred so that zeros mean a typical one. It can be traced."""
        parts, gains, shifts = [], [], []
        for place, each in zip(self.places, self.inputs, strict=True):
            if isinstance(each, Numeric):
                low, high = each.stretched(each.low), each.stretched(each.high)
                parts.append(each.stretched(raw[:, place]))
                gains.append(2.0 / (high - low) if high > low else 0.0)
                shifts.append((high + low) / 2.0)
            else:
                seen = np.isin(np.arange(len(each.levels)), each.absent, invert=True).astype(np.float64)
                levels = raw[:, place] * seen if each.absent else raw[:, place]
                parts.append(levels - np.sum(levels, axis=1, keepdims=True) / max(seen.sum(), 1.0))
                gains += list(seen)
                shifts += [0.0] * len(seen)
        return (np.hstack(parts) - np.array(shifts)) * np.array(gains)

    def outside(self, raw: Floats) -> Flags:
        """Rows with a value beyond the trained range, or a level never seen."""
        beyond = np.zeros(len(raw), bool)
        for column, each in self.numeric.items():
            slack = 1e-9 * max(abs(each.low), abs(each.high))
            beyond |= (raw[:, column] < each.low - slack) | (raw[:, column] > each.high + slack)
        for place, _ in self.categories:
            beyond |= raw[:, place].sum(axis=1) == 0
        return beyond

    def start_notes(self, table: pd.DataFrame) -> list[str]:
        """A table does not say what came before it, so the user must hear what is taken for that."""
        if count := self.without_past(table).sum():
            return [
                f"The earliest {count} row(s) lack the earlier readings that the model uses, and are marked "
                "outside_range. Include the rows before those that you want."
            ]
        if not self.time or self.series or table[find_column(table, self.time)].dtype.kind != "M":
            return []
        return [
            f"Time is counted from each run's earliest '{self.time}' here, so include the row of its start."
        ]

    def new_levels(self, table: pd.DataFrame) -> list[str]:
        """A note for each input with levels that the model never saw."""
        news = [(each, labels(table, each.name)[each.codes(table) == -1]) for _, each in self.categories]
        return [
            f"The model never saw {each.name} {listed(dict.fromkeys(new))}: "
            "predicted as a typical one, and marked outside_range."
            for each, new in news
            if len(new)
        ]


def _log_offset(levels: Floats) -> float | None:
    if len(levels) < 4 or levels[0] < 0:
        return None
    smallest = levels[levels > 0][0]
    if levels[-1] < 15 * smallest:
        return None
    offset = float(smallest if levels[0] == 0 else smallest / 4)
    straight, logged = (
        np.sum((np.diff(each) / np.ptp(each)) ** 2) for each in (levels, np.log(levels + offset))
    )
    return offset if logged < 0.75 * straight else None


def describe_input(table: pd.DataFrame, name: str) -> Numeric | Category:
    """A column as an input. A numeric one gets its range from `Encoding.fitted_to`."""
    if not holds_labels(table, name):
        return Numeric(name=name, unit=column_unit(table, name), low=0.0, high=0.0, median=0.0)
    if table[name].dtype.kind in "Mm":
        raise InputError(f"'{name}' holds dates or times. Give it as --time, not among the --inputs.")
    levels = sorted(
        {plain(each): each for each in pd.unique(labels(table, name))[::-1] if plain(each)}.values()
    )
    if not 0 < len(levels) <= MOST_LEVELS:
        raise InputError(
            f"'{name}' has {len(levels)} different labels, and an input may have 1 to {MOST_LEVELS}. "
            "Leave it out of --inputs."
        )
    return Category(name=name, levels=tuple(levels))
