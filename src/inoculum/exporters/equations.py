"""A formula as the equations of a paper: a line for each scalar, and a line and a table for each layer."""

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
    simplified,
    statements,
)
from inoculum.models.formula import Formula

_NARROWEST_LAYER = 2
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

    def symbol(self, letter: str, number: int, index: object = None) -> str:
        template = self.notation.symbol if index is None else self.notation.indexed
        return template.format(letter, number, index)

    def _is_layer(self, statement: Statement) -> bool:
        """Whether every column has the same equation, and that has weights or comes from a layer."""
        if len(statement.parts) > 1 or statement.width < _NARROWEST_LAYER:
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
            if not self._is_short(spelt[0]):
                self.lines.append((self.symbol("z", next(self._named)), spelt[0], 0))
                spelt = self.lines[-1][0], ATOM
            self._scalars[statement.number].append(spelt)

    def _is_short(self, text: str) -> bool:
        factors = text.split(f" {self.language.times} ")
        plain = not any(mark in each for each in factors for mark in " (")
        return plain and len(factors) <= _SHORT and (len(factors) == 1 or "." not in text)

    def _element(self, statement: Statement, place: int) -> Spelt:
        part, place = element(statement, place)
        return self.language.spell(part, partial(self._leaf, place))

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
