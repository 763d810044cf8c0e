"""A history's stores followed, and their answers as tables and notes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.file import StoredModel
from inoculum.models.regression import ENDS
from inoculum.tables.units import convert_time
from inoculum.workflows.forecast.cautions import cautions
from inoculum.workflows.forecast.following import Follower
from inoculum.workflows.forecast.history import History, Store, read_history
from inoculum.workflows.forecast.outlook import Outlook, follow_stores
from inoculum.workflows.forecast.request import ForecastRequest, by_input, choose_response, modelled_level
from inoculum.workflows.forecast.storage import StorageMap, storage_map

_STORES_AT_ONCE = 24


@dataclass(frozen=True)
class ForecastResult:
    model: StoredModel
    follower: Follower
    history: History
    request: ForecastRequest
    limit: float | None  # in modelled units
    outlooks: tuple[Outlook, ...]
    course: pd.DataFrame
    stores: pd.DataFrame  # a row for each
    notes: tuple[str, ...]

    @property
    def by_urgency(self) -> list[int]:
        """The stores, from the one whose limit may come soonest."""
        left = [np.inf if each.early is None else each.early - each.now for each in self.outlooks]
        return sorted(range(len(left)), key=left.__getitem__)

    @property
    def most_urgent(self) -> int:
        return self.by_urgency[0]

    def summary(self) -> dict[str, Any]:
        """The most urgent store's answers, and then every store's."""
        stores = [
            row | {"gaps": each.store.gaps, "outside_stretches": each.outside_stretches()}
            for row, each in zip(self.stores.to_dict("records"), self.outlooks, strict=True)
        ]
        found = {
            "target": self.follower.response.target.name,
            "limit": self.request.limit,
            **stores[self.most_urgent],
        }
        return {str(key): value for key, value in found.items()} | {
            "stores": stores,
            "notes": list(self.notes),
        }

    def storage_map(self) -> StorageMap | None:
        """Over the inputs that were asked for, or the first two numbers, with the rest as they last were."""
        encoding, urgent = self.follower.encoding, self.outlooks[self.most_urgent]
        numeric = {c: each for c, each in encoding.numeric.items() if c != encoding.time_column}
        axes = self.request.axes or dict.fromkeys(
            [each.name for each in numeric.values() if each.high > each.low][:2]
        )
        if self.limit is None or not axes:
            return None
        last = urgent.store.raw[-1]
        fixed: dict[str, Any] = {each.name: last[column] for column, each in numeric.items()}
        fixed |= {
            each.name: each.levels[last[own].argmax()] if last[own].any() else "other"
            for own, each in encoding.categories
        }
        start = None if urgent.start is None else float(self.follower.response.target.restored(urgent.start))
        return storage_map(
            self.model,
            replace(self.request, axes=axes, fixed=fixed, start=start, time_unit=self.history.unit),
        )

    def due_within(self, days: float) -> bool:
        """Whether any store may, at the cautious end, pass the limit within so many days of its last row."""
        if self.limit is None or self.history.unit is None:
            wanted = "--limit" if self.limit is None else "the unit of the model's time: give --time-unit"
            raise InputError(f"--alert-within needs {wanted}.")
        return bool((self.stores["days_left_early"].astype(float) <= days).any())


def make_forecast(
    model: StoredModel, table: pd.DataFrame, request: ForecastRequest, work: Work
) -> ForecastResult:
    follower = Follower(*choose_response(model, request.target))
    target = follower.response.target
    limit = None if request.limit is None else modelled_level(target, request.limit, "--limit")
    if request.chance_by is not None and limit is None:
        raise InputError("--chance-by is the chance of having passed a limit. Give that with --limit.")
    by_input(follower.encoding, request.axes)  # a misspelt --map is refused before the map is drawn
    history = read_history(table, follower.encoding, request)
    count = len(history.stores)
    batches = [history.stores[at : at + _STORES_AT_ONCE] for at in range(0, count, _STORES_AT_ONCE)]
    pieces = [partial(follow_stores, follower, each, count, request, limit) for each in batches]
    outlooks = [each for batch in work.run("Following the conditions", pieces) for each in batch]
    stores = pd.DataFrame([_answers(each, follower, history, request) for each in outlooks])
    course = _course(follower, outlooks, limit is not None)
    course.attrs = stores.attrs = {
        key: table.attrs[key] for key in ("sources", "units") if key in table.attrs
    }
    notes = [*history.notes, *cautions(follower, outlooks)]
    return ForecastResult(
        model, follower, history, request, limit, tuple(outlooks), course, stores, tuple(notes)
    )


def _course(follower: Follower, outlooks: list[Outlook], limited: bool) -> pd.DataFrame:
    target, parts = follower.response.target, []
    for each in outlooks:
        rows = np.searchsorted(each.path.knots, each.store.time)
        parts.append(
            np.vstack([target.restored(each.band[:, rows]), each.outside[rows], each.chance[rows].round(6)])
        )
    *band, outside, chance = np.hstack(parts)
    columns = {f"{target.name}_{end}": values for end, values in zip(ENDS, band, strict=True)}
    columns |= {"outside_range": outside > 0} | ({"chance_passed": chance} if limited else {})
    return pd.concat([each.store.rows for each in outlooks], ignore_index=True).assign(**columns)


def _answers(
    outlook: Outlook, follower: Follower, history: History, request: ForecastRequest
) -> dict[str, Any]:
    store, path, target, now = outlook.store, outlook.path, follower.response.target, outlook.now
    row: dict[str, Any] = {history.run: store.name} if history.run else {}
    row |= {"elapsed": now, "time_unit": history.unit}
    latest = target.restored(outlook.band[:, path.known - 1])
    row |= {f"{target.name}_{end}": float(value) for end, value in zip(ENDS, latest, strict=True)}
    times = {"": outlook.expected, "_early": outlook.early, "_late": outlook.late}
    row |= {f"time_to_limit{end}": time for end, time in times.items()}
    if request.limit is not None:
        row |= {"status": outlook.status, "chance_passed": round(float(outlook.chance[path.known - 1]), 6)}
        for end in times:
            left = None if (time := times[end]) is None else max(time - now, 0.0)
            row[f"time_left{end}"] = left
            row[f"days_left{end}"] = (
                float(convert_time(left, history.unit, "d")) if history.unit and left is not None else None
            )
            row |= {} if store.zero is None else {f"limit_date{end}": store.moment(time)}
    if request.chance_by is not None:
        by = _time_of(request.chance_by, store, history)
        row["chance_passed_by"] = round(float(np.interp(by, path.knots, outlook.chance)), 6)
    relied = np.searchsorted(path.knots, now if outlook.expected is None else max(outlook.expected, now))
    return row | {"outside_range": bool(outlook.outside[: relied + 1].any()), "long_gaps": len(store.gaps)}


def _time_of(when: Any, store: Store, history: History) -> float:
    """A date, or a time in the history's own numbers, on the forecast's clock."""
    try:
        if store.zero is None:
            return float(when) * history.per_own_unit - store.origin
        if isinstance(when, str) and not when.strip()[:5].endswith("-"):
            raise ValueError(when)
        date = pd.Timestamp(when).tz_localize(None) - store.zero.tz_localize(None)
        return float(convert_time(date.total_seconds(), "s", history.unit or "h"))
    except (TypeError, ValueError) as error:
        wanted = (
            "a number, as the history's times are" if store.zero is None else "a date, written as 2027-03-31"
        )
        raise InputError(f"--chance-by must be {wanted}, not '{when}'.") from error
