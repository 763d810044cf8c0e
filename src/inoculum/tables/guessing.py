"""Which column plays which part, as an experienced colleague would guess from its header and its values."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from inoculum.tables.columns import (
    constant_within,
    group_codes,
    header_words,
    holds_labels,
    holds_numbers,
    plain,
)
from inoculum.tables.units import names_time

_RUN = r"(run|experiment|exp|well|curve|batch|flask|trial|fermentation|culture)"
_NUMBERED = r"( ?(id|no|nr|num|number|name|code))?"
# A `culture` that is not the run is a starter or a strain.
_BOOKKEEPING = re.compile(
    rf"(?!culture$)({_RUN}|((bio|tech)[a-z]* ?)?(rep|repl|replicate|replica|replication|repeat|repetition)"
    rf"|bio|tech|biological|technical"
    rf"|sample|plate|tube|strip|fold|split|row|col|column|index|order|obs|observation|no|nr|number|#"
    rf"|operator|analyst|notes?|comments?|remarks?|unnamed){_NUMBERED}|(.* )?(id|order)|unnamed \d+|"
)
_DERIVED = re.compile(r".*\b(pred|low|high|sd|se|sem|std|stdev|error|outside range)")
_PLATING = re.compile(r".*\b(colonies|dilution|diluted|plated|volume)\b.*")
_MOST_FACTOR_LEVELS = 7


def _bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(header_words(name)))


def _clock(name: str) -> bool:
    """Whether a header speaks of time. In this field a lone capital T is the temperature."""
    return names_time(name) and not re.match(r"T\b(?! \((s|min|h|d)\))", name)


def guess_run(table: pd.DataFrame, taken: Sequence[str] = ()) -> str | None:
    """A column named like a run, each of whose values has several rows."""
    named = (name for name in table.columns if re.fullmatch(_RUN + _NUMBERED, header_words(name)))
    return next(
        (name for name in named if name not in taken and table[name].nunique() <= len(table) / 2), None
    )


def is_run(table: pd.DataFrame, name: str, columns: Sequence[str], time: str | None) -> bool:
    """Whether a column names single experiments. `trial` 1 to 3 more often numbers repeats of them all."""
    columns = [each for each in columns if each not in (name, time) and not _bookkeeping(each)]
    if time:
        settings = [each for each in columns if _is_setting(table, each, time)]
        return _distinct(table, [name, time, *settings]) < 1.5 * _distinct(table, [name, time])
    return table[name].nunique() >= 5 and _distinct(table, [name, *columns]) < 1.1 * _distinct(table, columns)


def _distinct(table: pd.DataFrame, columns: Sequence[str]) -> int:
    return int(group_codes(table, columns).max(initial=0)) + 1


def _is_setting(table: pd.DataFrame, name: str, time: str) -> bool:
    """Whether a column's values last through curves, as opposed to being read afresh at each time."""
    times = table[time].groupby(group_codes(table, [name])).transform("nunique")
    return bool(times.median() >= min(3, table[time].nunique()))


def moving_columns(table: pd.DataFrame, columns: Sequence[str], time: str, run: str | None) -> list[str]:
    """Those that change along a curve. A log, in which no time comes twice, has no curves."""
    if run:
        return [name for name in columns if not constant_within(table, name, run)]
    if table[time].nunique() > len(table) / 2 or table[time].dtype.kind == "M":
        return []
    fresh = [name for name in columns if holds_numbers(table, name) and not _is_setting(table, name, time)]
    steady = group_codes(table, [name for name in columns if name not in fresh])
    # A factor that is set afresh for every row does not go with the time, as a reading does.
    ranks = table[[time, *fresh]].groupby(steady).rank(pct=True).corr()[time]
    return [name for name in fresh if abs(ranks[name]) > max(0.3, 3 / len(table) ** 0.5)]


def _is_design(table: pd.DataFrame, columns: Sequence[str]) -> bool:
    """Whether the rows are the runs of a designed experiment, whose dates only say when each was done."""
    numeric = [name for name in columns if holds_numbers(table, name) and not _bookkeeping(name)]
    factors = _few_levels(table, numeric)
    return len(factors) >= max(2, len(numeric) / 2) and _distinct(table, factors) > len(table) / 4


def _few_levels(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if 1 < table[name].nunique() <= _MOST_FACTOR_LEVELS]


def guess_time(table: pd.DataFrame, columns: Sequence[str]) -> str | None:
    """The one of `columns` along which curves or a log run. A factor such as 3 cooking times is not it."""
    run_sheet = any(header_words(each) == "run" and table[each].is_unique for each in table.columns)
    for name in columns:
        if table[name].dtype.kind in "Mm":
            run = guess_run(table)
            along_runs = run and table[name].groupby(group_codes(table, [run])).nunique().median() >= 4
            if along_runs or (table[name].nunique() > 0.9 * len(table) and not _is_design(table, columns)):
                return name
        if _clock(name) and table[name].dtype.kind in "iufMm":
            if run_sheet and not table[name].is_monotonic_increasing:
                continue
            times = table[name].nunique()
            steady = [each for each in columns if each != name and table[each].nunique() <= len(table) / 4]
            steady = [each for each in steady if not (_bookkeeping(each) or _clock(each))]
            # A setting may be written only on the first row of its curve.
            per_condition = table[name].groupby(group_codes(table[steady].ffill(), steady)).nunique().median()
            if per_condition >= 4 or (per_condition == times == 3 and len(table) > 30):
                return name
    return None


