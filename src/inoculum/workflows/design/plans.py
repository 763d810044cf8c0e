"""Each kind of design, from factors to the settings of its runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import prod

import numpy as np
import pandas as pd

from inoculum.common.arrays import Integers
from inoculum.common.errors import InputError
from inoculum.workflows.design.factors import Factor
from inoculum.workflows.design.fractions import MOST_BASES, fewest_bases, fraction
from inoculum.workflows.design.orthogonal import LARGEST_ARRAY, full_factorial, hadamard, orthogonal_arrays

MOST_RUNS = 100_000
ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
_CLEAR = {
    3: "main effects are mixed up with two-factor interactions",
    4: "main effects are clear of two-factor interactions, which are mixed up with each other",
    5: "main effects and two-factor interactions are clear of each other",
}


@dataclass(frozen=True)
class Wishes:
    """The options that shape a design. Each is None where the user left it out."""

    runs: int | None = None
    resolution: int | None = None
    centre_points: int | None = None
    alpha: str | float | None = None


@dataclass(frozen=True)
class Plan:
    title: str
    settings: pd.DataFrame  # in standard order
    notes: Sequence[str] = ()
    resolution: int | None = None
    aliases: Sequence[str] = ()


def read_resolution(given: int | str | None) -> int | None:
    known = {spelt: each for each in range(3, len(ROMAN) + 1) for spelt in (str(each), ROMAN[each - 1])}
    if given is not None and str(given).upper() not in known:
        raise InputError(f"--resolution must be from 3 to 10, or from III to X, not '{given}'.")
    return known.get(str(given).upper())


def at_levels(factors: Sequence[Factor], array: Integers) -> pd.DataFrame:
    return pd.DataFrame(
        {each.name: each.values[column] for each, column in zip(factors, array.T, strict=True)}
    )


def tidy(value: float) -> float:
    """Without the arithmetic's last digits: 0.15, never 0.15000000000000002."""
    return float(f"{value:.12g}")


def level_counts(factors: Sequence[Factor]) -> tuple[int, ...]:
    return tuple(len(each.levels) for each in factors)


def what_fits(factors: Sequence[Factor]) -> str:
    """A sentence that names the designs for these factors."""
    counts, kinds = level_counts(factors), []
    if (array := next(orthogonal_arrays(counts), None)) is not None:
        kinds.append(f"taguchi ({len(array)} runs)")
    if prod(counts) <= MOST_RUNS:
        kinds.append(f"factorial ({prod(counts):,} runs)")
    if set(counts) == {2} and len(counts) > 2:
        kinds.append(f"plackett-burman ({len(counts) // 4 * 4 + 4} runs or more)")
    if all(each.numeric for each in factors) and max(counts) <= 3 and 2 <= len(counts) <= 12:
        kinds += ["box-behnken"] * (len(counts) > 2) + ["central-composite"]
    return f"These would fit: {', '.join(kinds)}{', ' * bool(kinds)}latin-hypercube (any number of runs)."


def _need_two_levels(factors: Sequence[Factor], kind: str) -> None:
    for each in factors:
        if len(each.levels) != 2:
            raise InputError(
                f"A {kind} design takes two levels of each factor, and '{each.name}' has {len(each.levels)}. "
                + what_fits(factors)
            )


def with_centre(plan: Plan, factors: Sequence[Factor], points: int | None) -> Plan:
    if not points:
        return plan
    if named := next((each.name for each in factors if not each.numeric), None):
        raise InputError(f"'{named}' has named levels, so it has no centre. Leave out --centre-points.")
    centre = {each.name: [tidy(float(np.median(each.values)))] * points for each in factors}
    return replace(plan, settings=pd.concat([plan.settings, pd.DataFrame(centre)], ignore_index=True))


