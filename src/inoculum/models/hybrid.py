"""Hybrid models: small networks give the parameters of a growth or inactivation curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Array, Floats
from inoculum.engine import hybrid as curve
from inoculum.engine.layers import Topology
from inoculum.engine.networks import starting_weights
from inoculum.engine.streams import uniforms
from inoculum.models.carrying import FIRST_INPUTS, carried_weights
from inoculum.models.family import Family, FitError
from inoculum.models.formula import OUTPUT, logistic
from inoculum.models.gp import gaussian_process
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.scoring.metrics import censored_as_met

# The prior spread of each curve parameter's weights: start, speed, gain, height, shape, second height,
# second shape, delay. Conditions mostly change how fast a culture grows, and how far.
_THROUGH_UNITS = np.array([0.4, 1.5, 0.7, 0.6, 0.3, 0.6, 0.3, 0.3])
_LINEAR = np.array([0.2, 3.0, 1.0, 0.4, 0.2, 0.4, 0.2, 0.3])
_BIASES = np.array([10.0, 10.0, 0.1, 10.0, 1.5, 3.0, 1.5, 3.0])
_INTO_UNITS = 3.0
# A level has few conditions, so its effects are held far closer to the common curve than a number's.
_LEVEL_LINEAR = np.array([0.04, 0.15, 0.3, 0.1, 0.04, 0.1, 0.04, 0.06])
_LEVEL_INTO_UNITS = 0.1


@dataclass(frozen=True)
class Clock:
    """Log time, with 0 at a typical sampling time."""

    column: int
    origin: float
    typical: float

    @classmethod
    def of(cls, samples: Samples) -> Self:
        column = samples.encoding.time_column
        if column is None:
            raise FitError("it describes curves over time, so name the time column with --time")
        times = samples.raw[:, column]
        # Times that begin far from zero are calendar times: the experiment began with the first of them.
        origin = 0.0 if -0.05 * times.max() <= times.min() <= 0.5 * times.max() else float(times.min())
        later = times[times > origin] - origin
        return cls(column, origin, float(np.median(later)) if len(later) else 1.0)

    def __call__(self, raw: Any) -> Any:
        return np.log(np.maximum(raw[:, [self.column]] - self.origin, 0.0) / self.typical + 1e-4)


def _settings(samples: Samples, x: Any) -> Any:
    """The scaled conditions. With none, one column of zeros stands in."""
    columns = samples.encoding.condition_columns
    return x[:, columns] if columns else x * 0.0


def _linear_part(topology: Topology, weights: Array) -> Array:
    return weights[..., topology.size :].reshape(*weights.shape[:-1], curve.PARAMETERS, topology.inputs + 1)


def curves_of(topology: Topology, rise: str, weights: Floats, x: Any, log_time: Any) -> Any:
    """The standardised prediction, with a column for each network. It can be traced."""
    hidden, outputs = topology.split(weights)
    linear, hidden, count = _linear_part(topology, weights), np.concatenate(hidden), len(weights)
    units = np.tanh(x @ hidden[:, 1:].T + hidden[:, 0])
    own = np.repeat(np.eye(count), topology.hidden, axis=0)

    def parameter(k: int) -> Any:
        bias = outputs[:, k, 0] + linear[:, k, 0]
        return units @ (own * outputs[:, k, 1:].reshape(-1, 1)) + x @ linear[:, k, 1:].T + bias

    def phase(height: int, shape: int, clock: Any) -> Any:
        z = np.exp(np.clip(parameter(shape), -40.0, 40.0)) * curve.USUAL_SHAPE * clock
        return parameter(height) * (
            logistic(z) if rise == "hill" else 1.0 - np.exp(-np.exp(np.minimum(z, 40.0)))
        )

    clock = log_time + parameter(curve.SPEED)
    first = phase(curve.HEIGHT, curve.SHAPE, clock)
    second = phase(curve.SECOND_HEIGHT, curve.SECOND_SHAPE, clock - parameter(curve.DELAY))
    return parameter(curve.START) + logistic(parameter(curve.GAIN) * 2.0) * 2.0 * (first + second)


def _carried(samples: Samples, topology: Topology, start: Member) -> Floats:
    """An earlier fit's weights, restated for the scaling of these samples."""
    old = topology._replace(inputs=start.formula.widths()[start.formula.outputs[FIRST_INPUTS]])
    earlier, (typical, centre, spread) = start.weights["networks"], start.weights["scales"]
    hidden, outputs = old.split(earlier.copy())
    layers = np.concatenate([hidden, _linear_part(old, earlier)], axis=1)
    layers = carried_weights(
        layers, start, samples, lambda raw: _settings(samples, samples.encoding.scaled(raw))
    )
    hidden, linear = layers[:, : old.hidden], layers[:, old.hidden :]
    for part in (outputs, linear):
        part[:, [curve.START, curve.HEIGHT, curve.SECOND_HEIGHT]] *= spread / samples.spread
    linear[:, curve.START, 0] += (centre - samples.centre) / samples.spread
    linear[:, curve.SPEED, 0] += np.log(Clock.of(samples).typical / typical)
    return np.hstack([part.reshape(len(earlier), -1) for part in (hidden, outputs, linear)])


