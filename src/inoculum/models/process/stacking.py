"""A long table: one column says which state a row is about, and another holds the value."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array
from inoculum.common.errors import unknown
from inoculum.common.records import Record
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.columns import labels, match_name, numbers, plain


class Stacking(Record):
    label: str
    value: str
    levels: tuple[str, ...]  # every label seen in training, whether it is modelled or not
    species: bool  # a run with no rows of a species is without it; any other state was just not measured

    def suits(self, table: pd.DataFrame) -> bool:
        return all(match_name(table.columns, name) for name in (self.label, self.value))

    def rows_of(self, table: pd.DataFrame, names: list[str]) -> Array:
        """Rows × names: whether the row is about that state."""
        codes, words = pd.factorize(labels(table, self.label))
        known = {"", *map(plain, self.levels)}
        for word in words:
            if plain(word) not in known:
                raise unknown(self.label, word, self.levels)
        return np.array([[plain(word) == plain(name) for name in names] for word in words])[codes]

    def spread(self, table: pd.DataFrame, names: list[str], run: str | None) -> pd.DataFrame:
        """The same rows with a column for each state. Rows of one time then merge, as replicates do."""
        own = self.rows_of(table, names)
        values = np.where(own, numbers(table, self.value)[:, None], np.nan)
        if self.species:
            runs = labels(table, run) if run and match_name(table.columns, run) else np.zeros(len(table))
            values[~pd.DataFrame(own).groupby(runs).transform("any").to_numpy()] = 0.0
        added = pd.DataFrame(values, table.index, names)
        if flag := match_name(table.columns, self.value + SUFFIX):
            flags = np.where(own, labels(table, flag)[:, None], "")
            added = added.join(pd.DataFrame(flags, table.index, [name + SUFFIX for name in names]))
        wide = pd.concat([table.drop(columns=added.columns, errors="ignore"), added], axis=1)
        wide.attrs = table.attrs
        return wide
