"""Which experiments to run next."""

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.models.samples import distinct_rows


def untried(tested: Floats, designs: Floats) -> Flags:
    """Designs that were not tested, and are no repeat of an earlier one."""
    first = distinct_rows(np.vstack([tested, designs]).astype(np.float32))[0] - len(tested)
    return np.isin(np.arange(len(designs)), first)


def propose(merits: Floats, record: Floats, open_to: Flags, count: int) -> list[int]:
    """Designs that together promise most gain on the best tested one: the batch's expected improvement.

    `merits` are designs × draws, higher being better, and `record` is the best tested setting's in each draw.
    """
    if not open_to.any():
        raise InputError("Every candidate has been tested already. Give other levels, or ranges as low:high.")
    chosen: list[int] = []
    open_to, typical = open_to.copy(), merits.mean(axis=1)
    for _ in range(min(count, int(open_to.sum()))):
        gain = np.maximum(merits - record, 0).mean(axis=1)
        # Where no design beats the record in any draw, the most promising one is next.
        chosen.append(int(np.lexsort([typical, gain, open_to])[-1]))
        record, open_to[chosen[-1]] = np.maximum(record, merits[chosen[-1]]), False
    return chosen
