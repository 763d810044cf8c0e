"""How large a file may be."""

from inoculum.common.errors import InputError

MOST_BYTES = 200_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
# As many as the largest file can fill. A sheet with a stray cell far away would need far more memory.
MOST_CELLS = 100_000_000
# The header does not count as a row.
_HEAD_ROOM = 1


def check_bytes(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds more than {MOST_BYTES // 1_000_000} MB, which is the limit. "
            "Split it, or export fewer time points."
        )


def check_shape(rows: int, columns: int, name: str) -> None:
    for count, most, what in (
        (rows - _HEAD_ROOM, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{name} spans {count:,} {what}, and the limit is {most:,}. "
                "Split it, or delete what lies beyond the table."
            )


def check_lines(text: str, name: str) -> None:
    """Counting the lines of a large file takes a while, and its start shows whether there can be too many."""
    expected = text.count("\n", 0, 50_000) * len(text) / 50_000
    if expected > 0.75 * MOST_ROWS:
        check_shape(text.count("\n"), 1, name)
