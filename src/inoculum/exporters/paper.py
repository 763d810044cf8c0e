"""The equations and weight tables as plain text and as LaTeX."""

import re
from collections.abc import Iterator
from textwrap import wrap

from inoculum.exporters.equations import Equations, Layer, Notation
from inoculum.exporters.portable import Portable, one_line
from inoculum.exporters.program import Language
from inoculum.tables.encoding import Category

_COLUMNS_OF_A_TABLE = 4
_WIDTH = 100
_GAPS = "A result that was not done is NaN, with which every comparison is false."


def _digits(value: float) -> str:
    return f"{value:.12g}"


def _latex_digits(value: float) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", _digits(value))


_TEXT = Notation(
    Language(
        {
            **{name: f"{name}({{}})" for name in ("tanh", "exp", "sqrt")},
            "log": "ln({})",
            "absolute": "abs({})",
            "maximum": "max({}, {})",
            "minimum": "min({}, {})",
            "expm1": "(exp({}) - 1)",
            "log1p": "ln(1 + {a})",
            "logaddexp": "ln(exp({}) + exp({}))",
            "logistic": "(1 / (1 + exp(-{a})))",
            "power": "({a}^{b})",
            "greater": "({a} > {b})",
            "where": "if({}, {}, {})",
        },
        _digits,
    ),
    "{0}{1}",
    "{0}{1}[{2}]",
    "sum({0} for j = 1..{1})",
    "{}^2",
)
# Plain brackets, since a line cannot be broken between \left and \right.
_LATEX = Notation(
    Language(
        {
            "tanh": r"\tanh({})",
            "exp": r"\exp({})",
            "log": r"\ln({})",
            "sqrt": r"\sqrt{{{}}}",
            "absolute": "|{}|",
            "maximum": r"\max({}, {})",
            "minimum": r"\min({}, {})",
            "expm1": r"(\exp({}) - 1)",
            "log1p": r"\ln(1 + {a})",
            "logaddexp": r"\ln(\exp({}) + \exp({}))",
            "logistic": r"\frac{{1}}{{1 + \exp(-{a})}}",
            "power": "({0})^{{{1}}}",
            "greater": "[{a} > {b}]",
            "where": r"\mathrm{{if}}({}, {}, {})",
        },
        _latex_digits,
        r"\cdot",
    ),
    "{0}_{{{1}}}",
    "{0}_{{{1},{2}}}",
    r"(\sum_{{j=1}}^{{{1}}} {0})",
    "{}^2",
)
_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _legend(model: Portable, equations: Equations) -> Iterator[tuple[str, str]]:
    for place, each, field in zip(model.encoding.places, model.encoding.inputs, model.fields, strict=True):
        if field.test:
            meanings = [f"{field.name}: 1 if positive, 0 if negative, 0.5 if doubtful"]
        elif isinstance(each, Category):
            meanings = [f"1 if {each.name} is {level}, and otherwise 0" for level in each.levels]
        else:
            meanings = [f"{field.name}, {field.about}"]
        for number, meaning in enumerate(meanings, place.start + 1):
            yield equations.symbol("x", number), one_line(meaning)
    for number, name in enumerate(model.outputs, 1):
        yield equations.symbol("y", number), one_line(name)


def _remarks(model: Portable, equations: Equations) -> list[str]:
    sides = " ".join(right for _, right, _ in equations.lines)
    remarks = [*model.about, "The scaling is part of the equations. They hold within the tested ranges."]
    remarks += ["A comparison is 1 where it is true, and otherwise 0."] * (">" in sides)
    remarks += ["if(c, a, b) is a where c is not 0, and otherwise b."] * ("if" in sides)
    return [one_line(each) for each in remarks + [_GAPS] * bool(model.tests)]


def _tables(layer: Layer, equations: Equations, mark: str = "{}") -> Iterator[list[list[str]]]:
    """A layer's weights, a few columns at a time. The first row is the header."""
    numbers, digits = list(layer.columns), equations.language.digits
    for at in range(0, len(numbers), _COLUMNS_OF_A_TABLE):
        shown = numbers[at : at + _COLUMNS_OF_A_TABLE]
        rows = [["j", *(equations.symbol("w", each, "j") for each in shown)]]
        rows += [
            [str(j + 1), *(digits(layer.columns[each][j]) for each in shown)] for j in range(layer.width)
        ]
        yield [[mark.format(cell) for cell in row] for row in rows]


def _latex(model: Portable) -> str:
    equations = Equations(model.core, _LATEX)
    lines = [r"\documentclass{article}", r"\usepackage[T1]{fontenc}", r"\usepackage{longtable}"]
    lines += [
        r"\begin{document}",
        r"\raggedright",
        rf"\section*{{{one_line(model.title).translate(_ESCAPES)}}}",
    ]
    lines += [*(each.translate(_ESCAPES) for each in _remarks(model, equations)), "", r"\begin{itemize}"]
    lines += [
        rf"\item[${symbol}$] {{{text.translate(_ESCAPES)}}}" for symbol, text in _legend(model, equations)
    ]
    lines += [r"\end{itemize}", ""]
    # Set within paragraphs, so that LaTeX breaks the long ones.
    for left, right, units in equations.lines:
        each = rf", \quad j = 1, \dots, {units}" if units else ""
        formula = rf"\hangindent=2em $\displaystyle {left} = {right}{each}$\par\smallskip"
        lines += wrap(formula, _WIDTH, break_long_words=False, break_on_hyphens=False)
    for layer in equations.layers.values():
        for header, *rows in _tables(layer, equations, "${}$"):
            lines += ["", rf"\begin{{longtable}}{{{'r' * len(header)}}}"]
            lines += [r"\hline " + " & ".join(header) + r" \\ \hline \endhead"]
            lines += [*(" & ".join(row) + r" \\" for row in rows), r"\hline", r"\end{longtable}"]
    return "\n".join([*lines, r"\end{document}", ""])


def _text(model: Portable) -> str:
    equations = Equations(model.core, _TEXT)
    lines = [one_line(model.title), "", *_remarks(model, equations), "", "Symbols", ""]
    lines += [f"  {symbol:4}{' ' * (len(symbol) > 3)}{text}" for symbol, text in _legend(model, equations)]
    lines += ["", "Equations", ""]
    for left, right, units in equations.lines:
        equation = f"{left} = {right}" + (f"  for j = 1..{units}" if units else "")
        lines += wrap(
            equation, _WIDTH, initial_indent="  ", subsequent_indent=" " * 8, break_on_hyphens=False
        )
    tables = [table for layer in equations.layers.values() for table in _tables(layer, equations)]
    lines += ["", "Weights"] * bool(tables)
    for table in tables:
        lines += ["", *(f"{first:>6}" + "".join(f"{cell:>21}" for cell in rest) for first, *rest in table)]
    return "\n".join([*lines, ""])


def render(model: Portable, name: str) -> bytes:
    return f"{_text(model)}\nThe same in LaTeX\n\n{_latex(model)}".encode()


def render_latex(model: Portable, name: str) -> bytes:
    return _latex(model).encode()
