"""A formula as the equations of a paper: a line for each scalar, and a line and a table for each layer."""

import re
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from inoculum.common.arrays import Floats
from inoculum.exporters.program import (
    ATOM,
    PRODUCT,
    Language,
    Node,
    Spelt,
    Statement,
    element,
    statements,
)
from inoculum.models.formula import ELEMENTWISE, Formula
from inoculum.models.rewriting import simplified

_MOST_TERMS = 10  # in a part of an equation; a longer part gets a line of its own
_SHORT = 3  # a product of up to this many symbols is written where it is used


@dataclass(frozen=True)
class Notation:
    """Templates for a numbered symbol, one with an index too, a sum over j and a square."""

    language: Language
    symbol: str
    indexed: str
    summed: str
    squared: str


@dataclass
class Layer:
    """Units j = 1 to `width` share one equation. `columns` are their weights, by number."""

    number: int
    width: int
    columns: dict[int, Floats] = field(default_factory=dict)


class Equations:
    """`lines` are (left side, right side, the number of units or 0). Inputs are x and outputs y."""

    def __init__(self, formula: Formula, notation: Notation) -> None:
        self.notation, self.language = notation, notation.language
        self.lines: list[tuple[str, str, int]] = []
        self.layers: dict[int, Layer] = {}
        self._scalars = {0: [(self.symbol("x", place + 1), ATOM) for place in range(formula.width)]}
        self._weights, self._named = count(1), count(1)
        *steps, last = statements(simplified(formula))
        for each in steps:
            self._write_layer(each) if self._is_layer(each) else self._write_scalars(each)
        for place in range(last.width):
            self.lines.append((self.symbol("y", place + 1), self._element(last, place)[0], 0))
        self._drop_unused()

    def _drop_unused(self) -> None:
        """A formula works on whole matrices, so some of the scalars lead nowhere."""
        scalar = re.compile(re.escape(self.symbol("z", 0)).replace("0", r"\d+"))
        used, kept = set[str](), []
        for left, right, units in reversed(self.lines):
            if left in used or not scalar.fullmatch(left):
                used.update(scalar.findall(right))
                kept.append((left, right, units))
        old = [left for left, _, _ in reversed(kept) if left in used]
        new = {name: self.symbol("z", number) for number, name in enumerate(old, 1)}
        self.lines = [
            (new.get(left, left), scalar.sub(lambda found: new[found[0]], right), units)
            for left, right, units in reversed(kept)
        ]

    def symbol(self, letter: str, number: int, index: object = None) -> str:
        template = self.notation.symbol if index is None else self.notation.indexed
        return template.format(letter, number, index)

    def _is_layer(self, statement: Statement) -> bool:
        """Whether every column has the same equation, and that has weights or comes from a layer."""
        if len(statement.parts) > 1 or statement.width == 1:
            return False
        leaves, pending = [], [statement.parts[0]]
        while pending:
            node = pending.pop()
            if node.op in ("stored", "columns", "matmul", "distances"):
                leaves += [node] * (node.width > 1)
            else:
                pending += node.args * (node.width > 1)
        return bool(leaves) and all(
            each.number in self.layers
            if each.op == "stored"
            else each.op != "columns" and each.args[0].number not in self.layers
            for each in leaves
        )

    def _write_layer(self, statement: Statement) -> None:
        layer = Layer(len(self.layers) + 1, statement.width)
        text = self.language.spell(statement.parts[0], partial(self._leaf, layer))[0]
        self.layers[statement.number] = layer
        self.lines.append((self.symbol("h", layer.number, "j"), text, layer.width))

    def _write_scalars(self, statement: Statement) -> None:
        self._scalars[statement.number] = []
        for place in range(statement.width):
            spelt = self._element(statement, place)
            self._scalars[statement.number].append(spelt if self._is_short(spelt[0]) else self._name(spelt))

    def _name(self, spelt: Spelt) -> Spelt:
        self.lines.append((self.symbol("z", next(self._named)), spelt[0], 0))
        return self.lines[-1][0], ATOM

    def _is_short(self, text: str) -> bool:
        factors = text.split(f" {self.language.times} ")
        plain = not any(mark in each for each in factors for mark in " (")
        return plain and len(factors) <= _SHORT and (len(factors) == 1 or "." not in text)

    def _element(self, statement: Statement, place: int) -> Spelt:
        return self._scalar(*element(statement, place))[0]

    def _scalar(self, node: Node, place: int) -> tuple[Spelt, int]:
        """With its count of terms, which is the same in every notation, so that the symbols are too."""
        if node.op not in ELEMENTWISE:
            spread = node.op in ("matmul", "distances", "sum") and node.args[0].number not in self.layers
            return self._leaf(place, node), 2 * node.args[0].width if spread else 1
        parts = [self._scalar(each, place) for each in node.args]
        parts = [
            (self._name(spelt), 1) if terms > _MOST_TERMS and not self._is_short(spelt[0]) else (spelt, terms)
            for spelt, terms in parts
        ]
        return self.language.apply(node.op, *(spelt for spelt, _ in parts)), sum(terms for _, terms in parts)

    def _stored(self, number: int, place: int) -> Spelt:
        if number in self.layers:
            return self.symbol("h", self.layers[number].number, place + 1), ATOM
        return self._scalars[number][place]

    def _weight(self, at: int | Layer, values: Floats) -> Spelt:
        """One number of `values`, or in a layer a column of its table."""
        if isinstance(at, int) or values.min() == values.max():
            return self.language.number(values[at if isinstance(at, int) else 0])
        at.columns[number := next(self._weights)] = values
        return self.symbol("w", number, "j"), ATOM

    def _leaf(self, at: int | Layer, node: Node) -> Spelt:
        """Column `at` of a node, or its column j within a layer."""
        at, apply = at if node.width > 1 else 0, self.language.apply
        if node.op == "constant":
            return self._weight(at, node.values)
        if node.op == "stored" and isinstance(at, Layer):
            return self.symbol("h", self.layers[node.number].number, "j"), ATOM
        if node.op == "stored" and isinstance(at, int):
            return self._stored(node.number, at)
        source = node.args[0]
        if node.op == "columns":
            return self._stored(source.number, int(node.values[at]))
        if node.op != "distances" and (layer := self.layers.get(source.number)):
            unit = self.symbol("h", layer.number, "j"), ATOM
            term = (
                unit if node.op == "sum" else apply("multiply", self._weight(layer, node.values[:, at]), unit)
            )
            summed = self.notation.summed.format(self.language.within(term, PRODUCT), layer.width)
            return term if term == self.language.number(0) else (summed, ATOM)
        terms = [self._stored(source.number, place) for place in range(source.width)]
        if node.op == "matmul":
            pairs = zip(node.values, terms, strict=True)
            terms = [apply("multiply", self._weight(at, row), each) for row, each in pairs]
        elif node.op == "distances":
            pairs = zip(node.values.T, terms, strict=True)
            gaps = [apply("subtract", each, self._weight(at, row)) for row, each in pairs]
            terms = [(self.notation.squared.format(self.language.within(each, ATOM)), ATOM) for each in gaps]
        return self.language.total(terms)
