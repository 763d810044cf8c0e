"""Write reference.md from the commands' and functions' own help: `python docs/make_reference.py`."""

import inspect
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from textwrap import fill

import inoculum
from inoculum.cli.main import COMMANDS, app

SHARED = "Reading the file"
INTRODUCTION = """# Command and Python reference

Each command is a thin call of the function of the same name, and `inoculum COMMAND --help` prints its part
of this page.

| | |
|---|---|
| Tables | To stdout as CSV, or to `--out` as CSV or xlsx |
| Notes and progress | To stderr |
| `--json` | One JSON object on stdout instead |
| Exit status | 0; 2 for a problem with the input, which Python raises as `inoculum.InputError`; 130 after Ctrl-C |

In Python, a table is a path or a DataFrame, and a model is a path or a `Model`. `progress` is called with the
stage, the work done and the work in all, and cancels by raising.

| Functions | Return | With |
|---|---|---|
| `read`, `predict` | A DataFrame | `.attrs["notes"]` |
| `fit`, `search`, `update`, `load` | A `Model` | `.predict(table)`, `.validation`, `.summary`, `.notes`, `.save(path)`, `.report(path)`, `.write(folder)` |
| `curves`, `forecast`, `simulate`, `identify`, `design`, `rank` | A `Result` | `.table`, `.summary`, `.notes`, `.details`, `.save(path)`, `.report(path)` |
| `export` | An `Export` | `.content`, `.notes`, `.summary` |
"""  # noqa: E501


def options(command):
    """Table rows, by the group that --help shows them in."""
    groups = defaultdict(list)
    for each in app[command].assemble_argument_collection(parse_docstring=True):
        if each.show and each.parameter.help:
            text = " ".join(each.parameter.help.split()).replace("|", "\\|").replace("<", "&lt;")
            groups[SHARED in [group.name for group in each.parameter.group]].append(
                f"| `{each.name}` | {text} |"
            )
    return groups


def table(rows):
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def about(function):
    return inspect.getdoc(function).split("\n\nParameters")[0]


def function(name):
    found = getattr(inoculum, name)
    signature = inspect.signature(found)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    call = f"inoculum.{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"
    return f"```text\n{fill(call, 100, subsequent_indent='    ')}\n```\n\n{about(found)}"


def reference():
    parts = [INTRODUCTION.strip()]
    for command in COMMANDS:
        groups = options(command)
        does = about(getattr(import_module(f"inoculum.cli.{command}"), command))
        reads = " It takes the [reading options](#reading-options)." if groups[True] else ""
        parts += [f"## {command}", does + reads, table(groups[False])]
        parts += [function(command)] if command in inoculum.__all__ else []
    parts += ["## load", function("load"), "## Reading options", table(options("read")[True])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