def _why_not_input(table: pd.DataFrame, name: str, targets: Sequence[str], run: str | None) -> str | None:
    column, words = table[name].dropna(), header_words(name)
    distinct = column.nunique()
    if distinct < 2:
        return "constant"
    if (_bookkeeping(name) and not _names_constructs(table, name, run)) or column.dtype.kind in "Mm":
        return "bookkeeping"
    if _DERIVED.fullmatch(words):
        return "derived"
    if _PLATING.fullmatch(words) and any("cfu" in plain(target) for target in targets):
        return "part of the count"
    # A setting may be written only once for each run.
    if len(column) < len(table) / 2 and not (run and _set_for_every_run(table, name, run)):
        return "mostly empty"
    if holds_labels(table, name):
        alone = run and distinct == table[run].nunique() > 2 and constant_within(table, name, run)
        return "an identifier" if distinct > 0.8 * len(column) or alone else None
    if distinct == len(table) > 8 and (column - np.arange(distinct)).isin([min(column.iloc[0], 1)]).all():
        return "a row number"
    return next((f"a copy of '{each}'" for each in targets if _copies(table, name, each)), None)


def _names_constructs(table: pd.DataFrame, name: str, run: str | None) -> bool:
    """Whether a column is a plate key's `ID`, which says what is in each set of replicate wells."""
    if not run or header_words(name) != "id" or holds_numbers(table, name):
        return False
    return table[name].nunique() <= table[run].nunique() / 2 and constant_within(table, name, run)


def _set_for_every_run(table: pd.DataFrame, name: str, run: str) -> bool:
    return bool((table[name].groupby(table[run].to_numpy()).nunique() == 1).all())


def _copies(table: pd.DataFrame, name: str, target: str) -> bool:
    """Whether a column is the target in other units, or its logarithm. No real effect is so exact."""
    pair = table[[name, target]].dropna()
    if not holds_numbers(table, target) or pair.nunique().min() <= 8:
        return False
    with np.errstate(all="ignore"):
        values = pair.to_numpy(np.float64).T
        agreement = np.corrcoef(np.vstack([values, np.log(values)]))[::2, 1::2]
    return bool((np.abs(agreement) > 1 - 1e-5).any())


def _other_responses(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """In a designed experiment, the columns that follow from its factors. A covariate does not."""
    numeric = [name for name in columns if not holds_labels(table, name)]
    factors = _few_levels(table, numeric)
    read = [name for name in numeric if name not in factors and table[name].nunique() > len(table) / 2]
    rows = table[[*factors, *read]].dropna()
    if len(factors) < 2 or not read:
        return []
    levels = pd.get_dummies(rows[factors].astype("category")).to_numpy(np.float64)
    values = rows[read].to_numpy(np.float64)
    effects, _, rank, _ = np.linalg.lstsq(levels, values)
    if len(rows) - rank < 2:
        return []
    unexplained = np.sum((values - levels @ effects) ** 2, axis=0) / (len(rows) - rank)
    follows = unexplained < 0.4 * values.var(axis=0, ddof=1)
    return [name for name, each in zip(read, follows, strict=True) if each]


def _gappy_twins(table: pd.DataFrame, columns: Sequence[str]) -> dict[str, str]:
    """Labels that are blank for the controls and only repeat a full column. They would cost rows."""
    gappy = [name for name in columns if table[name].hasnans]
    return {
        name: f"the same as '{twin}'"
        for name in gappy
        if holds_labels(table, name)
        for twin in columns
        if twin not in gappy
        and _distinct(table, [name]) == _distinct(table, [twin]) == _distinct(table, [name, twin])
    }


def passed_over(
    table: pd.DataFrame, free: Sequence[str], targets: Sequence[str], time: str | None, run: str | None
) -> dict[str, str]:
    """Those of the free columns that should be no input, with the reason for each."""
    table = pd.DataFrame(table, copy=False)  # without its attrs, which pandas copies for every column taken
    reasons = {name: why for name in free if (why := _why_not_input(table, name, targets, time and run))}
    seen: dict[bytes, str] = {}
    for name in [each for each in free if each not in reasons]:
        first = seen.setdefault(
            pd.util.hash_pandas_object(table[name], index=False).to_numpy().tobytes(), name
        )
        if first != name:
            reasons[name] = f"the same as '{first}'"
    reasons |= _gappy_twins(table, [name for name in free if name not in reasons])
    left = [name for name in free if name not in reasons]
    if not time:
        return reasons | dict.fromkeys(_other_responses(table, left), "another response")
    # Beside fixed settings, a column that moves during a run is another reading, unknown beforehand.
    moving = moving_columns(table, left, time, run)
    return reasons | dict.fromkeys(moving if len(moving) < len(left) else (), "changes during runs")
