"""A fitted model as the user holds it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from inoculum.api.results import Reported
from inoculum.common.errors import InputError
from inoculum.common.files import PathLike, write_file, write_files
from inoculum.models.file import StoredModel
from inoculum.tables.reading import Data, as_table

if TYPE_CHECKING:
    from inoculum.report.page import Page

FILES = ("model.json", "report.html")


def _with_own_columns(predicted: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A column of the user's whose name a prediction has taken stays, as `<name>_given`."""
    for name in table.columns:
        own = table[name]
        if (
            name.endswith(("_pred", "_low", "_high"))
            and name in predicted
            and not own.equals(predicted[name])
        ):
            kept = name
            while kept in predicted:
                kept += "_given"
            predicted[kept] = own.to_numpy()
            predicted.attrs["notes"] = [*predicted.attrs["notes"], f"Your '{name}' is kept as '{kept}'."]
    return predicted


class Model(Reported):
    """`record` is what the model file holds.

    Straight from training there is also the workflow's `result`, which has `model`, `notes` and `summary()`.
    """

    def __init__(
        self,
        record: StoredModel,
        result: Any = None,
        sources: Sequence[str] = (),
        draw: Callable[[Any], "Page"] | None = None,
    ) -> None:
        self.record, self.result, self.sources, self._draw = record, result, tuple(sources), draw

    @property
    def validation(self) -> dict[str, dict[str, Any]]:
        """The held-out metrics, by target."""
        return self.record.validation()

    @property
    def notes(self) -> Sequence[str]:
        return () if self.result is None else self.result.notes

    @property
    def summary(self) -> dict[str, Any]:
        """What --json prints."""
        found = {"kind": self.record.kind, "seed": self.record.seed, "validation": self.validation}
        return found | ({} if self.result is None else self.result.summary()) | {"notes": list(self.notes)}

    @cached_property
    def page(self) -> "Page":
        if self._draw:
            return self._draw(self.result)
        reports = import_module(f"inoculum.report.{self.record.kind}")
        page: Page = reports.stored_page(self.record) if self.result is None else reports.page(self.result)
        return page

    def predict(self, data: Data) -> pd.DataFrame:
        """The table with predictions added. `attrs["scores"]` has metrics for each target that it holds."""
        table = as_table(data)
        predicted = _with_own_columns(self.record.predict(table), table)
        try:
            predicted.attrs["scores"] = self.record.scores(predicted)
        except InputError as error:  # readings that are pending or mistyped need not hold up predictions
            predicted.attrs["scores"] = {}
            predicted.attrs["notes"] = [*predicted.attrs["notes"], f"Not scored: {error}"]
        return predicted

    def json(self) -> str:
        return self.record.model_dump_json()

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        write_file(path, self.json(), self.sources)

    def write(self, folder: PathLike) -> None:
        """Write model.json and report.html."""
        contents = zip(FILES, (self.json(), self.html()), strict=True)
        write_files({Path(folder, name): content for name, content in contents}, self.sources)

    def __repr__(self) -> str:
        return "\n".join(" ".join([each.headline, *each.sentences]) for each in self.page.verdicts)
