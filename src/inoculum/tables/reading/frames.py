"""The rules for cells, applied to a DataFrame that already has its shape."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from inoculum.common.arrays import Integers
from inoculum.tables.censoring import SUFFIX
from inoculum.tables.reading.cells import classify
from inoculum.tables.reading.context import Context, distinct
from inoculum.tables.reading.grid import Column, free_name, place, unpack
from inoculum.tables.reading.labels import labels
from inoculum.tables.reading.options import Options
from inoculum.tables.reading.typed import read_columns


def tidy_frame(data: pd.DataFrame) -> pd.DataFrame:
    """A user's DataFrame with text for headers, a named index as columns, and its cells read."""
    known = data.attrs
    indexed = all(data.index.names) and not data.columns.isin(data.index.names).any()
    frame = data.reset_index() if indexed else data
    names = [
        " ".join(map(str, name if isinstance(name, tuple) else [name])).strip() for name in frame.columns
    ]
    if len(set(names)) < len(names):
        for at, name in enumerate(names):
            names[at] = free_name(name, names[:at])
    frame = frame.set_axis(names, axis="columns")
    # pandas copies `attrs` at every step.
    frame.attrs = {}
    context = Context(
        Options(detection_limit=known.get("detection_limit")),
        lambda packed: f"data row {unpack(packed)[1] + 1}",
        list(known.get("notes", ())),
        dict(known.get("units", {})),
        dict(known.get("faults", {})),
        list(known.get("sources", ())),
    )
    table = read_frame(frame, np.arange(len(frame)), context, set(known.get("labels", ())))
    table.attrs = known
    return context.marked(table)


def read_frame(
    frame: pd.DataFrame, rows: Integers, context: Context, settled: Collection[str] = ()
) -> pd.DataFrame:
    """A new frame with its text read. `rows` numbers the rows for messages."""
    columns, changed = [], {}
    for at, (name, dtype) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        if (isinstance(dtype, np.dtype) and dtype.kind in "iufbM") or (name in settled and dtype == "str"):
            continue
        values = frame[name]
        if dtype.kind in "iufb":
            changed[name] = values.astype(float if values.hasnans or dtype.kind == "f" else dtype.numpy_dtype)
        elif dtype.kind == "M":
            changed[name] = values.dt.tz_convert(None)
            context.notes.append(f"The times in '{name}' had a time zone, and are now in UTC.")
        else:
            codes, cells = pd.factorize(values)
            cleaned, kinds = classify(np.append(np.asarray(cells, object), ""))
            column = Column(name, cleaned[codes], kinds[codes], place(0, rows, at))
            if isinstance(dtype, pd.CategoricalDtype):
                # The user has said that these are categories, even if they look like numbers.
                each = distinct(column, context.options)
                changed[name] = pd.Series(labels(each, context)[each.codes], frame.index, "str")
            else:
                columns.append(column)
    changed |= read_columns(columns, context) if columns else {}
    result = frame.copy(deep=False)
    for name, values in changed.items():
        if name in result:
            result[name] = values
        else:
            result.insert(list(result.columns).index(name.removesuffix(SUFFIX)) + 1, name, values)
    return result
