"""What the headers of a wide table say about each of its columns."""

from collections import Counter
from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import (
    AMOUNT,
    CLOCK,
    DATE,
    EMPTY,
    is_value,
    rough_number,
    shown,
)
from inoculum.tables.reading.grid import Column, made_column
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.series import numbered, timed
from inoculum.tables.reading.titles import title_columns
from inoculum.tables.units import names_time

VALUE = "value"


def heading_labels(
    header: Header, series: Integers, span: Integers, corners: dict[int, str], title: str, along: bool
) -> list[Column]:
    """What the header says about each gathered column. The label named VALUE says what was measured."""
    labels: list[Column] = []
    for row in range(len(header.labels)):
        # Labels of single wells are not group names, and hold for no other well.
        spread = len(header.labels) == 1 or plain(corners.get(row, "")) not in ("label", "info")
        source = header.spread(row, span)[np.isin(span, series)] if spread else series
        label = Column(
            corners.get(row, ""),
            header.labels[row, source],
            header.kinds[row, source],
            header.places[row, source],
        )
        if (label.kinds != EMPTY).any():
            labels += [label] if label.name else _interpret(label, len(header.labels) > 1, along)
    for at, label in enumerate(labels):
        heading = shown(label.cells[0])
        if (
            at + 1 < len(labels)
            and len(set(label.cells)) == 1
            and labels[at + 1].name in ("condition", "replicate", "well")
            and (names_time(heading) or words.is_condition(heading))
        ):
            labels[at + 1], labels[at] = replace(labels[at + 1], name=heading), replace(label, name="")
    labels = [label for label in labels if label.name]
    if (
        not along
        and not any(names_time(label.name) for label in labels)
        and labels
        and labels[-1].name == "condition"
    ):
        courselike = len(series) >= 8 and not labels[-1].unit and is_value(labels[-1].kinds).all()
        if names_time(title) or words.is_condition(title):
            labels[-1] = replace(
                labels[-1], name=title if len(title) < 20 else "time" if names_time(title) else "condition"
            )
        elif courselike:
            labels[-1] = replace(labels[-1], name="time")
    keys = list(zip(*(label.cells for label in labels), strict=True)) or [()] * len(series)
    if len(set(keys)) < len(keys) or all(label.name == VALUE for label in labels):
        seen: Counter[tuple[object, ...]] = Counter()
        counts = []
        for key in keys:
            seen[key] += 1
            counts.append(seen[key])
        labels.append(made_column("replicate", counts))
    return labels


def _interpret(label: Column, stacked: bool, along: bool) -> list[Column]:
    """Name a row of the header by what it holds, splitting labels such as `WT rep 2` in two."""
    texts = [shown(cell) for cell in label.cells]
    distinct = [text for text in dict.fromkeys(texts) if plain(text) not in ("blank", "control", "ctrl")]
    if np.isin(label.kinds, (CLOCK, DATE)).any() and not along:
        return [replace(label, name="time")]
    if not along and all(times := [timed(text) for text in texts]):
        return [
            *_stems([each[0] for each in times if each]),
            made_column("time", [each[1] for each in times if each]),
        ]
    if distinct and all(words.WELL.fullmatch(text) for text in distinct) and len(set(texts)) == len(texts):
        return [replace(label, name="well")]
    numbers = sorted(rough_number(text) for text in distinct)
    if distinct and np.isfinite(numbers).all():
        whole = AMOUNT not in label.kinds and all(number % 1 == 0 for number in numbers)
        counted = whole and (np.diff(numbers) == 1).all() and numbers[0] > 0
        many = len(distinct) >= 12 and len(set(texts)) == len(texts) and whole
        if along and many and (counted or len(distinct) > 24 or numbers[0] > 100):
            return [replace(label, name="well")]
        if all("°" in text for text in texts):
            return [replace(label, name="temperature")]
        return [replace(label, name="replicate" if counted and numbers[0] == 1 else "condition")]
    if distinct and all(text in "ABCDEFGH" for text in distinct) and len(set(texts)) < len(texts) and stacked:
        return [replace(label, name="replicate" if texts[0] != texts[1] else "sample")]
    parts = [numbered(text) or (text, "1", False) for text in texts]
    stems = {part[0] for part in parts}
    if (
        distinct
        and all(numbered(text) for text in distinct)
        and (
            all(part[2] for part in map(numbered, distinct) if part)
            or len(set(texts)) == len(texts) > len(stems)
        )
    ):
        name = "well" if plain(distinct[0]).startswith("well") else "replicate"
        if not title_columns(distinct) or parts[0][2]:
            if stems == {"", *(text for text in texts if text not in distinct)} and len(stems) > 1:
                return [
                    made_column(
                        name,
                        [
                            text if text not in distinct else part[1]
                            for text, part in zip(texts, parts, strict=True)
                        ],
                    )
                ]
            return [*_stems([part[0] for part in parts]), made_column(name, [part[1] for part in parts])]
    return _stems(texts)


def _stems(texts: list[str]) -> list[Column]:
    """Labels in words: what was measured, or else the sample and any conditions in its name."""
    distinct = list(dict.fromkeys(texts))
    if distinct == [""]:
        return []
    if all(words.is_average(text) for text in distinct):
        return []
    bare = not any(words.is_identifier(text) for text in distinct)
    if (
        bare
        and any(words.is_measure(text) for text in distinct)
        and (len(distinct) == 1 or len(distinct) < len(texts))
        and len(distinct) <= 8
    ):
        return [made_column(VALUE, texts)]
    which = np.array([distinct.index(text) for text in texts])
    return [made_column("sample", texts), *(column.take(which) for column in title_columns(distinct))]
