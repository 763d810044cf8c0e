"""A neuro-fuzzy network that is solved in one go, with no iterations.

It is reconstructed from the prose of a published whey model, whose formulas were not to be had: fixed random
logistic units, then a weighted sum through a piece-wise linear function. With Gaussian memberships for the
fuzzy equalities, the best weights are those of weighted least squares.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from inoculum.common.arrays import Floats
from inoculum.engine.streams import uniforms
from inoculum.models.censored import one_sided
from inoculum.models.family import Family
from inoculum.models.linguistic import memberships, ordered_terms
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.tables.roles import as_names

SIZES = (5, 8, 13, 21, 34, 55)
RIDGES = 10.0 ** np.arange(-11, -1)
HEADROOM = 1.25  # the output is flat beyond this multiple of the highest value in training


def random_layer(inputs: int, hidden: int, seed: int) -> Floats:
    """(1 + inputs) × hidden weights from U(0, 1). A smaller layer is the first units of a larger one."""
    return np.asarray(uniforms(seed, range(hidden), 1 + inputs).T)


def hidden_units(x: Any, layer: Floats) -> Any:
    """Logistic units of inputs on [0, 1], after a constant one. It can be traced."""
    # Positive weights alone would saturate every unit once there are many inputs, so they are centred.
    net = (x - 0.5) @ (layer[1:] - 0.5) * (10.0 / np.sqrt(len(layer) - 1)) + 4.0 * (layer[0] - 0.5)
    return np.hstack([x[:, :1] * 0.0 + 1.0, 0.5 * np.tanh(0.5 * net)])


def solutions(units: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """From one SVD: for each of RIDGES the output weights (units × outputs), and each row's leverage."""
    root = np.sqrt(weight / weight.sum())[:, None]
    left, singular, right = np.linalg.svd(units * root, full_matrices=False)
    gains = singular / (singular**2 + RIDGES[:, None])
    return right.T @ (gains[..., None] * (left.T @ (y * root))), (gains * singular) @ (left**2).T


def time_weights(elapsed: Floats) -> Floats:
    """Late points count up to three times as much as early ones. `elapsed` is on [0, 1]."""
    return 0.5 + elapsed


@dataclass(frozen=True)
class NeuroFuzzy(Family):
    """With no `hidden`, training finds the size. `terms` orders a text input: colour=pale,cream,yellow."""

    hidden: Annotated[int, Field(ge=1, le=1000)] | None = None
    terms: Annotated[str, BeforeValidator(lambda given: ";".join(as_names(given)))] = ""

    def _inputs(self, samples: Samples, raw: Any) -> Any:
        encoding, options = samples.encoding, [each for each in self.terms.split(";") if each]
        given = ordered_terms(options, [each.name for _, each in encoding.categories])
        parts = [(encoding.scaled(raw)[:, list(encoding.numeric)] + 1.0) * 0.5] if encoding.numeric else []
        parts += [
            raw[:, place] @ memberships(each, given.get(each.name)) for place, each in encoding.categories
        ]
        return np.hstack(parts)

    def _choose(self, units: Floats, y: Floats, weight: Floats) -> tuple[int, int]:
        """The size and the ridge with the least error on a row left out."""
        sizes, errors = [self.hidden] if self.hidden else SIZES, []
        for size in sizes:
            weights, leverage = solutions(units[:, : 1 + size], y, weight)
            # Rows of one run are alike, so leverage counts for more than it would in independent rows.
            misses = (units[:, : 1 + size] @ weights - y)[..., 0] / np.maximum(1 - leverage, 1e-9) ** 1.5
            errors.append(misses**2 @ weight)
        place, ridge = divmod(int(np.argmin(errors)), len(RIDGES))
        return sizes[place], ridge

    def train(self, samples: Samples, seed: int, start: Member | None = None) -> Member:
        x, time = self._inputs(samples, samples.raw), samples.encoding.time_column
        layer = random_layer(x.shape[1], self.hidden or SIZES[-1], seed)
        weight = samples.count * (1.0 if time is None else time_weights((samples.x[:, time] + 1) / 2))
        room = (HEADROOM - 1) * np.ptp(samples.y)
        low, high, middle = samples.y.min() - room, samples.y.max() + room, samples.centre
        y = (samples.y[:, None] - middle) / (high - low or 1.0)
        size, ridge = self._choose(hidden_units(x, layer), y, weight)
        layer = layer[:, :size]
        units = hidden_units(x, layer)
        output = one_sided(
            lambda own: solutions(units, y, own)[0][ridge, :, 0], units, y[:, 0], weight, samples.side
        )

        def predict(raw: Any) -> Any:
            units = hidden_units(self._inputs(samples, raw), layer)
            return np.clip(units @ (output * (high - low)) + middle, low, high)

        return self.member(samples, predict, f"neuro-fuzzy network with {size} hidden units")
