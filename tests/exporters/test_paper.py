"""The equations, read back from their text as a careful reader would."""

import re

import numpy as np

import inoculum


class Units:
    """A column of a layer, counted from 1."""

    def __init__(self, values):
        self.values = list(values)

    def __getitem__(self, j):
        return self.values[j - 1]


def worked_out(text, raw):
    equations, _, tables = (
        text.split("\nThe same in LaTeX")[0].split("\nEquations\n")[1].partition("\nWeights\n")
    )
    known = {
        "ln": np.log,
        "exp": np.exp,
        "tanh": np.tanh,
        "sqrt": np.sqrt,
        "max": np.maximum,
        "min": np.minimum,
    }
    known |= {"where": np.where, "true": lambda x: x * 1.0} | {f"x{at + 1}": x for at, x in enumerate(raw.T)}
    for table in filter(None, tables.strip().split("\n\n")):
        for name, *numbers in list(zip(*(line.split() for line in table.splitlines()), strict=True))[1:]:
            known[name.removesuffix("[j]")] = Units(map(float, numbers))
    for line in re.sub(r"\n {8}", " ", equations).strip().splitlines():
        left, right = line.strip().split(" = ", 1)
        right = re.sub(r"for +j = 1\.\.(\d+)", r"for j in range(1, \1 + 1)", right)
        right = re.sub(r"(?<!\w)\(", "true(", right.replace("^", "**").replace("if(", "where("))
        with np.errstate(all="ignore"):
            known[left.removesuffix("[j]")] = eval(f"({right})", known)
            if left.endswith("[j]"):
                known[left[:-3]] = Units(known[left[:-3]])
    return np.column_stack([value for name, value in known.items() if re.fullmatch(r"y\d+", name)])


def test_the_printed_equations_give_the_prediction(fitted):
    model, table = fitted
    made, record = inoculum.export(model, "equation"), model.record
    raw = record.locate(table)[0] if record.kind == "classifier" else record.encoding.raw(table)
    expected = model.predict(table)[made.summary["outputs"]].to_numpy()
    answered = ~np.isnan(expected[:, 0])
    np.testing.assert_allclose(
        worked_out(made.content.decode(), raw)[answered], expected[answered], 1e-7, 1e-7
    )


def test_latex_is_balanced_and_names_are_escaped(case, tmp_path):
    latex = inoculum.export(case("two targets")[0], out=tmp_path / "model.tex").content.decode()
    assert latex.startswith(r"\documentclass")
    assert r"\begin{longtable}" in latex
    assert r"\textless{}b\textgreater{}x" in latex
    assert r"*/ \textbackslash{}" in latex
    assert r"\{=A1\}" in latex
    marks = re.sub(r"\\.", "", latex)
    assert marks.count("{") == marks.count("}")
    assert marks.count("$") % 2 == 0
