"""Orthogonal arrays of strength 2: in every two columns, every pair of levels is equally frequent."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import lcm, prod

import numpy as np

from inoculum.common.arrays import Integers

LARGEST_ARRAY = 256

# The difference schemes behind L18, L50 and L36, by rows and levels. No field yields them.
_SCHEMES = {
    (6, 3): "000000 001122 010212 012021 021201 022110",
    (10, 5): "0000000000 0034321412 0102213443 0123401234 0220144313 0241330241 0314242031 0343014122 "
    "0411423320 0432132104",
    (12, 3): "000000000000 000011112222 001201220112 002102121021 010222011012 011220100221 012021022101 "
    "012100212210 020121201120 021012202011 021110021202 022212110100",
}


def full_factorial(counts: list[int] | tuple[int, ...]) -> Integers:
    """Every combination of levels, with the last factor changing fastest."""
    return np.indices(counts).reshape(len(counts), prod(counts)).T


def _prime_power(number: int) -> tuple[int, int] | None:
    prime = next((each for each in range(2, number + 1) if number % each == 0), 0)
    return next(((prime, power) for power in range(1, 12) if prime and prime**power == number), None)


@cache
def _field(size: int) -> tuple[Integers, Integers]:
    """The sums and products of the Galois field, whose elements are digits to a prime base."""
    prime, power = _prime_power(size) or (size, 1)
    digits, places = full_factorial([prime] * power)[:, ::-1], prime ** np.arange(power)
    sums = (digits[:, None] + digits) % prime @ places
    for remainder in digits[1:]:
        shifted = [digits]  # each element times 1, x, x², ..., where x^power is `remainder`
        for _ in range(power - 1):
            last = shifted[-1]
            shifted.append((np.pad(last[:, :-1], ((0, 0), (1, 0))) + last[:, -1:] * remainder) % prime)
        products = np.einsum("bi,iad->abd", digits, np.array(shifted)) % prime @ places
        if products[1:, 1:].all():
            break
    return sums, products


@cache
def hadamard(size: int) -> Integers | None:
    """As 0 and 1, with zeros in its first row and column: by doubling, or by Paley's constructions."""
    if size == 1:
        return np.zeros((1, 1), np.int64)
    if size % 4 and size != 2:
        return None
    # Paley's matrices spread each interaction thinly over the other columns, so they go before doubling.
    for order in (size - 1, size // 2 - 1) if size & (size - 1) else ():
        if _prime_power(order) and order % 4 == (3 if order == size - 1 else 1):
            sums, products = _field(order)
            square = np.where(np.isin(np.arange(order), products.diagonal()), 1, -1) * (np.arange(order) > 0)
            core = np.pad(square[sums[:, sums.argmin(axis=1)]], (1, 0), constant_values=1)
            core[0, 0], one = 0, np.eye(order + 1, dtype=np.int64)
            if order == size - 1:
                core[1:, 0] = -1
                signs = core + one
            else:
                signs = np.kron(core, [[1, 1], [1, -1]]) + np.kron(one, [[1, -1], [-1, -1]])
            return np.asarray((1 - signs * signs[:1] * signs[:, :1] * signs[0, 0]) // 2)
    half = hadamard(size // 2)
    return None if half is None else np.block([[half, half], [half, 1 - half]])


@cache
def _scheme(rows: int, levels: int) -> Integers:
    """Columns whose differences, in the field of `levels`, take every value equally often."""
    if levels == 2 and (matrix := hadamard(rows)) is not None:
        return matrix
    if (rows, levels) in _SCHEMES:
        return np.array([list(map(int, row)) for row in _SCHEMES[rows, levels].split()])
    base, own = _prime_power(levels), _prime_power(rows)
    if base and own and base[0] == own[0] and rows >= levels:
        return _field(rows)[1] % levels
    if base and rows % levels == 0:
        smaller, (sums, products) = _scheme(rows // levels, levels), _field(levels)
        return sums[smaller[:, None, :, None], products[None, :, None, :]].reshape(rows, -1)
    return np.zeros((rows, 1), np.int64)


def _hosted(counts: tuple[int, ...], levels: int, columns: int) -> list[list[list[int]]]:
    """Ways to fill a scheme's columns: with factors of its levels, or also with small arrays of others."""
    own = [[place] for place, each in enumerate(counts) if each == levels][:columns]
    shared: list[list[int]] = []
    for place in (place for place, each in enumerate(counts) if each < levels and levels % each == 0):
        together = tuple(counts[each] for each in (*shared[-1], place)) if shared else ()
        if together and _array(together, levels) is not None:
            shared[-1].append(place)
        else:
            shared.append([place])
    return [each for each in (own, (own + shared)[:columns]) if each]


@cache
def _array(counts: tuple[int, ...], runs: int) -> Integers | None:
    """A scheme of r rows gives r × levels runs, and a column of r levels that can hold a smaller array."""
    if runs % prod(counts) == 0:
        return np.tile(full_factorial(counts), (runs // prod(counts), 1))
    if runs <= sum(counts) - len(counts):
        return None
    for levels in sorted({*counts, 4, 8, 9}, key=lambda each: (each not in counts, -each)):
        if runs % levels or runs == levels:
            continue
        scheme, (row, shift) = _scheme(runs // levels, levels), full_factorial([runs // levels, levels]).T
        for hosted in _hosted(counts, levels, scheme.shape[1]):
            others = [place for place in range(len(counts)) if not any(place in each for each in hosted)]
            if (inner := _array(tuple(counts[each] for each in others), runs // levels)) is None:
                continue
            array = np.empty((runs, len(counts)), np.int64)
            array[:, others] = inner[row]
            for places, column in zip(
                hosted, _developed(scheme, levels, len(hosted))[row, shift].T, strict=True
            ):
                array[:, places] = np.asarray(_array(tuple(counts[each] for each in places), levels))[column]
            return array
    if set(counts) == {2} and (matrix := hadamard(runs)) is not None:
        return matrix[:, 1 : len(counts) + 1]
    return None


def _developed(scheme: Integers, levels: int, wanted: int) -> Integers:
    """Rows × shifts × columns: each row of the scheme plus each element of the field."""
    if scheme.shape[1] == 1:
        return np.tile(np.arange(levels)[:, None], (len(scheme), 1, 1))
    # Columns that tell the rows apart come first, so that few factors do not repeat a run.
    columns, rest = [0], list(range(1, scheme.shape[1]))
    while len(columns) < wanted:
        distinct = [len({row.tobytes() for row in scheme[:, [*columns, each]]}) for each in rest]
        columns.append(rest.pop(int(np.argmax(distinct))))
        if max(distinct) == len(scheme):
            columns += rest
    return _field(levels)[0][scheme[:, None, columns[:wanted]], np.arange(levels)[:, None]]


def orthogonal_arrays(counts: tuple[int, ...]) -> Iterator[Integers]:
    """The arrays for factors with these numbers of levels, smallest first."""
    kinds = Counter(counts)
    step = lcm(*kinds, *(a * b for a, b in product(kinds, repeat=2) if a != b or kinds[a] > 1))
    for runs in range(step, min(prod(counts), LARGEST_ARRAY) + 1, step):
        if (array := _array(counts, runs)) is not None:
            yield array
