"""Fast float32 functions on vectors, for training. Predictions use the exact ones."""

from inoculum.engine.jit import inlined
from inoculum.engine.lanes import (
    Vector,
    bits_as_number,
    filled,
    maximum,
    minimum,
    number_as_bits,
    power_of_two_below,
)

ACTIVATIONS = ("linear", "logistic", "tanh")
LINEAR, LOGISTIC, TANH = range(3)

_LN2 = 0.6931471805599453
_MANTISSA = 8388608.0
_ROUNDER = 1.5 * _MANTISSA  # adding this to a float32 leaves no fraction


@inlined
def tanh(z: Vector) -> Vector:
    """A minimax rational function, within 1.5e-5."""
    x = minimum(maximum(z, -6.45), 6.45)
    u = x * x
    above = (u + 79.29943994) * u + 699.2721233
    below = ((0.035776695723 * u + 11.951460621) * u + 312.29890303) * u + 699.30606305
    return x * above / below


@inlined
def logistic(z: Vector) -> Vector:
    return 0.5 * tanh(0.5 * z) + 0.5


@inlined
def exp(z: Vector) -> Vector:
    """Within 1e-5 of the value. It levels off past ±40, so that no product of two leaves float32's range."""
    x = minimum(maximum(z, -40.0), 40.0) * (1.0 / _LN2)
    whole = (x + _ROUNDER) - _ROUNDER
    r = (x - whole) * _LN2
    series = ((((r * (1 / 120) + 1 / 24) * r + 1 / 6) * r + 0.5) * r + 1.0) * r + 1.0
    return series * number_as_bits(whole * _MANTISSA + 127.0 * _MANTISSA)


@inlined
def log(x: Vector) -> Vector:
    """Within 1e-5, for positive x."""
    power = power_of_two_below(x * 1.41421356)
    s = (x - power) / (x + power)
    u = s * s
    exponent = bits_as_number(power) * (1.0 / _MANTISSA) - 127.0
    return exponent * _LN2 + s * (((u * (2 / 7) + 0.4) * u + 2 / 3) * u + 2.0)


@inlined
def activate(kind: int, z: Vector) -> Vector:
    if kind == TANH:
        return tanh(z)
    if kind == LOGISTIC:
        return logistic(z)
    return z


@inlined
def slope(kind: int, a: Vector) -> Vector:
    """The derivative of an activation, from its value."""
    if kind == TANH:
        return 1.0 - a * a
    if kind == LOGISTIC:
        return a - a * a
    return filled(a, 1.0)
