"""From one file's bytes to its table."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from inoculum.common.errors import InputError
from inoculum.tables.reading.blocks import blocks_of
from inoculum.tables.reading.cells import shown
from inoculum.tables.reading.choosing import choose, wells_of
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.grid import Grid, Piece, address
from inoculum.tables.reading.large import read_large
from inoculum.tables.reading.limits import check_lines, check_shape
from inoculum.tables.reading.options import Options, several
from inoculum.tables.reading.pieces import read_block
from inoculum.tables.reading.sources import File
from inoculum.tables.reading.stacking import combine
from inoculum.tables.reading.text import decode, separator_of, text_grid
from inoculum.tables.reading.typed import read_columns
from inoculum.tables.reading.workbook import is_workbook, workbook_grids


@dataclass(frozen=True)
class Parsed:
    """A table, what was found out, the columns that were gathered, and any plate key in the same file."""

    table: pd.DataFrame
    context: Context
    readings: tuple[str, ...] = ()
    key: pd.DataFrame | None = None


def parse(file: File, options: Options, as_key: bool = False) -> Parsed:
    content, name = file.content, file.name
    if not content or content.isspace():
        raise InputError(f"{name} is empty. Export it again.")
    if is_workbook(content):
        grids, notes = workbook_grids(content, several(options.sheet), name)
        sheets = {grid.number: grid.name for grid in grids}
        return _from_grids(grids, name, Context(options, partial(address, sheets), notes), as_key)
    if options.sheet is not None:
        raise InputError(f"{name} is a text file and has no sheets. Leave out --sheet.")
    text, encoding, notes = decode(content, options.encoding, name)
    check_lines(text, name)
    separator, context = separator_of(text), Context(options, partial(address, {}), notes)
    if (table := read_large(content, encoding, text, separator, context)) is not None:
        check_shape(len(table) + 1, table.shape[1], name)
        return Parsed(table, context)
    return _from_grids([text_grid(text, separator, name)], name, context, as_key)


def _from_grids(grids: list[Grid], name: str, context: Context, as_key: bool) -> Parsed:
    options = context.options
    wide = "no" if options.as_text else options.wide
    pieces = [read_block(block, wide) for block in blocks_of(grids, options.header_row)]
    if as_key:
        pieces = [piece for piece in pieces if 0 < len(wells_of(piece)) == piece.rows] or pieces
    choice = choose(pieces, options.block, options.sheet is not None, name)
    piece = combine(choice.pieces, as_key)
    context.notes += choice.notes
    if len(choice.pieces) == 1 and not piece.span.startswith("A1:"):
        context.notes.append(f"The table lies in {piece.span}.")
    context.notes += piece.notes
    if options.as_text:
        texts = {each.name: [shown(cell) or None for cell in each.cells] for each in piece.columns}
        return Parsed(pd.DataFrame(texts, dtype="str"), context)
    key = None
    if choice.key and options.layout is None:
        own = Context(options, context.address)
        key = own.marked(_typed(combine(choice.key, as_key=True), own))
    return Parsed(_typed(piece, context), context, piece.readings, key)


def _typed(piece: Piece, context: Context) -> pd.DataFrame:
    return pd.DataFrame(read_columns(piece.columns, context), copy=False)
