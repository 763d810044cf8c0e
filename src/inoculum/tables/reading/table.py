"""The way from a file to a tidy table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from inoculum.common.errors import InputError
from inoculum.tables.reading.counts import with_cfu, with_limits
from inoculum.tables.reading.frames import tidy_frame
from inoculum.tables.reading.joining import joined_by_time
from inoculum.tables.reading.options import Data, Options, several
from inoculum.tables.reading.parsing import parse
from inoculum.tables.reading.plates import with_blanks_noted, with_layout, without_blanks
from inoculum.tables.reading.sources import File, Source, load
from inoculum.tables.reading.typed import whole_if_possible
from inoculum.tables.reading.workbook import is_workbook

# A table typed in Python: its columns by name, or a dict for each row.
Typed = Mapping[str, Any] | list[Mapping[str, Any]]


def read_table(source: Source, **options: Any) -> pd.DataFrame:
    """Read a file with the options of `inoculum.read`.

    A column with a cell that cannot be read has a gap there and a message in `attrs["faults"]`, which
    `find_column` raises, so that a slip stops only the jobs that use that column.
    """
    settings, file = Options(**options), load(source)
    parsed = parse(file, settings)
    table, context = parsed.table, parsed.context
    context.sources += file.paths
    key = parsed.key if settings.layout is None else _layout(settings.layout, file, settings)
    if key is not None:
        table = with_layout(table, key, context)
        context.sources += key.attrs["sources"]
    if settings.blank:
        table = without_blanks(table, several(settings.blank), parsed.readings, context)
    else:
        table = with_blanks_noted(table, parsed.readings, context)
    # The steps from here on look up units and faults in `attrs`.
    table = with_cfu(context.marked(table), context)
    if settings.detection_limit is not None or settings.counting_limit is not None:
        table = with_limits(table, parsed.readings, context)
    if settings.join is not None:
        other = _joined(settings.join, settings)
        context.notes += [f"In the joined file: {note}" for note in other.attrs["notes"]]
        context.sources += other.attrs["sources"]
        table = joined_by_time(table, other, context)
    if key is not None or settings.blank or settings.detection_limit is not None:
        # Rows have gone or been filled in, and a column may now hold only whole numbers.
        for column in table.select_dtypes("float").columns:
            table[column] = whole_if_possible(table[column].to_numpy())
    return context.marked(table)


def as_table(data: Data | Typed) -> pd.DataFrame:
    """A path is read. A DataFrame gets the same rules for its cells, and is itself left as it is."""
    if isinstance(data, Mapping | list):
        data = _framed(data)
    return tidy_frame(data) if isinstance(data, pd.DataFrame) else read_table(data)


def _framed(data: Typed) -> pd.DataFrame:
    if isinstance(data, list):
        if not all(isinstance(row, Mapping) for row in data):
            raise InputError("The list has no column names. Give a dict for each row, or one file's path.")
        return pd.DataFrame(data)
    try:
        return pd.DataFrame(dict(data) if any(map(pd.api.types.is_list_like, data.values())) else [data])
    except ValueError as error:
        raise InputError(
            f"The dict is no table ({error}). Give each column one value for each row."
        ) from None


def _for_cells(settings: Options) -> Options:
    """The options that hold for a lab's other files too."""
    return Options(decimal=settings.decimal, dates=settings.dates, gaps=settings.gaps, labels=settings.labels)


def _layout(layout: Data, data: File, settings: Options) -> pd.DataFrame:
    if isinstance(layout, pd.DataFrame):
        return tidy_frame(layout)
    is_sheet = is_workbook(data.content) and not Path(layout).is_file() and not Path(layout).suffix
    file = data if is_sheet else load(layout)
    key = parse(file, replace(_for_cells(settings), sheet=str(layout) if is_sheet else None), as_key=True)
    key.context.sources += file.paths
    return key.context.marked(key.table)


def _joined(join: Data, settings: Options) -> pd.DataFrame:
    if isinstance(join, pd.DataFrame):
        return tidy_frame(join)
    options = replace(
        _for_cells(settings), detection_limit=settings.detection_limit, encoding=settings.encoding
    )
    return read_table(join, **vars(options))
