"""Deep multilayer perceptrons. Training needs the `deep` extra; a saved one predicts without it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from inoculum.common.arrays import Floats
from inoculum.engine.deep import Course, starting_layers, train_deep
from inoculum.models.family import Family, FitError
from inoculum.models.member import Member
from inoculum.models.samples import Samples

_MOST_WEIGHTS = 5_000_000
_QUICK_STEPS = 1500
_RECIPES: dict[str, dict[str, Any]] = {
    "quick": {"depth": 3, "width": 32, "dropout": 0.0, "rate": 5e-3, "batch": 32, "decay": 0.3},
    "paper": {
        "depth": 4,
        "width": 256,
        "dropout": 0.05,
        "rate": 1e-4,
        "batch": 4,
        "decay": 0.0,
        "epochs": 100,
    },
}


def deep_output(layers: Sequence[Floats], x: Any) -> Any:
    """It can be traced."""
    for layer in layers[:-1]:
        x = np.maximum(x @ layer[1:] + layer[0], 0.0)
    return x @ layers[-1][1:] + layers[-1][0]


@dataclass(frozen=True)
class Deep(Family):
    """A ReLU network of several layers. Settings left as None are the recipe's.

    The `quick` recipe is Adam with weight decay. `paper` is the filter paper's centred RMSprop with dropout.
    """

    recipe: Literal["quick", "paper"] = "quick"
    depth: Annotated[int, Field(ge=1, le=16)] | None = None
    width: Annotated[int, Field(ge=1, le=4096)] | None = None
    dropout: Annotated[float, Field(ge=0, le=0.9)] | None = None
    rate: Annotated[float, Field(gt=0, le=1)] | None = None
    batch: Annotated[int, Field(ge=1, le=4096)] | None = None
    epochs: Annotated[int, Field(ge=1, le=100_000)] | None = None
    decay: Annotated[float, Field(ge=0, le=100)] | None = None

    def __post_init__(self) -> None:
        if (self.chosen["depth"] - 1) * self.chosen["width"] ** 2 > _MOST_WEIGHTS:
            raise ValueError(f"it would have over {_MOST_WEIGHTS:,} weights. Lower --depth or --width")

    @property
    def chosen(self) -> dict[str, Any]:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        return given | {name: value for name, value in _RECIPES[self.recipe].items() if given[name] is None}

    @classmethod
    def candidates(cls, samples: Samples) -> Sequence[Self]:
        return [cls(depth=depth, width=width) for width in (32, 64) for depth in (2, 4)]

    @classmethod
    def choices(cls, samples: Samples, settings: Mapping[str, Any]) -> Sequence[Self]:
        return [cls()] if settings.get("recipe") == "paper" else cls.candidates(samples)

    def __str__(self) -> str:
        return f"{self.chosen['depth']} layers of {self.chosen['width']} units"

    def course(self, rows: int) -> Course:
        chosen = self.chosen
        steps = -(-rows * (chosen["epochs"] or 20) // chosen["batch"])
        return Course(
            "rmsprop" if self.recipe == "paper" else "adam",
            chosen["rate"],
            chosen["batch"],
            steps if chosen["epochs"] else max(steps, _QUICK_STEPS),
            chosen["dropout"],
            chosen["decay"],
        )

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        random, paper = np.random.default_rng(seed), self.recipe == "paper"
        depth, width = self.chosen["depth"], self.chosen["width"]
        gain, shift = samples.spread, samples.centre
        if paper:  # its rate and starting weights are for inputs and a target on [0, 1]
            gain, shift = float(np.ptp(samples.y)) or 1.0, float(samples.y.min())

        def inputs(raw: Any) -> Any:
            return (samples.encoding.scaled(raw) + 1.0) / 2.0 if paper else samples.encoding.scaled(raw)

        layers = train_deep(
            starting_layers([samples.encoding.width, *[width] * depth, 1], random, 0.1 if paper else None),
            inputs(samples.raw),
            (samples.y - shift) / gain,
            samples.count / samples.count.mean(),
            samples.side,
            self.course(len(samples.y)),
            random,
        )
        if not all(np.isfinite(each).all() for each in layers):
            raise FitError("the deep network diverged; a lower --rate may help")
        return self.member(
            samples,
            lambda raw: deep_output(layers, inputs(raw)) * gain + shift,
            f"deep MLP, {self} ({self.recipe} recipe)",
        )
