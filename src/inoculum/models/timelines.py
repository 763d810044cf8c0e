"""A formula at many times for each condition. What does not depend on time is worked out once."""

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers
from inoculum.models.formula import ELEMENTWISE, OUTPUT, Formula, Step

_WORTH_SPLITTING = 600  # rows
_ROWS_AT_ONCE = 8192


def _timed_columns(formula: Formula, time: int) -> list[Flags]:
    """For each value, which of its columns depend on the time."""
    timed = [np.arange(formula.width) == time]
    for step, width in zip(formula.steps, formula.widths()[1:], strict=True):
        given, own = [timed[each] for each in step.args], np.zeros(width, bool)
        if step.op == "columns":
            own = given[0][np.asarray(step.values, np.int64)]
        elif step.op == "hstack":
            own = np.concatenate(given)
        else:
            for each in given:
                own |= each if step.op in ELEMENTWISE else each.any()
        timed.append(own)
    return timed


def _split(formula: Formula, time: int) -> tuple[Formula, Formula] | None:
    """A formula for the values that the conditions settle, and one from those beside the raw columns."""
    timed, steps = _timed_columns(formula, time), formula.steps
    used = {each for number, step in enumerate(steps, 1) if timed[number].any() for each in step.args}
    settled = sorted(each for each in used if not timed[each].any() and steps[each - 1].op != "constant")
    if not settled:
        return None
    first = Formula(formula.width, (*steps, Step("hstack", tuple(settled))), {OUTPUT: len(steps) + 1})
    # In the second, a new step picks out the raw columns, so every value's number is one higher.
    rest = [Step("columns", (0,), np.arange(formula.width, dtype=np.float64))]
    rest += [Step(each.op, tuple(old + 1 for old in each.args), each.values) for each in steps]
    width = formula.width
    for each in settled:
        rest[each] = Step("columns", (0,), np.arange(width, width + len(timed[each]), dtype=np.float64))
        width += len(timed[each])
    return first, Formula(width, tuple(rest), {OUTPUT: formula.outputs[OUTPUT] + 1})


def at_times(formula: Formula, time: int, conditions: Floats, number: Integers, times: Floats) -> Floats:
    """The output for the raw rows `conditions[number]`, with `times` in their time column."""
    split = _split(formula, time) if len(times) >= _WORTH_SPLITTING else None
    values, order = np.empty(len(times)), np.argsort(number, kind="stable")
    for at in range(0, len(order), _ROWS_AT_ONCE):
        rows = order[at : at + _ROWS_AT_ONCE]
        present, place = np.unique(number[rows], return_inverse=True)
        own = conditions[present]
        given = (np.hstack([own, split[0](own)]) if split else own)[place]
        given[:, time] = times[rows]
        values[rows] = (split[1] if split else formula)(given)[:, 0]
    return values
