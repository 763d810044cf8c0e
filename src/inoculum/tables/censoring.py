"""Values that are known only to lie beyond a limit, such as `<10` and `TNTC`."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inoculum.common.errors import InputError
from inoculum.tables.columns import match_name

SUFFIX = "_censored"


def flag_columns(table: pd.DataFrame) -> list[str]:
    """The columns that only say which values of another column are censored. They are never inputs."""
    return [flag for name in table.columns if (flag := name + SUFFIX) in table.columns]


def censoring(table: pd.DataFrame, column: str) -> NDArray[np.int8]:
    """For each row: -1 where the true value lies below the number, +1 above it, 0 where it was measured."""
    flag = match_name(table.columns, column + SUFFIX)
    if flag is None:
        return np.zeros(len(table), np.int8)
    words = table[flag].to_numpy(object, na_value="")
    sides: NDArray[np.int8] = (words == "above").astype(np.int8) - (words == "below").astype(np.int8)
    open_ended = sides[table[column].isna().to_numpy()]
    if (below := int((open_ended < 0).sum())) > 0:
        raise InputError(
            f"'{column}' has {below} value(s) below a detection limit that the file does not give. "
            "Give it, in the column's own units, with --detection-limit."
        )
    if (above := int((open_ended > 0).sum())) > 0:
        raise InputError(
            f"'{column}' has {above} value(s) too high to count, and the file does not say above what. "
            "Give that limit, in the column's own units, with --counting-limit."
        )
    return sides
