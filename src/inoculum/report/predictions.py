"""A table of predictions as a page, with its scores where the table held measurements too."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from inoculum.report.page import Bullets, Page, Section, Table, Verdict, number, percent

_SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rmse": ("RMSE", number),
    "r2": ("R²", number),
    "coverage": ("within the 90% interval", percent),
    "accuracy": ("right", percent),
}
_MOST_FIGURES = 6


def _figures(scores: dict[str, dict[str, Any]]) -> list[tuple[str, str]]:
    return [
        (f"{target}: {title}", shown(own[name]))
        for target, own in scores.items()
        for name, (title, shown) in _SCORES.items()
        if name in own
    ]


def predictions_page(table: pd.DataFrame) -> Page:
    outside, notes = int(table["outside_range"].sum()), table.attrs.get("notes", ())
    sentences = [
        f"{outside:,} of them {'lies' if outside == 1 else 'lie'} outside the tested range."
        if outside
        else "None is outside the tested range."
    ]
    if figures := _figures(table.attrs["scores"])[:_MOST_FIGURES]:
        sentences.append("The scores below are a fair test only if the model was not fitted to these rows.")
    headline = f"Predictions for {len(table):,} row{'s' * (len(table) != 1)}."
    verdict = Verdict(headline, sentences, figures, "caution" if outside else "good")
    return Page("", "", [verdict], [Section("", [*([Bullets(notes)] if notes else []), Table.of(table)])])
