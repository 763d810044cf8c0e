"""Reading a column of labels, so that one category has one spelling."""

import unicodedata

import numpy as np

from inoculum.common.arrays import Array
from inoculum.common.errors import listed
from inoculum.tables.reading.cells import EMPTY, GAP, NO_VALUE, shown
from inoculum.tables.reading.context import Context, Distinct
from inoculum.tables.reading.words import is_medium

_SIGNS = {"−": "-", "–": "-", "—": "-", "＋": "+"}


def labels(cells: Distinct, context: Context, exact: bool = False) -> Array:
    """The label of each distinct cell, with None for a gap."""
    texts = np.array([_SIGNS.get(text := shown(cell), text) for cell in cells.cells], object)
    for at in np.flatnonzero(cells.kinds <= GAP).tolist():
        # NA is also nutrient agar.
        agar = texts[at] == "NA" and is_medium(cells.name)
        if cells.kinds[at] == EMPTY or (NO_VALUE.fullmatch(texts[at]) and not agar):
            texts[at] = None
    if exact or context.options.labels == "exact":
        return texts
    spellings: dict[str, list[int]] = {}
    for at, text in enumerate(texts):
        if text is not None:
            key = unicodedata.normalize("NFKC", text).casefold()
            spellings.setdefault(key.removesuffix(".") or key, []).append(at)
    merges = []
    for same in spellings.values():
        if len(same) > 1 and len(set(texts[same])) > 1:
            usual = max((cells.counts[at], *_neatness(texts[at]), -at, texts[at]) for at in same)[-1]
            merges.append(f"{listed(sorted(set(texts[same]) - {usual}))} as '{usual}'")
            texts[same] = usual
    if merges:
        more = f", and {len(merges) - 10} more" * (len(merges) > 10)
        context.notes.append(f"Merged labels in '{cells.name}': {'; '.join(merges[:10])}{more}.")
    return texts


def _neatness(text: str) -> tuple[bool, bool, bool]:
    """Which of two spellings that are equally common to keep."""
    return text.isascii(), not text.endswith("."), text.istitle()
