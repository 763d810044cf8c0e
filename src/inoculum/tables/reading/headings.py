"""What the headers of a wide table say about each of its columns."""

from collections import Counter
from dataclasses import replace

import numpy as np

from inoculum.common.arrays import Floats, Integers
from inoculum.tables.columns import plain
from inoculum.tables.reading import words
from inoculum.tables.reading.cells import AMOUNT, CLOCK, DATE, EMPTY, is_value, rough_number, shown
from inoculum.tables.reading.grid import Column, made_column
from inoculum.tables.reading.headers import Header
from inoculum.tables.reading.titles import numbered, timed, title_columns
from inoculum.tables.units import names_time

VALUE = "value"


def heading_labels(
    header: Header, series: Integers, span: Integers, corners: dict[int, str], title: str, along: bool
) -> list[Column]:
    """What the header says about each gathered column. The label named VALUE says what was measured.

    `span` is the series with the summaries among them, `corners` has the names that stand to the left of
    header rows, and `along` says that time runs down the rows.
    """
    labels: list[Column] = []
    stacked = len(header.labels) > 1
    for row in range(len(header.labels)):
        corner = corners.get(row, "")
        # Labels of single wells are not group names, and hold for no other well.
        single = stacked and plain(corner) in ("label", "info")
        source = series if single else header.spread(row, span)[np.isin(span, series)]
        label = Column(
            corner, header.labels[row, source], header.kinds[row, source], header.places[row, source]
        )
        if (label.kinds != EMPTY).any():
            labels += [label] if corner else _interpret(label, header.slips, stacked, along)
    labels = _named_from_above(labels)
    if (
        not along
        and labels
        and labels[-1].name == "condition"
        and not any(names_time(x.name) for x in labels)
    ):
        labels[-1] = replace(labels[-1], name=_name_from_title(labels[-1], title))
    keys = label_keys(labels, len(series))
    if len(set(keys)) < len(keys) or all(label.name == VALUE for label in labels):
        seen: Counter[tuple[object, ...]] = Counter()
        counts = []
        for key in keys:
            seen[key] += 1
            counts.append(seen[key])
        labels.append(made_column("replicate", counts))
    return labels


def label_keys(labels: list[Column], count: int) -> list[tuple[object, ...]]:
    """All the labels of each of `count` gathered columns."""
    return list(zip(*(label.cells for label in labels), strict=True)) or [()] * count


def _named_from_above(labels: list[Column]) -> list[Column]:
    """One heading such as `Temperature` over a row of numbers is their name."""
    named: list[Column] = []
    for label in labels:
        if named and len(set(named[-1].cells)) == 1 and label.name in ("condition", "replicate", "well"):
            heading = shown(named[-1].cells[0])
            if names_time(heading) or words.is_condition(heading):
                named[-1] = replace(label, name=heading)
                continue
        named.append(label)
    return named


def _name_from_title(label: Column, title: str) -> str:
    """What the numbers across a table are, where only its title or their count can tell."""
    if (names_time(title) or words.is_condition(title)) and len(title) < 20:
        return title
    course = len(label.cells) >= 8 and is_value(label.kinds).all() and not words.is_condition(title)
    return "time" if names_time(title) or course else "condition"


def _interpret(label: Column, slips: tuple[str, ...], stacked: bool, along: bool) -> list[Column]:
    """Name a row of the header by what it holds, splitting labels such as `WT rep 2` in two."""
    texts = [shown(cell) for cell in label.cells]
    if not along:
        if np.isin(label.kinds, (CLOCK, DATE)).any():
            return [replace(label, name="time")]
        if len(times := list(filter(None, map(timed, texts)))) == len(texts):
            return [*_stems([stem for stem, _ in times]), made_column("time", [time for _, time in times])]
    # Blanks, controls and slips stand among wells and replicates, and say nothing about the row.
    silent = ("blank", "control", "ctrl", *map(plain, slips))
    telling = [text for text in dict.fromkeys(texts) if plain(text) not in silent]
    if not telling:
        return _stems(texts)
    unique = len(set(texts)) == len(texts)
    if unique and all(map(words.WELL.fullmatch, telling)):
        return [replace(label, name="well")]
    numbers = np.sort([rough_number(text) for text in telling])
    if np.isfinite(numbers).all():
        return [replace(label, name=_name_of_numbers(label, numbers, along and unique))]
    if stacked and not unique and all(text in "ABCDEFGH" for text in telling):
        return [replace(label, name="replicate" if texts[0] != texts[1] else "sample")]
    return _replicates(texts, telling) or _stems(texts)


def _name_of_numbers(label: Column, numbers: Floats, may_be_wells: bool) -> str:
    whole = AMOUNT not in label.kinds and (numbers % 1 == 0).all()
    counted = whole and (np.diff(numbers) == 1).all() and numbers[0] > 0
    if may_be_wells and whole and len(numbers) >= 12 and (counted or len(numbers) > 24 or numbers[0] > 100):
        return "well"
    if all("°" in shown(cell) for cell in label.cells):
        return "temperature"
    return "replicate" if counted and numbers[0] == 1 else "condition"


def _replicates(texts: list[str], telling: list[str]) -> list[Column]:
    """Labels that end in a replicate's number, split into their stems and those numbers."""
    parts = {text: part for text in telling if (part := numbered(text))}
    if len(parts) < len(telling):
        return []
    stems = [parts[text].stem if text in parts else text for text in texts]
    shared_stems = len(set(texts)) == len(texts) > len(set(stems))
    if not shared_stems and not all(part.worded for part in parts.values()):
        return []
    if not parts[telling[0]].worded and title_columns(telling):
        # `pH 5, pH 6` are levels.
        return []
    name = "well" if plain(telling[0]).startswith("well") else "replicate"
    if not any(part.stem for part in parts.values()):
        return [made_column(name, [parts[text].number if text in parts else text for text in texts])]
    return [
        *_stems(stems),
        made_column(name, [parts[text].number if text in parts else "1" for text in texts]),
    ]


def _stems(texts: list[str]) -> list[Column]:
    """Labels in words: what was measured, or else the sample and any conditions in its name."""
    distinct = list(dict.fromkeys(texts))
    if distinct == [""] or all(map(words.is_average, distinct)):
        return []
    recurring = len(distinct) == 1 or (len(distinct) < len(texts) and len(distinct) <= 8)
    if recurring and any(map(words.is_measure, distinct)) and not any(map(words.is_identifier, distinct)):
        return [made_column(VALUE, texts)]
    which = np.array([distinct.index(text) for text in texts])
    return [made_column("sample", texts), *(column.take(which) for column in title_columns(distinct))]
