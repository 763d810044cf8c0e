"""A formula's many small steps gathered into a few statements, and their spelling in a language."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from inoculum.models.formula import ELEMENTWISE, OUTPUT, Formula
from inoculum.models.rewriting import NEUTRAL

_LARGEST = 30  # steps in one expression, which keeps a cell within Excel's length and depth


@dataclass(frozen=True, eq=False)
class Node:
    """An expression for value `number`. The op "stored" reads a statement's result, or as number 0 the input.

    Operations across columns have a stored argument.
    """

    op: str
    number: int
    width: int
    args: tuple["Node", ...] = ()
    values: Any = None
    size: int = 0


@dataclass(frozen=True)
class Statement:
    """Value `number` is `parts` side by side."""

    number: int
    width: int
    parts: tuple[Node, ...]


def statements(formula: Formula) -> list[Statement]:
    """The last one is the output. A value is stored only where it would otherwise be worked out twice."""
    widths, uses = formula.widths(), Counter(each for step in formula.steps for each in step.args)
    kept = {formula.outputs[OUTPUT]}
    for number, step in enumerate(formula.steps, 1):
        if step.op in ELEMENTWISE:
            kept.update(each for each in step.args if widths[each] < widths[number])
        elif step.op != "hstack":
            kept.update(step.args)
    nodes, found = [Node("stored", 0, formula.width)], []
    for number, step in enumerate(formula.steps, 1):
        args = tuple(nodes[each] for each in step.args)
        size = 1 + sum(each.size for each in args)
        node = Node(step.op, number, widths[number], args, step.values, size)
        # One sum or product of things at hand is cheaper to repeat than to keep.
        at_hand = all(each.op in ("stored", "constant", "columns") for each in args)
        repeated = uses[number] > 1 and not (at_hand and step.op in ("columns", *NEUTRAL))
        if step.op != "constant" and (number in kept or repeated or step.op == "hstack" or size > _LARGEST):
            found.append(Statement(number, node.width, args if step.op == "hstack" else (node,)))
            node = Node("stored", number, node.width)
        nodes.append(node)
    return found


# Text, with how tightly it holds together.
Spelt = tuple[str, int]
SUM, PRODUCT, ATOM = range(3)
_SIGNS = {"add": ("+", SUM), "subtract": ("-", SUM), "multiply": ("*", PRODUCT), "divide": ("/", PRODUCT)}


class _Digits(str):
    """A number's text, which remembers the number."""

    value: float


@dataclass(frozen=True)
class Language:
    """`calls` are templates for the operations on each element, other than the four of arithmetic."""

    calls: Mapping[str, str]
    digits: Callable[[float], str] = repr
    times: str = "*"
    brackets: str = "({})"
    space: str = " "
    scalar: bool = True  # whether a product with 0 may be written as 0

    def number(self, value: float) -> Spelt:
        text = _Digits(self.digits(float(value) + 0.0))
        text.value = float(value)
        return text, PRODUCT if value < 0 else ATOM

    def within(self, spelt: Spelt, needed: int) -> str:
        return spelt[0] if spelt[1] >= needed else self.brackets.format(spelt[0])

    def apply(self, op: str, *arguments: Spelt) -> Spelt:
        numbers = [text.value for text, _ in arguments if isinstance(text, _Digits)]
        if len(numbers) == len(arguments):
            with np.errstate(all="ignore"):
                if np.isfinite(value := ELEMENTWISE[op][1](*numbers)):
                    return self.number(value)
        if op in self.calls:
            # A template asks with {a} and {b} for arguments that it does not bracket itself.
            tight = dict(zip("abc", (self.within(each, ATOM) for each in arguments), strict=False))
            return self.calls[op].format(*(each[0] for each in arguments), **tight), ATOM
        (left, right), (sign, binding) = arguments, _SIGNS[op]
        zero, one = self.number(0), self.number(1)
        if self.scalar and op == "multiply" and zero in arguments:
            return zero
        neutral = zero if binding == SUM else one
        if self.scalar and (right == neutral or (left == neutral and op in ("add", "multiply"))):
            return left if right == neutral else right
        if op == "multiply" and right == self.number(-1) and not left[0].startswith("-"):
            return f"-{self.within(left, PRODUCT)}", PRODUCT
        after = right[0] if op == "add" else self.within(right, binding + 1)
        if binding == SUM and after.startswith("-"):
            sign, after = "-" if sign == "+" else "+", after[1:]
        sign = self.times if sign == "*" else sign
        return f"{self.within(left, binding)}{self.space}{sign}{self.space}{after}", binding

    def total(self, terms: list[Spelt]) -> Spelt:
        total = terms[0]
        for each in terms[1:]:
            total = self.apply("add", total, each)
        return total

    def spell(self, node: Node, leaf: Callable[[Node], Spelt]) -> Spelt:
        """`leaf` spells what is stored, constant, or taken across columns."""
        if node.op not in ELEMENTWISE:
            return leaf(node)
        return self.apply(node.op, *(self.spell(each, leaf) for each in node.args))


def element(statement: Statement, place: int) -> tuple[Node, int]:
    """The part that makes one column of a statement, and that column's place within it."""
    for part in statement.parts:
        if place < part.width:
            return part, place
        place -= part.width
    raise IndexError(place)
