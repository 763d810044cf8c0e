"""The secondary model of each kind of condition, with weak priors toward usual values.

The priors are what keeps a fit to two or three temperatures sensible. With more, the data outweigh them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.kinetics import secondary
from inoculum.kinetics.primary import LN10, Value

TEMPERATURE, PH, WATER, DOSE, OTHER = "temperature", "pH", "water activity", "dose", "other"

_TRACE = 1e-30  # of a dose, which keeps an exported power function away from 0 ** a
_NAMES = {
    TEMPERATURE: r"temp(?!s\b|o\b)|°\s*[cf]|celsius|\bdeg ?c\b|^t( c| k)?$",
    PH: r"\bph\b",
    WATER: r"\ba ?w\b|water ?activ",
    DOSE: r"dose|conc|inhib|antibio|acid|\b[mµμun]?mol\b|\b[mµμun]m\b|\bppm\b|\b[mµμun]?g[ /]m?l\b",
}


@dataclass(frozen=True)
class Factor:
    """One condition's share in the rate. `curve` and `describe` take the parameters as they are searched."""

    curve: Callable[..., Value]
    describe: Callable[..., dict[str, Value]]
    priors: Floats  # parameters × (mean, standard deviation, lowest, highest)
    start: Floats


def kind_of(name: str, values: Floats, unit: str | None = None) -> str:
    """What a numeric input is, by its header and its values."""
    words = re.sub(r"[\s_.()\[\]]+", " ", f"{name} {unit or ''}".casefold()).strip()
    low, high = values.min(), values.max()
    possible = {
        TEMPERATURE: True,
        PH: low >= 0 and high <= 14,
        WATER: low > 0.4 and high <= 1,
        DOSE: low >= 0,
    }
    named = next(
        (kind for kind, pattern in _NAMES.items() if possible[kind] and re.search(pattern, words)), None
    )
    diluted = 0 < 8 * low <= high and np.median(np.unique(values)) < 0.4 * high
    return named or (DOSE if low == 0 or diluted else OTHER)


def _factor(
    curve: Callable[..., Value], describe: Callable[..., dict[str, Value]], *priors: tuple[float, ...]
) -> Factor:
    """A prior's fifth number is where the search starts, if not at its mean."""
    start = np.array([prior[4] if len(prior) > 4 else prior[0] for prior in priors])
    return Factor(curve, describe, np.array([prior[:4] for prior in priors]), start)


def _temperature_limits(tested: Floats, rates: Floats) -> tuple[float, float, float]:
    """The usual Tmin and Tmax for an organism that is studied over this range, and a start for Tmax."""
    low, high = tested.min(), tested.max()
    zero = 273.15 if low > 200 else 0.0
    t_min, t_max = min(low - 4, max(high - 38, zero + 1)), max(high + 7, zero + 42)
    past_optimum = rates[tested == high].mean() < 0.8 * rates[tested < high].max(initial=0.0)
    return t_min, t_max, high + 3 if past_optimum else t_max


def ratkowsky_factor(tested: Floats, rates: Floats) -> Factor:
    t_min, t_max, first_t_max = _temperature_limits(tested, rates)
    best = tested[rates.argmax()]

    def curve(x: Value, t_min: Value, log_c: Value, t_max: Value) -> Value:
        root = secondary.ratkowsky(x, 1.0, t_min, np.exp(log_c), t_max)
        return root * root

    def describe(rate: Value, t_min: Value, log_c: Value, t_max: Value) -> dict[str, Value]:
        return {"b": np.sqrt(rate), "Tmin": t_min, "c": np.exp(log_c), "Tmax": t_max}

    return _factor(
        curve,
        describe,
        (t_min, 7.0, t_min - 60, best - 1),
        (np.log(0.25), 0.7, np.log(0.01), np.log(3.0)),
        (t_max, 8.0, best + 0.5, t_max + 60, first_t_max),
    )


def cardinal_factor(tested: Floats, rates: Floats) -> Factor:
    t_min, t_max, first_t_max = _temperature_limits(tested, rates)
    best = tested[rates.argmax()]

    # Tmax is searched as a share of the way from Tmin to Topt, which keeps clear of the model's pole.
    def limits(t_min: Value, t_opt: Value, log_share: Value) -> tuple[Value, Value, Value]:
        return t_min, t_opt, t_opt + np.exp(log_share) * (t_opt - t_min)

    middle = 0.5 * (t_min + best) + 0.25 * (best - t_min)
    return _factor(
        lambda x, *searched: secondary.cardinal(x, *limits(*searched), 2),
        lambda _, *searched: dict(zip(("Tmin", "Topt", "Tmax"), limits(*searched), strict=True)),
        (t_min, 7.0, t_min - 60, middle - 0.5),
        (t_max - 8, 8.0, middle + 0.5, t_max + 50, (first_t_max + 0.25 * t_min) / 1.25),
        (np.log(0.25), 0.5, np.log(0.01), np.log(0.98)),
    )


