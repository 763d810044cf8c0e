"""Explicit vectors for kernels: a block of rows held in registers, with + - * / and a few functions.

Left to itself, the compiler vectorises only the simplest loops, and keeps nothing in registers between
them. These are LLVM's portable vectors, so the same code becomes AVX2, AVX-512 or NEON.
"""

# numba's `intrinsic` has no annotations.
# mypy: allow-untyped-decorators

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from inoculum.common.arrays import Array

BLOCK = 32  # rows at a time: four AVX2 registers, enough independent work to hide each step's latency
HALF = 16  # weights at a time
SUM = 8  # lanes of a running sum

Vector = Any
_FLAGS = ("contract", "nsz")
_INDEX = ir.IntType(32)


def aligned(count: int, dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = np.dtype(dtype).itemsize
    memory = np.zeros(count * size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + count * size].view(dtype)


def padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def block_count(rows: int) -> int:
    return -(-rows // BLOCK)


def in_blocks(columns: Array) -> Array:
    """Rows × columns, laid out flat as blocks × columns × BLOCK and padded with zeros."""
    rows, width = columns.shape
    full = np.zeros((padded(rows, BLOCK), width), np.float32)
    full[:rows] = columns
    blocks = aligned(full.size)
    blocks[:] = full.reshape(len(full) // BLOCK, BLOCK, width).transpose(0, 2, 1).ravel()
    return blocks


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(
            manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count)
        )


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), _INDEX(0))
    return _pick(builder, first, [0] * lanes.count)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), context.get_value_type(lanes).as_pointer())


def _loader(count: int) -> Callable[[Array, int], Vector]:
    def load(_: Any, array: Any, start: Any) -> Any:
        lanes = Lanes(array.dtype, count)

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, lanes), align=4)

        return lanes(array, types.intp), emit

    return intrinsic(load)  # type: ignore[no-any-return]


# None of the loads and stores checks its bounds: arrays are flat, contiguous and padded by their makers.
load, load_half, load_sum = _loader(BLOCK), _loader(HALF), _loader(SUM)


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """array[index], without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.load(builder.gep(data, [arguments[1]]))

    return array.dtype(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=4)

    return (types.none(array, types.intp, lanes), emit) if lanes.dtype == array.dtype else None


@intrinsic
def add_products(_: Any, sums: Any, start: Any, left: Any, right: Any) -> Any:
    """Add left·right, folded to SUM lanes, to the running sum at `start`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, Lanes(sums.dtype, SUM))
        running = builder.load(address, align=4)
        factors = arguments[2], _spread(context, builder, arguments[3], right, left)
        for first in range(0, left.count, SUM):
            parts = [_pick(builder, factor, list(range(first, first + SUM))) for factor in factors]
            running = builder.fadd(running, builder.fmul(*parts, flags=_FLAGS), flags=_FLAGS)
        builder.store(running, address, align=4)

    return types.none(sums, types.intp, left, right), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, half = arguments[0], lanes.count // 2
        while half:
            halves = [_pick(builder, vector, list(range(first, first + half))) for first in (0, half)]
            vector, half = builder.fadd(*halves), half // 2
        return builder.extract_element(vector, _INDEX(0))

    return lanes.dtype(lanes), emit


@intrinsic
def totals(_: Any, sums: Any, start: Any) -> Any:
    """The totals of SUM running sums at once, which takes a third of the steps of one by one."""
    lanes = Lanes(sums.dtype, SUM)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, lanes)
        vectors = [builder.load(builder.gep(address, [_INDEX(each)]), align=4) for each in range(SUM)]
        pairs = ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15])
        for masks in (pairs, pairs, ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])):
            picks = [ir.Constant(ir.VectorType(_INDEX, SUM), mask) for mask in masks]
            vectors = [
                builder.fadd(*(builder.shuffle_vector(left, right, pick) for pick in picks))
                for left, right in zip(vectors[::2], vectors[1::2], strict=True)
            ]
        return vectors[0]

    return lanes(sums, types.intp), emit


@intrinsic
def keep_rolled(_: Any) -> Any:
    """Stop the compiler unrolling the loop around this: with three or four turns, that only adds branches."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.none(), emit


def _lanewise(build: Callable[..., Any]) -> Callable[..., Vector]:
    """An operation on vectors, any of which may be a scalar that stands for every lane."""

    def typed(*given: Any) -> Any:
        lanes = next(each for each in given if isinstance(each, Lanes))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, given, strict=True)
            return build(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

        return lanes(*given), emit

    by_count = {
        2: lambda _, a: typed(a),
        3: lambda _, a, b: typed(a, b),
        4: lambda _, a, b, c: typed(a, b, c),
    }
    return intrinsic(by_count[build.__code__.co_argcount])  # type: ignore[no-any-return]


def _integers(like: Any, value: int) -> Any:
    return ir.Constant(ir.VectorType(_INDEX, like.type.count), [value] * like.type.count)


def _as_integers(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, _integers(vector, 0).type)


def _square_root(builder: Any, vector: Any) -> Any:
    name = f"llvm.sqrt.v{vector.type.count}{vector.type.element.intrinsic_name}"
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


# In both, a NaN in the first argument comes through.
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))
minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
if_positive = _lanewise(
    lambda builder, test, a, b: builder.select(builder.fcmp_ordered(">", test, test.type(None)), a, b)
)
filled = _lanewise(lambda builder, like, value: value)
sqrt = _lanewise(_square_root)
# A float32's bits read as a whole number, and back: the core of exp and log.
bits_as_number = _lanewise(lambda builder, a: builder.sitofp(_as_integers(builder, a), a.type))
number_as_bits = _lanewise(
    lambda builder, a: builder.bitcast(builder.fptosi(a, _integers(a, 0).type), a.type)
)
power_of_two_below = _lanewise(
    lambda builder, a: builder.bitcast(
        builder.and_(_as_integers(builder, a), _integers(a, 0x7F800000)), a.type
    )
)


def _define(instruction: str, *operators: Any) -> None:
    operation = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))

    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: operation(a, b)) if isinstance(a, Lanes) or isinstance(b, Lanes) else None

    choose.__annotations__ = {}  # numba wants the two signatures alike
    for each in operators:
        overload(each, jit_options={"forceinline": True, "_nrt": False})(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)
