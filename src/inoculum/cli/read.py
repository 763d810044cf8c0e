"""`inoculum read`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import inoculum
from inoculum.cli.output import emit, note
from inoculum.cli.reading import Reading


def read(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    reading: Reading | None = None,
) -> None:
    """Print a lab file as a tidy table, and say on stderr what was interpreted.

    Parameters
    ----------
    file
        A CSV, text, xlsx, xls or ods file, or - for standard input.
    out
        Save the table here, as CSV or xlsx.
    as_json
        Print the rows, units and notes as one JSON object.
    """
    table = inoculum.read(file, **asdict(reading or Reading()))
    for each in table.attrs["notes"]:
        note(each)
    note(f"Read {len(table):,} rows and {table.shape[1]:,} columns.")
    summary = {"columns": list(table.columns), "units": table.attrs["units"], "notes": table.attrs["notes"]}
    emit(table, summary, out, as_json, table.attrs["sources"])
