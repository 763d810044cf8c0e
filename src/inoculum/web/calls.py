"""A call of a public function. It is run and spelt as a command from one description, so the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

import inoculum
from inoculum.api.commands import command_line
from inoculum.api.model import Model
from inoculum.common.work import Progress


@dataclass(frozen=True)
class Upload:
    """A file in a tab's folder. Messages and commands know it by its name alone."""

    number: int
    path: Path
    example: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.path.name


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file as it was read."""

    upload: Upload
    options: Mapping[str, Any]
    table: pd.DataFrame

    @property
    def key(self) -> str:
        """What answers about its columns are filed under, so that they end with it."""
        return f"{self.upload.number}-{hash(tuple(self.table.columns))}"

    def __str__(self) -> str:
        return str(self.upload)


@dataclass(frozen=True, eq=False)
class HeldModel:
    """The model in use, with the call that made it unless it was opened from a file."""

    model: Model
    name: str = "model.json"
    origin: "Call | None" = None

    @property
    def key(self) -> str:
        return f"{self.model.record.kind}-{self.model.record.data_hash}-{hash(tuple(self.model.validation))}"

    def __str__(self) -> str:
        return self.name


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that say something."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value not in ("", "auto", [], {})
    }


def _content(value: object) -> object:
    return value.table if isinstance(value, Sheet) else value.model if isinstance(value, HeldModel) else value


@dataclass(frozen=True)
class Call:
    command: str
    files: Sequence[Sheet | HeldModel | Upload | str]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sheet(self) -> Sheet | None:
        """The table that the command's options for reading apply to."""
        tables = (*self.files, self.options.get("candidates"), self.options.get("log"))
        return next((each for each in tables if isinstance(each, Sheet)), None)

    def run(self, jobs: int | None = None, progress: Progress | None = None) -> Any:
        function = getattr(inoculum, self.command)
        options = {name: _content(value) for name, value in self.options.items() if value is not None}
        shared = {"jobs": jobs, "progress": progress}
        taken = {name: value for name, value in shared.items() if name in signature(function).parameters}
        return function(*map(_content, self.files), **options, **taken)

    def spelt(self) -> str:
        """What to type in a folder that holds the files."""
        sheet = self.sheet
        options = {**self.options, **(sheet.options if sheet else {})}
        line = command_line(self.command, [str(each) for each in self.files], options)
        if sheet and sheet.upload.example:
            return f"{command_line('demo', [sheet.upload.example], {'data_only': True, 'out': '.'})}\n{line}"
        return line
