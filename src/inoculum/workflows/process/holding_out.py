"""What is held out: whole runs, or the later stretches of a single one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.models.process.setup import Arranged, first_values
from inoculum.scoring.splits import Split, grouped_splits, single_split
from inoculum.tables.roles import named_runs
from inoculum.workflows.request import FitRequest

_STRETCHES, _SHORTEST_STRETCH = 8, 3


def in_stretches(data: Arranged) -> Arranged:
    """One long run, cut so that later stretches can be predicted from earlier ones."""
    runs = data.runs
    count = min(runs.length[0] // _SHORTEST_STRETCH, _STRETCHES)
    if count < 4:
        raise InputError(
            f"One run of {runs.length[0]} time points is too little to validate a process model. "
            f"Give two runs or more, named with --run, or at least {4 * _SHORTEST_STRETCH} time points."
        )
    edges = np.linspace(0, runs.length[0], count + 1).astype(np.int64)
    cut = runs.onward(np.zeros(count, np.int64), edges[:-1], np.tile(runs.start, (count, 1)), np.diff(edges))
    # A state that a stretch lacks starts from its latest earlier value.
    earlier = pd.DataFrame(runs.states[0]).ffill().bfill().to_numpy()[edges[:-1]]
    start = first_values(cut.states, cut.side)
    run = np.searchsorted(edges, data.slot, side="right") - 1
    names = np.array([f"stretch {each + 1}" for each in range(count)], object)
    cut = replace(cut, start=np.where(np.isnan(start), earlier, start))
    return replace(
        data, runs=cut, names=names, origins=data.origins.repeat(count), run=run, slot=data.slot - edges[run]
    )


def run_splits(table: pd.DataFrame, data: Arranged, run: str | None, request: FitRequest) -> list[Split]:
    group = np.arange(len(data.runs))
    if not request.hold_out:
        return grouped_splits(group, request.seed)
    test = np.isin(group, data.run[named_runs(table, run, request.hold_out, "--hold-out")[data.rows]])
    if test.all() or not test.any():
        raise InputError("--hold-out must leave runs both to train on and to test. Name other runs.")
    return single_split(group, test, request.seed)
