"""`simulate`: the course of planned runs, and when a state reaches a value."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, unknown
from inoculum.models.file import StoredModel
from inoculum.models.process.courses import even_times, from_latest
from inoculum.models.process.record import Process
from inoculum.models.process.runs import Runs
from inoculum.models.process.setup import Arranged
from inoculum.tables.columns import match_name

Goals = Mapping[str, float | str]

_SEARCH_POINTS = 400


@dataclass(frozen=True)
class Reached:
    """When the prediction and the ends of its 90% band first pass a value. None if not within the plan."""

    run: str
    state: str
    value: float
    time: float | None
    early: float | None
    late: float | None


@dataclass(frozen=True)
class Simulation:
    model: Process
    plan: Arranged
    ahead: Runs  # what was simulated: the whole runs, or their rest from the latest sample
    table: pd.DataFrame
    reached: tuple[Reached, ...]
    restarted: bool
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        return {
            "runs": len(self.plan.names),
            "rows": len(self.table),
            "outside_range": int(self.table["outside_range"].sum()),
            "reached": [asdict(each) for each in self.reached],
            # After a restart the latest sample is given, not predicted.
            "scores": self.model.scores(self.table)
            if self.plan.runs.scored.any() and not self.restarted
            else {},
            "notes": list(self.notes),
        }


def _goals(until: Goals, names: Sequence[str]) -> list[tuple[int, float]]:
    found = []
    for name, amount in until.items():
        value = float(pd.to_numeric(pd.Series([amount]), errors="coerce").iloc[0])
        if not np.isfinite(value):
            raise InputError(f"--until {name}={amount}: give a state and a number, as in {names[0]}=2.5.")
        if (state := match_name(names, name)) is None:
            raise unknown("state", name, names)
        found.append((names.index(state), value))
    return found


def _crossing(times: Floats, past: Floats) -> float | None:
    """The first time at which `past` is zero or more."""
    if not (past >= 0).any():
        return None
    row = int((past >= 0).argmax())
    return float(np.interp(0.0, past[row - 1 : row + 1], times[row - 1 : row + 1]) if row else times[0])


def _reached(model: Process, plan: Arranged, ahead: Runs, goals: list[tuple[int, float]]) -> list[Reached]:
    times, found = even_times(ahead, _SEARCH_POINTS), []
    courses = model.band(ahead, times)
    for run, name in enumerate(plan.names):
        for state, goal in goals:
            value, low, high = courses[:, run, :, state]
            rising = goal >= plan.runs.start[run, state] + model.setup.states[state].floor
            # A substrate only nears zero, so a thousandth of its start counts as used up.
            level = goal if rising or goal else 1e-3 * plan.runs.start[run, state]
            pasts = (
                (value - level, high - level, low - level)
                if rising
                else (level - value, level - low, level - high)
            )
            when = [_crossing(times[run] + plan.origins[run], each) for each in pasts]
            # The samples before a restart may have passed the value already.
            sampled = plan.runs.states[run, :, state] + model.setup.states[state].floor
            taken = ~np.isnan(sampled) & (plan.runs.time[run] <= times[run, 0])
            past = (sampled[taken] - level) * (1 if rising else -1)
            if (passed := _crossing(plan.runs.time[run, taken] + plan.origins[run], past)) is not None:
                when = [passed] * 3
            found.append(Reached(name, model.setup.names[state], goal, *when))
    return found


def simulate_plan(model: StoredModel, table: pd.DataFrame, restart: bool, until: Goals) -> Simulation:
    if not isinstance(model, Process):
        raise InputError(
            f"`simulate` needs a process model, from `fit --states`, and this is a {model.kind}. "
            "Use `predict`, or `forecast` for changing conditions."
        )
    goals, plan = _goals(until, model.setup.names), model.setup.arrange(table)
    predicted = model.simulate(table, plan, restart)
    ahead = from_latest(model.members, plan.runs)[0] if restart else plan.runs
    notes = list(predicted.attrs["notes"])
    if outside := int(predicted["outside_range"].sum()):
        notes.append(
            f"{outside} of {len(table)} row(s) have a start, an input or a time outside the tested range."
        )
    if restart and (ended := plan.names[ahead.length < 2]).size:
        notes.append(
            f"The latest sample of run '{ended[0]}' is its last row. Add later rows with empty states."
        )
    reached = _reached(model, plan, ahead, goals) if goals else []
    return Simulation(model, plan, ahead, predicted, tuple(reached), restart, tuple(notes))
