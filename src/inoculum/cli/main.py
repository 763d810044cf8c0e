"""The `inoculum` command. Each subcommand loads only when it is called."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from inoculum.common.errors import InputError
from inoculum.common.version import __version__

COMMANDS = {
    "demo": "Run a bundled, simulated example.",
    "read": "Print a lab file as a tidy table.",
    "fit": "Fit a model and validate it on experiments that it has not seen.",
    "search": "Try every network topology, with many restarts of each.",
    "predict": "Predict new rows from a saved model.",
    "update": "Train a saved model further on new experiments.",
    "curves": "Fit each growth or survival curve by itself.",
    "forecast": "Follow changing conditions, and give the time until a limit.",
    "simulate": "Run a fermentation or community model from its start.",
    "identify": "Identify isolates from biochemical tests.",
    "design": "Plan experiments.",
    "rank": "Simulate and rank candidate designs.",
    "export": "Write a model as a spreadsheet, ONNX, C, Python or an equation.",
    "app": "Do all of this in a browser.",
}

app = App(
    name="inoculum",
    help="From a lab's spreadsheet to a validated model, and on to a decision.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), consume_multiple=True),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for place, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"inoculum.cli.{name}:{name}", help=summary, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        print(f"inoculum: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("inoculum: stopped.", file=sys.stderr, flush=True)
        if arguments is None:
            os._exit(130)  # an ordinary exit would wait for the threads in hand
        sys.exit(130)
    except OSError as error:
        if arguments is None:  # Python would complain again while flushing at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # which is `| head` closing the pipe
            print(f"inoculum: {error}", file=sys.stderr)
            sys.exit(2)
