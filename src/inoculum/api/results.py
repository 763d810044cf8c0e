"""What the public functions return."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from inoculum.common.files import PathLike, write_file
from inoculum.tables.writing import write_table

if TYPE_CHECKING:
    from inoculum.report.page import Page

T = TypeVar("T")


class Reported(ABC):
    """Anything with a report. It shows that report in a notebook."""

    sources: Sequence[str]  # the files that were read, which are never written over

    @property
    @abstractmethod
    def page(self) -> "Page": ...

    def html(self) -> str:
        # Loaded late, so that `predict` does not pay for templates.
        return str(import_module("inoculum.report.html").page_document(self.page))

    def report(self, path: PathLike) -> None:
        """Write the report as one HTML file."""
        write_file(path, self.html(), self.sources)

    def _repr_html_(self) -> str:
        return str(import_module("inoculum.report.html").page_frame(self.page))


@dataclass(repr=False)
class Result(Reported, Generic[T]):
    """`table` is what the command prints, `summary` its JSON, and `details` the workflow's typed result."""

    details: T
    table: pd.DataFrame
    summary: dict[str, Any]
    draw: Callable[[T], "Page"]
    notes: Sequence[str] = ()
    sources: Sequence[str] = field(default=())

    @property
    def page(self) -> "Page":
        return self.draw(self.details)

    def save(self, path: PathLike) -> None:
        """Write the table as CSV or xlsx."""
        write_table(self.table, path, self.sources)

    def __repr__(self) -> str:
        return repr(self.table)