def ph_factor(tested: Floats, _: Floats) -> Factor:
    low = min(tested.min() - 0.4, 4.2)
    optimum = min(7.0, tested.max() + 2.0)

    def limits(ph_min: Value, log_rise: Value, log_fall: Value) -> tuple[Value, Value, Value]:
        return ph_min, ph_min + np.exp(log_rise), ph_min + np.exp(log_rise) + np.exp(log_fall)

    return _factor(
        lambda x, *searched: secondary.cardinal(x, *limits(*searched), 1),
        lambda _, *searched: dict(zip(("pHmin", "pHopt", "pHmax"), limits(*searched), strict=True)),
        (low, 0.8, -2.0, tested.max()),
        (np.log(optimum - low), 0.35, -2.0, 2.5),
        (np.log(max(tested.max() + 0.7, 9.7) - optimum), 0.4, -2.0, 3.0),
    )


def water_factor(tested: Floats, _: Floats) -> Factor:
    def limits(aw_min: Value, log_share: Value) -> tuple[Value, Value]:
        return aw_min, 1.0 - np.exp(log_share) * (1.0 - aw_min)

    return _factor(
        # The model is 0 at exactly 1, which people write for a medium with nothing added.
        lambda x, *searched: secondary.cardinal(np.minimum(x, 0.999), *limits(*searched), 1.0, 2),
        lambda _, *searched: dict(zip(("aw_min", "aw_opt"), limits(*searched), strict=True)),
        (min(tested.min() - 0.03, 0.94), 0.05, 0.3, tested.max() - 0.003),
        (np.log(0.05), 0.8, np.log(0.003), np.log(0.49)),
    )


def inhibitor_factor(tested: Floats, _: Floats) -> Factor:
    top = np.log(tested.max())
    return _factor(
        lambda x, log_mic, log_a: secondary.inhibition(x + _TRACE, np.exp(log_mic), np.exp(log_a)),
        lambda _, log_mic, log_a: {"MIC": np.exp(log_mic), "a": np.exp(log_a)},
        (top + 0.5, 1.5, np.log(tested[tested > 0].min()) - 1, top + 10),
        (-0.2, 0.7, -2.0, 2.0),
    )


def halving_factor(tested: Floats, rates: Floats) -> Factor:
    """An inhibitor under which growth fades away, with no dose at which it stops."""
    low, top = np.log(tested[tested > 0].min()), np.log(tested.max())
    halved = tested[(rates < 0.5 * rates.max()) & (tested > 0)]
    return _factor(
        lambda x, log_ec50, log_slope: secondary.dose_response(
            x + _TRACE, np.exp(log_ec50), np.exp(log_slope)
        ),
        lambda _, log_ec50, log_slope: {"EC50": np.exp(log_ec50), "slope": np.exp(log_slope)},
        (top - 0.5, 2.5, low - 4, top + 8, np.log(np.median(halved)) - 0.5 if halved.size else top),
        (0.3, 0.6, -2.0, 2.0),
    )


def bigelow_factor(tested: Floats, _: Floats, reference: float | None = None) -> Factor:
    t_ref = float(np.round(0.5 * (tested.min() + tested.max()))) if reference is None else reference
    return _factor(
        lambda x, per_z: 1.0 / secondary.bigelow(x, 1.0, t_ref, 1.0 / per_z),
        lambda rate, per_z: {"D_ref": LN10 / rate, "z": 1.0 / per_z, "T_ref": t_ref + 0.0 * per_z},
        (0.12, 0.08, -1.0, 1.0),
    )


Maker = Callable[[Floats, Floats], Factor]


def makers(secondary_model: str, reference: float | None = None) -> dict[str, Maker]:
    """The kinds of condition that a secondary model has a formula for. Any other gets a log-polynomial."""
    cardinals: dict[str, Maker] = {TEMPERATURE: cardinal_factor, PH: ph_factor, WATER: water_factor}
    models: dict[str, dict[str, Maker]] = {
        "ratkowsky": cardinals | {TEMPERATURE: ratkowsky_factor, DOSE: halving_factor},
        "cardinal": cardinals,
        "gamma": cardinals | {DOSE: inhibitor_factor},
        "bigelow": {TEMPERATURE: partial(bigelow_factor, reference=reference)},
        "polynomial": {},
    }
    return models[secondary_model]
