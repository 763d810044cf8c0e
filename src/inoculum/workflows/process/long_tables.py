"""Telling a long table, with a row for each state at each time, from one with a column for each state."""

import re
from dataclasses import replace

import pandas as pd

from inoculum.common.errors import InputError, listed
from inoculum.models.process.stacking import Stacking
from inoculum.tables.columns import (
    constant_within,
    find_column,
    header_words,
    holds_numbers,
    labels,
    match_name,
    plain,
)
from inoculum.tables.guessing import guess_time
from inoculum.tables.roles import Roles, assign_roles
from inoculum.workflows.request import FitRequest

_SPECIES = re.compile(r"(species|organism|microbe|taxon|strain|isolate|population)( name)?")
_STATE = re.compile(r"(variable|state|analyte|compound|metabolite|measurement|component)( name)?")


def _levels(table: pd.DataFrame, column: str) -> tuple[str, ...]:
    """Each label once, as it is first spelt."""
    spellings: dict[str, str] = {}
    for each in filter(None, pd.unique(labels(table, column))):
        spellings.setdefault(plain(each), each)
    return tuple(spellings.values())


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if not holds_numbers(table, name)]


def _value_column(table: pd.DataFrame, request: FitRequest, label: str) -> str:
    named = [
        find_column(table, name) for name in (*(request.inputs or ()), request.time, request.run) if name
    ]
    free = [name for name in table.columns if name not in named and holds_numbers(table, name)]
    time = None if request.time else guess_time(table, free)
    run = find_column(table, request.run) if request.run else None
    found = [name for name in free if name != time and not (run and constant_within(table, name, run))]
    if len(found) != 1:
        raise InputError(
            f"The states are labels in '{label}', but it is not clear which column holds their values. "
            "Give that column alone as --states."
        )
    return found[0]


def _label_column(table: pd.DataFrame, roles: Roles, request: FitRequest) -> str | None:
    """One whose labels differ between the rows of a sample, which are then no replicates."""
    sample = [name for name in (roles.run, roles.time) if name]
    for name in _text_columns(table) if roles.time else ():
        likely = _SPECIES.fullmatch(header_words(name)) or _STATE.fullmatch(header_words(name))
        named = request.inputs is not None and name in roles.inputs
        if (likely or named) and name not in sample and table.groupby(sample)[name].nunique().max() > 1:
            return name
    return None


def unstacked(table: pd.DataFrame, request: FitRequest) -> tuple[Roles, Stacking | None]:
    """The columns' roles. In a long table, `--states` names either some labels or the column of values."""
    label, states = None, request.states
    if not any(match_name(table.columns, name) for name in states):
        columns = (
            column
            for column in _text_columns(table)
            if set(map(plain, states)) <= set(map(plain, _levels(table, column)))
        )
        if label := next(columns, None):
            states = (_value_column(table, request, label),)
    roles = assign_roles(table, states, request.inputs, request.time, request.run)
    wanted = request.states if label else None
    if len(roles.targets) > 1 or not (label := label or _label_column(table, roles, request)):
        return roles, None
    levels = _levels(table, label)
    if clash := [name for name in levels if match_name(table.columns, name)]:
        raise InputError(f"{listed(clash)} is both a column and a label in '{label}'. Rename one of them.")
    names = tuple(dict.fromkeys(match_name(levels, name) or name for name in wanted or levels))
    species = bool(_SPECIES.fullmatch(header_words(label)))
    inputs = tuple(name for name in roles.inputs if name != label)
    stacking = Stacking(label=label, value=roles.targets[0], levels=levels, species=species)
    return replace(roles, targets=names, inputs=inputs), stacking
