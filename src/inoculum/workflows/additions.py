"""New experiments made ready for a saved regression, and that model made ready for their levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError, listed
from inoculum.models.formula import Formula
from inoculum.models.regression import Regression, Response, Training
from inoculum.models.samples import distinct_rows
from inoculum.models.tracing import trace
from inoculum.tables.columns import find_column, group_codes, labels, match_name, plain
from inoculum.tables.encoding import MOST_LEVELS, Category, Encoding, Input
from inoculum.tables.roles import Roles, exclude_runs
from inoculum.tables.targets import read_target
from inoculum.workflows.study import with_settings_repeated


@dataclass(frozen=True)
class Addition:
    """One target's new rows, in modelled units."""

    raw: Floats
    y: Floats
    side: Array
    group: Integers  # the held-out unit
    runs: Array


def _with_new_levels(each: Input, table: pd.DataFrame) -> Input:
    if not isinstance(each, Category):
        return each
    new = {plain(level): level for level in labels(table, each.name)[each.codes(table) == -1][::-1]}
    if len(each.levels) + len(new) > MOST_LEVELS:
        raise InputError(f"'{each.name}' would have over {MOST_LEVELS} labels. Check that column.")
    return each.model_copy(update={"levels": (*each.levels, *sorted(new.values()))})


def _spread(raw: Floats, columns: Integers, width: int) -> Floats:
    wide = np.zeros((len(raw), width))
    wide[:, columns] = raw
    return wide


def widened(response: Response, columns: Integers, width: int, new: Floats) -> Response:
    """The same model on a raw matrix of `width` columns, of which `columns` are its own."""

    def wider(formula: Formula) -> Formula:
        return trace(lambda raw: {name: formula(raw[:, columns], name) for name in formula.outputs}, width)

    members = tuple(each.model_copy(update={"formula": wider(each.formula)}) for each in response.members)
    training = response.training.model_copy(update={"raw": _spread(response.training.raw, columns, width)})
    passed = {"floor": (new < 0).any(), "ceiling": (new > 100).any()}
    target = response.target.model_copy(update={bound: None for bound, each in passed.items() if each})
    return response.model_copy(update={"members": members, "training": training, "target": target})


def _already_known(old: Training, old_raw: Floats, raw: Floats, y: Floats, run: Integers) -> Flags:
    """Rows that the model was trained on, as when a growing sheet is given whole.

    The model keeps means of replicates, so the first rows at a setting must add up to what it has there.
    """
    key = distinct_rows(np.vstack([old_raw, raw]))[1]
    old_key, key, keys = key[: len(old_raw)], key[len(old_raw) :], key.max() + 1
    count = np.bincount(old_key, old.count, keys)
    first = pd.Series(key).groupby(key).cumcount().to_numpy() < count[key]
    same = np.isclose(
        np.bincount(key, y * first, keys), np.bincount(old_key, old.y * old.count, keys), 1e-9, 0
    )
    met = first & (same & (np.bincount(key, first, keys) == count))[key]
    # One reading can agree by chance, so its whole run must.
    agreeing, compared, size = np.bincount(run, met), np.bincount(run, first), np.bincount(run)
    return np.asarray(met & ((agreeing == compared) & (agreeing >= np.minimum(size, 3)))[run])


def _groups(by_run: bool, conditions: Integers, runs: Integers | None) -> Integers:
    """Whole conditions, unless the model goes by runs or a run has several. Unnamed runs are one group."""
    if runs is None:
        return np.zeros(len(conditions), np.int64) if by_run else conditions
    moving = len(distinct_rows(np.column_stack([runs, conditions]))[0]) > len(np.unique(runs))
    return runs if by_run or moving else conditions


def _growth(old: Encoding, new: Encoding) -> list[str]:
    notes = []
    for before, after in zip(old.inputs, new.inputs, strict=True):
        if isinstance(before, Category) and isinstance(after, Category):
            if levels := after.levels[len(before.levels) :]:
                notes.append(f"New to the model: {after.name} {listed(levels)}.")
        elif not (isinstance(before, Category) or isinstance(after, Category)) and (
            (before.low, before.high) != (after.low, after.high)
        ):
            notes.append(
                f"The tested range of '{after.title}' was {before.low:g} to {before.high:g}, "
                f"and is now {after.low:g} to {after.high:g}."
            )
    return notes


def additions(
    model: Regression, table: pd.DataFrame, exclude: Sequence[str]
) -> tuple[Encoding, Integers, list[Addition], list[str]]:
    """The grown encoding, where the old raw columns lie in it, each target's new rows, and notes."""
    old, notes = model.encoding, list(table.attrs.get("notes", ()))
    run = match_name(table.columns, old.run) if old.run else None
    table, excluded = exclude_runs(table, run, exclude)
    names = tuple(find_column(table, each.name) for each in old.inputs if each.name != old.time)
    table = with_settings_repeated(table, Roles((), names, None, run))
    readings = [read_target(table, each.target) for each in model.responses]
    notes += [*excluded, *(note for each in readings for note in each.notes)]
    usable = ~np.isnan(old.filled(old.raw(table)).sum(axis=1))
    usable &= ~np.isnan([each.values for each in readings]).all(axis=0)
    if not usable.any():
        raise InputError("No row has both a reading and all of the model's inputs. Fill them in.")
    if not usable.all():
        notes.append(f"{(~usable).sum()} row(s) lack an input or a reading, and are left out.")
    inputs = tuple(_with_new_levels(each, table[usable]) for each in old.inputs)
    encoding = old.model_copy(update={"inputs": inputs})
    starts = [new.start - own.start for own, new in zip(old.places, encoding.places, strict=True)]
    columns = np.concatenate([np.r_[own] + shift for own, shift in zip(old.places, starts, strict=True)])
    raw = encoding.filled(encoding.raw(table))
    conditions = distinct_rows(raw[:, encoding.condition_columns])[1]
    runs = group_codes(table, [run]) if run else None
    titles = labels(table, run) if run else np.array([f"condition {each + 1}" for each in conditions], object)
    added, seen = [], []
    for response, each in zip(model.responses, readings, strict=True):
        rows = np.flatnonzero(usable & ~np.isnan(each.values))
        seen.append(_spread(response.training.raw, columns, encoding.width))
        own = (conditions if runs is None else runs)[rows]
        known = _already_known(response.training, seen[-1], raw[rows], each.values[rows], own)
        if known.any():
            notes.append(f"{known.sum()} reading(s) of '{each.target.name}' are in the model already.")
        rows = rows[~known]
        by_run = old.series or response.validation.unit == "run"
        group = _groups(by_run, conditions[rows], None if runs is None else runs[rows])
        added.append(Addition(raw[rows], each.values[rows], each.side[rows], group, titles[rows]))
    if not any(len(each.y) for each in added):
        raise InputError("The model was trained on all these rows already. Give it new experiments.")
    encoding = encoding.fitted_to(np.vstack([*seen, *(each.raw for each in added)]))
    return encoding, columns, added, notes + _growth(old, encoding)
