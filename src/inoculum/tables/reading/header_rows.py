"""Which rows at the top of a table are its header."""

import numpy as np

from inoculum.common.arrays import Flags
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import AMOUNT, CLOCK, DATE, EMPTY, GAP, is_text, rough_number, shown
from inoculum.tables.reading.rows import AHEAD, SIGNS, Rows, is_unit_row, names_a_row
from inoculum.tables.units import names_time

_MOST_HEADER_ROWS = 8


def head_from(rows: Rows, start: int) -> list[int]:
    """The header rows of the table that begins at `start`. It has none if it begins with data."""
    head = [start]
    while len(head) < _MOST_HEADER_ROWS and _goes_on(rows, head):
        head.append(head[-1] + 1)
    return [] if len(head) == 1 and _is_data(rows, start) else head


def with_group_rows(rows: Rows, head: list[int], start: int, floor: int) -> list[int]:
    """The header as rows of the sheet, with the sparser rows of group names that stand on it."""
    found = [int(rows.numbers[row]) for row in head]
    lead = rows.lead(slice(start, start + AHEAD))
    for top in range(start - 1, floor - 1, -1):
        # Bioscreen leaves a row empty under its labels.
        if len(found) >= _MOST_HEADER_ROWS or (rows.apart[top + 1] and rows.cells[top, 0] != "Label"):
            break
        cornered = rows.filled[top, lead]
        grouping = not found or not cornered or rows.filled[top, lead + 1 :].sum() > 1
        if not grouping and rows.filled[start, lead]:
            break
        if rows.value[top, lead] or (found and cornered and rows.is_preamble([top])):
            break
        found.insert(0, int(rows.numbers[top]))
    above = int(rows.numbers[start]) - 1
    if not found and above >= 0 and rows.sheet_kinds.shape[1] == 2:
        # Two columns of which the first has no name: their header is a lone cell.
        kinds = rows.sheet_kinds[above]
        return [above] if kinds[0] == EMPTY and is_text(kinds).any() else []
    return found


def _goes_on(rows: Rows, head: list[int]) -> bool:
    """Whether the row under `head` belongs to the header too."""
    row = head[-1] + 1
    if row + 1 >= len(rows.cells) or rows.numbers[row] - rows.numbers[row - 1] > 2:
        return False
    numeric = rows.numeric_below(row)
    if not numeric.any() or rows.recurs(row, rows.below(row)) or rows.begins_key(row, head):
        return False
    if is_unit_row(rows.cells[row][numeric]) and not (rows.kinds[row][numeric] > AMOUNT).any():
        return True
    named = rows.filled[head].any(0)
    much_wider = rows.new_columns(row, named) >= max(2, named.sum())
    if (rows.apart[row] and rows.filled[row, 0]) or much_wider or rows.is_preamble(head):
        return False
    judge = _numbers_go_on if rows.value[row].any() else _words_go_on
    return judge(rows, head, numeric, rows.lead(rows.below(row)))


def _words_go_on(rows: Rows, head: list[int], numeric: Flags, lead: int) -> bool:
    """A row without numbers is header if it has words over the numbers, and not just a slip or two."""
    row = head[-1] + 1
    over = rows.cells[row][numeric & is_text(rows.kinds[row])]
    if not rows.is_complete(head):
        return len(over) > 0 or bool(rows.kinds[row, lead] <= GAP)
    worded = (numeric & rows.text[row]).sum()
    if worded and all(words.is_measure(cell) or words.is_condition(cell) for cell in over):
        return True
    return bool(2 * worded >= numeric.sum() and (len(set(over)) > 1 or not rows.filled[row, lead]))


def _numbers_go_on(rows: Rows, head: list[int], numeric: Flags, lead: int) -> bool:
    """A row of numbers is header if they are times, doses or replicates, as its first cell shows."""
    row, complete = head[-1] + 1, rows.is_complete(head)
    first_number = int(rows.value[row].argmax())
    label = next((cell for cell in rows.cells[row, :first_number][::-1] if cell != ""), "")
    if names_a_row(label) and not rows.text[row, first_number:].any():
        # `Time [s], 0, 600`, in a table that lies on its side.
        if rows.value[head].any() or not complete:
            return True
        if numeric[lead]:
            return not any(names_time(shown(cell)) for cell in rows.cells[head, lead])
    if rows.value[row, lead]:
        return False
    if not rows.filled[row, lead]:
        return not complete
    corner = shown(rows.cells[row, lead])
    merged = corner == rows.cells[row - 1, lead]
    known = names_time(corner) or words.is_condition(corner) or words.is_identifier(corner)
    return bool(merged or (numeric[lead] and rows.text[row, lead] and (known or not complete)))


def _is_data(rows: Rows, row: int) -> bool:
    """Whether a table's first row is no header at all."""
    numeric = rows.numeric_below(row) if row + 1 < len(rows.cells) else rows.value[row]
    if not numeric.any():
        return set(rows.cells[row][rows.filled[row]][1:]) <= SIGNS
    if (numeric & is_text(rows.kinds[row])).any():
        return False
    lead = rows.lead(slice(row, row + 1 + AHEAD))
    if rows.value[row, lead] and numeric[lead]:
        return True
    if not rows.filled[row, lead] or not rows.value[row].any():
        return False
    # `Strain, 0, 2, 4` is a header, and `K12, 0.31, 0.28` is not.
    corner = shown(rows.cells[row, lead])
    if words.is_identifier(corner) or names_a_row(corner) or corner == "<>":
        return False
    if np.isin(rows.kinds[row][rows.value[row]], (CLOCK, DATE, AMOUNT)).all():
        return bool(rows.kinds[row + 1 : row + 2].tolist() == [rows.kinds[row].tolist()])
    steps = np.diff([rough_number(cell) for cell in rows.cells[row][rows.value[row]]])
    rising = len(steps) > 1 and (steps > 0).all()
    return not rising or bool(words.WELL.fullmatch(corner))
