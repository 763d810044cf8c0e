"""Where each of the model's inputs gets its value, and the candidate designs that this leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats, Integers
from inoculum.common.errors import InputError, listed, unknown
from inoculum.tables.columns import find_column, labels, match_name, numbers
from inoculum.tables.encoding import Category, Encoding, Input
from inoculum.workflows.design.factors import Factor, as_number
from inoculum.workflows.design.orthogonal import full_factorial
from inoculum.workflows.design.plans import at_levels, level_counts
from inoculum.workflows.rank.request import RankRequest

MOST_DESIGNS = 50_000


@dataclass(frozen=True)
class Space:
    """A design is a row of `listed`, with a value from each of `ranges`."""

    columns: tuple[str, ...]  # of a design, in the order given
    listed: pd.DataFrame
    ranges: tuple[Factor, ...]
    varied: tuple[Factor, ...]
    logged: pd.DataFrame  # the log's columns for the inputs that are resampled from it
    along_time: bool  # whether the time runs through its tested range
    notes: tuple[str, ...]

    @property
    def operating(self) -> list[str]:
        """The inputs that change from day to day, time aside."""
        return [*(each.name for each in self.varied), *self.logged.columns]

    def designs(self, rows: Integers, shares: Floats) -> pd.DataFrame:
        """Rows of `listed`, each at its shares of the way through the ranges, to a thousandth or finer."""
        table = self.listed.iloc[rows].reset_index(drop=True)
        for each, share in zip(self.ranges, shares.T, strict=True):
            low, high = each.levels
            digits = 3 - int(np.floor(np.log10(high - low)))
            table[each.name] = np.clip(np.round(low + share * (high - low), digits), low, high)
        return table[list(self.columns)]


def named_inputs(encoding: Encoding) -> dict[str, Input]:
    """The inputs by name. A lagged copy goes with its input."""
    return {each.name: each for each in reversed(encoding.inputs)}


def raw_columns(encoding: Encoding, names: Sequence[str]) -> list[int]:
    pairs = zip(encoding.places, encoding.inputs, strict=True)
    return [
        column for place, each in pairs if each.name in names for column in range(place.start, place.stop)
    ]


def raw_settings(encoding: Encoding, table: pd.DataFrame) -> Floats:
    """The raw matrix of settings that are held steady, with zeros for the inputs that the table lacks."""
    raw = np.zeros((len(table), encoding.width))
    for place, each in zip(encoding.places, encoding.inputs, strict=True):
        if each.name in table and isinstance(each, Category):
            raw[:, place] = each.codes(table)[:, None] == np.arange(len(each.levels))
        elif each.name in table:
            raw[:, place.start] = table[each.name].to_numpy(np.float64)
    return raw


def _matched(factor: Factor, inputs: dict[str, Input], option: str) -> Factor:
    if (name := match_name(inputs, factor.name)) is None:
        raise unknown("input of the model named", factor.name, sorted(inputs))
    if isinstance(inputs[name], Category) and factor.continuous:
        raise InputError(f"{option} {name} has named levels, so it takes no range. List them as a,b,c.")
    if not (isinstance(inputs[name], Category) or factor.numeric):
        text = next(each for each in factor.levels if as_number(each) is None)
        raise InputError(f"{option} {name} takes numbers, as a,b,c or low:high, and '{text}' is not one.")
    return replace(factor, name=name)


def _columns(table: pd.DataFrame, inputs: dict[str, Input], names: Sequence[str]) -> pd.DataFrame:
    """The table's columns for those of `names` that it has, under the model's names and with NaN for gaps."""
    found = {}
    for name in (each for each in names if match_name(table.columns, each)):
        values = labels(table, name) if isinstance(inputs[name], Category) else numbers(table, name)
        found[name] = pd.Series(values).mask(values == "")
    return pd.DataFrame(found, index=range(len(table)))


def _candidates(table: pd.DataFrame | None, inputs: dict[str, Input], taken: Sequence[str]) -> pd.DataFrame:
    """The inputs among the candidates' columns, after any others, such as a name."""
    if table is None:
        return pd.DataFrame(index=range(1))
    settings = _columns(table, inputs, [name for name in inputs if name not in taken][::-1])
    if settings.empty:
        raise InputError(f"The candidates need rows, and a column for one of the inputs {listed(inputs)}.")
    for name in settings.columns[settings.isna().any()]:
        row = int(settings[name].isna().argmax()) + 1
        raise InputError(f"The candidate in data row {row} has no '{name}'. Fill it in, or remove the row.")
    used = [find_column(table, name) for name in inputs if match_name(table.columns, name)]
    return pd.concat([table.drop(columns=used).reset_index(drop=True), settings], axis=1)


