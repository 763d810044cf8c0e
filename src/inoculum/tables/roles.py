"""Which column plays which part: as the user says, or as an experienced colleague would guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Integers
from inoculum.common.errors import InputError, listed, unknown
from inoculum.tables.censoring import flag_columns
from inoculum.tables.columns import find_column, holds_numbers, labels, match_name, plain
from inoculum.tables.units import names_time

_RUN = r"(run|experiment|exp|well|curve|batch|flask|trial|fermentation|culture)"
_NUMBERED = r"( ?(id|no|nr|num|number|name|code))?"
_BOOKKEEPING = re.compile(
    rf"({_RUN}|((bio|tech)[a-z]* ?)?(rep|repl|replicate|replica|replication|repeat|repetition)|sample|plate"
    rf"|tube|strip|fold|split|row|col|column|index|order|obs|observation|no|nr|number|#|operator|analyst"
    rf"|notes?|comments?|remarks?|unnamed){_NUMBERED}|(.* )?(id|order)|unnamed \d+|"
)
_DERIVED = re.compile(r".*\b(pred|low|high|sd|se|sem|std|stdev|error|outside range)")
_PLATING = re.compile(r".*\b(colonies|dilution|diluted|plated|volume)\b.*")

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Roles:
    """Columns by their names in the table. `inputs` never holds the time."""

    targets: tuple[str, ...]
    inputs: tuple[str, ...]
    time: str | None
    run: str | None
    notes: tuple[str, ...] = ()


def as_names(names: Names) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)


def group_codes(table: pd.DataFrame, columns: Sequence[str]) -> Integers:
    """A number for each distinct combination of the columns, in order of appearance."""
    if not columns:
        return np.zeros(len(table), np.int64)
    return table.groupby(list(columns), sort=False, dropna=False).ngroup().to_numpy(np.int64)


def constant_within(table: pd.DataFrame, column: str, run: str) -> bool:
    return bool(table[column].groupby(table[run].to_numpy()).nunique().max() <= 1)


def _words(name: str) -> str:
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.:\-]", " ", name))


def guess_run(table: pd.DataFrame, taken: Sequence[str] = ()) -> str | None:
    """A column named like a run, each of whose values has several rows."""
    named = (name for name in table.columns if re.fullmatch(_RUN + _NUMBERED, _words(name)))
    return next(
        (name for name in named if name not in taken and table[name].nunique() <= len(table) / 2), None
    )


def _clock(name: str) -> bool:
    """Whether a header speaks of time. In this field a lone capital T is the temperature."""
    return names_time(name) and not re.match(r"T\b(?! \((s|min|h|d)\))", name)


def guess_time(table: pd.DataFrame, columns: Sequence[str]) -> str | None:
    """The one of `columns` along which curves or a log run. A factor such as 3 cooking times is not it."""
    for name in columns:
        if table[name].dtype.kind in "Mm" and table[name].nunique() > 0.9 * len(table):
            return name
        if _clock(name) and table[name].dtype.kind in "iufMm":
            times = table[name].nunique()
            steady = [each for each in columns if each != name and table[each].nunique() <= len(table) / 4]
            steady = [each for each in steady if not (_BOOKKEEPING.fullmatch(_words(each)) or _clock(each))]
            per_condition = table[name].groupby(group_codes(table, steady)).nunique().median()
            if per_condition >= 4 or (per_condition == times == 3 and len(table) > 30):
                return name
    return None


def _why_not_input(table: pd.DataFrame, name: str, roles: Roles) -> str | None:
    column, words = table[name].dropna(), _words(name)
    distinct = column.nunique()
    if distinct < 2:
        return "constant"
    if _BOOKKEEPING.fullmatch(words) or column.dtype.kind in "Mm":
        return "bookkeeping"
    if _DERIVED.fullmatch(words):
        return "derived"
    if _PLATING.fullmatch(words) and any("cfu" in plain(target) for target in roles.targets):
        return "part of the count"
    if len(column) < len(table) / 2:
        return "mostly empty"
    if not holds_numbers(table, name):
        runs = table[roles.run].nunique() if roles.run and roles.time else 0
        alone = roles.run and distinct == runs > 2 and constant_within(table, name, roles.run)
        return "an identifier" if distinct > 0.8 * len(column) or alone else None
    if distinct == len(table) > 8 and (np.diff(column.to_numpy(np.float64)) == 1).all():
        return "a row number"
    return next((f"a copy of '{each}'" for each in roles.targets if _copies(table, name, each)), None)


def _copies(table: pd.DataFrame, name: str, target: str) -> bool:
    """Whether a column is the target in other units, or its logarithm. No real effect is so exact."""
    pair = table[[name, target]].dropna()
    if not holds_numbers(table, target) or pair.nunique().min() <= 8:
        return False
    with np.errstate(all="ignore"):
        values = pair.to_numpy(np.float64).T
        agreement = np.corrcoef(np.vstack([values, np.log(values)]))[::2, 1::2]
    return bool((np.abs(agreement) > 1 - 1e-5).any())


def _choose_inputs(table: pd.DataFrame, free: list[str], roles: Roles) -> tuple[list[str], list[str]]:
    reasons = {name: why for name in free if (why := _why_not_input(table, name, roles))}
    for place, name in enumerate(free):
        twins = (each for each in free[:place] if each not in reasons and table[each].equals(table[name]))
        if name not in reasons and (twin := next(twins, None)):
            reasons[name] = f"the same as '{twin}'"
    chosen = [name for name in free if name not in reasons]
    if roles.time and roles.run:
        # Beside fixed settings, a column that moves during a run is another reading, unknown beforehand.
        moving = [name for name in chosen if not constant_within(table, name, roles.run)]
        if len(moving) < len(chosen):
            reasons |= dict.fromkeys(moving, "changes during runs")
            chosen = [name for name in chosen if name not in moving]
    notes = [f"Inputs chosen: {listed(chosen, 60) or 'none'}. Name others with --inputs."]
    if reasons:
        notes.append("Not used: " + ", ".join(f"'{name}' ({why})" for name, why in reasons.items()) + ".")
    return [find_column(table, name) for name in chosen], notes


def assign_roles(
    table: pd.DataFrame, targets: Names, inputs: Names = None, time: str | None = None, run: str | None = None
) -> Roles:
    """Match the named columns, and guess those left out."""
    found = tuple(dict.fromkeys(find_column(table, name) for name in as_names(targets)))
    given = list(dict.fromkeys(find_column(table, name) for name in as_names(inputs)))
    time, run = (find_column(table, name) if name else None for name in (time, run))
    for name in found:
        if name in (*given, time, run):
            raise InputError(
                f"'{name}' is to be predicted, so it cannot also be an input, the time or the run."
            )
    free = [name for name in table.columns if name not in (*found, time, run, *flag_columns(table))]
    notes = []
    # Left as an ordinary input, time would let points of one curve sit on both sides of a split.
    if time is None and (time := guess_time(table, free if inputs is None else given)):
        notes.append(f"'{time}' is taken as the time.")
    if run is None and time and (run := guess_run(table, [*found, *given, time])):
        notes.append(f"'{run}' is taken as the run.")
    if inputs is None:
        free = [name for name in free if name not in (time, run)]
        given, said = _choose_inputs(table, free, Roles(found, (), time, run))
        notes += said
    return Roles(found, tuple(name for name in given if name != time), time, run, tuple(notes))


def named_runs(table: pd.DataFrame, run: str | None, names: Sequence[object], option: str) -> Flags:
    """The rows of the runs or wells that an option names."""
    columns = [name for name in (run, match_name(table.columns, "well") or guess_run(table)) if name]
    if not columns:
        raise InputError(f"{option} names runs, so say which column holds them with --run.")
    spelt = [pd.Series(labels(table, column)) for column in columns]
    known = {plain(label): label for each in reversed(spelt) for label in each.unique()}
    for name in names:
        if plain(name) not in known:
            raise unknown("run", name, known.values())
    wanted = [known[plain(name)] for name in names]
    return np.any([each.isin(wanted).to_numpy() for each in spelt], axis=0)


def exclude_runs(
    table: pd.DataFrame, run: str | None, names: Sequence[object]
) -> tuple[pd.DataFrame, list[str]]:
    """The table without those runs or wells, and a note for the report."""
    if not names:
        return table, []
    dropped = named_runs(table, run, names, "--exclude")
    if dropped.all():
        raise InputError("--exclude leaves no rows. Exclude fewer runs.")
    return table[~dropped].reset_index(drop=True), [f"Excluded: {listed(names, 200)} ({dropped.sum()} rows)."]
