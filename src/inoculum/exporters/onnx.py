"""An ONNX graph with an input for each column, in double precision."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inoculum.common.extras import require
from inoculum.common.version import __version__
from inoculum.exporters.portable import FLAG, UNKNOWN, Field, Portable
from inoculum.models.formula import OUTPUT, Step
from inoculum.models.rewriting import simplified
from inoculum.tables.columns import plain

OPSET, ML_OPSET, IR_VERSION = 17, 2, 8
_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "tanh": "Tanh",
    "exp": "Exp",
    "log": "Log",
    "sqrt": "Sqrt",
    "absolute": "Abs",
    "maximum": "Max",
    "minimum": "Min",
}
_USE = "Give each input by name, as a 1-D tensor in its own units: float64, or string for a category or test."
_MISSING = ("expm1", "log1p", "logaddexp", "logistic", "distances")


@dataclass
class _Graph:
    onnx: Any
    prefix: str  # of inner names; no column's name begins with it
    nodes: list[Any] = field(default_factory=list)
    constants: list[Any] = field(default_factory=list)

    def constant(self, values: Any, kind: Any = np.float64) -> str:
        name = f"{self.prefix}w{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(values, kind), name))
        return name

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{self.prefix}v{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output

    def double(self, name: str) -> str:
        return self.add("Cast", name, to=self.onnx.TensorProto.DOUBLE)

    def pick(self, name: str, columns: Any, output: str = "") -> str:
        return self.add("Gather", name, self.constant(columns, np.int64), axis=1, output=output)

    def column(self, each: Field) -> str:
        name = each.name
        if each.codes:
            # ONNX cannot fold case without a locale, so the usual spellings are listed.
            spellings = [*each.choices, *each.codes]
            spellings += [change(text) for text in spellings for change in (str.upper, str.capitalize)]
            codes = {text: each.codes[plain(text)] for text in spellings if plain(text) in each.codes}
            lookup: dict[str, Any] = {
                "keys_strings": list(codes),
                "values_floats": list(codes.values()),
                "default_float": UNKNOWN,
            }
            name = self.double(self.add("LabelEncoder", name, domain="ai.onnx.ml", **lookup))
        return self.add("Unsqueeze", name, self.constant([1], np.int64))

    def step(self, step: Step, given: list[str]) -> str:
        match step.op:
            case "constant":
                return self.constant([step.values])
            case "matmul":
                # Not MatMul, into which onnxruntime fuses a neighbouring factor in single precision.
                return self.add("Gemm", given[0], self.constant(step.values))
            case "columns":
                return self.pick(given[0], step.values)
            case "sum":
                return self.add("ReduceSum", given[0], self.constant([1], np.int64))
            case "hstack":
                return self.add("Concat", *given, axis=1)
            case "greater":
                return self.double(self.add("Greater", *given))
            case "where":
                return self.add(
                    "Where", self.add("Cast", given[0], to=self.onnx.TensorProto.BOOL), *given[1:]
                )
        return self.add(_OPERATORS[step.op], *given)

    def port(self, name: str, kind: str, about: str = "") -> Any:
        return self.onnx.helper.make_tensor_value_info(
            name, getattr(self.onnx.TensorProto, kind), ["rows"], about
        )


def _outputs(graph: _Graph, model: Portable, found: str) -> list[Any]:
    count, zero = len(model.outputs), graph.constant(0.0)
    answered = graph.add("Greater", graph.pick(found, [count + 1]), zero)
    values = graph.add("Where", answered, graph.pick(found, range(count)), graph.constant(np.nan))
    ports = [
        graph.port(graph.pick(values, place, name), "DOUBLE") for place, name in enumerate(model.outputs)
    ]
    if model.classes:
        # A row with no answer gets the empty name, which stands last.
        ranked = graph.add("Where", answered, values, graph.constant(-2.0))
        none = graph.add("Sub", graph.pick(found, [count + 1]), graph.constant(1.5))
        best = graph.add("ArgMax", graph.add("Concat", ranked, none, axis=1), axis=1, keepdims=0)
        names = graph.constant([*model.classes, ""], object)
        ports.append(graph.port(graph.add("Gather", names, best, output=model.best), "STRING"))
    return [*ports, graph.port(graph.add("Greater", graph.pick(found, count), zero, output=FLAG), "BOOL")]


def render(model: Portable, name: str) -> bytes:
    onnx, formula = require("onnx", "onnx"), simplified(model.formula, _MISSING)
    names = [*(each.name for each in model.fields), *model.outputs, model.best]
    graph = _Graph(onnx, "_" * (1 + max(len(each) - len(each.lstrip("_")) for each in names)))
    values = [graph.add("Concat", *(graph.column(each) for each in model.fields), axis=1)]
    for step in formula.steps:
        values.append(graph.step(step, [values[each] for each in step.args]))
    outputs = _outputs(graph, model, values[formula.outputs[OUTPUT]])
    inputs = [
        graph.port(each.name, "STRING" if each.codes else "DOUBLE", each.about) for each in model.fields
    ]
    opsets = {"": OPSET} | ({"ai.onnx.ml": ML_OPSET} if any(each.codes for each in model.fields) else {})
    made = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, name, inputs, outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid(*each) for each in opsets.items()],
        ir_version=IR_VERSION,
        producer_name="inoculum",
        producer_version=__version__,
        doc_string="\n".join([model.title, *model.about, _USE]),
    )
    return bytes(made.SerializeToString())
