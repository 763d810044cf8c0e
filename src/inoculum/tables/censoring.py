"""Values that are known only to lie beyond a limit, such as `<10` and `TNTC`."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inoculum.common.errors import InputError
from inoculum.tables.columns import labels, match_name, plain

SUFFIX = "_censored"
_SIDES = (
    dict.fromkeys(("below", "left", "<"), -1)
    | dict.fromkeys(("above", "right", ">"), 1)
    | dict.fromkeys(("", "-", "=", "no", "none", "false", "0"), 0)
)


def flag_columns(table: pd.DataFrame) -> list[str]:
    """The columns that only say which values of another column are censored. They are never inputs."""
    return [flag for name in table.columns if (flag := name + SUFFIX) in table.columns]


def censoring(table: pd.DataFrame, column: str) -> NDArray[np.int8]:
    """For each row: -1 where the true value lies below the number, +1 above it, 0 where it was measured."""
    flag = match_name(table.columns, column + SUFFIX)
    if flag is None:
        return np.zeros(len(table), np.int8)
    codes, words = pd.factorize(labels(table, flag))
    if odd := [word for word in words if plain(word) not in _SIDES]:
        raise InputError(
            f"'{flag}' holds '{odd[0]}', which does not say on which side of the limit the value lies. "
            "Write below or above, and leave measured values empty."
        )
    sides = np.array([_SIDES[plain(word)] for word in words], np.int8)[codes]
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
