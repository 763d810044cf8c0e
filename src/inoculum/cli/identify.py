from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.options import Jobs, Json, ReportOut, TableOut
from inoculum.cli.output import emit_result, say_verdicts
from inoculum.cli.pairs import pairs
from inoculum.cli.reading import Reading, read_data


def identify(
    isolates: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    key: str = "teaching",
    result: list[str] | None = None,
    profile: str | None = None,
    taxon: str | None = None,
    out: TableOut = None,
    report: ReportOut = None,
    json: Json = False,
    jobs: Jobs = None,
    reading: Reading | None = None,
) -> None:
    """Identify isolates from biochemical tests. This is not a clinical diagnostic.

    Parameters
    ----------
    isolates
        A sheet with a row for each isolate, and a column for each test or one of API 20E profiles.
    key
        teaching (13 species, built in), a table of taxa and tests, or a model from `fit`.
    result
        One isolate's results, as urease=+ H2S=neg "litmus milk=acid, curd". Leave out tests not done.
    profile
        One isolate's API 20E profile number, as 5144572.
    taxon
        The column of the key's table that names the taxa, if that is not clear.
    """
    table = None if isolates is None else read_data(isolates, reading)
    found = inoculum.identify(
        table, key=key, results=pairs("--result", result, "urease=+"), profile=profile, taxon=taxon, jobs=jobs
    )
    say_verdicts(found.page)
    emit_result(found, out, report, json)
