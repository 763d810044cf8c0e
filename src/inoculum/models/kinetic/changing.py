"""Runs whose conditions change on the way, which say nothing of a curve at constant ones."""

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.tables.encoding import Encoding

_WOBBLE = 0.08  # a standard deviation, as a share of the input's range: a measured set point stays under it


def changing_input(encoding: Encoding, raw: Floats, group: Array) -> str | None:
    """The first input that changes during a run.

    A label such as "replicate 1" may cover curves at several conditions, but those all begin together.
    """
    if encoding.time_column is None:
        return None
    time, spans = raw[:, encoding.time_column], np.ptp(raw, axis=0)
    scaled, changes = raw / np.where(spans > 0, spans, 1.0), np.zeros(raw.shape[1], bool)
    order = np.argsort(group, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        if (moves := scaled[rows].std(0) > _WOBBLE)[encoding.condition_columns].any():
            early = rows[time[rows] <= time[rows].min() + 0.02 * np.ptp(time[rows])]
            changes |= moves & (scaled[early].std(0) < _WOBBLE / 2)
    pairs = zip(encoding.inputs, encoding.places, strict=True)
    return next((each.name for each, own in pairs if each.name != encoding.time and changes[own].any()), None)
