"""How good class probabilities are."""

from dataclasses import dataclass

import numpy as np

from inoculum.common.arrays import Flags, Floats, Integers

_BINS = 10


@dataclass(frozen=True)
class ClassMetrics:
    n: int
    accuracy: float
    balanced_accuracy: float  # the mean of the classes' recalls
    top_3_accuracy: float
    log_loss: float
    brier: float
    calibration_error: float  # the mean gap between the stated probability and the share right


def reliability(confidence: Floats, right: Flags) -> tuple[Floats, Floats, Integers]:
    """For each tenth of probability that occurs: its mean, the share of it that is right, and its rows."""
    tenth = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    count = np.bincount(tenth)
    stated, found = (np.bincount(tenth, each)[count > 0] / count[count > 0] for each in (confidence, right))
    return stated, found, count[count > 0]


def calibration_error(confidence: Floats, right: Flags) -> float:
    stated, found, count = reliability(confidence, right)
    return float(np.average(np.abs(stated - found), weights=count))


def confusion(label: Integers, predicted: Integers, classes: int) -> Integers:
    """Rows are the true classes, and columns the predicted ones."""
    return np.bincount(label * classes + predicted, minlength=classes**2).reshape(classes, classes)


def score_classes(label: Integers, probabilities: Floats) -> ClassMetrics:
    """A label past the last column is a class that the model does not know, and is always missed."""
    known = label < probabilities.shape[1]
    true = np.where(known, probabilities[np.arange(len(label)), label * known], 0.0)
    right, count = probabilities.argmax(axis=1) == label, np.bincount(label)
    return ClassMetrics(
        n=len(label),
        accuracy=float(right.mean()),
        balanced_accuracy=float(np.mean(np.bincount(label, right)[count > 0] / count[count > 0])),
        top_3_accuracy=float(np.mean(known & (np.sum(probabilities > true[:, None], axis=1) < 3))),
        log_loss=float(-np.mean(np.log(np.maximum(true, 1e-15)))),
        brier=float(np.mean(np.sum(probabilities**2, axis=1) - 2 * true + 1)),
        calibration_error=calibration_error(probabilities.max(axis=1), right),
    )
