"""Which topologies to try, and how hard."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from inoculum.common.errors import InputError, unknown
from inoculum.models.mlp import MLP, PAIRS
from inoculum.models.rbf import RBF

Network = MLP | RBF
Sizes = str | int | Iterable[int] | None
Pairs = str | Iterable[str]

MOST_UNITS = 512
_MOST = {"restarts": 100_000, "iterations": 100_000, "ensemble": 100}
_RADIAL_DECAY = 1e-7  # no more than it takes to keep overlapping units solvable
_SHORT_NAMES = {"lin": "linear", "identity": "linear", "log": "logistic", "sigmoid": "logistic"}


@dataclass(frozen=True)
class Space:
    hidden: tuple[int, ...]
    activations: tuple[str, ...]
    rbf: tuple[int, ...]
    restarts: int
    iterations: int
    early_stop: bool
    ensemble: int

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"--{name} must be from 1 to {most:,}, not {getattr(self, name)}.")
        if not (self.rbf or (self.hidden and self.activations)):
            raise InputError("There is nothing to search. Give some sizes with --hidden or --rbf.")

    @property
    def kept(self) -> int:
        """How many of a topology's restarts stand for it: the best tenth."""
        return -(-self.restarts // 10)

    @property
    def averaged(self) -> int:
        return min(self.ensemble, self.restarts)

    def networks(self) -> list[Network]:
        return [
            *(
                MLP(size, 0.0, pair, self.averaged, self.iterations)
                for pair in self.activations
                for size in self.hidden
            ),
            *(RBF(size, _RADIAL_DECAY, restarts=self.averaged) for size in self.rbf),
        ]


def parse_sizes(given: Sizes, option: str) -> tuple[int, ...]:
    """Numbers of hidden units from 9, "2:16", "2:50:4", "2,9,16" or "none", or from any list of them."""
    parts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    text = ",".join(str(each) for each in parts).strip()
    if text.casefold() in ("none", ""):
        return ()
    sizes: set[int] = set()
    for word in re.split(r"[,\s]+", text.strip(", ")):
        found = re.fullmatch(r"(\d{1,6})(?:[:-](\d{1,6})(?::(\d{1,6}))?)?", word)
        first, last, step = map(int, (found[1], found[2] or found[1], found[3] or 1)) if found else (0, 0, 0)
        if not (1 <= first <= last <= MOST_UNITS and step):
            raise InputError(
                f"{option} takes numbers of hidden units from 1 to {MOST_UNITS}, not '{word}'. "
                "Write one size (9), a range (2:16), a list (2,9,16) or none."
            )
        sizes.update(range(first, last + 1, step))
    return tuple(sorted(sizes))


def parse_pairs(given: Pairs) -> tuple[str, ...]:
    """Activation pairs from "all", or from names such as "tanh/linear" and the paper's "Log/Tanh"."""
    text = given if isinstance(given, str) else ",".join(given)
    wanted: set[str] = set()
    for word in re.split(r"[,\s]+", text.strip(", ")):
        pair = "/".join(_SHORT_NAMES.get(each, each) for each in word.casefold().split("/"))
        if pair not in (*PAIRS, "all"):
            raise unknown("activation pair (hidden/output)", word, ("all", *PAIRS))
        wanted.add(pair)
    return tuple(each for each in PAIRS if wanted & {each, "all"})
