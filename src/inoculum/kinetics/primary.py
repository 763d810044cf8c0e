"""Primary models: the level of a culture over time, at constant conditions.

Levels are natural logs and rates are in natural logs per unit of time. Arguments broadcast, and only NumPy
ufuncs are used, so each function can also be traced into a model's formula.
"""

from typing import Any

import numpy as np

# A number, an array, or the placeholder of a trace.
Value = Any

LN10 = float(np.log(10.0))
# A plateau or tail this far from the start is never felt, and the formulas still do not overflow.
OUT_OF_REACH = 60.0
_LARGEST_EXPONENT = 85.0


def _exp(x: Value) -> Value:
    """exp that stays finite even in float32, as exported models need."""
    return np.exp(np.minimum(x, _LARGEST_EXPONENT))


def baranyi(t: Value, y0: Value, ymax: Value, mu_max: Value, lag: Value) -> Value:
    """Baranyi and Roberts: exponential growth between a smooth lag and a logistic plateau."""
    multiplied = _exp(mu_max * (t - lag)) - np.expm1(-mu_max * lag)
    return ymax - np.log(1.0 + np.expm1(ymax - y0) / multiplied)


def gompertz(t: Value, y0: Value, ymax: Value, mu_max: Value, lag: Value) -> Value:
    """Gompertz as modified by Zwietering. `y0` is its lower asymptote, a little under the level at time 0."""
    rise = ymax - y0
    return y0 + rise * np.exp(-_exp(mu_max * np.e / rise * (lag - t) + 1.0))


def logistic(t: Value, y0: Value, ymax: Value, mu_max: Value, lag: Value) -> Value:
    """The logistic curve as modified by Zwietering."""
    rise = ymax - y0
    return y0 + rise / (1.0 + _exp(4.0 * mu_max / rise * (lag - t) + 2.0))


def buchanan(t: Value, y0: Value, ymax: Value, mu_max: Value, lag: Value) -> Value:
    """Three straight phases."""
    return np.minimum(y0 + np.maximum(mu_max * (t - lag), 0.0), ymax)


def log_linear(t: Value, y0: Value, k_max: Value) -> Value:
    """First-order death. The D-value is ln 10 / `k_max`."""
    return y0 - k_max * t


def mafart(t: Value, y0: Value, delta: Value, p: Value) -> Value:
    """Weibull survival: the first tenfold fall takes `delta`; `p` over 1 is a shoulder and under 1 a tail."""
    return y0 - LN10 * np.maximum(t / delta, 0.0) ** p


def geeraerd(t: Value, y0: Value, y_res: Value, k_max: Value, shoulder: Value) -> Value:
    """First-order death between a shoulder and a resistant tail: Baranyi's curve upside down."""
    return -baranyi(t, -y0, -y_res, k_max, shoulder)
