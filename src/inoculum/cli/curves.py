from pathlib import Path

import inoculum
from inoculum.cli.options import DataFile, Jobs, Json, ReportOut, Scheduler, TableOut
from inoculum.cli.output import emit_result, emit_table, note, progress_bar
from inoculum.cli.reading import Reading, read_data
from inoculum.common.errors import InputError


def curves(
    data: DataFile,
    /,
    *,
    target: str | None = None,
    time: str | None = None,
    run: list[str] | None = None,
    model: str = "auto",
    by: list[str] | None = None,
    control: str | None = None,
    exclude: list[str] | None = None,
    scale: str | None = None,
    time_unit: str | None = None,
    out: TableOut = None,
    report: ReportOut = None,
    rates: Path | None = None,
    groups: Path | None = None,
    json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    reading: Reading | None = None,
) -> None:
    """Fit each growth or survival curve by itself, and print a row for each.

    Parameters
    ----------
    target
        The column of counts, densities or sizes.
    time
        The time column.
    run
        The column, or columns, that name each curve.
    model
        baranyi, gompertz, logistic, buchanan, log-linear, mafart or geeraerd. auto chooses by AICc.
    by
        Compare the groups that these columns make. A dose series also gives EC50 and MIC.
    control
        The group that the others are compared with. Default: the first that grew.
    exclude
        Runs or wells to leave out.
    scale
        What the target's numbers are: count, log10, ln, od or linear.
    time_unit
        The unit of time: s, min, h, d or week.
    rates
        Write the growth rate between each reading and the next to this file.
    groups
        Write the comparison of --by to this file.
    """
    if (groups or control) and not by:
        raise InputError("--groups and --control belong to a comparison. Name its column with --by.")
    table = read_data(data, reading)
    with progress_bar() as progress:
        result = inoculum.curves(
            table,
            target,
            time=time,
            run=run,
            model=model,
            by=by,
            control=control,
            exclude=exclude,
            scale=scale,
            time_unit=time_unit,
            jobs=jobs,
            progress=progress,
            scheduler=scheduler,
        )
    taken = [*result.sources, *(str(each) for each in (out, report) if each)]
    emit_result(result, out, report, json)
    if rates:
        emit_table(result.rates, rates, taken)
    if groups and result.groups is not None:
        emit_table(result.groups, groups, [*taken, *([str(rates)] if rates else [])])
    note(result.details.tally())
    for comparison in (None if groups else result.groups, result.doses):
        if comparison is not None and not json:
            note("\n" + comparison.to_string(index=False, na_rep="-", float_format="{:.4g}".format))
