"""Response surfaces that the experiments leave plausible: draws from a Gaussian process.

Its length scales, sizes and noise are sampled too, since a handful of experiments cannot fix them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.models.formula import distances

KERNELS = 40
_WARM_UP = 50
_WAVES = 384
_JUDGING = 120  # the experiments that judge a kernel; the cost grows with their cube
_AT_ONCE = 4096
# Log-normal priors: the sizes of slopes, bends, the free surface and luck, and the surface's reach.
_TYPICAL, _WIDTHS = np.array([[0.6, 0.6, 0.8, 0.1, 2.3], [0.7, 0.8, 0.6, 1.0, 0.6]])
_SHARED = len(_TYPICAL)


def _powers(x: Floats) -> Floats:
    return np.hstack([x, x**2 - 0.5])


@dataclass(frozen=True)
class Experiments:
    """One row for each tested setting."""

    x: Floats  # on about [-1, 1]
    y: Floats
    noise: Floats  # the known variance of each y
    group: Integers  # settings of one group share their luck


@dataclass(frozen=True)
class Kernel:
    """A constant, a parabola in each input and a Matérn 5/2 surface, for a standardised target."""

    lengths: Floats
    slopes: Floats  # the SDs of the coefficients of the inputs, then of their squares
    curved: float
    luck: float  # the SD between repeats of a whole experiment

    @classmethod
    def at(cls, normals: Floats) -> "Kernel":
        """From standard normal numbers, which is the prior. Inputs differ widely in relevance."""
        size = len(normals) - _SHARED
        relevance = np.exp(normals[_SHARED:]) / np.sqrt(max(size, 1))
        plane, bend, curved, luck, reach = np.exp(normals[:_SHARED] * _WIDTHS) * _TYPICAL
        return cls(reach / relevance, np.r_[plane * relevance, bend * relevance], curved, luck)

    def between(self, x: Floats, other: Floats) -> Floats:
        far = np.sqrt(5 * distances(x / self.lengths, other / self.lengths))
        curved = self.curved**2 * (1 + far + far**2 / 3) * np.exp(-far)
        return np.asarray(1.0 + (_powers(x) * self.slopes**2) @ _powers(other).T + curved)

    def of_readings(self, tested: Experiments) -> Floats:
        shared = self.luck**2 * (tested.group[:, None] == tested.group)
        return np.asarray(self.between(tested.x, tested.x) + shared + np.diag(tested.noise + 1e-6))

    def prior(self, draws: int, random: np.random.Generator) -> Callable[[Floats], Floats]:
        """Random surfaces as sums of waves, which can be read at any number of points."""
        size = len(self.lengths)
        pitch = random.standard_normal((size, _WAVES)) / np.sqrt(random.chisquare(5, _WAVES) / 5)
        pitch, phase = pitch / self.lengths[:, None], random.uniform(0, 2 * np.pi, _WAVES)
        heights = random.standard_normal((_WAVES, draws)) * self.curved * np.sqrt(2 / _WAVES)
        slopes, level = (
            random.standard_normal((2 * size, draws)) * self.slopes[:, None],
            random.normal(size=draws),
        )
        return lambda x: (
            np.cos((x @ pitch + phase).astype(np.float32)) @ heights + _powers(x) @ slopes + level
        )


def _likelihood(tested: Experiments, normals: Floats) -> float:
    # With y as a last row, the Cholesky factor's last row is the whitened y.
    bordered = np.pad(Kernel.at(normals).of_readings(tested), (0, 1))
    bordered[-1] = np.r_[tested.y, 1e12]
    try:
        lower = np.linalg.cholesky(bordered)
    except np.linalg.LinAlgError:
        return -np.inf
    return float(-np.log(lower.diagonal()[:-1]).sum() - lower[-1, :-1] @ lower[-1, :-1] / 2)


def _chain(tested: Experiments, random: np.random.Generator) -> Iterator[Floats]:
    """Elliptical slice sampling (Murray, Adams and MacKay), which has no step size to set."""
    normals = np.zeros(tested.x.shape[1] + _SHARED)
    level = _likelihood(tested, normals)
    while True:
        other, floor = random.standard_normal(len(normals)), level - random.exponential()
        angle = random.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        while (
            level := _likelihood(tested, moved := normals * np.cos(angle) + other * np.sin(angle))
        ) < floor:
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = random.uniform(low, high)
        yield (normals := moved)


@dataclass(frozen=True)
class Surfaces:
    tested: Experiments  # standardised
    centre: float
    scale: float
    kernels: tuple[Kernel, ...]

    @classmethod
    def through(cls, tested: Experiments, random: np.random.Generator) -> "Surfaces":
        centre, scale = float(tested.y.mean()), float(np.sqrt(tested.y.var() + tested.noise.mean())) or 1.0
        tested = Experiments(tested.x, (tested.y - centre) / scale, tested.noise / scale**2, tested.group)
        some = random.permutation(len(tested.y))[:_JUDGING]
        judges = Experiments(tested.x[some], tested.y[some], tested.noise[some], tested.group[some])
        # Few experiments can be explained in several ways, and they make further chains cheap.
        chains, stride = (4, 6) if len(some) <= 40 else (1, 4)
        states = [
            state
            for _ in range(chains)
            for state in islice(
                _chain(judges, random), _WARM_UP, _WARM_UP + KERNELS // chains * stride, stride
            )
        ]
        return cls(tested, centre, scale, tuple(map(Kernel.at, states)))

    @property
    def luck(self) -> float:
        """The SD between repeats of a whole experiment, beyond the noise of its readings."""
        return self.scale * float(np.median([each.luck for each in self.kernels]))

    def draws(self, x: Floats, each: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """The mean at each point, and `each` draws from every kernel as columns.

        A draw is a surface from the prior, bent to pass by the readings (Matheron's rule).
        """
        tested, mean, drawn = self.tested, np.zeros(len(x)), np.empty((len(x), KERNELS, each))
        group = np.unique(tested.group, return_inverse=True)[1]
        for number, kernel in enumerate(self.kernels):
            prior, shape = kernel.prior(each, random), (len(group), each)
            errors = kernel.luck * random.standard_normal(shape)[group]
            errors += np.sqrt(tested.noise + 1e-6)[:, None] * random.standard_normal(shape)
            gaps = np.column_stack([tested.y, tested.y[:, None] - prior(tested.x) - errors])
            pulls = np.linalg.solve(kernel.of_readings(tested), gaps)
            for at in range(0, len(x), _AT_ONCE):
                rows = slice(at, at + _AT_ONCE)
                bends = kernel.between(x[rows], tested.x) @ pulls
                mean[rows] += bends[:, 0] / KERNELS
                drawn[rows, number] = prior(x[rows]) + bends[:, 1:]
        return self.centre + self.scale * mean, self.centre + self.scale * drawn.reshape(len(x), -1)
