"""Plate keys and blanks."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags
from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import labels, match_name, plain
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.words import is_measure, is_medium, well_name
from inoculum.tables.units import names_time

_NAMING = ("well", "sample", "replicate", "condition")
_TURBID = "They start above most other wells, so name only the clean ones with --blank."


def _names(table: pd.DataFrame, column: str) -> pd.Index:
    codes, distinct = pd.factorize(labels(table, column))
    return pd.Index([well_name(each) for each in distinct], dtype=object).take(codes)


def with_layout(table: pd.DataFrame, key: pd.DataFrame, context: Context) -> pd.DataFrame:
    """The table with the key's columns, for the wells that the key lists."""
    on = _matched_columns(table, key)
    mine, theirs = on[0]
    key = key[_names(key, theirs) != ""].drop_duplicates()
    index = pd.MultiIndex.from_arrays([_names(key, name) for _, name in on])
    if index.has_duplicates:
        raise InputError(
            f"The layout lists '{index[index.duplicated()][0][0]}' more than once. Keep one "
            "row for each well."
        )
    rows = index.get_indexer(pd.MultiIndex.from_arrays([_names(table, own) for own, _ in on]))
    if (rows < 0).all():
        raise InputError(
            f"The layout's '{on[-1][1]}' does not match the data's '{on[-1][0]}'. Spell them alike."
        )
    if (rows < 0).any():
        context.notes.append(
            f"Left out what the layout does not list: {listed(dict.fromkeys(labels(table, mine)[rows < 0]))}."
        )
    table = table[rows >= 0].reset_index(drop=True)
    added = key.drop(columns=[name for _, name in on]).iloc[rows[rows >= 0]].reset_index(drop=True)
    added = added.rename(columns=lambda name: f"layout {name}" if match_name(table.columns, name) else name)
    context.notes.append(f"Joined the layout by '{mine}', adding {listed(added.columns)}.")
    context.units |= {name: unit for name, unit in key.attrs["units"].items() if name in added}
    context.faults |= {name: f"In the layout: {fault}" for name, fault in key.attrs.get("faults", {}).items()}
    at = list(table.columns).index(mine) + 1
    return pd.concat([table.iloc[:, :at], added, table.iloc[:, at:]], axis="columns")


def _matched_columns(table: pd.DataFrame, key: pd.DataFrame) -> list[tuple[str, str]]:
    """The data's column and the key's that name the wells, and those that name the plate if wells recur."""
    keyed = {name: _names(key, name) for name in key.columns[:20]}
    ours = [name for name in table.columns if table[name].dtype.kind in "Oi" and not names_time(name)]
    likely = [name for name in ours if plain(name) in _NAMING or match_name(keyed, name)]
    found = {name: set(_names(table, name).unique()) - {""} for name in likely or ours[:5]}
    shared = {
        (mine, theirs): len(found[mine] & set(keyed[theirs].unique())) for mine in found for theirs in keyed
    }
    if not any(shared.values()):
        raise InputError(
            f"No column of the layout ({listed(key.columns)}) names the wells or samples of the data. "
            "Give it a column 'well' that spells them as the data do."
        )
    mine, theirs = max(
        filter(shared.get, shared), key=lambda pair: (plain(pair[1]).startswith("well"), shared[pair])
    )
    if not keyed[theirs][keyed[theirs] != ""].has_duplicates:
        return [(mine, theirs)]
    plates = [
        (own, name)
        for name in keyed
        for own in table.columns
        if name != theirs
        and (plain(own) == plain(name) or (plain(name) == "plate" and own in ("sheet", "block")))
    ]
    return [(mine, theirs), *plates[:1]]


def _too_turbid(table: pd.DataFrame, blank: Flags, readings: tuple[str, ...]) -> bool:
    """Whether the blanks start clearly above most of the wells that they would be subtracted from."""
    if not (well := match_name(table.columns, "well")) or table[readings[0]].dtype.kind not in "if":
        return False
    blanks, others = (table[readings[0]][rows].groupby(table[well][rows]).first() for rows in (blank, ~blank))
    return bool(blanks.mean() - others.median() > 0.05 * abs(others.median()))


def with_blanks_noted(table: pd.DataFrame, readings: tuple[str, ...], context: Context) -> pd.DataFrame:
    """Wells labelled as blanks stay in. If they are fit to subtract, `attrs["blank"]` holds their label."""
    if not readings or not match_name(table.columns, "well"):
        return table
    texts = [name for name in table.columns if table[name].dtype.kind == "O"]
    found = [
        (name, each) for name in texts for each in table[name].dropna().unique() if plain(each) == "blank"
    ]
    if not found:
        return table
    column, label = found[0]
    said = f"The wells labelled '{label}' are not subtracted"
    if _too_turbid(table, (table[column] == label).to_numpy(), readings):
        context.notes.append(f"{said}. {_TURBID}")
    else:
        context.notes.append(f"{said}, which lowers growth rates. Name them with --blank.")
        table.attrs["blank"] = label
    return table


def without_blanks(
    table: pd.DataFrame, blanks: list[str], readings: tuple[str, ...], context: Context
) -> pd.DataFrame:
    """Readings less the mean of the blanks at the same time, on the same plate and in the same medium."""
    readings = readings or tuple(
        name for name in table.columns if is_measure(name) and table[name].dtype.kind in "if"
    )
    if not readings:
        raise InputError("--blank found no column of readings. Name that column od, absorbance or value.")
    naming = [
        _names(table, name)
        for name in table.columns
        if table[name].dtype.kind == "O" or plain(name) == "well"
    ]
    blank = np.zeros(len(table), bool)
    for wanted in blanks:
        rows = [names == well_name(wanted) for names in naming]
        if not np.any(rows):
            raise InputError(
                f"No well or label is '{wanted}'. Give --blank a well, or a label from --layout."
            )
        blank |= np.any(rows, 0)
    time = [name for name in table.columns if names_time(name)][:1]
    plates = [name for name in table.columns if plain(name) in ("sheet", "block", "plate")]
    media = [
        name for name in table.columns if is_medium(name) and set(table[name]) == set(table[name][blank])
    ]
    groups = [table[name] for name in (*time, *plates, *media)] or [pd.Series(0, table.index)]
    levels = (
        table[list(readings)]
        .where(pd.Series(blank, table.index), axis="index")
        .groupby(groups, dropna=False)
        .transform("mean")
    )
    if (unmatched := levels.isna().all(axis="columns") & table[readings[0]].notna()).any():
        at = ", ".join(f"{name} {table[name][unmatched].iloc[0]}" for name in (*time, *plates))
        raise InputError(
            f"There is no blank reading for {at}. Give --blank wells that were read with the others."
        )
    turbid = _too_turbid(table, blank, readings)
    table = table.assign(**{name: (table[name] - levels[name]).round(12) for name in readings})
    context.notes.append(
        f"Subtracted the mean of the blanks ({listed(blanks)}) from {listed(readings)}, and "
        f"left the blanks out.{f' {_TURBID}' * turbid}"
    )
    return table[~blank].reset_index(drop=True)
