"""Large, plain text files, which pandas can split far faster than cells can be judged one by one."""

import io
import re
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from inoculum.tables.reading.blocks import find_blocks
from inoculum.tables.reading.cells import DATE, EMPTY, GAP, NO_VALUE, POINT, POINT_OR_GROUP, TEXT, WHOLE
from inoculum.tables.reading.context import Context
from inoculum.tables.reading.frames import read_frame
from inoculum.tables.reading.grid import Column, Piece
from inoculum.tables.reading.options import Options
from inoculum.tables.reading.pieces import read_block
from inoculum.tables.reading.text import text_grid
from inoculum.tables.reading.typed import whole_if_possible
from inoculum.tables.reading.words import is_identifier

_LARGE = 1_000_000
_SAMPLE = 10_000


def read_large(
    content: bytes, encoding: str, text: str, separator: str, context: Context
) -> pd.DataFrame | None:
    """The table, if its start and its end show a header with rows of data and nothing to interpret."""
    start = _plain_sample(text, separator, context.options)
    if start is None:
        return None
    numeric = [column.name for column in start.columns if _is_plainly_numeric(column, separator)]
    labelled = [
        column for column in start.columns if (column.kinds == TEXT).all() and is_identifier(column.name)
    ]
    frame = _split(content, encoding, separator, start, numeric, labelled) if numeric else None
    if frame is None or any(np.isinf(frame[name].to_numpy()).any() for name in numeric):
        return None
    if frame[numeric[0]].hasnans and (empty := frame[numeric].isna().all(axis="columns")).any():
        # A row without numbers may be a note or a title, which only the full rules can tell.
        if (frame[empty].drop(columns=numeric).astype(object).fillna("") != "").any(axis=None):
            return None
        frame = frame[~empty]
    for name in numeric:
        frame[name] = whole_if_possible(frame[name].to_numpy())
    settled = []
    for column in labelled:
        values = frame[column.name]
        if values.dtype == "category":
            texts = values.cat.categories.astype("str")
            frame[column.name] = texts.array.take(values.cat.codes.to_numpy(), allow_fill=True)
        else:
            texts = pd.Index(values.unique())
        if _are_plain(texts.tolist()):
            settled.append(column.name)
    return read_frame(frame.reset_index(drop=True), frame.index.to_numpy() + 1, context, settled)


def _plain_sample(text: str, separator: str, options: Options) -> Piece | None:
    """The first and last rows of a large file, if the full rules leave them as they are."""
    guided = options.as_text or options.gaps or options.block or options.header_row
    if len(text) < _LARGE or separator in ("", " ") or guided or options.decimal == "comma":
        return None
    ends = text[: text.find("\n", _SAMPLE)] + text[text.rfind("\n", 0, -_SAMPLE // 4) :]
    if len(ends) > _LARGE // 2 or ends.count('"') % 2:
        return None
    grid = text_grid(ends.rstrip("\n"), separator, "The file")
    blocks = find_blocks(grid)
    if len(blocks) != 1 or blocks[0].head != [0]:
        return None
    piece = read_block(blocks[0], options.wide)
    unchanged = not piece.notes and [column.name for column in piece.columns] == list(grid.cells[0])
    return piece if unchanged else None


def _is_plainly_numeric(column: Column, separator: str) -> bool:
    kinds = column.kinds
    if not np.isin(kinds, (EMPTY, GAP, WHOLE, POINT, POINT_OR_GROUP)).all() or not (kinds > GAP).any():
        return False
    maybe_codes = is_identifier(column.name) and (len(str(column.cells[0])) > 3 or (kinds > WHOLE).any())
    maybe_thousands = separator != "," and (kinds == POINT_OR_GROUP).any() and not (kinds == POINT).any()
    return not maybe_codes and not maybe_thousands


def _split(
    content: bytes, encoding: str, separator: str, start: Piece, numeric: list[str], labelled: list[Column]
) -> pd.DataFrame | None:
    """The whole file as pandas reads it. None if some row is unlike those at its start."""
    names = [column.name for column in start.columns]
    dated = [
        column.name
        for column in start.columns
        if (column.kinds == DATE).all() and re.fullmatch(r"\d{4}-[-\d :T.]+", column.cells[0])
    ]
    dtypes: dict[Hashable, Any] = {name: "str" for name in names if name not in dated}
    dtypes |= dict.fromkeys(numeric, np.float64)
    # The parser finds a few distinct labels at no cost.
    dtypes |= {column.name: "category" for column in labelled if 2 * len(set(column.cells)) < start.rows}
    try:
        with warnings.catch_warnings(action="error"):
            return pd.read_csv(
                io.BytesIO(content),
                # Only for this spelling does pandas hand the bytes straight to its parser.
                encoding="utf-8" if encoding == "utf_8" else encoding,
                sep=separator,
                header=0,
                names=names,
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values={name: ["", "NA", "NaN"] for name in numeric},
                dtype=dtypes,
                parse_dates=dated,
                date_format="ISO8601",
            )
    except (ValueError, Warning):
        return None


def _are_plain(texts: list[str]) -> bool:
    """Whether labels have nothing to trim or to merge."""
    if not all(isinstance(text, str) for text in texts):
        return False
    whole = "\n" + "\n".join(texts) + "\n"
    if not whole.isascii() or any(odd in whole for odd in (" \n", "\n\n", "  ", "\t", ".\n", "\n'", "\n=")):
        return False
    one_case = whole.islower() or whole.isupper() or len(set(whole.lower().split("\n"))) == len(texts) + 1
    return one_case and not re.search(rf"\n(?:{NO_VALUE.pattern})\n", whole)
