"""A saved process model: from a run's start and its inputs to its whole course, with intervals."""

from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError
from inoculum.common.records import Numbers, Record
from inoculum.models.doubts import DOUBTS
from inoculum.models.file import StoredModel
from inoculum.models.process.courses import blended, free_course, from_latest
from inoculum.models.process.family import FAMILIES, Dynamics
from inoculum.models.process.runs import VOLUME, Runs
from inoculum.models.process.setup import Arranged, Setup
from inoculum.models.process.vessel import Vessel
from inoculum.models.regression import ENDS, Interval
from inoculum.scoring.metrics import Metrics, censored_as_met, score

Unit = Literal["run", "period"]  # what is held out whole; one long run is cut into periods

_MOST_STEPS = 20_000
_BATCH = 300_000  # values of one member's course at a time


class StateValidation(Record):
    """Of held-out runs, running freely. Each state's first value in a run is given, and so is not scored."""

    metrics: Metrics
    one_step_rmse: float  # from the previous sample, which flatters
    mean_rmse: float  # of the training runs' mean course
    interval: Interval


def band(value: Floats, doubts: Floats, intervals: list[Interval], absent: Flags) -> Floats:
    """3 × runs × times × states: the prediction and the ends of its 90% interval."""
    half = np.stack([each.half_width(doubts[:, :, state]) for state, each in enumerate(intervals)], axis=-1)
    half = half * ~absent[:, None]
    return np.stack([value, np.maximum(value - half, 0.0), value + half])


def absent_species(vessel: Vessel, start: Floats) -> Flags:
    return np.asarray((start <= 0) & np.isin(np.arange(start.shape[1]), vessel.organisms))


def worth_scoring(vessel: Vessel, plan: Arranged, predicted: Flags) -> Flags:
    """Rows × states: the later readings. A species that stayed absent is no feat, if others can be had."""
    runs = plan.runs
    later = runs.scored[plan.run, plan.slot] & ~np.isnan(plan.measured) & predicted
    present = later & ~(absent_species(vessel, runs.start) & (runs.peak == 0))[plan.run]
    return np.where(present.any(axis=0), present, later)


