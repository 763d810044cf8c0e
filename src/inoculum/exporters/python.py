"""A Python module that needs NumPy alone."""

from functools import partial

import numpy as np

from inoculum.exporters.portable import FLAG, UNKNOWN, Portable, one_line
from inoculum.exporters.program import ATOM, PRODUCT, Language, Node, Spelt, statements
from inoculum.exporters.sources import listing, rendered
from inoculum.models.formula import ELEMENTWISE
from inoculum.models.rewriting import simplified

_CALLS = {
    op: f"np.{op}({', '.join(['{}'] * count)})"
    for op, (count, _) in ELEMENTWISE.items()
    if op not in ("add", "subtract", "multiply", "divide")
}
_PYTHON = Language(_CALLS | {"greater": "(({a} > {b}) * 1.0)"}, scalar=False)


def _leaf(weights: dict[str, str], node: Node) -> Spelt:
    if node.op == "stored":
        return f"v{node.number}", ATOM
    if node.op == "constant" and node.width == 1:
        return _PYTHON.number(node.values[0])
    given, name = "".join(f"v{each.number}" for each in node.args), f"_W{node.number}"
    if node.op == "sum":
        return f"{given}.sum(axis=1, keepdims=True)", ATOM
    if node.op == "columns":
        columns = node.values.astype(int)
        ordered = (np.diff(columns) == 1).all()
        return f"{given}[:, {f'{columns[0]}:{columns[-1] + 1}' if ordered else columns.tolist()}]", ATOM
    shape = f".reshape{node.values.shape}" if node.values.ndim > 1 else ""
    weights[name] = f"np.array([{listing(node.values.ravel().tolist())}]){shape}"
    return (f"{given} @ {name}", PRODUCT) if node.op == "matmul" else (name, ATOM)


def _codes(codes: dict[str, float]) -> str:
    pairs = (f"{text!r}: {'np.nan' if np.isnan(code) else code}" for text, code in codes.items())
    return f"{{{', '.join(pairs)}}}" if codes else "None"


def render(model: Portable, name: str) -> bytes:
    weights: dict[str, str] = {}
    lines, program = [], statements(simplified(model.formula, ("logistic", "distances")))
    for each in program:
        parts = [_PYTHON.spell(part, partial(_leaf, weights))[0] for part in each.parts]
        lines.append(f"v{each.number} = " + (f"np.hstack([{', '.join(parts)}])" if parts[1:] else parts[0]))
    return rendered(
        "model.py.jinja",
        about=[one_line(each) for each in (model.title, *model.about)],
        inputs=[(repr(each.name), _codes(each.codes), one_line(each.about)) for each in model.fields],
        example=repr({each.name: each.example for each in model.fields}),
        first=repr(model.best or model.outputs[0]),
        optional=repr([each.name for each in model.fields if each.test or model.kit]),
        outputs=repr(list(model.outputs)),
        classes=repr(list(model.classes)) if model.classes else None,
        best=repr(model.best),
        flag=repr(FLAG),
        unknown=UNKNOWN,
        lines=lines,
        last=program[-1].number,
        weights=weights,
    )
