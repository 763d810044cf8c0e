"""What makes one prediction less sure than another. Held-out residuals give each doubt its weight."""

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.models.formula import Formula, distances
from inoculum.models.samples import distinct_rows
from inoculum.models.timelines import at_times
from inoculum.tables.encoding import Encoding

DOUBTS = ("noise", "disagreement", "steepness", "change", "remoteness")
_MOST_CONDITIONS = 2000


def course(formula: Formula, encoding: Encoding, raw: Floats) -> Floats:
    """For each row: the prediction, its rise from a slower to a faster clock, and its change so far."""
    time = encoding.time_column
    if time is None:
        return np.column_stack([formula(raw), np.zeros((len(raw), 2))])
    start, (first, number) = encoding.numeric[time].low, distinct_rows(raw[:, encoding.condition_columns])
    paced = [start + (raw[:, time] - start) * pace for pace in (1.25, 0.8)]
    times = np.concatenate([raw[:, time], *paced, np.full(len(first), start)])
    found = at_times(formula, time, raw[first], np.r_[number, number, number, range(len(first))], times)
    value, faster, slower, at_start = np.split(found, np.arange(1, 4) * len(raw))
    return np.column_stack([value, faster - slower, value - at_start[number]])


def remoteness(encoding: Encoding, trained: Floats, raw: Floats) -> Floats:
    """The scaled distance from each row's condition to the nearest trained one, with any extra time."""
    columns, time = encoding.condition_columns, encoding.time_column
    known = trained[distinct_rows(trained[:, columns])[0]]
    known = encoding.scaled(known[:: len(known) // _MOST_CONDITIONS + 1])[:, columns]
    first, number = distinct_rows(raw[:, columns])
    settings = encoding.scaled(raw[first])[:, columns]
    nearest = [distances(settings[at : at + 512], known).min(axis=1) for at in range(0, len(first), 512)]
    squared = np.concatenate(nearest)[number]
    if time is not None:
        own = encoding.numeric[time]
        squared += (2 * np.maximum(raw[:, time] - own.high, 0) / (own.high - own.low or 1.0)) ** 2
    return np.asarray(np.sqrt(squared))


def blend_with_doubts(courses: Floats, shares: Floats, remote: Floats) -> tuple[Floats, Floats]:
    """The blend of members' courses (members × rows × 3) by shares (members × rows or 1), and its DOUBTS."""
    courses = np.where(shares[..., None] > 0, courses, 0.0)
    value, rise, change = np.sum(courses * shares[..., None], axis=0).T
    disagreement = np.sum(shares * (courses[..., 0] - value) ** 2, axis=0)
    return value, np.column_stack([np.ones(len(value)), disagreement, rise**2, change**2, remote**2])
