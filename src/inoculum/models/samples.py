"""The rows that a family trains on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.tables.encoding import Encoding
from inoculum.tables.targets import Target


def distinct_rows(matrix: Array) -> tuple[Integers, Integers]:
    """Each distinct row's first place, and each row's number among the distinct ones."""
    if not matrix.shape[1]:
        return np.zeros(1, np.int64), np.zeros(len(matrix), np.int64)
    rows = np.ascontiguousarray(matrix + 0)  # + 0 makes -0.0 and 0.0 the same bytes
    number = pd.factorize(rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel().astype(object))[0]
    return np.unique(number, return_index=True)[1], number


@dataclass(frozen=True)
class Samples:
    """Distinct rows. Replicates are one row with their mean and `count`, which least squares cannot tell."""

    encoding: Encoding  # its ranges and scaling come from these rows alone
    target: Target
    raw: Floats
    y: Floats  # in modelled units
    count: Floats
    side: Array  # -1 where the truth is below y, 1 where above
    group: Integers  # the held-out unit
    scatter: Floats  # the replicates' sum of squares about their mean

    @classmethod
    def collect(
        cls,
        encoding: Encoding,
        target: Target,
        raw: Floats,
        y: Floats,
        side: Array,
        group: Integers,
        weight: Floats | None = None,
        scatter: Floats | float = 0.0,
    ) -> tuple[Self, Integers]:
        """The samples, and which of them each row became. Means bring their `weight` and `scatter`."""
        first, number = distinct_rows(np.column_stack([raw, group, side, np.where(side != 0, y, 0.0)]))
        count = np.bincount(number, weight).astype(np.float64)
        mean = np.bincount(number, y if weight is None else y * weight) / count
        squares = np.bincount(number, (y - mean[number]) ** 2 * (1.0 if weight is None else weight) + scatter)
        return cls(
            encoding, target, raw[first], mean, count, side[first], group[first], squares.astype(np.float64)
        ), number

    def part(self, rows: Flags) -> Self:
        """Some of the rows, knowing nothing of the others."""
        encoding = self.encoding.fitted_to(self.raw[rows])
        kept = {name: getattr(self, name)[rows] for name in ("y", "count", "side", "group", "scatter")}
        return replace(self, encoding=encoding, raw=encoding.filled(self.raw[rows]), **kept)

    def whole(self) -> Self:
        """All the rows, ready to train on."""
        return self.part(np.ones(len(self.y), bool))

    @cached_property
    def x(self) -> Floats:
        """The scaled inputs."""
        return np.asarray(self.encoding.scaled(self.raw))

    @cached_property
    def centre(self) -> float:
        return float(np.average(self.y, weights=self.count))

    @cached_property
    def spread(self) -> float:
        return float(np.sqrt(np.average((self.y - self.centre) ** 2, weights=self.count))) or 1.0

    @cached_property
    def z(self) -> Floats:
        """The standardised target."""
        return (self.y - self.centre) / self.spread

    def unstandardised(self, z: Any) -> Any:
        return z * self.spread + self.centre

    @cached_property
    def conditions(self) -> tuple[Integers, Integers]:
        """Each distinct setting's first row, and each row's setting. Time is no part of a setting."""
        return distinct_rows(self.raw[:, self.encoding.condition_columns])
