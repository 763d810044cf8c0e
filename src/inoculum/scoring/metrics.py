"""How close predictions are. A metric that is undefined for the data is None."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Array, Floats, Integers


@dataclass(frozen=True)
class Metrics:
    n: int
    rmse: float
    mae: float
    r2: float | None
    slope: float | None  # of predicted on observed
    rmse_percent_of_range: float | None
    mrpe: float | None  # per cent; positive where the model predicts too little
    mape: float | None
    bias_factor: float | None
    accuracy_factor: float | None
    tolerance: float
    within_tolerance: float
    acceptable_zone: float | None  # log counts only


def censored_as_met(observed: Floats, predicted: Floats, side: Array) -> Floats:
    """Predictions on the far side of a limit, moved to it, so that they count as no error."""
    return np.where(side * (predicted - observed) > 0, observed, predicted)


def score(
    observed: Floats, predicted: Floats, tolerance: float | None = None, log10_per_unit: float | None = None
) -> Metrics:
    """The default tolerance is half a log for log counts, and a tenth of the range otherwise."""
    residual, span = observed - predicted, float(np.ptp(observed))
    rmse = float(np.sqrt(np.mean(residual**2)))
    deviation = observed - observed.mean()
    if tolerance is None:
        tolerance = 0.5 / log10_per_unit if log10_per_unit else float(f"{span / 10:.2g}")
    relative = 100 * residual / observed if (observed > 0).all() else None
    ratios = np.log10(predicted / observed) if (observed > 0).all() and (predicted > 0).all() else None
    decades = residual * log10_per_unit if log10_per_unit else None
    return Metrics(
        n=len(observed),
        rmse=rmse,
        mae=float(np.mean(np.abs(residual))),
        r2=float(1 - residual @ residual / (deviation @ deviation)) if span else None,
        slope=float(deviation @ predicted / (deviation @ deviation)) if span else None,
        rmse_percent_of_range=100 * rmse / span if span else None,
        mrpe=None if relative is None else float(relative.mean()),
        mape=None if relative is None else float(np.abs(relative).mean()),
        bias_factor=None if ratios is None else float(10 ** ratios.mean()),
        accuracy_factor=None if ratios is None else float(10 ** np.abs(ratios).mean()),
        tolerance=tolerance,
        within_tolerance=float(np.mean(np.abs(residual) <= tolerance)),
        acceptable_zone=None if decades is None else float(np.mean((decades >= -1.0) & (decades <= 0.5))),
    )


def coverage(observed: Floats, low: Floats, high: Floats, side: Array) -> float:
    """The share of readings that their intervals allow. One beyond a limit may lie anywhere past it."""
    return float(np.mean(((observed >= low) | (side > 0)) & ((observed <= high) | (side < 0))))


def interval_score(observed: Floats, low: Floats, high: Floats, level: float = 0.9) -> float:
    """Gneiting and Raftery's score: the width, plus a penalty for each miss. Lower is better."""
    missed = np.maximum(low - observed, 0) + np.maximum(observed - high, 0)
    return float(np.mean(high - low + 2 / (1 - level) * missed))


def student_quantile(probability: float, freedom: int) -> float:
    """Student's t, by integrating its density: SciPy would add a quarter of a second to every fit."""
    angles = np.linspace(0, np.pi / 2, 20_001)
    density = np.cos(angles) ** (freedom - 1)
    mass = np.r_[0.0, np.cumsum(density[1:] + density[:-1])]
    return float(np.sqrt(freedom) * np.tan(np.interp(2 * probability - 1, mass / mass[-1], angles)))


def clearly_better(losses: Floats, rival_losses: Floats, group: Integers) -> bool:
    """Whether row losses are a tenth lower than a rival's, and by more than chance between groups."""
    number = np.unique(group, return_inverse=True)[1]
    own, rival = np.bincount(number, losses), np.bincount(number, rival_losses)
    if len(own) < 2 or own.sum() >= 0.9 * rival.sum():
        return False
    # On root losses, so that one wild group does not hide a gain that all the others show.
    gain = np.sqrt(rival) - np.sqrt(own)
    return bool(gain.mean() >= student_quantile(0.95, len(gain) - 1) * gain.std(ddof=1) / np.sqrt(len(gain)))