@dataclass(frozen=True)
class Hybrid(Family):
    """An ensemble of networks that map the conditions to a two-phase curve in time.

    `levels` widens or narrows the differences allowed between a category's levels. With `corrected`,
    a Gaussian process adds the shape that two phases miss.
    """

    hidden: Annotated[int, Field(ge=1, le=64)] = 3
    decay: Annotated[float, Field(ge=0, le=1e6)] = 0.01
    levels: Annotated[float, Field(ge=1e-3, le=1e3)] = 1.0
    rise: Literal["hill", "weibull"] = "hill"
    corrected: bool = False
    restarts: Annotated[int, Field(ge=1, le=200)] = 4
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 200

    general = False
    needs_time = True

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        if samples.encoding.time_column is None:
            return []
        spreads = (1.0, 0.3, 4.0) if samples.encoding.categories else (1.0,)
        return [
            cls(decay=decay, levels=levels, restarts=8) for levels in spreads for decay in (0.01, 0.001, 0.1)
        ]

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        if samples.encoding.time_column is None:
            return []
        offered = [
            (cls(), 4.0),
            (cls(decay=0.002, rise="weibull"), 3.0),
            (cls(decay=0.01, rise="weibull", corrected=True), 4.0),
            (cls(decay=0.05, rise="weibull", corrected=True), 3.0),
            (cls(decay=0.15), 1.5),
        ]
        alike, unlike = cls(decay=0.003, levels=0.15), cls(decay=0.03, levels=5.0, rise="weibull")
        return [*offered, (alike, 2.0), (unlike, 3.0)] if samples.encoding.categories else offered

    def _decays(self, samples: Samples, topology: Topology) -> Floats:
        spread = np.empty(topology.size + curve.PARAMETERS * (topology.inputs + 1))
        (hidden, outputs), linear = topology.split(spread), _linear_part(topology, spread)
        hidden[:], outputs[:], linear[:] = _INTO_UNITS, _THROUGH_UNITS[:, None], _LINEAR[:, None]
        outputs[:, 0], linear[:, 0] = 0.1, _BIASES
        columns = samples.encoding.condition_columns
        levels = 1 + np.flatnonzero(np.isin(columns, list(samples.encoding.numeric), invert=True))
        hidden[:, levels], linear[:, levels] = (
            _LEVEL_INTO_UNITS * self.levels,
            _LEVEL_LINEAR[:, None] * self.levels,
        )
        # Evidence grows with conditions and not with rows, since a curve's points are not independent.
        return np.asarray(self.decay / spread**2 / (4 * np.sqrt(len(samples.conditions[0]))))

    def _starts(self, samples: Samples, topology: Topology, log_time: Floats, seed: int) -> Floats:
        restarts = range(self.restarts)
        weights = np.zeros((self.restarts, topology.size + curve.PARAMETERS * (topology.inputs + 1)))
        weights[:, : topology.size] = starting_weights(topology, seed, restarts)
        topology.split(weights)[1][...] *= 0.05
        early, late = (
            samples.z[each].mean()
            for each in (log_time <= np.quantile(log_time, 0.1), log_time >= np.median(log_time))
        )
        biases, draws = _linear_part(topology, weights)[:, :, 0], uniforms(seed + 1, restarts, 3)
        biases[:, curve.START], biases[:, curve.HEIGHT] = early, late - early
        biases[:, curve.SECOND_HEIGHT] = (draws[:, 0] - 0.3) * (late - early)
        biases[:, curve.SPEED], biases[:, curve.DELAY] = 1.5 * draws[:, 1] - 0.25, 0.5 + draws[:, 2]
        return weights

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        clock, (first, condition) = Clock.of(samples), samples.conditions
        x, log_time = _settings(samples, samples.x[first]), clock(samples.raw)[:, 0]
        topology = curve.hybrid_topology(x.shape[1], self.hidden)
        packed = curve.pack_curves(x, condition, log_time, samples.z, samples.count, samples.side)
        starts = (
            _carried(samples, topology, start) if start else self._starts(samples, topology, log_time, seed)
        )
        decays = self._decays(samples, topology)
        weights, losses = curve.train_hybrids(topology, self.rise, starts, packed, decays, self.iterations)
        if not np.isfinite(losses).any():
            raise FitError("every network diverged")
        weights = weights[losses <= 1.5 * losses.min()].astype(np.float64)

        def mean_curve(x: Any, raw: Any) -> Any:
            return np.sum(
                curves_of(topology, self.rise, weights, x, clock(raw)), axis=1, keepdims=True
            ) / len(weights)

        correction = None
        if self.corrected:
            fitted = censored_as_met(samples.z, mean_curve(x[condition], samples.raw)[:, 0], samples.side)
            correction = gaussian_process(samples, samples.z - fitted, seed, fade=True)

        def predict(raw: Any) -> Any:
            x = _settings(samples, samples.encoding.scaled(raw))
            z = mean_curve(x, raw) + correction(raw) if correction else mean_curve(x, raw)
            return {OUTPUT: samples.unstandardised(z), FIRST_INPUTS: x}

        summary = f"{len(weights)} × hybrid with two {self.rise.title()} phases, decay {self.decay:g}"
        summary += (
            f", levels {self.levels:g}" * bool(samples.encoding.categories) + ", corrected" * self.corrected
        )
        scales = np.array([clock.typical, samples.centre, samples.spread])
        return self.member(samples, predict, summary, {"networks": weights, "scales": scales})
