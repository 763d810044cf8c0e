"""Forms that are asked and answered in one pass: each method adds a field and returns its present value.

A value is the user's answer, else the example's, else the default. A field is named after its option.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

from htmltools import Tag, TagAttrs, TagChild, tags

from inoculum.web.bench import Bench
from inoculum.web.parts import alert
from inoculum.web.problems import in_lab_words, options_in

Choices = Mapping[str, str] | Iterable[str]
_CHIPS_IN_SIGHT = 12  # a longer list scrolls, and may hide what is ticked


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    content: TagChild
    fold: tuple[str, str]  # its title, and the form that it belongs to
    problem: str | None = None
    blocking: bool = True  # whether the problem keeps the page from running


def _titled(choices: Choices) -> Mapping[str, str]:
    return choices if isinstance(choices, Mapping) else {each: each for each in choices}


def _texts(value: Any) -> tuple[str, ...]:
    many = [] if value is None or value is False else value if isinstance(value, list | tuple) else [value]
    return tuple(f"{each:.15g}" if isinstance(each, float) else str(each) for each in many)


def typed_number(text: str) -> float | None:
    """A comma is a decimal mark, but 1,000 could be either, and is no number."""
    whole, _, rest = text.strip().partition(",")
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    doubtful = len(rest) == 3 and rest.isdigit() and whole.lstrip("-−0") != ""
    return number if math.isfinite(number) and not doubtful else None


class Form:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.key, self.fold = bench, "", ""
        self.preset: Mapping[str, Any] = {}
        self.fields: list[Field] = []

    def about(self, key: str, preset: Mapping[str, Any] | None = None) -> Self:
        """The same form, with the answers that are filed under `key`."""
        part = copy(self)
        part.key, part.preset = key, preset or {}
        return part

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        self.fold = title
        yield
        self.fold = ""

    @property
    def sound(self) -> bool:
        return not any(each.problem and each.blocking for each in self.fields)

    def values(self, name: str, default: Any = None) -> tuple[str, ...]:
        """`set:aw` is the entry `aw` of the mapping `set`."""
        answers, (option, _, entry) = self.bench.answers[self.key](), name.partition(":")
        if name in answers:
            return answers[name]
        preset = self.preset.get(option)
        if entry:
            preset = preset.get(entry) if isinstance(preset, Mapping) else None
        return _texts(default if preset is None else preset)

    def control(self, name: str) -> TagAttrs:
        """The attributes by which a control's changes come back to this form."""
        return {"name": name, "data-form": self.key}

    def add(self, content: TagChild, name: str = "", label: str = "", problem: str | None = None) -> None:
        self.fields.append(Field(name, label, content, (self.fold, self.key), problem))

    def heading(self, title: str, hint: str = "") -> None:
        self.add([tags.h2(title), _hint(hint)])

    def hint(self, text: str) -> None:
        """A hint under the last field, for one that depends on its value."""
        self.fields[-1] = replace(self.fields[-1], content=[self.fields[-1].content, _hint(text)])

    def side_by_side(self) -> None:
        """Put the last two fields in one row."""
        second, first = self.fields.pop(), self.fields.pop()
        self.add(tags.div(tags.div(first.content), tags.div(second.content), class_="halves"))

    def _labelled(self, name: str, label: str, control: Tag, hint: str, problem: str | None = None) -> None:
        self.add([tags.label(tags.span(label, class_="label"), control), _hint(hint)], name, label, problem)

    def _grouped(self, name: str, label: str, look: str, boxes: TagChild, hint: str) -> None:
        group = tags.fieldset(tags.legend(label, class_="label"), tags.div(boxes, class_=look))
        self.add([group, _hint(hint)], name, label)

    def box(self, kind: str, name: str, value: str, checked: bool, *title: TagChild) -> Tag:
        box = tags.input(self.control(name), type=kind, value=value, checked=checked)
        return tags.label(box, tags.span(*title))

    def menu(self, name: str, choices: Choices, default: str | None = None) -> tuple[str, Tag]:
        titles = _titled(choices)
        value = next(each for each in (*self.values(name, default), default, *titles) if each in titles) or ""
        options = [tags.option(title, value=each, selected=each == value) for each, title in titles.items()]
        return value, tags.select(self.control(name), *options)

    def select(
        self, name: str, label: str, choices: Choices, default: str | None = None, hint: str = ""
    ) -> str:
        value, menu = self.menu(name, choices, default)
        self._labelled(name, label, menu, hint)
        return value

    def optional(
        self, name: str, label: str, choices: Choices, none: str, default: str | None = None, hint: str = ""
    ) -> str | None:
        """A choice that may be left open, which is shown as `none`."""
        return self.select(name, label, {"": none, **_titled(choices)}, default, hint) or None

    def segments(self, name: str, label: str, choices: Choices, default: str, hint: str = "") -> str:
        titles = _titled(choices)
        value = next((each for each in self.values(name, default) if each in titles), default)
        boxes = [self.box("radio", name, each, each == value, title) for each, title in titles.items()]
        self._grouped(name, label, "segments", boxes, hint)
        return value

    def checks(
        self, name: str, label: str, choices: Choices, default: Iterable[str] = (), hint: str = ""
    ) -> list[str]:
        titles = _titled(choices)
        chosen = [each for each in self.values(name, list(default)) if each in titles]
        boxes = [self.box("checkbox", name, each, each in chosen, title) for each, title in titles.items()]
        if len(titles) > _CHIPS_IN_SIGHT and chosen:
            named = (
                ", ".join(titles[each] for each in chosen)
                if len(chosen) < 5
                else f"{len(chosen)} of {len(titles)}"
            )
            hint = f"Chosen: {named}. {hint}"
        self._grouped(name, label, "chips", boxes, hint)
        return chosen

    def switch(self, name: str, label: str, default: bool = False, hint: str = "") -> bool:
        on = bool(self.values(name, default))
        self.add([self.box("checkbox", name, "on", on, label).add_class("switch"), _hint(hint)], name, label)
        return on

    def entry(self, name: str, default: Any = None, example: str = "") -> tuple[str, Tag]:
        value = ", ".join(self.values(name, default)).strip()
        quiet: TagAttrs = {"autocomplete": "off", "spellcheck": "false"}
        return value, tags.input(self.control(name), quiet, type="text", value=value, placeholder=example)

    def text(
        self, name: str, label: str, default: Any = None, hint: str = "", example: str = ""
    ) -> str | None:
        value, entry = self.entry(name, default, example)
        self._labelled(name, label, entry, hint)
        return value or None

    def number(
        self, name: str, label: str, default: float | None = None, hint: str = "", example: str = ""
    ) -> float | None:
        text, entry = self.entry(name, default, example)
        value = typed_number(text)
        problem = f"'{text}' is not a plain number. Write it as 0.85, 1000 or 1e6."
        self._labelled(name, label, entry, hint, problem if text and value is None else None)
        return value

    def whole(
        self, name: str, label: str, default: int | None = None, hint: str = "", example: str = ""
    ) -> int | None:
        text, entry = self.entry(name, default, example)
        value = int(text) if text.isdecimal() and len(text) < 16 else None
        problem = f"'{text}' is not a whole number."
        self._labelled(name, label, entry, hint, problem if text and value is None else None)
        return value

    @property
    def labels(self) -> dict[str, str]:
        return {each.name: each.label for each in self.fields if each.label}

    def worded(self, message: str) -> str:
        return in_lab_words(message, self.labels)

    def blame(self, message: str, first: int = 0, blocking: bool = True) -> bool:
        """Put a message beside the field that it speaks of, if there is one from `first` on."""
        places = {each.name: place for place, each in enumerate(self.fields) if place >= first}
        entries = [name for name in places if ":" in name and f"'{name.partition(':')[2]}'" in message]
        if (
            name := next((each for each in (*entries, *options_in(message)) if each in places), None)
        ) is None:
            return False
        self.fields[places[name]] = replace(self.fields[places[name]], problem=message, blocking=blocking)
        return True

    def draw(self) -> list[Tag]:
        drawn = []
        for (fold, key), members in groupby(self.fields, lambda each: each.fold):
            fields = list(members)
            content = [
                tags.div(
                    each.content,
                    alert(self.worded(each.problem)) if each.problem else None,
                    class_="field invalid" if each.problem else "field",
                )
                for each in fields
            ]
            opened = any(each.problem for each in fields)
            drawn += (
                [tags.details(tags.summary(fold), *content, open=opened, data_form=key)] if fold else content
            )
        return drawn


def _hint(text: str) -> Tag | None:
    return tags.p(text, class_="hint") if text else None
