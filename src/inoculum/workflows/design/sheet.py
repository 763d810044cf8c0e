"""A run sheet: a design's runs, replicated and in random order, with an empty column for each response."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError, unknown
from inoculum.tables.columns import plain
from inoculum.workflows.design import plans, surfaces
from inoculum.workflows.design.factors import Factor
from inoculum.workflows.design.plans import MOST_RUNS, Plan, Wishes

_MOST_FACTORS = 63
# Each kind, with the options that it takes.
KINDS = {
    "taguchi": ("runs",),
    "factorial": ("runs", "resolution", "centre_points"),
    "fractional": ("runs", "resolution", "centre_points"),
    "plackett-burman": ("runs", "centre_points"),
    "box-behnken": ("centre_points",),
    "central-composite": ("centre_points", "alpha"),
    "latin-hypercube": ("runs",),
}
_ALSO_CALLED = {
    "full-factorial": "factorial",
    "fractional-factorial": "fractional",
    "ccd": "central-composite",
    "lhs": "latin-hypercube",
}
_PLANS = {
    "taguchi": plans.taguchi,
    "factorial": plans.factorial,
    "fractional": plans.fractional,
    "plackett-burman": plans.plackett_burman,
    "box-behnken": surfaces.box_behnken,
    "central-composite": surfaces.central_composite,
}


@dataclass(frozen=True)
class Design:
    kind: str
    plan: Plan
    sheet: pd.DataFrame
    responses: tuple[str, ...]
    replicates: int
    seed: int

    @property
    def headline(self) -> str:
        times = f" ({len(self.plan.settings)} × {self.replicates} replicates)" * (self.replicates > 1)
        return f"{self.plan.title}: {len(self.sheet)} runs{times}, in random order."

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "design": self.plan.title,
            "runs": len(self.sheet),
            "replicates": self.replicates,
            "factors": list(self.plan.settings.columns),
            "resolution": self.plan.resolution,
            "aliases": list(self.plan.aliases),
            "seed": self.seed,
            "notes": list(self.plan.notes),
        }


def seeded(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    return np.random.default_rng(seed)


def run_sheet(
    settings: pd.DataFrame, responses: Sequence[str], replicates: int, random: np.random.Generator
) -> pd.DataFrame:
    """Each replicate is a whole set of the runs in its own order, so a study cut short is still balanced."""
    if not 1 <= replicates <= MOST_RUNS // len(settings):
        raise InputError(f"--replicates must be from 1 to {MOST_RUNS // len(settings):,}, not {replicates}.")
    names = [plain(each) for each in ("run", "replicate", *settings.columns, *responses)]
    if twice := next((each for each in names if names.count(each) > 1), None):
        raise InputError(
            f"The run sheet would have two columns named '{twice}'. Rename the factor or response."
        )
    order = np.concatenate([random.permutation(len(settings)) for _ in range(replicates)])
    sheet = settings.iloc[order].reset_index(drop=True)
    whole = [name for name in sheet if sheet[name].dtype.kind == "f" and sheet[name].abs().max() < 1e15]
    sheet = sheet.astype({name: np.int64 for name in whole if (sheet[name] % 1 == 0).all()})
    sheet.insert(0, "run", np.arange(len(sheet)) + 1)
    if replicates > 1:
        sheet.insert(1, "replicate", np.arange(len(sheet)) // len(settings) + 1)
    for name in responses:
        sheet[name] = np.nan
    return sheet


def _check(kind: str, factors: Sequence[Factor], wishes: Wishes) -> None:
    if not 1 <= len(factors) <= _MOST_FACTORS:
        raise InputError(f"Give 1 to {_MOST_FACTORS} factors, each as --factor NAME=a,b,c.")
    if single := next((each.name for each in factors if len(each.levels) < 2), None):
        raise InputError(f"'{single}' has one level, so it is no factor. Give it more, or leave it out.")
    for name, value in asdict(wishes).items():
        option = "--" + name.replace("_", "-")
        if value is not None and name not in KINDS[kind]:
            takers = ", ".join(each for each, options in KINDS.items() if name in options)
            raise InputError(f"A {kind} design takes no {option}. These do: {takers}.")
        fewest = int(name != "centre_points")
        if isinstance(value, int) and not fewest <= value <= MOST_RUNS:
            raise InputError(f"{option} must be from {fewest} to {MOST_RUNS:,}, not {value}.")


def plan_design(
    kind: str, factors: Sequence[Factor], wishes: Wishes, responses: Sequence[str], replicates: int, seed: int
) -> Design:
    spelt = "-".join(plain(kind).replace("_", " ").split())
    if (spelt := _ALSO_CALLED.get(spelt, spelt)) not in KINDS:
        raise unknown("kind of design", kind, KINDS)
    _check(spelt, factors, wishes)
    random = seeded(seed)
    if spelt in _PLANS:
        plan = _PLANS[spelt](factors, wishes)
    else:
        plan = surfaces.latin_hypercube(factors, wishes.runs, random)
    sheet = run_sheet(plan.settings, responses, replicates, random)
    return Design(spelt, plan, sheet, tuple(responses), replicates, seed)
