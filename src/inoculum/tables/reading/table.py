"""The way from a file to a tidy table."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.common.files import PathLike
from inoculum.tables.reading.blocks import blocks_of
from inoculum.tables.reading.cells import shown
from inoculum.tables.reading.choosing import alike, choose, wells_of
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.counts import with_cfu, with_detection_limit
from inoculum.tables.reading.frames import read_frame
from inoculum.tables.reading.grid import NOWHERE, Grid, Piece, free_name, letters, unpack
from inoculum.tables.reading.joining import joined_by_time
from inoculum.tables.reading.large import read_large
from inoculum.tables.reading.limits import MOST_BYTES, MOST_ROWS, check_bytes, check_shape
from inoculum.tables.reading.options import Data, Options, several
from inoculum.tables.reading.pieces import read_block
from inoculum.tables.reading.plates import with_layout, without_blanks
from inoculum.tables.reading.stacking import combine
from inoculum.tables.reading.text import decode, separator_of, text_grid
from inoculum.tables.reading.typed import read_columns, whole_if_possible
from inoculum.tables.reading.workbook import is_workbook, workbook_grids
from inoculum.tables.units import header_unit

Source = PathLike | IO[bytes]
_MOST_NOTES = 30


def read_table(source: Source, **options: Any) -> pd.DataFrame:
    """Read a file with the options of `inoculum.read`.

    A column with a cell that cannot be read has a gap there and a message in `attrs["faults"]`, which
    `find_column` raises, so that a slip stops only the jobs that use that column.
    """
    settings = Options(**options)
    content, name, sources = _content(source)
    table, context, readings, key = _read(content, name, settings)
    shared = replace(
        Options(), decimal=settings.decimal, dates=settings.dates, gaps=settings.gaps, labels=settings.labels
    )
    if (layout := settings.layout) is not None:
        if isinstance(layout, pd.DataFrame):
            key = as_table(layout)
        else:
            inside = is_workbook(content) and not Path(layout).is_file() and not Path(layout).suffix
            key_content, key_name, key_sources = (content, name, []) if inside else _content(layout)
            key = _marked(
                *_read(
                    key_content, key_name, replace(shared, sheet=str(layout) if inside else None), as_key=True
                )[:2],
                [],
            )
            sources += key_sources
    if key is not None:
        table = with_layout(table, key, context)
    if settings.blank:
        table = without_blanks(table, several(settings.blank), readings, context)
    table = with_cfu(_marked(table, context, sources), context)
    if settings.detection_limit is not None or settings.counting_limit is not None:
        table = with_detection_limit(table, context)
    if (join := settings.join) is not None:
        passed = replace(shared, detection_limit=settings.detection_limit, encoding=settings.encoding)
        other = as_table(join) if isinstance(join, pd.DataFrame) else read_table(join, **vars(passed))
        context.notes += [f"In the joined file: {note}" for note in other.attrs["notes"]]
        table, sources = joined_by_time(table, other, context), sources + other.attrs["sources"]
    if key is not None or settings.blank or settings.detection_limit is not None:
        # Rows have gone or been filled in, and a column may now hold only whole numbers.
        for column in table.select_dtypes("float").columns:
            table[column] = whole_if_possible(table[column].to_numpy())
    return _marked(table, context, sources)


def as_table(data: Data) -> pd.DataFrame:
    """A path is read. A DataFrame gets the same rules for its cells, and is itself left as it is."""
    if not isinstance(data, pd.DataFrame):
        return read_table(data)
    known = data.attrs
    frame = (
        data.reset_index()
        if all(data.index.names) and not data.columns.isin(data.index.names).any()
        else data
    )
    names = [
        " ".join(map(str, name if isinstance(name, tuple) else [name])).strip() for name in frame.columns
    ]
    if len(set(names)) < len(names):
        for at, name in enumerate(names):
            names[at] = free_name(name, names[:at])
    frame = frame.set_axis(names, axis="columns")
    frame.attrs = {}
    context = Context(
        Options(detection_limit=known.get("detection_limit")),
        lambda packed: f"data row {unpack(packed)[1] + 1}",
        list(known.get("notes", ())),
        dict(known.get("units", {})),
        dict(known.get("faults", {})),
    )
    table = read_frame(frame, np.arange(len(frame)), context, set(known.get("labels", ())))
    table.attrs = known
    return _marked(table, context, list(known.get("sources", ())))


def _content(source: Source) -> tuple[bytes, str, list[str]]:
    """The bytes, a name for messages, and the path if there is one."""
    if not isinstance(source, str | os.PathLike) or str(source) == "-":
        stream = sys.stdin.buffer if isinstance(source, str | os.PathLike) else source
        content = stream.read(MOST_BYTES + 1)
        check_bytes(len(content), "The input")
        return content.encode() if isinstance(content, str) else content, "The input", []
    path, name = Path(source).expanduser(), f"'{source}'"
    try:
        check_bytes(path.stat().st_size, name)
        if not path.is_file() and not path.is_dir():
            with path.open("rb") as pipe:
                return _content(pipe)
        return path.read_bytes(), name, [str(path.resolve())]
    except OSError as error:
        raise InputError(
            f"Could not read {name}: {error.strerror}. Check the file's name and folder."
        ) from error


def _read(
    content: bytes, name: str, options: Options, as_key: bool = False
) -> tuple[pd.DataFrame, Context, tuple[str, ...], pd.DataFrame | None]:
    """The table, what was found out, its columns of readings, and a plate key if the file holds one."""
    sheets: dict[int, str] = {}

    def address(packed: int) -> str:
        sheet, row, column = unpack(packed)
        on_sheet = f" of sheet '{sheets[sheet]}'" if sheets.get(sheet) else f" (row {row + 1})"
        return "a heading" if packed == NOWHERE else f"cell {letters(column)}{row + 1}{on_sheet}"

    context = Context(options, address)
    if not content or content.isspace():
        raise InputError(f"{name} is empty. Export it again.")
    grids: list[Grid]
    if is_workbook(content):
        grids, context.notes = workbook_grids(content, several(options.sheet), name)
        sheets |= {grid.number: grid.name for grid in grids}
    elif options.sheet is not None:
        raise InputError(f"{name} is a text file and has no sheets. Leave out --sheet.")
    else:
        text, encoding, context.notes = decode(content, options.encoding, name)
        # Counting the lines of a large file takes a while, and its start shows whether there can be too many.
        if len(text) * text.count("\n", 0, 50_000) > 50_000 * MOST_ROWS * 0.75:
            check_shape(text.count("\n"), 1, name)
        separator = separator_of(text)
        if (table := read_large(content, encoding, text, separator, context)) is not None:
            check_shape(len(table) + 1, table.shape[1], name)
            return table, context, (), None
        grids = [text_grid(text, separator, name)]
    blocks = blocks_of(grids, options.header_row)
    pieces = [read_block(block, "no" if options.as_text else options.wide) for block in blocks]
    if as_key and (keys := [piece for piece in pieces if 0 < len(wells_of(piece)) == piece.rows]):
        pieces = alike(keys)[0] if len(alike(keys)) == 1 else keys
    choice = choose(pieces, options.block, options.sheet is not None, name)
    piece = combine(choice.pieces, as_key)
    context.notes += choice.notes + _where(choice.pieces) + piece.notes
    if options.as_text:
        texts = {each.name: [shown(cell) or None for cell in each.cells] for each in piece.columns}
        return pd.DataFrame(texts, dtype="str"), context, (), None
    key = None
    if choice.key and options.layout is None:
        own = Context(options, address)
        key = _marked(pd.DataFrame(read_columns(combine(choice.key, as_key=True).columns, own)), own, [])
    return pd.DataFrame(read_columns(piece.columns, context), copy=False), context, piece.readings, key


def _where(pieces: list[Piece]) -> list[str]:
    return (
        [f"The table lies in {pieces[0].span}."]
        if len(pieces) == 1 and not pieces[0].span.startswith("A1:")
        else []
    )


def _marked(table: pd.DataFrame, context: Context, sources: list[str]) -> pd.DataFrame:
    """The table with what was found out in its `attrs`."""
    notes = list(dict.fromkeys([*context.faults.values(), *context.notes]))
    if len(notes) > _MOST_NOTES + 1:
        notes = [*notes[:_MOST_NOTES], f"There are {len(notes) - _MOST_NOTES} more notes like these."]
    kinds = dict(zip(table.columns, (dtype.kind for dtype in table.dtypes), strict=True))
    units = {
        name: unit
        for name, kind in kinds.items()
        if kind in "if" and (unit := context.units.get(name) or header_unit(name))
    }
    table.attrs = table.attrs | {
        "notes": notes,
        "units": units,
        "sources": sources,
        "faults": dict(context.faults),
    }
    # Text that has been read is not read again.
    table.attrs["labels"] = [name for name, kind in kinds.items() if kind == "O"]
    if context.options.detection_limit is not None:
        table.attrs["detection_limit"] = context.options.detection_limit
    return table
