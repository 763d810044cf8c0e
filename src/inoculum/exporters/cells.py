"""A formula as spreadsheet cells: a row for each value and a column for each case, with the weights apart."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError
from inoculum.exporters.portable import UNKNOWN, Field
from inoculum.exporters.program import ATOM, Language, Node, Spelt, element, statements
from inoculum.models.formula import OUTPUT, Formula, Step
from inoculum.models.rewriting import simplified
from inoculum.tables.columns import plain

GAP = -1e300  # stands for NaN, which no cell can hold: the formula takes it for a gap too
MOST_CELLS = 40_000  # for one prediction
MOST_WEIGHTS = 500_000
_WIDEST = 16_000
_CASE = "§"  # the column of the case

_SHEET = Language(
    {
        "tanh": "TANH({})",
        "sqrt": "SQRT({})",
        "absolute": "ABS({})",
        "power": "POWER({},{})",
        # Where other languages carry on with infinity, a spreadsheet gives an error.
        "exp": "EXP(MEDIAN(-700,{},700))",
        "log": "LN(MAX({},1E-300))",
        "logistic": "(0.5+0.5*TANH({a}/2))",
        "maximum": "MAX({},{})",
        "minimum": "MIN({},{})",
        "greater": "IF({}>{},1,0)",
        "where": "IF({}<>0,{},{})",
    },
    lambda value: repr(value).upper().removesuffix(".0"),
    space="",
)


class Cells:
    """The sheets Steps and Weights. Row 1 of Steps has headings, and the inputs' codes follow."""

    def __init__(self, formula: Formula, fields: Sequence[Field]) -> None:
        self.fields, self.formula = fields, simplified(formula, ("expm1", "log1p", "logaddexp"))
        self.program, self._rows = statements(self.formula), {0: 2}
        self.count = formula.width
        for each in self.program:
            self._rows[each.number], self.count = self.count + 2, self.count + each.width
        steps = [step for step in self.formula.steps if step.op in ("matmul", "distances")]
        weights = sum(step.values.size for step in steps if step.values is not None)
        if self.count > MOST_CELLS or weights > MOST_WEIGHTS or max(self.formula.widths()) > _WIDEST:
            raise InputError(
                f"This model is too large for a sheet: one prediction takes {self.count:,} cells and "
                f"{weights:,} weights, and the limits are {MOST_CELLS:,} and {MOST_WEIGHTS:,}. "
                "Add --compact for a small network that imitates it, or export it --to python, c or onnx."
            )
        # The texts of the inputs come first, with a column each for choices, spellings and codes.
        self._next = 3 + max(len(each.codes) + len(each.choices) for each in fields)
        self._blocks: dict[int, tuple[int, Floats]] = {}
        self._texts = [
            _SHEET.spell(part, partial(self._leaf, at))[0]
            for each in self.program
            for part, at in (element(each, place) for place in range(each.width))
        ]

    def result(self, case: int, place: int) -> str:
        """The address of one column of the formula's output."""
        return f"Steps!${xl_col_to_name(case + 1)}${self._rows[self.program[-1].number] + place}"

    def choices(self, place: int) -> str:
        return self._listed(3 * place, len(self.fields[place].choices))

    def code(self, place: int, cell: str) -> str:
        """The number that stands for what is typed in `cell`."""
        if not (count := len(self.fields[place].codes)):
            return f"IF(ISNUMBER({cell}),{cell},{_SHEET.number(GAP)[0]})"
        # EXACT, because MATCH and = would take * and ? in a name for wildcards.
        same = f'EXACT(LOWER(TRIM({cell}&"")),LOWER(TRIM({self._listed(3 * place + 1, count)}&"")))'
        return (
            f"IF(SUMPRODUCT({same}*1)=0,{UNKNOWN:g},SUMPRODUCT({same}*{self._listed(3 * place + 2, count)}))"
        )

    @staticmethod
    def _listed(column: int, count: int, first: int = 2) -> str:
        letter = xl_col_to_name(column)
        return f"Weights!${letter}${first}:${letter}${first + count - 1}"

    def _leaf(self, place: int, node: Node) -> Spelt:
        place = place if node.width > 1 else 0
        if node.op == "constant":
            return _SHEET.number(node.values[place])
        if node.op == "stored":
            return f"{_CASE}{self._rows[node.number] + place}", ATOM
        first, count = self._rows[node.args[0].number], node.args[0].width
        given = f"{_CASE}{first}:{_CASE}{first + count - 1}"
        if node.op == "columns":
            return f"{_CASE}{first + int(node.values[place])}", ATOM
        if node.op == "sum":
            return f"SUM({given})", ATOM
        if node.number not in self._blocks:
            self._blocks[node.number] = self._next, node.values if node.op == "matmul" else node.values.T
            self._next += count + 2
        weights = self._listed(place, count, self._blocks[node.number][0] + 1)
        return f"{'SUMPRODUCT' if node.op == 'matmul' else 'SUMXMY2'}({given},{weights})", ATOM

    def write_steps(
        self, sheet: Any, cases: Sequence[tuple[str, Sequence[str]]], given: Floats, bold: Any
    ) -> None:
        """Each case has a heading and a formula for each input, whose present values are a row of `given`."""
        every = (*self.formula.steps, Step("hstack", tuple(self._rows)))
        values = Formula(self.formula.width, every, {OUTPUT: len(every)})(given)
        values = np.nan_to_num(values, nan=GAP, posinf=-GAP, neginf=GAP)
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(cases), 16)
        for place, each in enumerate(self.fields):
            sheet.write_string(1 + place, 0, each.name, bold)
        for statement in self.program:
            sheet.write_string(self._rows[statement.number] - 1, 0, f"step {statement.number}", bold)
        for column, ((heading, inputs), own) in enumerate(zip(cases, values.tolist(), strict=True), 1):
            sheet.write_string(0, column, heading, bold)
            letter = xl_col_to_name(column)
            for row, (text, value) in enumerate(zip((*inputs, *self._texts), own, strict=True), 1):
                sheet.write_formula(row, column, text.replace(_CASE, letter), None, value)

    def write_weights(self, sheet: Any, bold: Any) -> None:
        for place, each in enumerate(self.fields):
            spelt = {each.codes[plain(text)]: text for text in each.choices if not each.test}
            for column, heading in enumerate((each.name, "spelling", "code") * bool(each.codes), 3 * place):
                sheet.write_string(0, column, heading, bold)
            for row, text in enumerate(each.choices, 1):
                sheet.write_string(row, 3 * place, text)
            for row, (text, code) in enumerate(each.codes.items(), 1):
                sheet.write_string(row, 3 * place + 1, spelt.get(code, text))
                sheet.write_number(row, 3 * place + 2, GAP if np.isnan(code) else code)
        for number, (first, block) in self._blocks.items():
            sheet.write_string(first - 1, 0, f"Weights of step {number}: a column for each unit", bold)
            for row, weights in enumerate(block.tolist(), first):
                for column, weight in enumerate(weights):
                    sheet.write_number(row, column, weight)