def taguchi(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    counts, sizes = level_counts(factors), []
    levels = " × ".join(f"{each}^{times}" for each, times in sorted(Counter(counts).items()))
    for array in orthogonal_arrays(counts):
        if wishes.runs in (None, len(array)):
            whole = len(array) == prod(counts)
            notes = ["No smaller array is orthogonal, so this is the full factorial."] if whole else []
            return Plan(f"Taguchi L{len(array)} ({levels})", at_levels(factors, array), notes)
        sizes.append(str(len(array)))
    if sizes:
        raise InputError(
            f"No orthogonal array for these levels ({levels}) has {wishes.runs} runs. "
            f"These numbers of runs would fit: {', '.join(sizes[:6])}."
        )
    raise InputError(
        f"No orthogonal array of up to {LARGEST_ARRAY} runs fits these levels ({levels}). "
        f"It helps to give every factor 2, 3, 4 or 5 levels alike. {what_fits(factors)}"
    )


def factorial(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    counts = level_counts(factors)
    if wishes.resolution or wishes.runs not in (None, prod(counts)):
        return fractional(factors, wishes)
    if prod(counts) > MOST_RUNS:
        raise InputError(
            f"The full factorial has {prod(counts):,} runs, past the limit of {MOST_RUNS:,}. "
            f"{what_fits(factors)}"
        )
    plan = Plan("Full factorial", at_levels(factors, full_factorial(counts)))
    return with_centre(plan, factors, wishes.centre_points)


def _bases(factors: int, wishes: Wishes) -> int:
    wanted = wishes.resolution or (4 if factors > 3 and not wishes.runs else 3)
    fewest = fewest_bases(factors, wanted)
    if fewest is None:
        best = next(each for each in range(wanted, 2, -1) if fewest_bases(factors, each))
        raise InputError(
            f"No fraction of up to {2**MOST_BASES} runs gives {factors} factors resolution {wanted}. "
            f"--resolution {best} would fit."
        )
    sizes = {2**each: each for each in range(fewest, min(factors, MOST_BASES) + 1)}
    if wishes.runs is not None and wishes.runs not in sizes:
        at = f" at resolution {wanted}" if wishes.resolution else ""
        raise InputError(
            f"No fraction of {factors} factors{at} has {wishes.runs} runs. "
            f"These numbers of runs would fit: {', '.join(map(str, sizes))}."
        )
    return sizes[wishes.runs] if wishes.runs else fewest


def fractional(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    _need_two_levels(factors, "fractional factorial")
    found = fraction(len(factors), _bases(len(factors), wishes))
    settings = at_levels(factors, found.array)
    if found.resolution is None:
        plan = Plan("Full factorial", settings, ["No smaller fraction will do, so every combination is run."])
    else:
        roman = ROMAN[found.resolution - 1]
        plan = Plan(
            f"Fractional factorial 2^({len(factors)}−{len(factors) - found.bases}), resolution {roman}",
            settings,
            [f"At resolution {roman}, {_CLEAR[min(found.resolution, 5)]}."],
            found.resolution,
            found.aliases([each.name for each in factors]),
        )
    return with_centre(plan, factors, wishes.centre_points)


def plackett_burman(factors: Sequence[Factor], wishes: Wishes) -> Plan:
    _need_two_levels(factors, "Plackett-Burman")
    fewest = next(each for each in count(len(factors) // 4 * 4 + 4, 4) if hadamard(each) is not None)
    runs = wishes.runs or fewest
    if not fewest <= runs <= LARGEST_ARRAY or runs % 4 or (matrix := hadamard(runs)) is None:
        raise InputError(
            f"No Plackett-Burman design of {len(factors)} factors has {runs} runs. "
            f"{fewest} would fit, as would {fewest + 4} and most higher multiples of 4."
        )
    # Where the runs are a power of two, few factors would otherwise take columns that are each
    # other's products.
    order = sorted(range(1, runs), key=lambda each: (each.bit_count() % 2 == 0, each.bit_count()))
    note = "It screens main effects, and takes interactions to be small."
    plan = Plan("Plackett-Burman", at_levels(factors, matrix[:, order[: len(factors)]]), [note])
    return with_centre(plan, factors, wishes.centre_points)
