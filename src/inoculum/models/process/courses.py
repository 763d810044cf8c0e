"""Ways to run fitted dynamics: freely, one sample ahead, and on from the latest sample."""

from collections.abc import Sequence

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.models.doubts import blend_with_doubts
from inoculum.models.process.family import Dynamics
from inoculum.models.process.runs import Runs


def even_times(runs: Runs, count: int) -> Floats:
    return np.linspace(runs.time[:, 0], runs.time[:, -1], count, axis=1)


def free_course(member: Dynamics, runs: Runs, times: Floats, rough: bool = False) -> Floats:
    """Runs × times × states × 3: the value, its rise if time ran a quarter faster or slower, its change."""
    paced = [runs.time[:, :1] + (times - runs.time[:, :1]) * pace for pace in (1.25, 0.8)]
    denser, rows = runs.at(np.hstack([times, *paced]))
    value, fast, slow = np.split(
        np.take_along_axis(member.course(denser, rough), rows[..., None], axis=1), 3, axis=1
    )
    return np.stack([value, fast - slow, value - runs.start[:, None]], axis=-1)


def blended(courses: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The blend of members' `free_course`s by shares (members × runs or 1), and the doubts about it.

    A concentration's noise grows with its level, which takes the place that remoteness has in a regression.
    """
    shape = courses.shape[1:-1]
    each = np.broadcast_to(shares[..., None, None], courses.shape[:-1]).reshape(len(courses), -1)
    flat = courses.reshape(len(courses), -1, 3)
    value, doubts = blend_with_doubts(
        flat, each, np.sum(np.where(each > 0, each * flat[..., 0], 0.0), axis=0)
    )
    return value.reshape(shape), doubts.reshape(*shape, -1)


def one_step(member: Dynamics, runs: Runs, free: Floats) -> Floats:
    """Each row predicted from the measurements in the row before. `free` fills their gaps."""
    run, row = np.nonzero(np.arange(runs.time.shape[1]) < runs.length[:, None] - 1)
    known = np.where(np.isnan(runs.states), free, runs.states)
    ahead = free.copy()
    ahead[run, row + 1] = member.course(runs.onward(run, row, known[run, row], 2), rough=True)[:, 1]
    return ahead


def from_latest(members: Sequence[Dynamics], runs: Runs) -> tuple[Runs, Integers]:
    """What is left of each run from its latest sample, and that sample's row.

    A state that the sample lacks is carried forward by the model from where it was last measured.
    """
    rows, every = runs.time.shape[1], np.arange(len(runs))
    latest = rows - 1 - (~np.isnan(runs.states))[:, ::-1].argmax(axis=1)
    rest, begun = runs, np.zeros(len(runs), np.int64)
    for row in np.unique(np.sort(latest, axis=1), axis=1).T:
        carried = sum(each.share * each.course(rest)[every, row - begun] for each in members)
        start = np.where(np.isnan(runs.states[every, row]), carried, runs.states[every, row])
        rest, begun = runs.onward(every, row, start, rows), row
    return rest, begun
