"""EC50 and MIC from a dose series."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.engine.marquardt import Marquardt, covariance, normal_equations
from inoculum.kinetics.secondary import dose_response


@dataclass(frozen=True)
class DoseCurve:
    top: float
    ec50: float
    slope: float
    log_error: float  # the standard error of ln EC50
    spare: int  # its degrees of freedom


def fit_doses(dose: Floats, response: Floats) -> DoseCurve | None:
    """A log-logistic fall to 0. None unless the response is halved within the doses that were tested."""
    positive = np.log(np.unique(dose[dose > 0]))
    if len(positive) < 3 or len(dose) < 4 or not response.max() > 0:
        return None
    top = response[dose == dose.min()].mean()
    starts = np.array([[top, each, 0.7] for each in np.quantile(positive, np.linspace(0, 1, 5))])
    low, high = [0.0, positive[0] - 5, -1.5], [3 * response.max(), positive[-1] + 5, 3.0]
    search, nudge = (
        Marquardt(starts, low, high, reach=[np.inf, 1.0, 1.0]),
        1e-7 * np.array([response.max(), 1, 1]),
    )
    while search.active.size:
        tops, logs, slopes = (search.trial[:, None] + nudge * np.eye(4, 3, -1)).transpose(2, 0, 1)[..., None]
        fitted = tops * dose_response(dose, np.exp(logs), np.exp(slopes))
        search.advance(
            *normal_equations(fitted[:, 0] - response, (fitted[:, 1:] - fitted[:, :1]) / nudge[:, None])
        )
    best, spare = int(search.loss.argmin()), len(dose) - 3
    top, log_ec50, log_slope = search.point[best]
    if not (positive[0] - 1 < log_ec50 < positive[-1]):
        return None
    free = (search.point > low) & (search.point < high)
    variance = covariance(search.curvature, free)[best, 1, 1] * search.loss[best] / spare
    return DoseCurve(top, float(np.exp(log_ec50)), float(np.exp(log_slope)), float(np.sqrt(variance)), spare)


def minimum_inhibitory(dose: Floats, grew: Flags) -> float | None:
    """The lowest tested dose at and above which most replicates did not grow, if a lower one did."""
    doses, which = np.unique(dose, return_inverse=True)
    growing = np.flatnonzero(np.bincount(which, grew) >= 0.5 * np.bincount(which))
    return float(doses[growing[-1] + 1]) if growing.size and growing[-1] + 1 < len(doses) else None
