"""A time column as elapsed numbers."""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.tables.columns import find_column
from inoculum.tables.units import convert_time, parse_time_unit, time_unit


def elapsed(
    table: pd.DataFrame, time: str, run: str | None = None, unit: str | None = None
) -> tuple[Floats, str | None]:
    """The time column as numbers, with their unit (None where it is unknown).

    Numbers are converted to `unit` only if their own unit is known. Dates become the time since each
    run's earliest row: in `unit`, or else in days for plain dates and in hours for dates with a time of day.
    """
    time = find_column(table, time)
    values = table[time]
    unit = parse_time_unit(unit) if unit else None
    if values.dtype.kind == "M":
        unit = unit or ("d" if (values.dropna() == values.dropna().dt.normalize()).all() else "h")
        runs = table[find_column(table, run)].to_numpy() if run else np.zeros(len(table))
        values = values - values.groupby(runs, dropna=False).transform("min")
    if values.dtype.kind == "m":
        return convert_time(values.dt.total_seconds(), "s", unit or "h"), unit or "h"
    if values.dtype.kind not in "iuf":
        raise InputError(
            f"'{time}' holds text, such as '{next(iter(values.dropna()), '')}', and cannot be the time. "
            "Choose a column of numbers, clock times or dates."
        )
    numbers, own = values.to_numpy(np.float64, na_value=np.nan), time_unit(table, time)
    return (convert_time(numbers, own, unit), unit) if own and unit else (numbers, own)