class Process(StoredModel):
    kind: Literal["process"] = "process"
    model: str  # as given to --model
    setup: Setup
    vessel: Vessel
    members: tuple[Dynamics, ...] = Field(min_length=1)
    states: tuple[StateValidation, ...]
    starts: Numbers  # the lowest and the highest start of each state in training
    unit: Unit
    groups: int
    beats_mean: bool

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        count, vessels = len(self.setup.states), [self.vessel, *(each.vessel for each in self.members)]
        sizes = {
            len(self.states),
            *(len(part) for each in vessels for part in (each.names, each.top, each.order)),
        }
        doubts = {each.interval.variances.shape for each in self.states}
        if sizes != {count} or self.starts.shape != (2, count) or doubts != {(len(DOUBTS),)}:
            raise ValueError("its parts differ in size")
        if any(each.family not in FAMILIES for each in self.members):
            raise ValueError("a member's family is unknown")
        return self

    def band(self, runs: Runs, times: Floats) -> Floats:
        """3 × runs × times × states, in the user's units: the course and the ends of its 90% interval."""
        steps = runs.steps(min(each.vessel.step for each in self.members))
        if steps > _MOST_STEPS:
            raise InputError(
                f"The plan lasts {runs.spans.max():g}, and a training run about {self.vessel.duration:g}. "
                f"Check the unit of '{self.setup.encoding.time}', or shorten the plan."
            )
        batches = len(runs) * (steps + 4 * times.shape[1]) * len(self.states) // _BATCH + 1
        parts = np.array_split(np.arange(len(runs)), min(batches, len(runs)))
        return (
            np.concatenate([self._band(runs.take(each), times[each]) for each in parts], axis=1)
            + self.setup.floors
        )

    def _band(self, runs: Runs, times: Floats) -> Floats:
        try:
            courses = np.stack([free_course(each, runs, times) for each in self.members])
        except (KeyError, IndexError, ValueError) as error:
            raise InputError(
                f"The model is damaged: its weights do not suit it ({error}). Fit it again."
            ) from error
        if not np.isfinite(courses).all():
            raise InputError(
                "The model cannot follow this plan, which lies far outside its training. Check the units."
            )
        value, doubts = blended(courses, np.array([[each.share] for each in self.members]))
        return band(
            value, doubts, [each.interval for each in self.states], absent_species(self.vessel, runs.start)
        )

    def simulate(self, table: pd.DataFrame, plan: Arranged, restart: bool = False) -> pd.DataFrame:
        """With `restart`, the rows from each run's latest sample on are simulated from that sample."""
        runs = plan.runs
        course = self.band(runs, runs.time)[:, plan.run, plan.slot]
        if restart:
            rest, begun = from_latest(self.members, runs)
            slot = plan.slot - begun[plan.run]
            course[:, slot >= 0] = self.band(rest, rest.time)[:, plan.run[slot >= 0], slot[slot >= 0]]
        names = self.setup.names
        if self.setup.stacking and self.setup.is_long(table):
            # Each row also gets the prediction for its own state.
            own = self.setup.stacking.rows_of(table, names)[plan.rows]
            picked = np.where(own.any(axis=1), (course * own).sum(axis=2), np.nan)[..., None]
            course, names = np.concatenate([course, picked], axis=2), [*names, self.setup.stacking.value]
        if self.setup.flows.volume_is_state:
            volume = np.broadcast_to(runs.flows[plan.run, plan.slot, VOLUME, None], (3, len(plan.rows), 1))
            course, names = np.concatenate([course, volume], axis=2), [*names, str(self.setup.flows.volume)]
        values, outside = np.full((len(table), len(names), 3), np.nan), np.zeros(len(table), bool)
        values[plan.rows] = course.transpose(1, 2, 0)
        # Starts are measured with noise, so they have some slack.
        low, high = (
            self.starts[0] * 0.85,
            self.starts[1] * 1.15 + 0.01 * np.array(self.vessel.top) * (self.starts[0] <= 0),
        )
        outside[plan.rows] = plan.outside | ((runs.start < low) | (runs.start > high)).any(axis=1)[plan.run]
        titles = [f"{name}_{end}" for name in names for end in ENDS]
        added = pd.DataFrame(values.reshape(len(table), -1), table.index, titles).assign(
            outside_range=outside
        )
        predicted = pd.concat([table.drop(columns=added.columns, errors="ignore"), added], axis=1)
        lost = len(table) - len(plan.rows)
        gaps = [f"{lost} row(s) lack the time or the run, and have no prediction."] if lost else []
        predicted.attrs = {**table.attrs, "notes": self.setup.encoding.new_levels(table) + gaps}
        return predicted

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.simulate(table, self.setup.arrange(table))

    def scores(self, predicted: pd.DataFrame) -> dict[str, dict[str, Any]]:
        plan, found = self.setup.arrange(predicted), {}
        scored = worth_scoring(self.vessel, plan, np.ones(plan.measured.shape, bool))
        for place, state in enumerate(self.setup.states):
            if (own := scored[:, place]).any():
                value, low, high = (
                    predicted[f"{state.name}_{end}"].to_numpy()[plan.rows[own]] for end in ENDS
                )
                observed, side = plan.measured[own, place] + state.floor, plan.side[own, place]
                metrics = score(
                    observed, censored_as_met(observed, value, side), self.states[place].metrics.tolerance
                )
                covered = ((observed >= low) | (side > 0)) & ((observed <= high) | (side < 0))
                found[state.name] = {**asdict(metrics), "coverage": float(covered.mean())}
        return found

    def validation(self) -> dict[str, dict[str, Any]]:
        return {
            name: {
                **asdict(each.metrics),
                **each.model_dump(exclude={"metrics", "interval"}),
                **self.model_dump(include={"unit", "groups", "beats_mean"}),
                "approximate_intervals": each.interval.approximate,
            }
            for name, each in zip(self.setup.names, self.states, strict=True)
        }
