"""Multilayer perceptrons: the mean of several one-hidden-layer networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Array, Floats
from inoculum.common.errors import InputError, unknown
from inoculum.engine.activations import ACTIVATIONS, LINEAR, LOGISTIC
from inoculum.engine.bayesian import train_by_evidence
from inoculum.engine.descent import Schedule
from inoculum.engine.layers import Topology
from inoculum.engine.networks import Rows, pack_rows, starting_weights, train_networks
from inoculum.models.carrying import FIRST_INPUTS, carried_weights
from inoculum.models.family import Family, FitError
from inoculum.models.formula import OUTPUT, logistic
from inoculum.models.member import Member, Parameter
from inoculum.models.samples import Samples
from inoculum.models.trainers import backpropagate, first_to_meet

PAIRS = tuple(f"{hidden}/{output}" for hidden in ACTIVATIONS for output in ACTIVATIONS)
_FUNCTIONS: tuple[Callable[[Any], Any], ...] = (lambda z: z, logistic, np.tanh)
_INVERSES: tuple[Callable[[Any], Any], ...] = (lambda u: u, lambda u: np.log(u / (1 - u)), np.arctanh)
SATURATIONS = (2.0, 1.5, 2.5, 1.0, 3.0, 0.5)  # the paper's own choice first
_SIZES = (2, 3, 4, 5, 8, 12, 16, 24, 32)
_TRAINERS = {"backprop": "online backpropagation", "bayes": "Bayesian regularisation"}
# The settings that only some trainers have.
_BELONGS = {
    **dict.fromkeys(("saturation", "rate", "last_rate", "epochs"), ("backprop",)),
    **dict.fromkeys(("activations", "iterations"), ("bfgs", "bayes")),
    "decay": ("bfgs",),
}
_MOST_BAYESIAN_WEIGHTS = 1000


def network_output(topology: Topology, weights: Array, x: Any) -> Any:
    """The mean output of the networks in the rows of `weights`, exactly. It can be traced."""
    hidden, outputs = topology.split(np.asarray(weights, np.float64))
    hidden, count = hidden.reshape(-1, topology.inputs + 1), len(weights)
    units = _FUNCTIONS[topology.hidden_activation](x @ hidden[:, 1:].T + hidden[:, 0])
    if topology.output_activation == LINEAR:
        return units @ np.hstack(list(outputs[:, :, 1:])).T / count + outputs[:, :, 0].mean(0)
    nets = [
        units[:, each * topology.hidden : (each + 1) * topology.hidden] @ own[:, 1:].T + own[:, 0]
        for each, own in enumerate(outputs)
    ]
    return sum(_FUNCTIONS[topology.output_activation](net) for net in nets) / count


@dataclass(frozen=True)
class MLP(Family):
    """An ensemble of one-hidden-layer networks.

    `bfgs` trains with weight decay, `bayes` sets its own decay, and `backprop` has logistic units in both
    layers. With `target_error`, sizes up to `hidden` are tried in turn until one has that held-out RMSE.
    """

    hidden: Annotated[int, Field(ge=1, le=512)] = 8
    decay: Annotated[float, Field(ge=0, le=1e6)] = 1e-3
    activations: str = "tanh/linear"
    restarts: Annotated[int, Field(ge=1, le=1000)] = 6
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 200
    trainer: Literal["bfgs", "backprop", "bayes"] = "bfgs"
    saturation: Annotated[float, Field(ge=0.01, le=100)] | None = None  # left open, it is searched
    rate: Annotated[float, Field(gt=0, le=100)] = 0.5
    last_rate: Annotated[float, Field(gt=0, le=100)] = 0.03
    epochs: Annotated[int, Field(ge=1, le=1_000_000)] = 1000
    target_error: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None

    def __post_init__(self) -> None:
        if self.activations not in PAIRS:
            raise unknown("activation pair", self.activations, PAIRS)

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        return [cls(hidden, decay) for decay in (1e-3, 1e-4, 1e-2, 1e-5, 1e-1) for hidden in (8, 3)]

    @classmethod
    def choices(cls, samples: Samples, settings: Mapping[str, Any]) -> Sequence[Self]:
        given = [name for name in settings if name in _BELONGS]
        trainer = settings.get("trainer", _BELONGS[given[0]][0] if given else "bfgs")
        for name in given:
            if trainer not in _BELONGS[name] and trainer in ("bfgs", *_TRAINERS):
                raise InputError(
                    f"--{name.replace('_', '-')} is no setting of the {trainer} trainer. "
                    f"Leave it out, or use --trainer {_BELONGS[name][0]}."
                )
        if "target_error" in settings:
            return [cls(restarts=1 if trainer == "backprop" else 3, trainer=trainer)]
        if trainer == "backprop":
            return [
                cls(size, restarts=1, trainer=trainer, saturation=s) for size in (3, 5) for s in SATURATIONS
            ]
        if trainer == "bayes":
            # The evidence takes the points of one curve for independent, so it overfits a large network.
            return [cls(size, restarts=3, trainer=trainer) for size in (4, 2, 8)]
        return cls.candidates(samples)

    @classmethod
    def for_blend(cls, samples: Samples) -> Sequence[tuple[Self, float]]:
        return [(cls(8, decay, restarts=4), 0.5) for decay in (1e-3, 1e-4, 1e-2)]

    @property
    def pair(self) -> str:
        return "logistic/logistic" if self.trainer == "backprop" else self.activations

    def topology(self, samples: Samples) -> Topology:
        hidden, output = (ACTIVATIONS.index(each) for each in self.pair.split("/"))
        return Topology(samples.encoding.width, self.hidden, 1, hidden, output)

    def output_scaling(self, samples: Samples) -> tuple[float, float]:
        """The target is gain × output + shift. A bounded output holds the data with room to spare."""
        output = self.topology(samples).output_activation
        if output == LINEAR:
            return samples.spread, samples.centre
        half = (float(np.ptp(samples.y)) or 1.0) / 2 / 0.9
        middle = float(samples.y.min() + samples.y.max()) / 2
        return (2 * half, middle - half) if output == LOGISTIC else (half, middle)

    def rows(self, samples: Samples, other: Samples | None = None) -> Rows:
        """`samples`, or `other` rows on their scaling, laid out for the engine."""
        gain, shift = self.output_scaling(samples)
        x, rows = (samples.encoding.scaled(other.raw), other) if other else (samples.x, samples)
        return pack_rows(x, (rows.y[:, None] - shift) / gain, rows.count, rows.side)

    def decays(self, samples: Samples) -> Floats:
        topology = self.topology(samples)
        decays = np.full(topology.size, self.decay * (samples.spread / self.output_scaling(samples)[0]) ** 2)
        hidden, outputs = topology.split(decays)
        hidden[:, 0] *= 0.1
        outputs[:, 0] = 0.0
        # A category has few conditions to each level, so its effects are pulled harder to the common curve.
        for place, _ in samples.encoding.categories:
            hidden[:, 1 + place.start : 1 + place.stop] *= 4.0
        return decays

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        if self.target_error is not None:
            return self._meeting(self.target_error, samples, seed)
        topology, (gain, shift) = self.topology(samples), self.output_scaling(samples)
        starts = (
            self.carried(start, samples) if start else starting_weights(topology, seed, range(self.restarts))
        )
        y = (samples.y - shift) / gain
        if self.trainer == "backprop":
            saturation = self.saturation or SATURATIONS[0]
            schedule = Schedule(self.epochs, self.rate, self.last_rate, True, saturation, saturation)
            weights = [backpropagate(topology, each, samples, y, schedule, seed) for each in starts]
            return self.ensemble(samples, np.array(weights))
        if self.trainer == "bayes":
            if topology.size > _MOST_BAYESIAN_WEIGHTS:
                raise FitError(
                    f"the bayes trainer takes {_MOST_BAYESIAN_WEIGHTS} weights, not {topology.size}"
                )
            found = train_by_evidence(
                topology, starts, samples.x, y, samples.count, samples.side, self.iterations
            )
            effective = Parameter(name=f"effective weights, of {topology.size}", value=found.effective.mean())
            return self.ensemble(samples, found.weights, [effective])
        trained = train_networks(
            topology,
            starts,
            self.rows(samples),
            decay=self.decays(samples),
            iterations=self.iterations,
            tolerance=1e-5,
        )
        return self.ensemble(samples, trained.weights)

    def _meeting(self, goal: float, samples: Samples, seed: int) -> Member:
        searched = self.trainer == "backprop" and self.saturation is None
        settings = [
            replace(self, hidden=size, saturation=saturation, target_error=None)
            for size in (*(each for each in _SIZES if each < self.hidden), self.hidden)
            for saturation in (SATURATIONS if searched else [self.saturation])
        ]
        chosen, error = first_to_meet(settings, goal, samples, seed)
        member = chosen.train(samples, seed)
        outcome = "the first settings to meet" if error <= goal else "the best settings tried, but short of"
        summary = f"{member.summary}: {outcome} the target error of {goal:g} ({error:.3g} when choosing)"
        return member.model_copy(update={"summary": summary})

    def carried(self, start: Member, samples: Samples) -> Floats:
        """The networks of `start`, on the scaling of `samples`."""
        topology, (gain, shift) = self.topology(samples), self.output_scaling(samples)
        before = topology._replace(inputs=start.formula(samples.raw[:1], FIRST_INPUTS).shape[1])
        hidden, outputs = before.split(start.weights["networks"])
        hidden = carried_weights(hidden, start, samples, samples.encoding.scaled)
        # Exact for a linear output. For a bounded one it is the nearest straight line.
        kind, net, (old_gain, old_shift) = (
            topology.output_activation,
            np.linspace(-1.4, 1.4, 9),
            start.weights["output"],
        )
        wanted = (_FUNCTIONS[kind](net) * old_gain + old_shift - shift) / gain
        slope, offset = np.polyfit(net, _INVERSES[kind](wanted), 1)
        outputs = outputs * slope
        outputs[..., 0] += offset
        return np.hstack([each.reshape(len(each), -1) for each in (hidden, outputs)])

    def ensemble(self, samples: Samples, weights: Array, parameters: Sequence[Parameter] = ()) -> Member:
        weights = weights[np.isfinite(weights).all(axis=1)]
        if not len(weights):
            raise FitError("every network diverged")
        topology, (gain, shift) = self.topology(samples), self.output_scaling(samples)

        def predict(raw: Any) -> dict[str, Any]:
            x = samples.encoding.scaled(raw)
            return {OUTPUT: network_output(topology, weights, x) * gain + shift, FIRST_INPUTS: x}

        training = _TRAINERS.get(self.trainer, f"decay {self.decay:g}")
        if self.trainer == "backprop":
            training += f", saturation {self.saturation or SATURATIONS[0]:g}"
        return self.member(
            samples,
            predict,
            f"{len(weights)} × MLP {topology.inputs}-{self.hidden}-1 ({self.pair}), {training}",
            {"networks": weights, "output": np.array([gain, shift])},
            parameters,
        )
