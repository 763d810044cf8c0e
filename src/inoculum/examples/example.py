"""What a bundled example is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Step:
    """A call of the public function `command`. `files` and `out` are names within the example's folder.

    A model is written to the folder `out`. Any other result goes to the table `out`, beside its report.
    """

    command: str
    files: Sequence[str]
    options: dict[str, Any] = field(default_factory=dict)
    out: str = ""


@dataclass(frozen=True)
class Example:
    about: str  # says that the data are simulated, or where they come from
    tables: Callable[[], dict[str, pd.DataFrame]]  # by file name; the first is the main one
    steps: Sequence[Step]
