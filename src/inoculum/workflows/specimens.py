"""A table made ready for a classifier: its inputs, its classes, and the unit that is held out."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inoculum.common.arrays import Flags, Integers
from inoculum.common.errors import InputError, listed
from inoculum.models.classifier import answerable, raw_matrix
from inoculum.models.classifiers.cases import Cases
from inoculum.models.file import data_hash
from inoculum.models.samples import distinct_rows
from inoculum.scoring.splits import Split, grouped_splits, single_split
from inoculum.tables.assays import Assay, assay_columns, decode_profiles, describe_assay, profile_column
from inoculum.tables.columns import find_column, group_codes, holds_numbers, labels
from inoculum.tables.encoding import Encoding, Numeric, describe_input
from inoculum.tables.guessing import guess_run
from inoculum.tables.reactions import is_familiar, tidied
from inoculum.tables.roles import Roles, assign_roles, exclude_runs, named_runs
from inoculum.workflows.request import FitRequest

_STRAIN = re.compile(r"(?:strain|isolate)(?: ?(?:id|no\.?|nr|number|name|code))?")
_TAXON = re.compile(r"tax(?:on|a)|(?:sub)?species|genus|family|organism|identification|name")
_MOST_CLASSES, _MOST_COLUMNS, _MOST_SCORES = 500, 500, 2_000_000
_MOST_REPEATS = 4  # a run with more rows of one class than this holds several strains


@dataclass(frozen=True)
class Specimens:
    """`table`, `cases` and `named` have the same rows."""

    table: pd.DataFrame
    target: str
    classes: tuple[str, ...]
    assays: tuple[Assay, ...]
    cases: Cases
    unit: str
    named: Flags  # rows of the runs that the user holds out
    optimistic: bool
    data_hash: str
    notes: tuple[str, ...]

    def splits(self, seed: int) -> list[Split]:
        if not self.named.any():
            return grouped_splits(self.cases.group, seed, self.cases.label)
        if self.named.all():
            raise InputError("--hold-out must leave rows to train on. Name fewer runs.")
        return single_split(self.cases.group, self.named, seed, self.cases.label)


def _roles(table: pd.DataFrame, request: FitRequest) -> tuple[pd.DataFrame, Roles]:
    """The table with any profile numbers decoded, and its columns' parts."""
    inputs, notes = request.inputs and [find_column(table, name) for name in request.inputs], []
    if (profiles := profile_column(table)) and (inputs is None or profiles in inputs):
        signs = decode_profiles(table, profiles)
        table = table.drop(columns=profiles).assign(**{str(name): signs[name] for name in signs})
        inputs = inputs and [*(name for name in inputs if name != profiles), *signs]
        notes.append(f"'{profiles}' is read as API 20E profile numbers.")
    target, run = find_column(table, request.targets[0]), request.run
    free = [name for name in table.columns if name != target and name not in (inputs or ())]
    tests = [name for name in inputs or free if describe_assay(table, name)]
    kit = 2 * len(tests) > len(inputs or free)
    strain = next((name for name in free if _STRAIN.fullmatch(tidied(name))), None) if kit else None
    if run is None and (run := strain or guess_run(table, [target, *(inputs or ())])):
        notes.append(f"Rows with the same '{run}' are held out together.")
    if inputs is None and kit:
        inputs, said = _kit_inputs(table, target, run, tests)
        notes += said
    roles = assign_roles(table, target, inputs, request.time, run)
    timed = (*roles.inputs, *([roles.time] if roles.time else []))
    return table, replace(roles, inputs=timed, notes=(*notes, *roles.notes))


def _kit_inputs(
    table: pd.DataFrame, target: str, run: str | None, tests: list[str]
) -> tuple[list[str], list[str]]:
    """Every test, even one seldom done or never positive, and what else would be chosen for any model."""
    free = [name for name in table.columns if name not in (target, run)]
    # Another rank of the name is known only once the isolate has been identified.
    ranks = [name for name in free if _TAXON.fullmatch(tidied(name))]
    sure = [name for name in tests if is_familiar(name) or not holds_numbers(table, name)]
    others = assign_roles(table.drop(columns=[*ranks, *({*sure} - {run})]), target, None, None, run).inputs
    chosen = [name for name in free if name in (*sure, *others) and name not in ranks]
    unused = [name for name in free if name not in chosen]
    notes = [f"Inputs chosen: {listed(chosen, 60)}. Name others with --inputs."]
    return chosen, notes + [f"Not used: {listed(unused)}."] * bool(unused)


