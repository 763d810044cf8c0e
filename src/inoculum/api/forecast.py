from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.api.results import Result
from inoculum.common.errors import InputError
from inoculum.common.files import PathLike
from inoculum.common.work import Progress, Work
from inoculum.report.forecast import page, verdict
from inoculum.report.page import Verdict
from inoculum.report.storage import map_page
from inoculum.tables.reading import Data, as_table
from inoculum.workflows.forecast import (
    ForecastRequest,
    ForecastResult,
    StorageMap,
    make_forecast,
    storage_map,
)

Axes = Mapping[str, str | Sequence[Any] | None] | Sequence[str]


@dataclass(repr=False)
class Forecast(Result[ForecastResult]):
    """`table` is the course of a single store, or a row for each of many."""

    @property
    def course(self) -> pd.DataFrame:
        """The history's rows, with `predict`'s columns and the chance of having passed the limit."""
        return self.details.course

    @property
    def stores(self) -> pd.DataFrame:
        """A row for each store, with its times to the limit."""
        return self.details.stores

    @property
    def verdict(self) -> Verdict:
        """The answer in words."""
        return verdict(self.details)

    @property
    def time_to_limit(self) -> float | None:
        """In the model's unit of time, or None for never. Of many stores, the most urgent."""
        return self.details.outlooks[self.details.most_urgent].expected

    @property
    def time_to_limit_early(self) -> float | None:
        return self.details.outlooks[self.details.most_urgent].early


def forecast(
    model: Model | PathLike,
    history: Data | None = None,
    *,
    limit: float | None = None,
    start: float | str | None = None,
    columns: Mapping[str, str] | None = None,
    set: Mapping[str, Any] | None = None,
    time: str | None = None,
    run: str | None = None,
    target: str | None = None,
    time_unit: str | None = None,
    ramp: bool = False,
    chance_by: Any = None,
    map: Axes | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Forecast | Result[StorageMap]:
    """Follow a model through a logger file or a planned profile, and give the time until `limit`.

    `columns` says which of the history's columns is which input, and `set` holds inputs at one value.
    Without a history, the result is the safe-storage map over the one or two inputs in `map`.
    """
    fitted = as_model(model)
    axes = map if isinstance(map, Mapping) else dict.fromkeys([map] if isinstance(map, str) else map or ())
    request = ForecastRequest(
        limit, start, columns or {}, set or {}, time, run, target, time_unit, ramp, chance_by, axes
    )
    if history is None:
        if limit is None:
            raise InputError("Give a history to follow, or --limit for a map of safe storage times.")
        made = storage_map(fitted.record, request)
        return Result(made, made.table, made.summary(), map_page, made.notes, fitted.sources)
    table = as_table(history)
    with Work(jobs, progress) as work:
        result = make_forecast(fitted.record, table, request, work)
    shown = result.stores if len(result.outlooks) > 1 else result.course
    return Forecast(
        result, shown, result.summary(), page, result.notes, [*fitted.sources, *table.attrs["sources"]]
    )
