"""A table made ready for regression: roles, usable rows, and the unit that is held out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError
from inoculum.models.file import data_hash
from inoculum.models.samples import Samples
from inoculum.scoring.splits import (
    Split,
    folds_for_table,
    forward_splits,
    grouped_splits,
    single_split,
    time_blocks,
)
from inoculum.tables.columns import constant_within, group_codes, labels
from inoculum.tables.encoding import Encoding, Numeric, describe_input
from inoculum.tables.roles import Roles, assign_roles, condition_codes, exclude_runs, named_runs
from inoculum.tables.targets import Readings, describe_target, read_target
from inoculum.tables.times import elapsed
from inoculum.tables.units import parse_time_unit
from inoculum.workflows.lags import with_lagged_inputs
from inoculum.workflows.request import FitRequest

_PERIODS = 12
_MOST_LEFT_OUT_SINGLY = 200
_SMALL_TABLE = 200
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Study:
    """`table`, `raw`, `group`, `runs`, `named` and each of `readings` have the same rows."""

    request: FitRequest
    table: pd.DataFrame
    encoding: Encoding
    raw: Floats
    readings: tuple[Readings, ...]
    unit: str  # "condition", "run", "row" or "period"
    group: Integers
    runs: Array  # each row's run, or else its condition, by name
    named: Flags  # rows of the runs that the user holds out
    optimistic: bool
    data_hash: str
    notes: tuple[str, ...]

    def samples(self, readings: Readings) -> tuple[Samples, Integers, Integers]:
        """One target's samples, the rows that have it, and which sample each of those became."""
        rows = np.flatnonzero(~np.isnan(readings.values))
        parts = self.raw[rows], readings.values[rows], readings.side[rows], self.group[rows]
        samples, number = Samples.collect(self.encoding, readings.target, *parts)
        count, fewest = len(np.unique(samples.group)), 4 if self.encoding.time_column is None else 2
        if count < fewest or len(samples.y) < 4:
            advice = " For a single curve, use `inoculum curves`." if self.encoding.time else ""
            raise InputError(
                f"There are too few experiments to validate a model of '{readings.target.name}': "
                f"{count} {self.unit}(s) with {len(rows)} rows. At least {max(fewest, count + 1)} are "
                "needed, "
                f"since some must be held out.{advice}"
            )
        return samples, rows, number

    def splits(self, samples: Samples) -> list[Split]:
        group, seed = samples.group, self.request.seed
        if self.unit == "period":
            return forward_splits(group)
        # By the category with the most levels, so that none of them lands whole in one fold.
        places = [place for place, _ in self.encoding.categories]
        widest = max(places, key=lambda each: each.stop - each.start, default=None)
        strata = samples.raw[:, widest].argmax(axis=1) if widest else None
        if self.named.any():
            test = np.isin(group, self.group[self.named])
            if not test.any() or test.all():
                raise InputError("--hold-out must leave rows both to train on and to test. Name other runs.")
            return single_split(group, test, seed, strata)
        if self.request.validation == "leave-one-out":
            return self._singly(group, strata)
        # A deep network is never cheap to fit, however few the rows.
        if self.encoding.time is None and len(group) <= _SMALL_TABLE and self.request.model != "deep":
            return grouped_splits(group, seed, strata, folds_for_table(len(np.unique(group))))
        return grouped_splits(group, seed, strata)

    def _singly(self, group: Integers, strata: Array | None) -> list[Split]:
        if len(group) > _MOST_LEFT_OUT_SINGLY:
            raise InputError(
                f"Leave-one-out is offered for up to {_MOST_LEFT_OUT_SINGLY} rows, and there are "
                f"{len(group)}. "
                "Use --validation rows."
            )
        return [single_split(group, group == each, self.request.seed, strata)[0] for each in np.unique(group)]


