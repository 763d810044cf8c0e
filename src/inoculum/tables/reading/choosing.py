"""Choosing a file's data among its sheets and blocks."""

import re
from dataclasses import dataclass

from inoculum.common.errors import InputError, listed
from inoculum.tables.columns import plain
from inoculum.tables.reading.cells import EMPTY, is_text, is_value, simplified
from inoculum.tables.reading.filling import time_column
from inoculum.tables.reading.grid import Piece
from inoculum.tables.reading.words import is_detail, well_name

# A sheet with such a name reworks the data, and is not another condition.
_REWORKED = re.compile(
    r"(?i)\b(raw|summary|mean|means|averages?|corrected|blanked|normali[sz]ed|processed"
    r"|clean\w*|copy|old|backup|log)\b"
)
_WELLS = re.compile(r"(?i)wells?(?:[ _]?(?:id|name|position))?")
_ABOUT = re.compile(
    r"(?i)\b(notes?|read ?me|info\w*|about|legend|meta ?data|protocol|settings|instructions?)\b"
)


@dataclass(frozen=True)
class Choice:
    """The pieces that make the table, those that describe its wells, and what was left out."""

    pieces: list[Piece]
    key: list[Piece]
    notes: list[str]


def choose(pieces: list[Piece], block: str | int | None, sheets_named: bool, name: str) -> Choice:
    groups = alike([piece for piece in pieces if piece.rows])
    if not groups:
        raise InputError(f"{name} has no rows of data" + (" under its header." if pieces else "."))
    largest = max(groups, key=lambda group: (not _is_notes(group), _weight(group)))
    tables = [group for group in groups if group is largest or not _is_minor(group, largest)]
    if block is not None:
        return Choice(_named_block(str(block), tables, pieces), [], [])
    keys = [group for group in groups if group is not largest and _is_key(group, largest)]
    others = [group for group in tables if group is not largest]
    if not keys and len(others) == 1 and _is_key(largest, others[0]):
        # A key can be larger than a single reading of its plate.
        keys, largest = [largest], others[0]
    rivals = [
        group
        for group in tables
        if group is largest or not (any(group is key for key in keys) or _is_worked_out(group[0], largest[0]))
    ]
    if len(rivals) > 1:
        raise _ambiguous(rivals, tables, name)
    sheets = list(dict.fromkeys(piece.sheet for piece in largest))
    if not sheets_named and len({tuple(_REWORKED.findall(each.lower())) for each in sheets}) > 1:
        raise InputError(
            f"The sheets {listed(sheets)} of {name} have the same columns, and their names suggest that "
            "they hold the same data twice. Choose one with --sheet, or repeat --sheet to stack several."
        )
    used = [*largest, *(keys[0] if keys else ())]
    left = [piece for piece in pieces if not any(piece is each for each in used)]
    return Choice(largest, keys[0] if keys else [], _left_out(left, used))


def alike(pieces: list[Piece]) -> list[list[Piece]]:
    """Pieces in groups that have the same columns, or all but a few of them."""
    groups: list[tuple[set[tuple[str, str | None]], list[Piece]]] = []
    for piece in pieces:
        names = {(signature(column.name, piece), column.unit) for column in piece.columns}
        for known, group in groups:
            fewer, more = sorted((names, known), key=len)
            nested = fewer <= more and len(fewer) >= max(2, 0.6 * len(more))
            timed = (time_column(piece.columns) is None) == (time_column(group[0].columns) is None)
            if (names == known or (nested and timed)) and bool(piece.readings) == bool(group[0].readings):
                group.append(piece)
                break
        else:
            groups.append((names, [piece]))
    return [group for _, group in groups]


def signature(name: str, piece: Piece) -> str:
    """A column's name without its block's title, which Gen5 repeats in `T° Read 3:630`."""
    return plain(simplified(name.removesuffix(" " + piece.title) if piece.title else name))


def wells_of(piece: Piece) -> set[str]:
    column = next((each for each in piece.columns if _WELLS.fullmatch(each.name)), None)
    return {well_name(cell) for cell in set(column.cells)} if column else set()


def _weight(group: list[Piece]) -> int:
    kinds = [column.kinds for piece in group for column in piece.columns]
    return sum(int((each != EMPTY).sum() + 2 * is_value(each).sum()) for each in kinds)


