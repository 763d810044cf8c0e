from dataclasses import dataclass
from typing import Any

import pandas as pd

from inoculum.api.results import Result
from inoculum.common.work import Progress, Work
from inoculum.report.curves import page
from inoculum.tables.reading import Data, as_table
from inoculum.tables.roles import Names, as_names
from inoculum.workflows.curves import CurvesRequest, CurvesResult, fit_curves


@dataclass(repr=False)
class Curves(Result[CurvesResult]):
    """`table` has a row for each curve."""

    @property
    def rates(self) -> pd.DataFrame:
        """The specific growth rate between each reading and the next."""
        return self.details.plate.rates_between_points()

    @property
    def groups(self) -> pd.DataFrame | None:
        """With `by`: each group's means, and their differences from the control, with 95% intervals."""
        return None if self.details.comparison is None else self.details.comparison.groups

    @property
    def doses(self) -> pd.DataFrame | None:
        """With a dose series among `by`: EC50 and MIC."""
        return None if self.details.comparison is None else self.details.comparison.doses


def curves(
    data: Data,
    target: str | None = None,
    *,
    time: str | None = None,
    run: Names = None,
    model: str = "auto",
    by: Names = None,
    control: object = None,
    exclude: Names = None,
    scale: str | None = None,
    time_unit: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    scheduler: Any = None,
) -> Curves:
    """Fit each growth or survival curve by itself, with the named model or the best by AICc.

    `by` compares groups of curves with the `control` group, and gives EC50 and MIC along a dose series.
    """
    table, reference = as_table(data), None if control is None else str(control)
    request = CurvesRequest(
        target, time, as_names(run), model, as_names(by), reference, as_names(exclude), scale, time_unit
    )
    with Work(jobs, progress, scheduler) as work:
        result = fit_curves(table, request, work)
    return Curves(result, result.table, result.summary(), page, result.notes, table.attrs["sources"])
