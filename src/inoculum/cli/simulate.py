from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import DataFile, Json, ModelFile, ReportOut, TableOut
from inoculum.cli.output import emit_result, say_verdicts
from inoculum.cli.pairs import pairs
from inoculum.cli.reading import Reading, read_data


def simulate(
    model: ModelFile,
    plan: DataFile,
    /,
    *,
    restart: Annotated[bool, Parameter(show_default=False)] = False,
    until: list[str] | None = None,
    out: TableOut = None,
    report: ReportOut = None,
    json: Json = False,
    reading: Reading | None = None,
) -> None:
    """Run a process model from each state's first value in each run. An input holds until the next row.

    Parameters
    ----------
    restart
        Go on from the latest sample of each run, in place of its first.
    until
        Say when a state reaches a value, as in glucose=0.5.
    """
    goals = pairs("--until", until, "glucose=0.5")
    result = inoculum.simulate(inoculum.load(model), read_data(plan, reading), restart=restart, until=goals)
    emit_result(result, out, report, json)
    if until:
        say_verdicts(result.page)
