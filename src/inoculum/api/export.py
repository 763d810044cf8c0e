from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.common.errors import InputError, unknown
from inoculum.common.files import PathLike, refuse_inputs, write_file
from inoculum.common.work import Progress, Work
from inoculum.exporters.portable import portable

# Each loads only when it is needed: its module, function and usual suffix.
FORMATS = {
    "xlsx": ("xlsx", "render", ".xlsx"),
    "onnx": ("onnx", "render", ".onnx"),
    "c": ("c", "render", ".c"),
    "python": ("python", "render", ".py"),
    "equation": ("paper", "render", ".txt"),
}
_LATEX = ("paper", "render_latex", ".tex")
_PRINTABLE = 400  # numbers in the equations


@dataclass(frozen=True)
class Export:
    """`content` is the file, and `suffix` the ending that suits it. An exact export has no `deviation`."""

    content: bytes
    suffix: str
    notes: tuple[str, ...]
    summary: dict[str, Any]

    def __repr__(self) -> str:
        return " ".join([f"{len(self.content):,} bytes of {self.summary['format']}.", *self.notes])


def _format(to: str | None, out: PathLike | None) -> tuple[str, tuple[str, str, str]]:
    suffix = Path(out or "").suffix.casefold()
    meant = {each[2]: name for name, each in FORMATS.items()} | {".tex": "equation"}
    if not (to := to.casefold() if to else meant.get(suffix)):
        raise InputError(f"Say what to export to with --to: {', '.join(FORMATS)}.")
    if to not in FORMATS:
        raise unknown("format", to, FORMATS)
    # Excel refuses a workbook under any other ending.
    if to == "xlsx" and suffix not in ("", ".xlsx"):
        raise InputError(f"A workbook's name must end in .xlsx, not {suffix}. Choose another --out.")
    if suffix != ".txt" and meant.get(suffix, to) != to:
        raise InputError(f"A {suffix} file is for --to {meant[suffix]}, not {to}. Choose another --out.")
    return to, _LATEX if (to, suffix) == ("equation", ".tex") else FORMATS[to]


def export(
    model: Model | PathLike,
    to: str | None = None,
    out: PathLike | None = None,
    *,
    compact: bool = False,
    hidden: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Export:
    """A model as xlsx, onnx, c, python or an equation, which takes raw inputs and gives raw outputs.

    It is written to `out`, if that is given. It is exact unless `compact` asks for one small network that
    imitates the model, with `hidden` units; the result and the file then state the deviation.
    """
    to, (module, function, suffix) = _format(to, out)
    if hidden is not None and not compact:
        raise InputError("--hidden is the size of the compact network. Add --compact, or leave it out.")
    fitted = as_model(model)
    made, notes, summary = portable(fitted.record), [], {"format": to, "exact": not compact}
    if out is not None:
        refuse_inputs(out, fitted.sources)
    if compact:
        with Work(jobs, progress) as work:
            small = import_module("inoculum.workflows.distil").distil(fitted.record, hidden, work)
        made, notes = made.compacted(small.formula, small.statement), [small.statement]
        summary |= {
            "hidden": small.hidden,
            "deviation": {name: asdict(each) for name, each in small.deviations.items()},
        }
    numbers = sum(
        step.values.size for step in made.core.steps if step.values is not None and step.op != "columns"
    )
    if to == "equation" and not compact and numbers > _PRINTABLE:
        notes.append(f"The exact equations hold about {numbers:,} numbers. For a paper, add --compact.")
    render = getattr(import_module(f"inoculum.exporters.{module}"), function)
    content = render(made, Path(out or "model").stem)
    if out is not None:
        write_file(out, content, fitted.sources)
    summary |= {"inputs": [each.name for each in made.fields], "outputs": list(made.outputs), "notes": notes}
    return Export(content, suffix, tuple(notes), summary)
