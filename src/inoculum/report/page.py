"""A result's page as data. The report, the app and notebooks all draw it from here.

All text is plain: it is escaped when drawn, so a column's name can never become markup.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

Figure = dict[str, Any]


def number(value: float | None, digits: int = 3) -> str:
    """A number for reading: a few significant digits, and no exponent unless it is very large or small."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0 or not 1e-4 <= abs(value) < 1e6:
        return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return f"{value:.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def percent(share: float | None) -> str:
    return "–" if share is None or not math.isfinite(share) else f"{100 * share:.0f}%"


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return str(int(value)) if abs(float(value)) < 1e6 and value == int(value) else number(float(value))
    return "–" if value is None or value is pd.NA or value is pd.NaT else str(value)


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "quiet", "warning", "code"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Cells may be text or numbers. NaN and None show as a dash."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "", most: int = 200) -> "Table":
        cut = f" The first {most} of {len(frame)} rows." if len(frame) > most else ""
        rows = list(frame.head(most).itertuples(index=False, name=None))
        return cls([str(name) for name in frame.columns], rows, (caption + cut).strip())

    @property
    def cells(self) -> list[list[str]]:
        return [[_cell(value) for value in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns to align on the right."""
        columns: Iterable[Sequence[str]] = zip(*self.cells, strict=True)
        found = [all(cell[:1] in "0123456789-–±<>" and len(cell) < 24 for cell in each) for each in columns]
        return [place > 0 and each for place, each in enumerate(found or [False] * len(self.header))]


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str = ""
    wide: bool = True  # narrow charts sit two to a row


Block = Text | Bullets | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Verdict:
    """The answer in plain words, with a few key figures as (label, value)."""

    headline: str
    sentences: Sequence[str] = ()
    figures: Sequence[tuple[str, str]] = ()
    tone: Literal["good", "caution", "poor"] = "good"


@dataclass(frozen=True)
class Page:
    """Sections without blocks are not shown."""

    title: str
    subtitle: str
    verdicts: Sequence[Verdict]
    sections: Sequence[Section]
