"""The adequacy statistics of the fermentation literature, each with its critical value at the 5% level.

The whey paper names them without formulas, so these definitions are the usual ones and may not be its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from inoculum.common.arrays import Floats


@dataclass(frozen=True)
class Adequacy:
    """For one variable. What is undefined for the data is None."""

    r2: float | None  # the squared correlation; good if above its critical value
    r2_critical: float | None
    f_e: float | None  # the model's variance over the data's; good between 1 / critical and critical
    f_e_critical: float | None
    s_l: float | None  # the relative error, over the observations that are not zero


def critical_f(first: int, second: int) -> float | None:
    return float(fdtri(first, second, 0.95)) if min(first, second) > 0 else None


def adequacy(observed: Floats, predicted: Floats) -> Adequacy:
    count, varied = len(observed), np.ptp(observed) > 0
    relative = 1 - predicted[observed != 0] / observed[observed != 0]
    slope = critical_f(1, count - 2)
    return Adequacy(
        r2=float(np.corrcoef(observed, predicted)[0, 1] ** 2) if varied and np.ptp(predicted) else None,
        r2_critical=slope and slope / (slope + count - 2),
        f_e=float(predicted.var() / observed.var()) if varied else None,
        f_e_critical=critical_f(count - 1, count - 1),
        s_l=float(np.sqrt(relative @ relative / (len(relative) - 1))) if len(relative) > 1 else None,
    )


def joint_bias(residuals: Floats) -> tuple[float | None, float | None]:
    """λ and its critical value, from rows × variables. A λ below it shows no bias, so a small one is good."""
    whole = residuals[~np.isnan(residuals).any(axis=1)]
    count, variables = whole.shape
    if count <= variables or not np.ptp(whole, axis=0).all():
        return None, None
    squares = np.sum(whole.mean(axis=0) ** 2 / whole.var(axis=0, ddof=1))
    factor = count * (count - variables) / ((count - 1) * variables)
    return float(factor * squares), critical_f(variables, count - variables)
