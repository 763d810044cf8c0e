"""Training a topology's restarts, in pieces that any thread or worker can take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from inoculum.common.arrays import Array, Floats
from inoculum.common.work import Work
from inoculum.engine.bfgs import CONVERGED
from inoculum.engine.lanes import BLOCK, padded
from inoculum.engine.networks import Rows, mean_squared_errors, starting_weights, train_networks
from inoculum.engine.rbf import RadialNetworks, radial_errors
from inoculum.models.member import Member
from inoculum.models.mlp import MLP
from inoculum.models.samples import Samples
from inoculum.workflows.search.space import Network

TRAIN, STOP, HELD = range(3)

# A piece is long enough to be worth sending, and short enough for Ctrl-C to be heard at once.
_PIECE_SECONDS = 0.01, 0.3
_PIECES = 200


@dataclass(frozen=True)
class Parts:
    """The training, stopping and held-out samples. Without early stopping there are no stopping ones."""

    train: Samples
    stop: Samples | None
    held: Samples
    _packed: dict[str, list[Rows | None]] = field(default_factory=dict, init=False, repr=False)

    def rows(self, network: Network) -> list[Rows | None]:
        """The three parts laid out for the engine, on the training part's scaling."""
        key = network.activations.partition("/")[2] if isinstance(network, MLP) else "radial"
        if key not in self._packed:
            parts = self.train, self.stop, self.held
            self._packed[key] = [network.rows(self.train, each) if each else None for each in parts]
        return self._packed[key]

    def __reduce__(self) -> tuple[type[Self], tuple[Samples, Samples | None, Samples]]:
        # A copy lays its rows out afresh, since pickling would lose their alignment in memory.
        return type(self), (self.train, self.stop, self.held)

    def rmse(self, squares: Floats) -> Floats:
        """From errors against the means of replicates (restarts × parts) to errors against every reading."""
        parts = self.train, self.stop, self.held
        scatter = [each.scatter.sum() / each.count.sum() if each else np.nan for each in parts]
        return np.asarray(np.sqrt(squares + scatter))


@dataclass(frozen=True)
class Restarts:
    """Every restart's errors, and the parameters of the best few, best first."""

    squares: Floats  # restarts × parts: mean squared errors in modelled units; NaN if it diverged
    iterations: int  # in all
    merits: Floats  # the errors that the best few were picked by
    parameters: tuple[Array, ...]

    def best(self, count: int) -> "Restarts":
        order = np.argsort(self.merits, kind="stable")[:count]
        parameters = tuple(each[order] for each in self.parameters)
        return Restarts(self.squares, self.iterations, self.merits[order], parameters)

    def member(self, network: Network, parts: Parts) -> Member:
        """The mean of the best few."""
        if isinstance(network, MLP):
            return network.ensemble(parts.train, self.parameters[0])
        centres, sharpness, weights = self.parameters
        solved = RadialNetworks(centres, sharpness, weights, np.full(len(weights), CONVERGED))
        return network.ensemble(parts.train, solved)


def merit(squares: Floats, parts: Parts) -> Floats:
    """The error that ranks restarts. The held-out one never does."""
    return squares[:, STOP if parts.stop else TRAIN]


def train_piece(parts: Parts, network: Network, seed: int, numbers: range) -> Restarts:
    rows = parts.rows(network)
    train, squares = rows[TRAIN], np.full((len(numbers), len(rows)), np.nan)
    assert train is not None
    parameters: tuple[Array, ...]
    if isinstance(network, MLP):
        topology, gain = network.topology(parts.train), network.output_scaling(parts.train)[0]
        starts = starting_weights(topology, seed, numbers)
        trained = train_networks(topology, starts, train, iterations=network.iterations, monitor=rows[STOP])
        errors = partial(mean_squared_errors, topology, trained.weights)
        parameters, iterations = (trained.weights,), int(trained.iterations.sum())
    else:
        solved, gain = network.networks(train, seed, numbers), parts.train.spread
        errors = partial(radial_errors, solved)
        parameters, iterations = (solved.centres, solved.sharpness, solved.weights), 0
    for place, each in enumerate(rows):
        if each:
            squares[:, place] = errors(each) * gain**2
    return Restarts(squares, iterations, merit(squares, parts), parameters).best(network.restarts)


def _joined(pieces: Iterable[Restarts], best: int) -> Restarts:
    squares, iterations, merits, parameters = zip(*(vars(each).values() for each in pieces), strict=True)
    stacked = tuple(np.concatenate(each) for each in zip(*parameters, strict=True))
    return Restarts(np.concatenate(squares), sum(iterations), np.concatenate(merits), stacked).best(best)


def _seconds(network: Network, parts: Parts) -> float:
    """Roughly what one restart costs a laptop's core."""
    rows, inputs = padded(len(parts.train.y), BLOCK), parts.train.encoding.width
    if isinstance(network, MLP):
        weights = network.topology(parts.train).size
        iterations = network.iterations / (3 if parts.stop else 1)
        if network.activations.startswith("linear/"):
            iterations = min(iterations, 25)
        return 5e-8 * weights + (iterations + 2) * (2e-7 + 1.3e-10 * weights * (rows + min(weights, 320)))
    return 1e-5 + 1e-10 * rows * network.hidden * (network.hidden + 10 * inputs + 30)


def train_all(
    networks: Sequence[Network], parts: Parts, restarts: int, seed: int, work: Work
) -> Iterator[Restarts]:
    """Each topology's restarts, in turn. How they are cut into pieces has no effect on them."""
    costs = [_seconds(each, parts) for each in networks]
    seconds = float(np.clip(sum(costs) * restarts / _PIECES, *_PIECE_SECONDS))
    counts = [min(int(np.ceil(restarts * each / seconds)), restarts) for each in costs]
    pieces = (
        partial(
            train_piece, parts, network, seed, range(at * restarts // count, (at + 1) * restarts // count)
        )
        for network, count in zip(networks, counts, strict=True)
        for at in range(count)
    )
    stage = f"Training {len(networks) * restarts:,} networks of {parts.train.target.name}"
    results = work.each(stage, pieces, sum(counts))
    for network, count in zip(networks, counts, strict=True):
        yield _joined(islice(results, count), network.restarts)
    next(results, None)  # lets it report the last piece, and close


def load_kernels(networks: Sequence[Network], parts: Parts, work: Work) -> None:
    """Have the kernels compiled or read from their cache, so that this is not timed as training."""
    few = parts.train.part(np.arange(len(parts.train.y)) < BLOCK)
    families = dict.fromkeys(type(each) for each in networks)
    pieces = [partial(train_piece, Parts(few, None, few), each(1), 0, range(1)) for each in families]
    for piece in pieces:
        work.run("Starting the engine", [piece] * max(work.threads, 1))
