"""Where each table begins, among tables that lie under each other."""

import numpy as np

from inoculum.common.arrays import Flags
from inoculum.tables.reading.cells import holds_values, shown
from inoculum.tables.reading.header_rows import head_from, with_group_rows
from inoculum.tables.reading.rows import AHEAD, Rows, names_a_row
from inoculum.tables.units import names_time


def table_starts(rows: Rows) -> list[tuple[int, list[int]]]:
    """The first row of each table and its header rows, as rows of the sheet."""
    unusual = _unusual(rows)
    found: list[tuple[int, list[int]]] = []
    start = floor = 0
    while True:
        head = head_from(rows, start)
        header = with_group_rows(rows, head, start, floor)
        top = min([*header, int(rows.numbers[start])])
        # Rows of group names were first taken for a table of their own, and are now taken back.
        found = [(at, [row for row in theirs if row < top]) for at, theirs in found if at < top]
        found.append((top, header))
        first = head[-1] + 1 if head else start
        following = _next_start(rows, unusual, head, first)
        if following is None:
            return found
        real = (following - first > 2 or rows.is_complete(head)) and not rows.is_preamble(head)
        start, floor = following, following if real else start


def _unusual(rows: Rows) -> Flags:
    """Most rows look like their neighbours and are not worth a closer look."""
    unusual: Flags = rows.apart.copy()
    unusual[:-1] |= (rows.text[:-1] & ~rows.text[1:]).any(1)
    unusual[1:] |= (rows.filled[1:] & ~np.logical_or.accumulate(rows.filled)[:-1]).any(1)
    unusual[1:] |= (rows.text[1:] & rows.value[:-1]).any(1)
    return unusual


def _next_start(rows: Rows, unusual: Flags, head: list[int], first: int) -> int | None:
    """Where the table ends that has this header and whose data begin at `first`."""
    key = head[-1] if head else first
    lead = rows.lead(key)
    same_corner = rows.cells[key + 1 :, lead] == rows.cells[key, lead]
    suspects = key + 1 + np.flatnonzero(unusual[key + 1 :] | same_corner)
    return next((row for row in suspects.tolist() if _starts_table(rows, row, head, first)), None)


def _starts_table(rows: Rows, row: int, head: list[int], first: int) -> bool:
    if (repeated := _repeats_header(rows, row, head)) is not None:
        return repeated
    if rows.apart[row]:
        if _numbers_a_plate(rows, row) or (_is_setting(rows, row) and not _is_setting(rows, row - 1)):
            return True
    elif head and _numbers_a_plate(rows, head[-1]):
        return False
    elif row == first and (
        rows.begins_key(row, head) or (rows.is_complete(head) and not rows.value[row : row + AHEAD].any())
    ):
        # A table of test results or of words, whose header may lack its corner.
        return False
    earlier = slice(max(first, row - 30), row)
    numeric = holds_values(rows.kinds[earlier])
    used = rows.filled[earlier].any(0) | rows.filled[head].any(0)
    new = rows.new_columns(row, used)
    provisional = rows.is_preamble(head) or (row == first and not rows.is_complete(head))
    if new >= max(2, used.sum()):
        narrow = used.sum() <= 3 and rows.apart[row]
        return bool(provisional or narrow or not (rows.value[row] & numeric).any())
    if rows.recurs(row, earlier) or rows.recurs(row, rows.below(row)):
        return False
    if new and rows.is_preamble(head) and rows.text[row, rows.lead(row)]:
        return True
    if not rows.value[row].any():
        return new > 0 or _words_start(rows, row, head, numeric, row > first)
    lead = rows.lead(row)
    if not rows.text[row, lead]:
        return bool(new and rows.apart[row] and rows.is_preamble(head))
    if rows.apart[row] and _turns_sideways(rows, row, earlier):
        return True
    # `Time, 101, 102`: a word that has numbers under it, though it had none above it or names the time.
    heads_numbers = rows.numeric_below(row, 3)[lead] and (
        names_time(rows.cells[row, lead]) or not numeric[lead]
    )
    return bool(heads_numbers and (rows.apart[row] or new or provisional))


def _words_start(rows: Rows, row: int, head: list[int], numeric: Flags, after_data: bool) -> bool:
    """Whether a row without numbers is the next header or begins the notes, rather than being data."""
    heading = rows.text[row] & rows.numeric_below(row, 3)
    if rows.is_preamble(head) and (rows.apart[row] or heading.any()):
        return True
    if rows.apart[row]:
        ends_numbers = 2 * (rows.text[row] & numeric).sum() > numeric.sum()
        return bool(ends_numbers or heading.sum() > 1 or (after_data and (heading & ~numeric).any()))
    lead = rows.lead(row)
    several = len(set(rows.cells[row][heading])) > 1
    return bool(heading[lead] and (several or (after_data and not numeric[lead])))


def _repeats_header(rows: Rows, row: int, head: list[int]) -> bool | None:
    """Whether a row that is much like the header is that header again. None if it is not much like it."""
    for above in head[:1] + head[-1:]:
        named = rows.filled[above]
        same = (rows.cells[row] == rows.cells[above])[named]
        # The columns of the next plate, under another name in the corner.
        if rows.apart[row] and len(same) > 3 and same[1:].all() and rows.value[above].any():
            return True
        if same[0] and 2 * same.sum() > len(same) and (rows.text[above].any() or rows.apart[row]):
            return bool(same.all() or rows.text[above][named][0])
    return None


def _turns_sideways(rows: Rows, row: int, earlier: slice) -> bool:
    """Whether this is the first row like `Time [s], 0, 600`."""
    lead = rows.lead(row)
    corners = [text for cell in rows.cells[earlier, lead] if not (text := shown(cell)).endswith(":")]
    return names_a_row(rows.cells[row, lead]) and not any(map(names_a_row, corners))


def _numbers_a_plate(rows: Rows, row: int) -> bool:
    """Whether a row counts 1, 2, 3 over a plate's row A."""
    numbers = [shown(cell) for cell in rows.cells[row][rows.value[row]]]
    counting = len(numbers) > 2 and numbers == [str(each + 1) for each in range(len(numbers))]
    return counting and "A" not in rows.cells[row] and "A" in rows.cells[row + 1 : row + 2]


def _is_setting(rows: Rows, row: int) -> bool:
    return shown(rows.cells[row, rows.lead(row)]).endswith(":")
