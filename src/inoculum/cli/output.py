"""What commands print: tables and JSON to stdout, notes and progress to stderr."""

import json
import math
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path
from textwrap import fill
from time import monotonic
from typing import TYPE_CHECKING, Any

from inoculum.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from inoculum.api.model import Model
    from inoculum.api.results import Result
    from inoculum.common.work import Progress
    from inoculum.report.page import Page


def note(text: str) -> None:
    print(text, file=sys.stderr)


def _plain(value: Any) -> Any:
    """Strict JSON: what is not a finite number is null."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return None if str(value) in ("NaT", "<NA>") else str(value)


def emit_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(_plain(content), indent=1))


def emit_table(table: "pd.DataFrame", out: Path | None = None, inputs: Iterable[str] = ()) -> None:
    writing = import_module("inoculum.tables.writing")
    if out is None:
        # As bytes, so that the CSV is UTF-8 whatever the terminal's own encoding.
        sys.stdout.flush()
        sys.stdout.buffer.write(writing.table_csv(table).encode())
        sys.stdout.flush()
    else:
        writing.write_table(table, out, inputs)
        note(f"Wrote {out}")


def emit(
    table: "pd.DataFrame", summary: Mapping[str, Any], out: Path | None, as_json: bool, inputs: Iterable[str]
) -> None:
    """The table to `out` or stdout. With --json, stdout has the summary, and the rows if no file does."""
    if out or not as_json:
        emit_table(table, out, inputs)
    if as_json:
        emit_json({**summary, **({"out": str(out)} if out else {"table": table.to_dict("records")})})


def say_verdicts(page: "Page") -> None:
    for verdict in page.verdicts:
        note(f"\n{verdict.headline}\n{fill(' '.join(verdict.sentences), 100, break_on_hyphens=False)}\n")


def emit_result(result: "Result[Any]", out: Path | None, report: Path | None, as_json: bool) -> None:
    for each in result.notes:
        note(each)
    if report:
        result.report(report)
        note(f"Wrote {report}")
    emit(result.table, result.summary, out, as_json, [*result.sources, *([str(report)] if report else [])])


def _claim(name: str) -> Path:
    """Make `name`, or `name-2` and so on. Making it is the test, so two commands at once get one each."""
    for number in count(1):
        folder = Path(name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Could not make '{folder}': {error.strerror}. Choose another --out.") from error
        break
    return folder


@contextmanager
def output_folder(out: Path | None, default: str) -> Iterator[Path]:
    """`out`, or a new folder, so that a default never replaces an earlier result."""
    if out and out.is_file():
        raise InputError(f"'{out}' is a file and would be overwritten. Give --out a folder.")
    folder = out or _claim(default)
    try:
        yield folder
    finally:
        if not out and not any(folder.iterdir()):
            folder.rmdir()


def emit_model(model: "Model", folder: Path, as_json: bool, said: Collection[str]) -> None:
    """Write a model's folder and give its verdict. `said` are notes that were printed already."""
    model.write(folder)
    for each in model.notes:
        if each not in said:
            note(each)
    say_verdicts(model.page)
    files = {"model": str(folder / "model.json"), "report": str(folder / "report.html")}
    note(f"Model:  {files['model']}\nReport: {files['report']}")
    if as_json:
        emit_json(model.summary | files)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal. In a log, a line for each stage, and for each quarter of a long one."""
    if not sys.stderr.isatty():
        yield _LoggedProgress()
        return
    bars = import_module("rich.progress")
    with bars.Progress(console=import_module("rich.console").Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        escape = import_module("rich.markup").escape
        yield lambda stage, done, total: bar.update(
            task, description=escape(stage), completed=done, total=total or None
        )


class _LoggedProgress:
    def __init__(self) -> None:
        self.began: dict[str, float] = {}
        self.said: set[str] = set()

    def __call__(self, stage: str, done: int, total: int) -> None:
        long = monotonic() - self.began.setdefault(stage, monotonic()) > 2
        quarter = 4 * done // total if total and long else 0
        # Stages take turns while kernels compile, and each is worth saying once.
        if (line := f"{stage}: {25 * quarter}%" if quarter else f"{stage}...") not in self.said:
            self.said.add(line)
            note(line)
