"""Which column plays which part: as the user says, or else as guessed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Integers
from inoculum.common.errors import InputError, listed, unknown
from inoculum.tables.censoring import flag_columns
from inoculum.tables.columns import (
    find_column,
    holds_numbers,
    labels,
    match_name,
    plain,
)
from inoculum.tables.guessing import guess_run, guess_time, is_run, moving_columns, passed_over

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
    if names is None:
        return ()
    return tuple(map(str, names if isinstance(names, Iterable) and not isinstance(names, str) else [names]))


def _find_run(table: pd.DataFrame, taken: list[str], columns: Sequence[str], time: str | None) -> str | None:
    run = guess_run(table, taken)
    if run is None or is_run(table, run, columns, time):
        return run
    return _find_run(table, [*taken, run], columns, time)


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
    taken = {*found, time, run, *flag_columns(table)}
    free = [name for name in table.columns if name not in taken]
    notes = []
    # Left as an ordinary input, time would let points of one curve sit on both sides of a split.
    if time is None and (time := guess_time(table, free if inputs is None else given)):
        notes.append(f"'{time}' is taken as the time.")
    named_run, reasons = run, {}
    if run is None and time:
        run = _find_run(table, [*found, *given, time], free if inputs is None else given, time)
    if inputs is None:
        free = [name for name in free if name not in (time, run)]
        reasons = passed_over(table, free, found, time, run)
        given = [find_column(table, name) for name in free if name not in reasons]
    if run is None and not time:
        run = _find_run(table, [*found, *given], given, None)
    if run and not named_run:
        notes.append(f"'{run}' is taken as the run.")
    if inputs is None:
        notes.append(f"Inputs chosen: {listed(given, 60) or 'none'}. Name others with --inputs.")
    if unused := [f"'{name}' ({why})" for name, why in reasons.items() if name != run]:
        notes.append(f"Not used: {', '.join(unused)}.")
    return Roles(found, tuple(name for name in given if name != time), time, run, tuple(notes))


def condition_codes(table: pd.DataFrame, roles: Roles) -> Integers:
    """A number for each row's condition, in order of the settings. No curve is in two conditions."""
    unnamed = roles.time if roles.run is None else None
    moving = moving_columns(table, roles.inputs, unnamed, None) if unnamed else []
    settings = {
        name: table[name] if holds_numbers(table, name) else table[name].map(plain, na_action="ignore")
        for name in roles.inputs
        if name not in moving
    }
    if settings:
        return np.asarray(pd.DataFrame(settings).groupby(list(settings), dropna=False).ngroup(), np.int64)
    if unnamed and moving:
        # With no setting to tell curves apart, a new one begins where the clock goes back.
        return np.cumsum(table[unnamed].lt(table[unnamed].shift()).to_numpy(), dtype=np.int64)
    return np.zeros(len(table), np.int64)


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
    return np.asarray(np.any([each.isin(wanted).to_numpy() for each in spelt], axis=0))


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
