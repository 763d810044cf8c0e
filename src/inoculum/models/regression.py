"""A saved regression: inputs to one or more targets, with intervals."""

from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from inoculum.common.arrays import Floats
from inoculum.common.records import Numbers, Record
from inoculum.models.doubts import DOUBTS, blend_with_doubts, course, remoteness
from inoculum.models.file import StoredModel
from inoculum.models.formula import OUTPUT, Formula
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.tracing import trace
from inoculum.scoring.metrics import Metrics, censored_as_met, coverage, score
from inoculum.tables.columns import match_name
from inoculum.tables.encoding import Encoding
from inoculum.tables.targets import Target, read_target

ENDS = ("pred", "low", "high")


class Interval(Record):
    """A 90% interval is the prediction ± multiplier · sqrt(doubts @ variances)."""

    variances: Numbers
    multiplier: float = Field(ge=0)
    approximate: bool  # too few groups were held out for a guarantee

    @model_validator(mode="after")
    def _is_a_width(self) -> Self:
        if (self.variances < 0).any():
            raise ValueError("a variance is negative")
        return self

    def half_width(self, doubts: Floats) -> Floats:
        return np.asarray(self.multiplier * np.sqrt(doubts @ self.variances))


class Validation(Record):
    unit: str = Field(pattern="^(condition|run|row|period)$")  # what was held out whole
    groups: int
    optimistic: bool
    metrics: Metrics
    mean_rmse: float  # of predicting the training mean
    quadratic_rmse: float | None
    beats_mean: bool
    beats_quadratic: bool


class Training(Record):
    """The training rows with replicates averaged and no run names: for intervals, and for `update`."""

    raw: Numbers
    y: Numbers
    count: Numbers
    side: Numbers
    group: Numbers
    scatter: Numbers

    @classmethod
    def of(cls, samples: Samples) -> Self:
        return cls(**{name: getattr(samples, name) for name in cls.model_fields})


class Response(Record):
    """The model of one target."""

    target: Target
    members: tuple[Member, ...] = Field(min_length=1)
    interval: Interval
    validation: Validation
    training: Training

    def expected(self, raw: Any) -> Any:
        """The prediction in modelled units, as one column. It can be traced."""
        parts = [
            each.formula(raw) * each.share if each.share != 1 else each.formula(raw) for each in self.members
        ]
        return self.target.bounded(sum(parts[1:], parts[0]))

    def band(self, encoding: Encoding, raw: Floats) -> tuple[Floats, Floats, Floats]:
        """The prediction and the ends of its 90% interval, in modelled units. `raw` has no gaps."""
        courses = np.stack([course(each.formula, encoding, raw) for each in self.members])
        shares = np.array([[each.share] for each in self.members])
        value, doubts = blend_with_doubts(courses, shares, remoteness(encoding, self.training.raw, raw))
        value, half = self.target.bounded(value), self.interval.half_width(doubts)
        return value, self.target.bounded(value - half), self.target.bounded(value + half)


class Regression(StoredModel):
    kind: Literal["regression"] = "regression"
    model: str  # as given to --model
    encoding: Encoding
    responses: tuple[Response, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        width = self.encoding.width
        for response in self.responses:
            training, variances = response.training, response.interval.variances
            columns = {values.shape for name, values in training if name != "raw"}
            shapes = {(f.width, f.widths()[f.outputs[OUTPUT]]) for f in (m.formula for m in response.members)}
            fitting = training.raw.shape[1:] == (width,) and columns == {training.raw.shape[:1]}
            if not (fitting and shapes == {(width, 1)} and variances.shape == (len(DOUBTS),)):
                raise ValueError("its parts differ in size")
        return self

    def formula(self) -> Formula:
        """From the raw matrix to a column for each target, in the user's units."""
        return trace(
            lambda raw: np.hstack([each.target.restored(each.expected(raw)) for each in self.responses]),
            self.encoding.width,
        )

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        raw = self.encoding.filled(self.encoding.raw(table))
        whole = ~np.isnan(raw).any(axis=1)
        columns: dict[str, Any] = {}
        for response in self.responses:
            band = np.full((3, len(raw)), np.nan)
            if whole.any():
                with np.errstate(all="ignore"):  # an input of 1e300 gets no prediction
                    modelled = np.array(response.band(self.encoding, raw[whole]))
                band[:, whole] = response.target.restored(modelled)
            columns |= {f"{response.target.name}_{end}": each for end, each in zip(ENDS, band, strict=True)}
        outside = self.encoding.outside(raw) | self.encoding.without_past(table)
        predicted = table.assign(**columns, outside_range=outside)
        gaps = [] if whole.all() else [f"{(~whole).sum()} row(s) lack an input, and have no prediction."]
        predicted.attrs["notes"] = self.encoding.new_levels(table) + self.encoding.start_notes(table) + gaps
        return predicted

    def scores(self, predicted: pd.DataFrame) -> dict[str, dict[str, Any]]:
        found = {}
        for response in self.responses:
            target = response.target
            if (name := match_name(predicted.columns, target.name)) is None or predicted[name].isna().all():
                continue
            readings = read_target(predicted, target)
            value, low, high = (target.modelled(predicted[f"{target.name}_{end}"].to_numpy()) for end in ENDS)
            if (known := ~np.isnan(readings.values + value)).any():
                observed, side = readings.values[known], readings.side[known]
                met = censored_as_met(observed, value[known], side)
                metrics = score(observed, met, response.validation.metrics.tolerance, target.log10_per_unit)
                covered = coverage(observed, low[known], high[known], side)
                found[target.name] = {**asdict(metrics), "coverage": covered}
        return found

    def validation(self) -> dict[str, dict[str, Any]]:
        return {
            each.target.name: {
                **asdict(each.validation.metrics),
                **each.validation.model_dump(exclude={"metrics"}),
                "scale": "log10" if each.target.scale == "count" else each.target.scale,
                "approximate_intervals": each.interval.approximate,
            }
            for each in self.responses
        }
