from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.api.results import Result
from inoculum.common.errors import InputError, listed
from inoculum.common.work import Progress, Work
from inoculum.models.classifier import Classifier
from inoculum.models.keys import BUILT_IN, Key
from inoculum.tables.keys import tally_key
from inoculum.tables.reading import Data, as_table, read_table
from inoculum.workflows.identify import Identification, identify_isolates, one_isolate

if TYPE_CHECKING:
    from inoculum.report.page import Page

KeySource = Data | Model | Key


def open_key(key: KeySource, taxon: str | None = None) -> tuple[Key | Classifier, list[str], list[str]]:
    """A key or a fitted classifier, with notes on reading it and the files that it came from."""
    if isinstance(key, Key):
        return key, [], []
    if isinstance(key, str) and key.casefold() in BUILT_IN:
        return Key.built_in(key.casefold()), [], []
    if not isinstance(key, pd.DataFrame | Model) and not Path(key).expanduser().exists():
        raise InputError(
            f"There is no key '{key}'. Give a table, a fitted model, or a built-in key: {listed(BUILT_IN)}."
        )
    if isinstance(key, pd.DataFrame) or not (
        isinstance(key, Model) or Path(key).is_dir() or Path(key).suffix.lower() == ".json"
    ):
        table = as_table(key) if isinstance(key, pd.DataFrame) else read_table(key, as_text=True)
        tally = tally_key(table, taxon)
        return Key.of(tally), [*table.attrs["notes"], *tally.notes], table.attrs["sources"]
    model = as_model(key)
    if not isinstance(model.record, Classifier):
        raise InputError(
            f"That is a {model.record.kind} model. To identify, fit one whose --target is the taxon."
        )
    return model.record, [], list(model.sources)


def _draw(found: Identification) -> "Page":
    page: Page = import_module("inoculum.report.identification").page(found)
    return page


def identify(
    isolates: Data | None = None,
    *,
    key: KeySource = "teaching",
    results: Mapping[str, Any] | None = None,
    profile: str | None = None,
    taxon: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result[Identification]:
    """Identify a sheet of isolates, or one from its `results`, such as {"urease": "+"}, or API 20E `profile`.

    `key` is a built-in name, a table or a fitted model. `taxon` names a table's column of taxa.
    """
    source, notes, sources = open_key(key, taxon)
    if isolates is not None and (results or profile):
        raise InputError("Give either a sheet of isolates, or --result and --profile for one, but not both.")
    table = one_isolate(source, results or {}, profile) if isolates is None else as_table(isolates)
    found = identify_isolates(source, table, Work(jobs, progress))
    notes = [*notes, *found.notes]
    return Result(
        found,
        found.table,
        found.summary() | {"notes": notes},
        _draw,
        notes,
        [*sources, *table.attrs.get("sources", ())],
    )
