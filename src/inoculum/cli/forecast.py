import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json, ModelFile, ReportOut, TableOut
from inoculum.cli.output import emit_result, emit_table, note
from inoculum.cli.pairs import pairs
from inoculum.cli.reading import Reading, read_data
from inoculum.common.errors import InputError

ALERT = 3  # the exit status; 1 would look like a crash, and 2 is bad input


def forecast(
    model: ModelFile,
    history: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    limit: float | None = None,
    start: str | None = None,
    column: list[str] | None = None,
    set: list[str] | None = None,
    time: str | None = None,
    run: str | None = None,
    target: str | None = None,
    time_unit: str | None = None,
    ramp: Annotated[bool, Parameter(show_default=False)] = False,
    chance_by: str | None = None,
    alert_within: float | None = None,
    map: list[str] | None = None,
    out: TableOut = None,
    course: Path | None = None,
    report: ReportOut = None,
    json: Json = False,
    jobs: Jobs = None,
    reading: Reading | None = None,
) -> None:
    """Follow changing conditions, and give the time until a limit.

    Parameters
    ----------
    history
        A logger file or a planned profile. Without one, print the safe-storage map.
    limit
        The level that must not be passed, in the target's own units.
    start
        The level measured at the first row, or the column that holds it.
    column
        Which of the history's columns is which input, as temperature=Value.
    set
        Hold an input at one value, as aw=0.85.
    time
        The history's time column.
    run
        The column that names the stores. Several give a row each.
    target
        Which target to follow, if the model has several.
    time_unit
        The unit of the model's or the history's time, where that is not known.
    ramp
        Conditions change evenly between rows. By default each row holds until the next.
    chance_by
        Also give the chance of having passed the limit by this date or time.
    alert_within
        Exit with status 3 if a limit may be passed within this many days of the last row.
    map
        The one or two inputs of the safe-storage map, as aw, aw=0.7:0.9 or aw=0.8,0.85.
    course
        Write the course of every store to this file.
    """
    if history is None and (course or chance_by or alert_within is not None):
        raise InputError("--course, --chance-by and --alert-within need a history to follow.")
    result: Any = inoculum.forecast(
        model,
        None if history is None else read_data(history, reading),
        limit=limit,
        start=start,
        columns=pairs("--column", column, "temperature=Value"),
        set=pairs("--set", set, "aw=0.85"),
        time=time,
        run=run,
        target=target,
        time_unit=time_unit,
        ramp=ramp,
        chance_by=chance_by,
        map={name: values or None for name, _, values in (each.partition("=") for each in map or ())},
        jobs=jobs,
    )
    due = alert_within is not None and result.details.due_within(alert_within)
    # A year of logger rows has no place in the JSON: --out or --course writes them.
    brief = json and history is not None and out is None
    emit_result(replace(result, table=result.stores) if brief else result, out, report, json)
    if course:
        emit_table(result.course, course, [*result.sources, *(str(each) for each in (out, report) if each)])
    if history is not None:
        verdict = result.verdict
        note(" ".join([verdict.headline, *verdict.sentences]))
    if due:
        sys.exit(ALERT)
