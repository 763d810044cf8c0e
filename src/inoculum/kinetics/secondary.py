"""Secondary models: how a rate depends on the conditions. Traceable, like the primary models."""

import numpy as np

from inoculum.kinetics.primary import LN10, Value


def ratkowsky(temperature: Value, b: Value, t_min: Value, c: Value, t_max: Value) -> Value:
    """The square root of the rate, and 0 outside the range of growth."""
    return b * np.maximum(temperature - t_min, 0.0) * -np.expm1(c * np.minimum(temperature - t_max, 0.0))


def cardinal(x: Value, low: Value, optimum: Value, high: Value, order: int) -> Value:
    """Rosso's factor: 1 at the optimum and 0 outside (low, high).

    `order` is 1 for pH, and 2 for temperature and water activity. Order 2 has a pole unless the optimum
    lies in the upper half of the range.
    """
    x = np.minimum(np.maximum(x, low), high)
    reach = optimum - low
    if order == 1:
        return (x - high) * (x - low) / (reach * (x - optimum) - (optimum - high) * (low - x))
    below = reach * (x - optimum) - (optimum - high) * (optimum + low - 2.0 * x)
    return (x - high) * (x - low) * (x - low) / (reach * below)


def inhibition(dose: Value, mic: Value, shape: Value) -> Value:
    """An inhibitor's factor in the gamma concept: 1 without it, and 0 from the MIC on."""
    return np.maximum(1.0 - np.maximum(dose / mic, 0.0) ** shape, 0.0)


def dose_response(dose: Value, ec50: Value, slope: Value) -> Value:
    """The log-logistic share of a response that is left at a dose."""
    return 1.0 / (1.0 + np.maximum(dose / ec50, 0.0) ** slope)


def bigelow(temperature: Value, d_ref: Value, t_ref: Value, z: Value) -> Value:
    """The D-value, which falls tenfold for every `z` degrees."""
    return d_ref * np.exp(LN10 * (t_ref - temperature) / z)
