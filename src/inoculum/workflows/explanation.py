"""What a regression has learnt: each input's importance and effect, surfaces, and runs that stand out."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Floats
from inoculum.models.regression import Response
from inoculum.tables.encoding import Category, Encoding, Input, Numeric

_BACKGROUND = 60
_SHOWN = 8


@dataclass(frozen=True)
class Effect:
    """The prediction as one input varies, over a sample of the tested settings of the others."""

    input: Input
    values: Array
    mean: Floats
    low: Floats  # the tenth and ninetieth percentiles
    high: Floats


@dataclass(frozen=True)
class Surface:
    across: Numeric
    up: Numeric
    x: Floats
    y: Floats
    z: Floats
    tested: Floats  # the two inputs' values in the training rows
    held: tuple[str, ...]  # where the other numeric inputs stand


@dataclass(frozen=True)
class Explanation:
    importance: dict[str, float]  # largest first
    effects: tuple[Effect, ...]
    surfaces: tuple[Surface, ...]


def grid(each: Numeric, points: int) -> Floats:
    """Values across an input's range, evenly spaced on the scale that the model uses."""
    even = np.linspace(each.stretched(each.low), each.stretched(each.high), points)
    return np.clip(even if each.log_offset is None else np.exp(even) - each.log_offset, each.low, each.high)


def _importance(encoding: Encoding, response: Response, random: np.random.Generator) -> Floats:
    """Jansen's total effect: the share of the predictions' variance that an input has a hand in."""
    raw = response.training.raw
    base, other = raw[random.integers(len(raw), size=(2, 400))]
    predicted, effects = response.expected(base), []
    for place in encoding.places:
        mixed = base.copy()
        mixed[:, place] = other[:, place]
        effects.append(np.mean((response.expected(mixed) - predicted) ** 2))
    return np.asarray(np.array(effects) / (np.sum(effects) or 1.0))


def _effect(response: Response, each: Input, place: slice, background: Floats) -> Effect:
    values = np.array(each.levels[:30]) if isinstance(each, Category) else grid(each, 21)
    settings = np.eye(len(values), len(each.levels)) if isinstance(each, Category) else values[:, None]
    rows = np.repeat(background[None], len(values), axis=0)
    rows[:, :, place] = settings[:, None, :]
    predicted = response.expected(np.concatenate(rows)).reshape(len(values), -1)
    return Effect(each, values, predicted.mean(axis=1), *np.quantile(predicted, [0.1, 0.9], axis=1))


def _surface(encoding: Encoding, response: Response, across: int, up: int) -> Surface:
    numeric, raw = encoding.numeric, response.training.raw
    x, y = grid(numeric[across], 25), grid(numeric[up], 25)
    rows = np.zeros((len(x) * len(y), encoding.width))
    rows[:, list(numeric)] = [each.median for each in numeric.values()]
    rows[:, across], rows[:, up] = np.tile(x, len(y)), np.repeat(y, len(x))
    held = [
        f"{each.title} {each.median:.4g}" for column, each in numeric.items() if column not in (across, up)
    ]
    held += [f"a typical {each.name}" for _, each in encoding.categories]
    z = response.expected(rows).reshape(len(y), len(x))
    return Surface(
        numeric[across], numeric[up], x, y, z, np.unique(raw[:, [across, up]], axis=0), tuple(held)
    )


def explain(encoding: Encoding, response: Response) -> Explanation:
    random, raw, places = np.random.default_rng(0), response.training.raw, encoding.places
    importance = _importance(encoding, response, random)
    order = [int(each) for each in np.argsort(-importance, kind="stable")]
    varied = [each for each in order if np.ptp(raw[:, places[each]], axis=0).any()]
    background = raw[random.permutation(len(raw))[:_BACKGROUND]]
    columns = [places[each].start for each in varied if isinstance(encoding.inputs[each], Numeric)][:3]
    columns.sort(key=lambda column: column != encoding.time_column)
    return Explanation(
        {encoding.inputs[each].title: float(importance[each]) for each in order},
        tuple(_effect(response, encoding.inputs[each], places[each], background) for each in varied[:_SHOWN]),
        tuple(_surface(encoding, response, *pair) for pair in combinations(columns, 2)),
    )


def odd_runs(held_out: pd.DataFrame) -> pd.DataFrame:
    """Runs that stray from their replicates three times as far as is usual: `run`, `gap` and `usual`.

    Residuals stand in for the readings, so replicates need not share their sampling times.
    """
    residual = held_out["observed"] - held_out["predicted"]
    stage = held_out.groupby("group")["predicted"].rank(method="dense", pct=True).mul(6).round()
    means = residual.groupby([held_out["group"], stage, held_out["run"]]).mean()
    together = means.groupby(level=[0, 1])
    size, gaps = together.transform("size"), means - together.transform("median")
    # Of two runs, each is half their difference from the median, and neither can be blamed.
    squares = (gaps * np.where(size == 2, np.sqrt(2), 1.0))[size > 1] ** 2
    by_run = squares.groupby(level=2).mean() ** 0.5
    usual = float(by_run.quantile(0.6)) if len(by_run) >= 4 else np.inf
    odd = by_run[by_run > max(3 * usual, 0.05 * np.ptp(held_out["observed"]))].sort_values(ascending=False)
    return pd.DataFrame({"run": odd.index, "gap": odd.to_numpy(), "usual": usual})
