from importlib import import_module
from typing import Any

import pandas as pd

from inoculum.api.model import Model
from inoculum.common.errors import InputError
from inoculum.common.work import Progress, Work
from inoculum.tables.columns import find_column, holds_numbers
from inoculum.tables.reading import Data, as_table
from inoculum.tables.roles import Names, as_names
from inoculum.workflows.request import FitRequest

# Each loads only when it is needed.
_WORKFLOWS = {
    "regression": ("fit", "fit_regression"),
    "classifier": ("classify", "classify"),
    "process": ("process.fitting", "fit_process"),
}


def fit(
    data: Data,
    target: Names = None,
    *,
    inputs: Names = None,
    time: str | None = None,
    run: str | None = None,
    states: Names = None,
    classify: bool = False,
    model: str = "auto",
    exclude: Names = None,
    hold_out: Names = None,
    validation: str = "auto",
    scale: str | None = None,
    time_unit: str | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    scheduler: Any = None,
    **settings: Any,
) -> Model:
    """Fit a model, and validate it on experiments that it has not seen.

    A text target, or `classify`, makes a classifier; `states` in place of `target` makes a process model.
    Further keywords are the settings of the family named by `model`, such as `degree=2` or `hidden=9`.
    Any regression also takes `transform="yeo-johnson"`, `lags` and `repeats`.
    """
    request = FitRequest(
        targets=as_names(target),
        states=as_names(states),
        inputs=None if inputs is None else as_names(inputs),
        time=time,
        run=run,
        model=model.casefold(),
        seed=seed,
        exclude=as_names(exclude),
        hold_out=as_names(hold_out),
        validation=validation,
        scale=scale,
        time_unit=time_unit,
        tolerance=tolerance,
        settings={name: value for name, value in settings.items() if value is not None},
    )
    table = as_table(data)
    module, function = _WORKFLOWS[_kind(table, request, classify)]
    workflow = getattr(import_module(f"inoculum.workflows.{module}"), function)
    with Work(jobs, progress, scheduler) as work:
        result = workflow(table, request, work)
    return Model(result.model, result, table.attrs.get("sources", ()))


def _kind(table: pd.DataFrame, request: FitRequest, classify: bool) -> str:
    if request.states:
        return "process"
    columns = [find_column(table, name) for name in request.targets]
    text = [name for name in columns if not holds_numbers(table, name) or table[name].dtype.kind == "b"]
    if (text or classify) and len(columns) > 1:
        raise InputError("A classifier has one target. Fit each text column by itself.")
    return "classifier" if text or classify else "regression"
