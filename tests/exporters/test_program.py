"""Every operation that a formula can hold, in every language, whichever family comes to use it."""

import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum.exporters import c, onnx, paper, python, xlsx
from inoculum.exporters.portable import Portable
from inoculum.exporters.program import ATOM, Language
from inoculum.models.formula import ELEMENTWISE, distances
from inoculum.models.rewriting import simplified
from inoculum.models.tracing import trace
from inoculum.tables.encoding import Encoding, Numeric

STAND_INS = ("expm1", "log1p", "logaddexp", "logistic", "distances")


def every_operation(x):
    arguments = x[:, [0, 1]], x[:, 1], x[:, [1, 0]]
    parts = [x.apply(op, *arguments[:count]) for op, (count, _) in ELEMENTWISE.items()]
    return np.hstack([*parts, distances(x, np.array([[1.0, 2.0], [0.5, -1.0]])), np.sum(x, axis=1)])


FORMULA = trace(every_operation, 2)
OUTPUTS = tuple(f"y{each}" for each in range(FORMULA.widths()[-1]))
INPUTS = tuple(Numeric(name=name, low=0.1, high=3.0, median=1.0) for name in "ab")
MODEL = Portable("All", (), Encoding(inputs=INPUTS), FORMULA, OUTPUTS)


@given(st.floats(1e-12, 30), st.floats(1e-12, 30))
def test_stand_ins_keep_their_precision(a, b):
    plainer, raw = simplified(FORMULA, STAND_INS), np.array([[a, b]])
    assert not {step.op for step in plainer.steps} & set(STAND_INS)
    np.testing.assert_allclose(plainer(raw), FORMULA(raw), rtol=1e-9)


def test_every_operation_in_every_language(program, tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    expected, module = FORMULA(np.array([[0.7, 1.9]]))[0], {}
    exec(python.render(MODEL, "all"), module)
    assert [module["predict"](a=0.7, b=1.9)[name][0] for name in OUTPUTS] == pytest.approx(
        expected, rel=1e-12
    )
    session = onnxruntime.InferenceSession(onnx.render(MODEL, "all"), providers=["CPUExecutionProvider"])
    found = session.run(OUTPUTS, {"a": np.array([0.7]), "b": np.array([1.9])})
    assert np.ravel(found) == pytest.approx(expected, rel=1e-12)
    (tmp_path / "all.c").write_bytes(c.render(MODEL, "all"))
    subprocess.run([program("gcc"), "-DINOCULUM_MAIN", "all.c", "-o", "all", "-lm"], check=True, cwd=tmp_path)
    printed = subprocess.check_output([tmp_path / "all", "0.7", "1.9"]).split()
    assert list(map(float, printed[1:-2:2])) == pytest.approx(expected, rel=1e-12)
    assert xlsx.render(MODEL, "all").startswith(b"PK")
    assert f"y{len(OUTPUTS)} = x1 + x2" in paper.render(MODEL, "all").decode()


TREES = st.recursive(
    st.sampled_from([-2.5, -1.0, 0.0, 1.0, 3.0, "x"]),
    lambda inner: st.tuples(st.sampled_from(["add", "subtract", "multiply", "divide"]), inner, inner),
)


@given(TREES)
def test_brackets_and_signs_keep_the_value(tree):
    language = Language({})

    def both(node):
        if not isinstance(node, tuple):
            return (("x", ATOM), 0.37) if node == "x" else (language.number(node), node)
        (left, a), (right, b) = both(node[1]), both(node[2])
        op = "multiply" if node[0] == "divide" and abs(b) < 1e-6 else node[0]
        return language.apply(op, left, right), getattr(np, op)(a, b)

    (text, _), value = both(tree)
    assert eval(text, {"x": 0.37}) == pytest.approx(value, abs=1e-9)
