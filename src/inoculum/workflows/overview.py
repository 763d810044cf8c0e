"""A first look at a table, before anything is fitted: what its columns may mean, and each run's shape."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.tables.censoring import flag_columns
from inoculum.tables.columns import constant_within, holds_numbers, labels, numbers, plain
from inoculum.tables.guessing import guess_run, guess_time
from inoculum.tables.roles import Roles
from inoculum.tables.targets import describe_target, read_target
from inoculum.tables.times import elapsed
from inoculum.tables.units import names_time

_TAXON = re.compile(r"taxon|species|organism|genus")
_READING = re.compile(r"(?<![a-z])(value|reading|response|result|yield|rate|biomass|growth|grew)(?![a-z])")
_SKETCH_POINTS = 48


def guess_columns(table: pd.DataFrame) -> Roles:
    """The likeliest target, time and run. The inputs follow from these, by `assign_roles`."""
    columns = list(table.columns.drop(flag_columns(table)))
    run = guess_run(table)
    clocks = [name for name in columns if run and names_time(name) and not constant_within(table, name, run)]
    time = guess_time(table, [name for name in columns if name != run]) or next(iter(clocks), None)
    free = [name for name in columns if name not in (time, run)]

    def likelihood(name: str) -> tuple[bool, ...]:
        numeric = holds_numbers(table, name) and table[name].nunique() > 2
        scaled = numeric and name not in table.attrs.get("faults", {})
        scale = describe_target(table, name).scale if scaled else "linear"
        return (
            bool(run and time and numeric and not constant_within(table, name, run)),
            # Of a plate's reads, growth comes before fluorescence.
            scale == "od" and run == "well",
            scale != "linear",
            bool(_READING.search(plain(name))),
            time is None and bool(_TAXON.fullmatch(plain(name))),
            numeric,
        )

    # Of columns alike, the last: results are written to the right of their conditions.
    return Roles(tuple(sorted(free, key=likelihood)[-1:]), (), time, run)


def run_names(table: pd.DataFrame, run: str) -> list[str]:
    return [name for name in pd.unique(labels(table, run)) if name]


@dataclass(frozen=True)
class Sketch:
    """A run's readings in order of time, on 0 to 1 across all runs."""

    run: str
    x: Floats
    y: Floats


def _share(values: Floats) -> Floats:
    return np.asarray((values - values.min()) / (np.ptp(values) or 1.0)) if len(values) else values


def sketches(table: pd.DataFrame, target: str | None, time: str | None, run: str) -> list[Sketch]:
    """One for each run. They have no points unless there is a time and a numeric target."""
    if not (target and time and holds_numbers(table, target)):
        return [Sketch(name, np.zeros(0), np.zeros(0)) for name in run_names(table, run)]
    if table[time].dtype.kind not in "Mm":
        numbers(table, time)
    x, y = elapsed(table, time, run)[0], read_target(table, describe_target(table, target)).values
    known = np.flatnonzero(np.isfinite(x + y))
    known = known[np.argsort(x[known], kind="stable")]
    x, y, rows = (
        _share(x[known]),
        _share(y[known]),
        pd.Series(known).groupby(labels(table, run)[known]).indices,
    )
    found = []
    for name in run_names(table, run):
        own = np.asarray(rows.get(name, ()), np.int64)
        own = own[np.linspace(0, len(own) - 1, min(len(own), _SKETCH_POINTS)).astype(np.int64)]
        found.append(Sketch(name, x[own], y[own]))
    return found