def _encoding(table: pd.DataFrame, roles: Roles) -> tuple[Encoding, list[Assay]]:
    assays = [assay for name in roles.inputs if (assay := describe_assay(table, name))]
    if 2 * len(assays) <= len(roles.inputs):
        # Among conditions, a column of 0 and 1 is a setting like any other.
        assays = [each for each in assays if not holds_numbers(table, each.name)]
    tests = [Numeric(name=name, low=0.0, high=1.0, median=0.0) for name in assay_columns(assays)]
    others = [
        describe_input(table, name) for name in roles.inputs if name not in {each.name for each in assays}
    ]
    if not tests + others:
        raise InputError("No column can serve as an input. Name some with --inputs.")
    return Encoding(inputs=(*tests, *others), run=roles.run), assays


def _classes(table: pd.DataFrame, target: str, width: int) -> tuple[tuple[str, ...], Integers]:
    label, classes = pd.factorize(labels(table, target), sort=True)
    if len(classes) < 2:
        raise InputError(
            f"'{target}' needs two classes or more in rows that have inputs, and has {len(classes)}."
        )
    if len(classes) > _MOST_CLASSES or width > _MOST_COLUMNS or len(classes) * len(table) > _MOST_SCORES:
        raise InputError(
            f"{len(table)} rows, {len(classes)} classes of '{target}' and {width} inputs and levels are past "
            f"the limits: {_MOST_CLASSES} classes, {_MOST_COLUMNS} inputs, and {_MOST_SCORES:,} for rows × "
            "classes. Use fewer, or check that the target is meant to be classes."
        )
    return tuple(classes), label


def _groups(table: pd.DataFrame, roles: Roles, cases: Cases, kind: str) -> tuple[str, Integers]:
    """The safe unit to hold out, and each row's."""
    rows = np.arange(len(table))
    if roles.run:
        names = labels(table, roles.run)
        group = np.where(names == "", len(table) + rows, pd.factorize(names)[0])
        return "strain" if cases.kit else "run", group
    if kind == "runs":
        raise InputError("--validation runs needs the column that names the runs. Give it with --run.")
    if cases.kit:
        return "row", rows
    # Readings of one condition at several times belong together.
    return "condition", group_codes(
        table, [name for name in roles.inputs if name != roles.time] or roles.inputs
    )


def gather(table: pd.DataFrame, request: FitRequest) -> Specimens:
    if request.validation == "leave-one-out":
        raise InputError("A classifier is not validated one row at a time. Use --validation rows.")
    table, roles = _roles(table, request)
    table, excluded = exclude_runs(table, roles.run, request.exclude)
    target, notes = roles.targets[0], [*table.attrs.get("notes", ()), *roles.notes, *excluded]
    encoding, assays = _encoding(table, roles)
    raw = raw_matrix(encoding, assays, table, {each.name: each.name for each in assays})
    tests = len(assay_columns(assays))
    usable = answerable(encoding, tests, raw) & (labels(table, target) != "")
    if not usable.all():
        notes.append(f"{(~usable).sum()} row(s) lack '{target}' or their inputs, and are left out.")
    table, raw = table[usable].reset_index(drop=True), raw[usable]
    classes, label = _classes(table, target, encoding.width)
    rows = np.arange(len(table))
    cases = Cases(encoding.fitted_to(raw), tests, raw, label, np.ones(len(table)), rows)
    unit, group = _groups(table, roles, cases, request.validation)
    if cases.kit:
        strain = distinct_rows(np.column_stack([group, label]))[1]
        cases = replace(cases, weight=1 / np.minimum(np.bincount(strain), _MOST_REPEATS)[strain])
    by_rows = request.validation == "rows"
    named = named_runs(table, roles.run, request.hold_out, "--hold-out") if request.hold_out else rows < 0
    return Specimens(
        table,
        target,
        classes,
        tuple(assays),
        replace(cases, group=rows if by_rows else group),
        "row" if by_rows else unit,
        np.isin(group, group[named]),
        by_rows and len(np.unique(group)) < len(rows),
        data_hash(table[[name for name in (target, *roles.inputs, roles.run) if name]]),
        tuple(notes),
    )
