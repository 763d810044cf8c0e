"""Where the rows of a table go in arrays of runs × samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats, Integers
from inoculum.common.errors import InputError, listed

_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Layout:
    """`rows` are those with a run and a time, sorted by both. `run` and `slot` follow them."""

    names: Array
    length: Integers  # samples in each run
    rows: Integers
    run: Integers
    slot: Integers  # the sample within the run
    last: Integers  # runs × samples: the place in `rows` of its last row. Short runs repeat their last.

    def held(self, values: Floats, titles: Sequence[str]) -> Floats:
        """Rows × inputs, with each value carried over the gaps after it."""
        filled = pd.DataFrame(values).groupby(self.run).ffill().groupby(self.run).bfill().to_numpy()
        for row, column in np.argwhere(np.isnan(filled))[:1]:
            raise InputError(
                f"Run '{self.names[self.run[row]]}' has no value for the input '{titles[column]}'. "
                "Fill it in."
            )
        return np.array(filled)

    def averaged(self, values: Floats) -> Floats:
        """From rows × states to runs × samples × states, with NaN where nothing was measured."""
        means = pd.DataFrame(values).groupby(self.last[self.run, self.slot]).transform("mean")
        found = np.full((*self.last.shape, values.shape[1]), np.nan)
        found[self.run, self.slot] = means.to_numpy()
        return found


def lay_out(label: Array, time: Floats, width: int) -> Layout:
    """`width` is the number of values that each sample will hold."""
    rows = np.flatnonzero(~np.isnan(time) & (label != ""))
    run, names = pd.factorize(label[rows])
    order = np.lexsort((time[rows], run))
    rows, run = rows[order], run[order]
    sample = np.cumsum(np.r_[True, (np.diff(run) != 0) | (np.diff(time[rows]) != 0)]) - 1
    slot = sample - sample[np.searchsorted(run, run)]
    length = np.zeros(len(names), np.int64)
    length[run] = slot + 1
    if (length < 2).any():
        raise InputError(
            f"Run {listed(names[length < 2])} has only one time point. "
            "Add rows for later times, or leave it out."
        )
    if len(names) * length.max() * width > _MOST_CELLS:
        raise InputError(
            f"Runs × rows × columns is past the limit of {_MOST_CELLS:,} values. Thin the longest runs."
        )
    last = np.zeros((len(names), length.max()), np.int64)
    last[run, slot] = np.arange(len(rows))
    return Layout(names, length, rows, run, slot, np.maximum.accumulate(last, axis=1))