def _is_series(table: pd.DataFrame, roles: Roles) -> bool:
    """One long log, as opposed to curves or a design in which time is a factor."""
    if not (roles.time and roles.inputs) or (roles.run and table[roles.run].nunique() > 1):
        return False
    time = table[roles.time].dropna()
    dated, unrepeated = time.dtype.kind == "M", time.nunique() > 0.8 * len(time)
    moving = len(np.unique(group_codes(table, roles.inputs))) > len(table) / 4
    if dated:
        # A plant may be sampled twice a day, or run at a few set points.
        logged = moving or (unrepeated and group_codes(table, roles.inputs).any())
    else:
        logged = moving and unrepeated and (time.is_monotonic_increasing or time.is_monotonic_decreasing)
    return bool(logged and time.nunique() >= (_PERIODS if moving else 2 * _PERIODS))


def _encoding(table: pd.DataFrame, roles: Roles, declared_unit: str | None) -> Encoding:
    inputs = [describe_input(table, name) for name in roles.inputs]
    series, unit = _is_series(table, roles), parse_time_unit(declared_unit) if declared_unit else None
    if roles.time:
        unit = elapsed(table, roles.time, roles.run, unit)[1] or unit
        inputs += [] if series else [Numeric(name=roles.time, unit=unit, low=0.0, high=0.0, median=0.0)]
    if not inputs:
        raise InputError("No column can serve as an input. Name some with --inputs.")
    encoding = Encoding(inputs=tuple(inputs), time=roles.time, time_unit=unit, run=roles.run, series=series)
    if encoding.width * len(table) > _MOST_CELLS:
        raise InputError(
            f"{len(table)} rows × {encoding.width} inputs and levels is past the limit of {_MOST_CELLS:,} "
            "values. Use fewer inputs, or thin the rows."
        )
    return encoding


