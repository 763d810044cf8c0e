"""One C99 file that allocates nothing, for a controller."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from inoculum.exporters.portable import UNKNOWN, Field, Portable, one_line
from inoculum.exporters.program import ATOM, Language, Node, Spelt, Statement, statements
from inoculum.exporters.sources import listing, rendered
from inoculum.models.rewriting import simplified
from inoculum.tables.columns import plain

_C = Language(
    {
        **{name: f"{name}({{}})" for name in ("tanh", "exp", "expm1", "log", "log1p", "sqrt")},
        "absolute": "fabs({})",
        "power": "pow({}, {})",
        # fmax and fmin would turn a gap into a number.
        "maximum": "larger({}, {})",
        "minimum": "smaller({}, {})",
        "greater": "({a} > {b} ? 1.0 : 0.0)",
        "where": "({a} != 0.0 ? {b} : {c})",
    }
)
_ASCII_SPACE = re.compile(r"[ \t-\r]+")


@dataclass
class _Needs:
    """The arrays and helper functions that the statements turned out to use."""

    arrays: dict[str, str] = field(default_factory=dict)
    helpers: set[str] = field(default_factory=set)

    def array(self, node: Node, kind: str, numbers: Iterable[object]) -> str:
        name = f"w{node.number}"
        self.arrays[name] = (
            f"static const {kind} {name}[] = {{{listing(numbers, 4 if kind == 'double' else 20)}}};"
        )
        return name


def _leaf(needs: _Needs, node: Node) -> Spelt:
    j = "j" if node.width > 1 else "0"
    if node.op == "stored":
        return f"v{node.number}[{j}]", ATOM
    if node.op == "constant":
        if np.ptp(node.values) == 0:
            return _C.number(node.values[0])
        return f"{needs.array(node, 'double', node.values.tolist())}[j]", ATOM
    given, count = f"v{node.args[0].number}", node.args[0].width
    if node.op == "columns":
        columns = node.values.astype(int)
        if (np.diff(columns) == 1).all():
            return f"{given}[{columns[0]}{' + j' * (node.width > 1)}]", ATOM
        return f"{given}[{needs.array(node, 'int', columns.tolist())}[j]]", ATOM
    needs.helpers.add(node.op)
    if node.op == "sum":
        return f"total({given}, {count})", ATOM
    rows, call = (node.values.T, "dot") if node.op == "matmul" else (node.values, "distance")
    start = needs.array(node, "double", rows.ravel().tolist()) + f" + {count}L * j" * (node.width > 1)
    return f"{call}({given}, {start}, {count})", ATOM


def _lines(statement: Statement, needs: _Needs) -> list[str]:
    name, start = f"v{statement.number}", 0
    lines = [f"double {name}[{statement.width}];"]
    for part in statement.parts:
        text = _C.spell(part, partial(_leaf, needs))[0]
        needs.helpers.update(each for each in ("larger", "smaller") if f"{each}(" in text)
        place = f"{start} + j" if start else "j"
        loop = f"for (int j = 0; j < {part.width}; j++) {name}[{place}]"
        lines.append(f"{loop if part.width > 1 else f'{name}[{start}]'} = {text};")
        start += part.width
    return lines


def _string(text: str) -> str:
    """A literal of the UTF-8 bytes. Question marks are escaped too, as they could begin a trigraph."""
    safe = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(safe)}"'


def _comment(text: str) -> str:
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", one_line(text))


def _word(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall("[a-z0-9]+", letters))[:40]


def _members(fields: Iterable[Field]) -> list[str]:
    """A name for each input in the struct. The prefix keeps them clear of keywords and macros."""
    names: list[str] = []
    for each in fields:
        name = f"in_{_word(each.name) or len(names) + 1}"
        while name in names:
            name += f"_{len(names) + 1}"
        names.append(name)
    return names


def _texts(each: Field) -> str:
    """C folds only ASCII letters, so each level is also listed with its other letters as they are."""
    own = {
        _ASCII_SPACE.sub(" ", text).strip(" ").encode().lower().decode(): plain(text) for text in each.choices
    }
    codes = each.codes | {text: each.codes[key] for text, key in own.items()}
    pairs = [f"{{{_string(text)}, {'NAN' if np.isnan(code) else code}}}" for text, code in codes.items()]
    return listing([*pairs, f"{{0, {UNKNOWN}}}"])


def render(model: Portable, name: str) -> bytes:
    needs, program = _Needs(), statements(simplified(model.formula, ("logistic", "logaddexp")))
    lines = [line for each in program for line in _lines(each, needs)]
    prefix = _word(name) if _word(name)[:1].isalpha() else f"model_{_word(name)}".rstrip("_")
    return rendered(
        "model.c.jinja",
        name=prefix,
        about=[_comment(each) for each in (model.title, *model.about)],
        inputs=[
            (member, _comment(f"{each.name}: {each.about}"), _texts(each) if each.codes else None)
            for member, each in zip(_members(model.fields), model.fields, strict=True)
        ],
        outputs=[_string(each) for each in model.outputs],
        classes=[_string(each) for each in model.classes],
        needs=needs,
        lines=lines,
        last=program[-1].number,
        stack=8 * (len(model.fields) + sum(each.width for each in program)),
    )
