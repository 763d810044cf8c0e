"""What the columns mean: guessed, then confirmed on the Data page, and used by the pages that fit."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from inoculum.common.errors import InputError
from inoculum.tables.censoring import flag_columns
from inoculum.tables.roles import Roles, as_names, assign_roles
from inoculum.web.bench import Bench
from inoculum.web.calls import Sheet
from inoculum.web.forms import Form
from inoculum.web.sheets import ask_sheet
from inoculum.workflows.overview import guess_columns, run_names


@dataclass(frozen=True)
class Dataset:
    sheet: Sheet
    roles: Roles
    exclude: list[str]

    @property
    def table(self) -> pd.DataFrame:
        return self.sheet.table


@lru_cache(4)
def _guessed(sheet: Sheet) -> Roles:
    return guess_columns(sheet.table)


@lru_cache(4)
def _inputs(sheet: Sheet, targets: tuple[str, ...], time: str | None, run: str | None) -> tuple[str, ...]:
    try:
        found = assign_roles(sheet.table, targets, None, time, run)
    except InputError:
        return ()  # a faulty column, which the page names
    return (*found.inputs, *([found.time] if found.time and not time else []))


def runs_form(form: Form, sheet: Sheet, run: str | None) -> Form:
    """Where the runs that are left out are filed."""
    return form.about(f"runs {sheet.key} {hash(run)}")


def ask_dataset(form: Form) -> Dataset | None:
    if (sheet := ask_sheet(form, "data", "File")) is None:
        return None
    example, guess = form.bench.preset("fit"), _guessed(sheet)
    form = form.about(f"roles {sheet.key}", example)
    columns = list(sheet.table.columns.drop(flag_columns(sheet.table)))
    form.heading("What the columns mean")
    measured = as_names(example.get("states")) or guess.targets
    targets = tuple(form.checks("target", "Measured, to be predicted", columns, measured))
    columns = [name for name in columns if name not in targets]
    time = form.optional("time", "Time", columns, "None", None if example else guess.time)
    columns = [name for name in columns if name != time]
    run = form.optional("run", "Run or well", columns, "None", None if example else guess.run)
    form.side_by_side()
    columns, inputs = [name for name in columns if name != run], list[str]()
    if columns:
        guessed = _inputs(sheet, targets, time, run)
        inputs = form.checks("inputs", "Inputs", columns, guessed, "The conditions that you set or know.")
    left_out = runs_form(form, sheet, run).values("exclude")
    exclude = [name for name in run_names(sheet.table, run) if name in left_out] if run and left_out else []
    return Dataset(sheet, Roles(targets, tuple(inputs), time, run), exclude)


def dataset(bench: Bench) -> Dataset | None:
    """The table and roles as the Data page has them."""
    return ask_dataset(Form(bench))
