from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from inoculum.api.commands import command_line
from inoculum.api.model import FILES, Model
from inoculum.api.results import Result
from inoculum.common.errors import InputError
from inoculum.common.files import PathLike, write_files
from inoculum.common.work import Progress
from inoculum.examples.example import Step
from inoculum.examples.table import find_example
from inoculum.tables.writing import table_csv


@dataclass(frozen=True)
class Demo:
    about: str
    folder: Path
    commands: tuple[str, ...]  # what was run, as one would type it in the folder
    results: tuple[Model | Result[Any], ...]


def _outputs(step: Step, folder: Path) -> list[Path]:
    out = folder / step.out
    return [out, out.with_suffix(".html")] if Path(step.out).suffix else [out / name for name in FILES]


def _run(step: Step, folder: Path, shared: dict[str, Any]) -> Model | Result[Any]:
    function = getattr(import_module(f"inoculum.api.{step.command}"), step.command)
    taken = {name: value for name, value in shared.items() if name in signature(function).parameters}
    result: Model | Result[Any] = function(*(folder / name for name in step.files), **step.options, **taken)
    if isinstance(result, Model):
        result.write(folder / step.out)
    else:
        result.save(folder / step.out)
        result.report((folder / step.out).with_suffix(".html"))
    return result


def demo(
    name: str = "rapeseed",
    *,
    out: PathLike = "inoculum-demo",
    data_only: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Demo:
    """Write a bundled example's data to the folder `out`, and run it there."""
    example, folder = find_example(name), Path(out)
    tables = {folder / file: table_csv(table).encode() for file, table in example.tables().items()}
    for path, content in tables.items():
        if path.is_file() and path.read_bytes() != content:
            raise InputError(f"'{path}' exists and has been changed. Choose another --out.")
    steps = () if data_only else example.steps
    # Beside its own data, an example may be run again. Elsewhere such results are somebody's work.
    taken = [each for step in steps for each in _outputs(step, folder) if each.exists()]
    if taken and not all(path.is_file() for path in tables):
        raise InputError(f"'{taken[0]}' exists and would be overwritten. Choose another --out.")
    write_files(tables)
    results = tuple(_run(step, folder, {"jobs": jobs, "progress": progress}) for step in steps)
    commands = tuple(
        command_line(step.command, step.files, {**step.options, "out": step.out or "."}) for step in steps
    )
    return Demo(example.about, folder, commands, results)
