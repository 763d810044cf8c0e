"""All that one browser tab holds. No two tabs share any of it."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from shiny import reactive

from inoculum.api.load import load
from inoculum.examples.table import find_example
from inoculum.tables.writing import write_table
from inoculum.web.calls import HeldModel, Sheet, Upload
from inoculum.web.jobs import Errand, Job, Outcome
from inoculum.web.problems import explained

Answers = Mapping[str, tuple[str, ...]]

# Where the table of an example's step goes.
_SLOT_OF_COMMAND = {"forecast": "history", "simulate": "plan", "identify": "isolates", "update": "new"}


@dataclass(frozen=True)
class Download:
    file: str
    write: Callable[[Path], object]


@dataclass
class Slot:
    """A place for one file. `sheet` is the last that could be read, so a bad file replaces nothing."""

    upload: reactive.Value[Upload | None] = field(default_factory=lambda: reactive.Value(None))
    sheet: Sheet | None = None
    reading: Errand[Sheet | str] = field(default_factory=Errand)
    problem: str | None = None


class Bench:
    def __init__(self, cores: int | None) -> None:
        self.cores, self.folder = cores, Path(mkdtemp(prefix="inoculum-"))
        self.uploads: list[Upload] = []
        self.slots: dict[str, Slot] = defaultdict(Slot)
        # Only what the user has touched, by form. Every other field follows its default.
        self.answers: dict[str, reactive.Value[Answers]] = defaultdict(lambda: reactive.Value({}))
        # The options of the chosen example, by command.
        self.presets: reactive.Value[Mapping[str, Mapping[str, Any]]] = reactive.Value({})
        self.model: reactive.Value[HeldModel | None] = reactive.Value(None)
        self.model_problem: reactive.Value[str | None] = reactive.Value(None)
        self.jobs: dict[str, Job] = defaultdict(Job)
        self.errand = Errand[Outcome]()
        self.downloads: dict[str, Download] = {}

    def new_upload(self, name: str, example: str | None = None) -> Upload:
        safe = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name)[-80:].strip(". -") or "file"
        (folder := self.folder / str(len(self.uploads))).mkdir()
        self.uploads.append(Upload(len(self.uploads), folder / safe, example))
        return self.uploads[-1]

    def answer(self, form: str, name: str, values: tuple[str, ...]) -> None:
        self.answers[form].set({**self.answers[form](), name: values})

    def preset(self, command: str) -> Mapping[str, Any]:
        """The example's options, for as long as its table is the one in use."""
        presets, data = self.presets(), self.slots["data"]
        data.upload()
        return {} if data.sheet and not data.sheet.upload.example else presets.get(command, {})

    def open(self, slot: str, upload: Upload) -> None:
        if slot != "model":
            self.slots[slot].upload.set(upload)
            return
        try:
            self.use(HeldModel(load(upload), str(upload)))
        except Exception as error:
            self.model_problem.set(explained(error).replace(str(upload.path), str(upload)))

    def use(self, model: HeldModel) -> None:
        self.model.set(model)
        self.model_problem.set(None)

    def put_away(self, name: str) -> None:
        """Drop a file that could not be read and go back to the one before it, or else empty the slot."""
        slot = self.slots[name]
        if slot.sheet and slot.sheet.upload == slot.upload():
            slot.sheet = None
        slot.upload.set(slot.sheet.upload if slot.sheet else None)

    def open_example(self, name: str) -> None:
        example, uploads = find_example(name), {}
        for file, table in example.tables().items():
            uploads[file] = self.new_upload(file, name)
            write_table(table, uploads[file].path)
        main = next(iter(uploads))
        self.open("data", uploads[main])
        steps = [step for step in reversed(example.steps) if step.command != "fit" or main in step.files]
        self.presets.set({step.command: step.options for step in steps})
        for step in steps:
            if step.command in _SLOT_OF_COMMAND and step.files and step.files[-1] in uploads:
                self.open(_SLOT_OF_COMMAND[step.command], uploads[step.files[-1]])

    def close(self) -> None:
        for job in self.jobs.values():
            job.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
