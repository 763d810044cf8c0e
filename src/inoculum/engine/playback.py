"""A tape's instructions carried out on vectors of HALF runs: forward for values, back for gradients."""

from inoculum.common.arrays import Array, Integers
from inoculum.engine.activations import exp, log, tanh
from inoculum.engine.jit import inlined, routine
from inoculum.engine.lanes import (
    HALF,
    SUM,
    Vector,
    add_products,
    at,
    filled,
    if_positive,
    keep_rolled,
    load_half,
    maximum,
    minimum,
    store,
)
from inoculum.engine.tape import (
    ADD,
    DENSE,
    DIVIDE,
    EXP,
    LOG,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    SUBTRACT,
    TANH,
    TOTAL,
)


@inlined
def add_to(target: Array, place: int, amount: Vector) -> None:
    store(target, place, load_half(target, place) + amount)


@routine
def forward(code: Integers, values: Array, weights: Array) -> None:
    for line in range(0, len(code), 7):
        operation, out, count = at(code, line), at(code, line + 1) * HALF, at(code, line + 2)
        a, a_span, b, b_span = at(code, line + 3), at(code, line + 4), at(code, line + 5), at(code, line + 6)
        for i in range(count):
            keep_rolled()
            if operation >= TOTAL:
                first = b + i * (a_span + 1)
                z = odd = filled(load_half(values, 0), 0.0)
                if operation == DENSE:
                    z += at(weights, first)
                    for j in range(1, a_span, 2):
                        keep_rolled()
                        z += at(weights, first + j) * load_half(values, (a + j - 1) * HALF)
                        odd += at(weights, first + j + 1) * load_half(values, (a + j) * HALF)
                    if a_span % 2:
                        z += at(weights, first + a_span) * load_half(values, (a + a_span - 1) * HALF)
                else:
                    for j in range(a_span):
                        keep_rolled()
                        z += load_half(values, (a + j) * HALF)
                store(values, out + i * HALF, z + odd)
                continue
            x, y = load_half(values, (a + i * a_span) * HALF), load_half(values, (b + i * b_span) * HALF)
            if operation == MULTIPLY:
                x = x * y
            elif operation == ADD:
                x = x + y
            elif operation == SUBTRACT:
                x = x - y
            elif operation == DIVIDE:
                x = x / y
            elif operation == MAXIMUM:
                x = maximum(x, y)
            elif operation == MINIMUM:
                x = minimum(x, y)
            elif operation == EXP:
                x = exp(x)
            elif operation == LOG:
                x = log(x)
            elif operation == TANH:
                x = tanh(x)
            store(values, out + i * HALF, x)


@routine
def backward(code: Integers, values: Array, adjoints: Array, weights: Array, sums: Array) -> None:
    """Pass each result's adjoint on to its operands, and leave zero in its place."""
    for line in range(len(code) - 7, -1, -7):
        operation, out, count = at(code, line), at(code, line + 1) * HALF, at(code, line + 2)
        a, a_span, b, b_span = at(code, line + 3), at(code, line + 4), at(code, line + 5), at(code, line + 6)
        for i in range(count):
            keep_rolled()
            g = load_half(adjoints, out + i * HALF)
            store(adjoints, out + i * HALF, filled(g, 0.0))
            if operation == DENSE:
                first = b + i * (a_span + 1)
                add_products(sums, first * SUM, g, 1.0)
                for j in range(a_span):
                    keep_rolled()
                    add_products(sums, (first + 1 + j) * SUM, g, load_half(values, (a + j) * HALF))
                    add_to(adjoints, (a + j) * HALF, g * at(weights, first + 1 + j))
                continue
            if operation == TOTAL:
                for j in range(a_span):
                    keep_rolled()
                    add_to(adjoints, (a + j) * HALF, g)
                continue
            left, right = (a + i * a_span) * HALF, (b + i * b_span) * HALF
            x, y, z = load_half(values, left), load_half(values, right), load_half(values, out + i * HALF)
            to_left, to_right = g, g
            if operation == MULTIPLY:
                to_left, to_right = g * y, g * x
            elif operation == SUBTRACT:
                to_right = 0.0 - g
            elif operation == DIVIDE:
                to_left = g / y
                to_right = 0.0 - to_left * z
            elif operation == MAXIMUM or operation == MINIMUM:  # noqa: SIM109
                to_right = if_positive((y - x) * (1.0 if operation == MAXIMUM else -1.0), g, 0.0)
                to_left = g - to_right
            elif operation == EXP:
                to_left = g * z
            elif operation == LOG:
                to_left = g / x
            elif operation == TANH:
                to_left = g - g * z * z
            add_to(adjoints, left, to_left)
            if operation < EXP:
                add_to(adjoints, right, to_right)