def _is_notes(group: list[Piece]) -> bool:
    """Whether pieces are prose, or settings with their values, as in an instrument's preamble."""
    piece = group[0]
    first, *rest = piece.columns
    if not piece.readings and any(str(cell).endswith(":") for cell in first.cells[:30]):
        return True
    if piece.readings or len(rest) > 2:
        return False
    if (
        _ABOUT.search(piece.sheet)
        or first.name.endswith((":", "="))
        or (len(rest) < 2 and is_detail(first.name))
    ):
        return True
    if 3 * is_value(first.kinds).sum() > len(first.kinds):
        return False
    results = any(is_value(column.kinds).any() and not is_text(column.kinds).any() for column in rest)
    return first.name.startswith("column ") or (len(rest) < 2 and not results)


def _is_minor(group: list[Piece], largest: list[Piece]) -> bool:
    """Whether pieces are too wordy or too small beside the largest table to be the data."""
    if _is_notes(group):
        return True
    worded = not any(is_value(column.kinds).any() for column in group[0].columns)
    beside = all(piece.sheet == largest[0].sheet for piece in group)
    unnamed = sum(column.name.startswith("column ") for column in group[0].columns)
    if beside and unnamed > 1 and is_text(group[0].columns[0].kinds).all():
        return True
    rows, share = max(piece.rows for piece in group), _weight(group) / _weight(largest)
    if beside and time_column(group[0].columns) is not None and rows > 2 and not worded:
        return False
    return (worded and share < 0.3) or (beside and (share < 0.1 or (rows < 2 and share < 0.7)))


def _is_worked_out(piece: Piece, data: Piece) -> bool:
    """A plate reader adds results of its own, such as Max V, under the time courses of its wells."""
    courses = bool(wells_of(data)) and time_column(data.columns) is not None
    return courses and piece.sheet == data.sheet and time_column(piece.columns) is None


def _is_key(group: list[Piece], data: list[Piece]) -> bool:
    """Whether pieces say in words what the wells of the data hold."""
    ours, theirs = wells_of(group[0]), wells_of(data[0])
    if (
        not ours
        or not theirs
        or len(ours) != group[0].rows
        or 2 * len(ours & theirs) < min(len(ours), len(theirs))
    ):
        return False
    labelled = any(is_text(column.kinds).any() for piece in group for column in piece.columns[1:])
    named = re.search(r"(?i)layout|map|key|design", group[0].sheet + group[0].title)
    return bool(labelled or named) and time_column(group[0].columns) is None


def _named_block(wanted: str, tables: list[list[Piece]], pieces: list[Piece]) -> list[Piece]:
    titled = [
        piece
        for piece in pieces
        if plain(wanted) in (plain(piece.title), plain(piece.span), plain(piece.span.split(":")[0]))
    ]
    if titled and len(alike(titled)) == 1 and titled[0].rows:
        return titled
    if wanted.isdecimal() and 1 <= int(wanted) <= len(tables):
        return tables[int(wanted) - 1]
    if wanted.isdecimal() and len(tables) == 1 and 1 <= int(wanted) <= len(tables[0]):
        return [tables[0][int(wanted) - 1]]
    titles = [piece.title or piece.span for group in tables for piece in group]
    raise InputError(
        f"--block '{wanted}' does not name one table. Give a title or a range: {listed(titles, 20)}."
    )


def _ambiguous(rivals: list[list[Piece]], tables: list[list[Piece]], name: str) -> InputError:
    sheets = list(dict.fromkeys(piece.sheet for group in rivals for piece in group))
    if len(sheets) > 1:
        return InputError(
            f"{name} has sheets with different tables: {listed(sheets, 30)}. Choose one with --sheet."
        )
    choices = [
        f"{number}: {group[0].span}{' and those like it' * (len(group) > 1)} "
        f"({listed((each.name for each in group[0].columns), 4)})"
        for number, group in enumerate(tables[:12], 1)
    ]
    where = f"Sheet '{sheets[0]}'" if sheets[0] else name
    return InputError(
        f"{where} holds several different tables. Choose one by its number with "
        f"--block. {'; '.join(choices)}. "
        "If it is all one table, give its header with --header-row."
    )


def _left_out(left: list[Piece], used: list[Piece]) -> list[str]:
    sheets = {piece.sheet for piece in used}
    notes = []
    if others := list(dict.fromkeys(piece.sheet for piece in left if piece.sheet not in sheets)):
        notes.append(
            f"Read sheet '{used[0].sheet}', and left out {listed(others)}."
            if len(sheets) == 1
            else f"Left out the sheets {listed(others)}."
        )
    if spans := list(dict.fromkeys(piece.span for piece in left if piece.sheet in sheets)):
        notes.append(
            f"Left out what is not part of the table: {', '.join(spans[:8])}{' and more' * (len(spans) > 8)}."
        )
    return notes
