"""From a table to a row of parameters for each curve."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats, Integers
from inoculum.common.work import Work
from inoculum.kinetics.primary import LN10
from inoculum.kinetics.readings import Readings
from inoculum.kinetics.shapes import SHAPES, Shape, find_shape
from inoculum.kinetics.verdicts import LEVELS, PARAMETERS, Verdicts, judge, mind_late_starts
from inoculum.tables.columns import find_column
from inoculum.workflows.curves.groups import Comparison, compare
from inoculum.workflows.curves.plate import CurvesRequest, Plate, lay_out

_BATCH = 80_000  # readings: enough to spread Python's overhead, and done in a fraction of a second


@dataclass(frozen=True)
class CurvesResult:
    plate: Plate
    table: pd.DataFrame  # a row per curve
    lines: Floats  # each fitted curve in modelled units, at even steps from time 0 to `until`
    until: Floats
    comparison: Comparison | None
    notes: tuple[str, ...]

    def tally(self) -> str:
        counts = ", ".join(
            f"{count} {status}" for status, count in self.table["status"].value_counts().items()
        )
        return f"{len(self.table)} curve{'s' * (len(self.table) > 1)}: {counts}."

    def summary(self) -> dict[str, Any]:
        plate, comparison = self.plate, self.comparison
        found: dict[str, Any] = {
            "target": plate.target.name,
            "scale": plate.target.scale,
            "time_unit": plate.time_unit,
        }
        found |= {"rate_unit": plate.rate_unit, "statuses": self.table["status"].value_counts().to_dict()}
        if comparison:
            found |= {"control": comparison.control, "groups": comparison.groups.to_dict("records")}
            found |= {} if comparison.doses is None else {"doses": comparison.doses.to_dict("records")}
        return found | {"notes": list(self.notes)}


def fit_curves(table: pd.DataFrame, request: CurvesRequest, work: Work) -> CurvesResult:
    named = None if request.model.strip().casefold() == "auto" else find_shape(request.model)
    plate = lay_out(table, request)
    notes = list(plate.notes)
    verdicts = _judge_all(plate, named, work)
    models = [name for name in verdicts.model if name]
    if request.by and len(set(models)) > 1:
        # Models define rate and lag a little differently, which would pass for a difference between groups.
        named = SHAPES[max(SHAPES, key=models.count)]
        notes.append(
            f"So that groups compare fairly, all curves are fitted with {named.name}, AICc's usual choice."
        )
        verdicts = _judge_all(plate, named, work)
    fitted = _tabulate(plate, verdicts, named)
    by = list(dict.fromkeys(find_column(table, name) for name in request.by))
    comparison = compare(plate.curves, fitted, by, request.control) if by else None
    # A column of the user's own that is called `model` or `note` keeps its values under a longer name.
    own = plate.curves.rename(columns={name: f"{name} (data)" for name in fitted.columns})
    joined = pd.concat([own, fitted], axis="columns")
    joined.attrs = {key: table.attrs[key] for key in ("sources", "units") if key in table.attrs}
    return CurvesResult(
        plate, joined, verdicts.line / plate.gain, verdicts.numbers["until"], comparison, tuple(notes)
    )


def _batches(count: Integers) -> list[Integers]:
    """Curves of like length together, since a batch is as wide as its longest."""
    size = np.ceil(np.log2(np.maximum(count, 24) / 24))
    batches = []
    for each in np.unique(size[count >= 3]):
        curves = np.flatnonzero((size == each) & (count >= 3))
        batches += np.array_split(curves, min(-(-int(count[curves].sum()) // _BATCH), len(curves)))
    return batches


def _judge_all(plate: Plate, named: Shape | None, work: Work) -> Verdicts:
    batches, value, scale = _batches(plate.count), plate.value * plate.gain, plate.target.scale
    gather = partial(Readings.gather, plate.time, value, plate.side, optical=scale == "od")
    plain = float(np.ptp(value)) if scale == "linear" else 0.0
    pieces = [partial(judge, gather(plate.first[each], plate.count[each]), named, plain) for each in batches]
    verdicts = Verdicts.blank(plate.count)
    for curves, part in zip(batches, work.each("Fitting curves", pieces), strict=True):
        verdicts.put(curves, part)
    began, ended = plate.time.take([plate.first, plate.first + plate.count - 1], mode="clip")
    mind_late_starts(verdicts, began > 0.1 * ended)
    return verdicts


def _tabulate(plate: Plate, verdicts: Verdicts, named: Shape | None) -> pd.DataFrame:
    numbers, model = verdicts.numbers, verdicts.model
    # Every model of a direction gives its columns, so that they do not come and go with the data.
    directions = {SHAPES[name].direction for name in set(model) - {""}} or {1}
    shapes = [named] if named else [each for each in SHAPES.values() if each.direction in directions]
    shown = {name for each in shapes for name in each.parameters}
    shown |= set() if named else set(SHAPES["baranyi"].parameters)
    columns: dict[str, Any] = {"status": verdicts.status, "model": [name or None for name in model]}

    def add(name: str, value: Floats, error: Floats) -> None:
        columns[name], columns[f"{name}_se"] = value, error

    def add_time(name: str, change: float, rate: str) -> None:
        add(name, change / numbers[rate], change * numbers[f"{rate}_se"] / numbers[rate] ** 2)

    for name in (each for each in PARAMETERS if each in shown):
        unit = plate.gain if name in LEVELS else 1.0
        add(name, numbers[name] / unit, numbers[f"{name}_se"] / unit)
        if name == "mu_max" and plate.target.scale != "linear":
            add_time("doubling_time", float(np.log(2)), name)
        if name == "k_max":
            add_time("d_value", LN10, name)
    if "d_value" in columns:
        # A straight decline is Mafart's curve with p = 1.
        for suffix in ("", "_se"):
            columns[f"delta{suffix}"] = np.where(
                model == "log-linear", columns[f"d_value{suffix}"], numbers[f"delta{suffix}"]
            )
    points = numbers["points"].astype(np.int64)
    columns |= {
        "rmse": numbers["rmse"] / plate.gain,
        "aicc": numbers["aicc"] - 2 * points * np.log(plate.gain),
    }
    level_unit = {"count": "log10", "od": "OD", "linear": plate.target.unit or plate.target.name}
    units = {
        "level_unit": level_unit.get(plate.target.scale, plate.target.scale),
        "rate_unit": plate.rate_unit,
        "time_unit": plate.time_unit or "not given",
    }
    return pd.DataFrame(columns | {"points": points} | units | {"note": verdicts.note})
