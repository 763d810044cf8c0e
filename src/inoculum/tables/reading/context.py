"""What reading one table's cells needs to know, and what it finds out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Integers
from inoculum.tables.reading.cells import EMPTY, GAP, shown
from inoculum.tables.reading.grid import Column
from inoculum.tables.reading.options import Options, several
from inoculum.tables.units import header_unit

_MOST_NOTES = 30


@dataclass(frozen=True)
class Distinct:
    """A column's distinct cells, so that each is read once. `codes` gives each row's."""

    column: Column
    codes: Integers
    cells: Array
    kinds: Array
    counts: Integers

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def filled(self) -> Flags:
        return self.kinds > GAP

    def of(self, *kinds: int) -> Flags:
        return np.isin(self.kinds, kinds)


def distinct(column: Column, options: Options) -> Distinct:
    codes, cells = pd.factorize(column.cells)
    kinds = np.zeros(len(cells), np.uint8)
    kinds[codes] = column.kinds
    if gaps := {gap.strip().casefold() for gap in several(options.gaps)}:
        kinds[[shown(cell).casefold() in gaps for cell in cells]] = EMPTY
    return Distinct(column, codes, np.asarray(cells, object), kinds, np.bincount(codes, minlength=len(cells)))


@dataclass
class Context:
    options: Options
    address: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)

    def fault(self, cells: Distinct, bad: Flags, problem: str) -> None:
        """Record why a column cannot be used, naming the first of its `bad` cells."""
        rows = np.flatnonzero(bad[cells.codes])
        where = [self.address(int(place)) for place in cells.column.places[rows[:4]]]
        more = f" The same goes for {len(rows) - 1} more: {', '.join(where[1:])}." if len(rows) > 1 else ""
        text = shown(cells.cells[cells.codes[rows[0]]])[:60]
        self.faults.setdefault(
            cells.name, f"In column '{cells.name}', {where[0]} holds '{text}', {problem}{more}"
        )

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with what was found out in its `attrs`."""
        notes = list(dict.fromkeys([*self.faults.values(), *self.notes]))
        if len(notes) > _MOST_NOTES + 1:
            notes = [*notes[:_MOST_NOTES], f"There are {len(notes) - _MOST_NOTES} more notes like these."]
        kinds = {name: dtype.kind for name, dtype in zip(table.columns, table.dtypes, strict=True)}
        numeric = [name for name, kind in kinds.items() if kind in "if"]
        table.attrs = table.attrs | {
            "notes": notes,
            "units": {name: unit for name in numeric if (unit := self.units.get(name) or header_unit(name))},
            "sources": list(dict.fromkeys(self.sources)),
            "faults": dict(self.faults),
            # Text that has been read is not read again.
            "labels": [name for name, kind in kinds.items() if kind == "O"],
        }
        if self.options.detection_limit is not None:
            table.attrs["detection_limit"] = self.options.detection_limit
        return table