def with_settings_repeated(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A setting that is written once for a run holds for all its rows."""
    if not roles.run:
        return table
    gappy = [
        name for name in roles.inputs if table[name].isna().any() and constant_within(table, name, roles.run)
    ]
    runs = table.groupby(roles.run)
    return table.assign(**{name: table[name].fillna(runs[name].transform("first")) for name in gappy})


def _held_out_unit(
    table: pd.DataFrame, roles: Roles, encoding: Encoding, kind: str
) -> tuple[str, Integers, bool]:
    """The unit's name, each row's group, and whether a safer unit was passed over."""
    if encoding.series and kind == "auto":
        return "period", time_blocks(encoding.times(table), _PERIODS), False
    conditions = condition_codes(table, roles)
    if kind in ("rows", "leave-one-out"):
        related = roles.time is not None or conditions.max() + 1 < len(table)
        return "row", np.arange(len(table)), related
    if not roles.run:
        if kind == "runs":
            raise InputError("--validation runs needs the column that names the runs. Give it with --run.")
        return "condition", conditions, False
    runs = group_codes(table, [roles.run])
    by_condition = conditions.any() and all(constant_within(table, name, roles.run) for name in roles.inputs)
    if by_condition and kind == "auto":
        return "condition", conditions, False
    return "run", runs, bool(by_condition and conditions.max() < runs.max())


def _run_names(table: pd.DataFrame, roles: Roles) -> Array:
    if roles.run:
        return labels(table, roles.run)
    first, number = np.unique(group_codes(table, roles.inputs), return_index=True, return_inverse=True)[1:]
    settings = [labels(table.iloc[first], name) for name in roles.inputs[:4]]
    return np.array([", ".join(each) for each in zip(*settings, strict=True)] or ["all"], object)[number]


def _check_target(readings: Readings, encoding: Encoding, raw: Floats) -> None:
    name, known = readings.target.name, ~np.isnan(readings.values)
    values = readings.values[known]
    if not len(values):
        raise InputError(
            f"'{name}' has no values in rows with all their inputs. Fill it in, or use fewer inputs."
        )
    if values.min() == values.max():
        constant = readings.target.restored(values[0])
        raise InputError(f"'{name}' is constant ({constant:g} in every row), so there is nothing to model.")
    for column, each in encoding.numeric.items():
        if np.allclose(raw[known, column], readings.target.restored(values), rtol=1e-9, atol=0):
            raise InputError(f"'{each.name}' is a copy of the target '{name}'. Leave it out of --inputs.")


def _with_lags(study: Study, whole: pd.DataFrame, kept: Flags) -> Study:
    """Lags are chosen on the rows before the first held-out stretch, so no tested row has a say in them.

    `whole` is the log with its unusable rows, whose inputs still count as earlier values.
    """
    encoding, furthest = study.encoding, study.request.options.lags
    if study.unit != "period" or not encoding.numeric:
        if furthest:
            raise InputError("--lags is for one long log of numeric inputs, with a --time and no --run.")
        return study
    blocks = [study.samples(each)[0].group for each in study.readings]
    early = study.group < min(each[forward_splits(each)[0].test].min() for each in blocks)
    targets = np.full((len(study.readings), len(whole)), np.nan)
    targets[:, kept] = np.where(early, [each.values for each in study.readings], np.nan)
    encoding, notes = with_lagged_inputs(encoding, whole, targets, furthest)
    raw = encoding.raw(whole)[kept]
    return replace(study, encoding=encoding.fitted_to(raw), raw=raw, notes=(*study.notes, *notes))


def prepare(table: pd.DataFrame, request: FitRequest) -> Study:
    notes = list(table.attrs.get("notes", ()))
    roles = assign_roles(table, request.targets, request.inputs, request.time, request.run)
    table, excluded = exclude_runs(table, roles.run, request.exclude)
    table = with_settings_repeated(table, roles)
    encoding = _encoding(table, roles, request.time_unit)
    raw = encoding.raw(table)
    readings = [read_target(table, describe_target(table, name, request.scale)) for name in roles.targets]
    notes += [*roles.notes, *excluded, *(note for each in readings for note in each.notes)]
    usable = ~np.isnan(encoding.times(table) if encoding.series else raw.sum(axis=1))
    if not usable.all():
        notes.append(f"{(~usable).sum()} row(s) lack an input or the time, and are left out.")
    if encoding.series and (gaps := np.isnan(raw[usable]).sum()):
        notes.append(f"{gaps} gap(s) in the inputs are filled with medians of the training part.")
    for each in readings:
        if gaps := np.isnan(each.values[usable]).sum():
            notes.append(f"{gaps} row(s) have no '{each.target.name}', and are left out of its model.")
    usable &= ~np.isnan([each.values for each in readings]).all(axis=0)
    readings = [Readings(each.target, each.values[usable], each.side[usable], ()) for each in readings]
    whole, table, raw = table, table[usable].reset_index(drop=True), raw[usable]
    for each in readings:
        _check_target(each, encoding, raw)
    encoding = encoding.fitted_to(raw)
    notes += [
        f"'{each.name}' is {each.low:g} throughout, so the model cannot learn its effect."
        for each in encoding.numeric.values()
        if each.low == each.high
    ]
    unit, group, optimistic = _held_out_unit(table, roles, encoding, request.validation)
    named = np.zeros(len(table), bool)
    if request.hold_out:
        named = named_runs(table, roles.run, request.hold_out, "--hold-out")
        if (np.isin(group, group[named]) & ~named).any():
            notes.append("Replicates of the held-out runs' conditions are held out with them.")
    used = table[[name for name in (*roles.targets, *roles.inputs, roles.time, roles.run) if name]]
    runs = _run_names(table, roles)
    study = Study(
        request,
        table,
        encoding,
        raw,
        tuple(readings),
        unit,
        group,
        runs,
        named,
        optimistic,
        data_hash(used),
        tuple(notes),
    )
    return _with_lags(study, whole, usable)
