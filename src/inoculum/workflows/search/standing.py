"""How each topology did, and which one wins."""

from dataclasses import dataclass

import numpy as np

from inoculum.models.mlp import MLP
from inoculum.workflows.search.restarts import HELD, STOP, TRAIN, Parts, Restarts, merit
from inoculum.workflows.search.space import Network

RADIAL = "gaussian/linear"


@dataclass(frozen=True)
class Standing:
    """One topology. Errors are in modelled units, and NaN where there is none.

    `train_rmse`, `stop_rmse` and `held_out_rmse` are means over the restarts that were kept.
    """

    name: str
    target: str
    family: str
    activations: str
    hidden: int
    weights: int  # those fitted to the target, which an RBF network's centres and widths are not
    diverged: int
    mean_iterations: float
    median_train_rmse: float  # of all the restarts
    train_rmse: float
    stop_rmse: float
    held_out_rmse: float
    criterion: float  # the lowest wins

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the winner first, and the smaller of two that tie."""
        return np.inf if np.isnan(self.criterion) else self.criterion, self.weights


def _information_criterion(mean_square: float, rows: int, weights: int) -> float:
    """Schwarz's, corrected for small samples. Training error alone would pick the largest network."""
    if weights >= rows - 1:
        return np.inf
    return float(
        rows * np.log(max(mean_square, 1e-300)) + weights * np.log(rows) * rows / (rows - weights - 1)
    )


def standing(network: Network, restarts: Restarts, parts: Parts, kept: int) -> Standing:
    merits, rmse = merit(restarts.squares, parts), parts.rmse(restarts.squares)
    sound = np.isfinite(merits)
    best = np.argsort(merits, kind="stable")[: min(kept, int(sound.sum()))]
    means = rmse[best].mean(axis=0) if sound.any() else np.full(3, np.nan)
    if isinstance(network, MLP):
        family, pair, weights = "mlp", network.activations, network.topology(parts.train).size
    else:
        family, pair, weights = "rbf", RADIAL, network.hidden + 1
    criterion = float(means[STOP])
    if not parts.stop and sound.any():
        criterion = _information_criterion(float(merits[best].mean()), len(parts.train.y), weights)
    shape = f"{family.upper()} {parts.train.encoding.width}-{network.hidden}-1"
    return Standing(
        name=shape if pair == RADIAL else f"{shape} {pair}",
        target=parts.train.target.name,
        family=family,
        activations=pair,
        hidden=network.hidden,
        weights=weights,
        diverged=int((~sound).sum()),
        mean_iterations=restarts.iterations / len(merits),
        median_train_rmse=float(np.median(rmse[sound, TRAIN])) if sound.any() else np.nan,
        train_rmse=float(means[TRAIN]),
        stop_rmse=float(means[STOP]),
        held_out_rmse=float(means[HELD]),
        criterion=criterion,
    )