def _logged(log: pd.DataFrame | None, inputs: dict[str, Input], wanted: Sequence[str]) -> pd.DataFrame:
    if log is None:
        return pd.DataFrame()
    columns = _columns(log, inputs, wanted).dropna()
    if columns.empty:
        raise InputError(
            f"The log has no rows for an input that lacks a value ({listed(wanted) or 'none does'}). "
            f"Its columns are {listed(log.columns)}: name them as the model does."
        )
    return columns


def _tested(each: Input) -> Factor:
    if isinstance(each, Category):
        return Factor(each.name, each.levels)
    return Factor(each.name, tuple(dict.fromkeys([each.low, each.high])), each.low < each.high)


def _crossed(table: pd.DataFrame, factors: Sequence[Factor]) -> pd.DataFrame:
    counts = (len(table), *level_counts(factors))
    if prod(counts) > MOST_DESIGNS:
        raise InputError(
            f"That makes {prod(counts):,} designs, past the limit of {MOST_DESIGNS:,}. "
            "Use fewer levels, or give ranges as low:high to search them."
        )
    array = full_factorial(counts)
    crossed = table.iloc[array[:, 0]].reset_index(drop=True)
    return pd.concat([crossed, at_levels(factors, array[:, 1:])], axis=1) if factors else crossed


def lay_out(encoding: Encoding, request: RankRequest) -> Space:
    inputs, notes = named_inputs(encoding), []
    factors = [_matched(each, inputs, "--factor") for each in request.factors]
    varied = [_matched(each, inputs, "--vary") for each in request.vary]
    named = [each.name for each in (*factors, *varied)]
    if twice := next((name for name in named if named.count(name) > 1), None):
        raise InputError(f"'{twice}' is given twice. Give it once, with either --factor or --vary.")
    table = _candidates(request.candidates, inputs, named)
    lacking = [name for name in reversed(inputs) if name not in (*named, *table.columns)]
    along_time = encoding.time in lacking
    logged = _logged(request.log, inputs, [name for name in lacking if name != encoding.time])
    lacking = [name for name in lacking if name not in (encoding.time, *logged.columns)]
    unasked = (
        request.propose and request.candidates is None and all(len(each.levels) == 1 for each in factors)
    )
    if lacking and not (request.optimum or unasked):
        raise InputError(
            f"The model also needs {listed(lacking, 30)}. Give each one or more levels with --factor "
            "NAME=a,b,c, "
            "or let it change with --vary NAME=low:high, or search the tested ranges with --optimum."
        )
    if lacking:
        notes.append(f"Searched over what was tested: {listed(lacking, 30)}.")
    factors += [_tested(inputs[name]) for name in lacking]
    if not factors and request.candidates is None:
        raise InputError("There is nothing to rank. Give designs with --factor NAME=a,b,c or --candidates.")
    if along_time:
        time = encoding.numeric[encoding.time_column or 0]
        notes.append(
            f"Each design is scored by its mean over {time.name} {time.low:g} to {time.high:g}. "
            f"To score it at one time, add --factor {time.name}={time.high:g}."
        )
    crossed = _crossed(table, [each for each in factors if not each.continuous])
    crossed.attrs = {}
    ranges = tuple(each for each in factors if each.continuous)
    columns = (*table.columns, *(each.name for each in factors))
    return Space(columns, crossed, ranges, tuple(varied), logged, along_time, tuple(notes))
