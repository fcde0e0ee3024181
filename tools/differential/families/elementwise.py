"""Elementwise operators. The cases avoid LiteRT's faults that docs/operator-notes.md lists."""

import math
from dataclasses import replace

import numpy as np
from case import Case, generates
from draw import FLOATS, INTEGERS, QUANTIZED, Draw
from tensor import Tensor

FUSING = {"ADD": "AddOptions", "SUB": "SubOptions", "MUL": "MulOptions", "DIV": "DivOptions"}


def shapes(draw: Draw, count: int = 2) -> list[list[int]]:
    shape = draw.shape(0, 8 if draw.chance(0.2) else 4)
    return [draw.narrowed(shape) for _ in range(count)]


def nonzero(tensor: Tensor, margin: int = 1) -> Tensor:
    assert tensor.data is not None
    zero = tensor.zero_points[0] if tensor.zero_points else 0
    near = np.abs(tensor.data.astype(complex) - zero) < margin
    data = np.where(near, zero + margin, tensor.data).astype(tensor.data.dtype)
    return replace(tensor, data=data)


def binary(op: str, draw: Draw, x: Tensor, y: Tensor, output: Tensor, steps: int = 1) -> Case:
    y = nonzero(y) if "DIV" in op or "MOD" in op else y
    fuses = op in FUSING and "complex" not in x.dtype
    options = {"fused_activation_function": draw.integer(0, 3)} if fuses else {}
    return Case(op, [x, draw.maybe_constant(y)], [output], FUSING.get(op), options, steps=steps)


@generates(*FUSING, "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD")
def plain_arithmetic(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "float32", "float16", "int16", "int32", "int64", "complex64")
    dtype = "int32" if (op, dtype) == ("DIV", "int16") else dtype
    x, y = (draw.tensor(dtype, shape, -100, 100) for shape in shapes(draw))
    return binary(op, draw, x, y, x.like())


@generates("ADD", "SUB", "MUL", "DIV", "SQUARED_DIFFERENCE", "PRELU")
def quantized_arithmetic(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*QUANTIZED)
    first, second = shapes(draw)
    x = draw.quantized(dtype, first)
    y = draw.quantized("int8" if (op, dtype) == ("PRELU", "int16") else dtype, second)
    if op == "DIV":
        x = nonzero(x, 4096 if dtype == "int16" else 16)
    return binary(op, draw, x, y, draw.quantized(dtype, reach=8).like())


@generates("MUL")
def narrowing_product(op: str, draw: Draw) -> Case:
    shape = draw.shape()
    x, y = (draw.quantized("int16", shape).quantized(2**-15) for _ in range(2))
    output = draw.one_of(Tensor("int8").quantized(2**-7), Tensor("uint8").quantized(2**-7, 128))
    return binary(op, draw, x, y, output)


@generates("MAXIMUM", "MINIMUM")
def quantized_extreme(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*QUANTIZED)
    x, y = (draw.quantized(dtype, shape) for shape in shapes(draw))
    return binary(op, draw, x, y.quantized(x.scales[0], x.zero_points[0]), x.like(), steps=0)


@generates("POW", "ATAN2", "PRELU")
def real_function_of_two(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "int32" if op == "POW" else "float32")
    first, second = shapes(draw)
    x = draw.tensor(dtype, first)
    y = draw.tensor(dtype, first if op == "ATAN2" else second, 0 if dtype == "int32" else -4, 9)
    return binary(op, draw, x, y, x.like())


@generates("BITWISE_XOR", "RIGHT_SHIFT")
def bitwise(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*INTEGERS)
    first, second = shapes(draw)
    x = draw.tensor(dtype, first, -math.inf, math.inf)
    return binary(op, draw, x, draw.tensor(dtype, second, -4, 70), x.like())


@generates("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM")
@generates("STABLEHLO_AND", "STABLEHLO_SHIFT_LEFT")
def stablehlo(op: str, draw: Draw) -> Case:
    on_bits = op.endswith(("AND", "LEFT"))
    dtype = draw.one_of(*INTEGERS) if on_bits else draw.one_of(*INTEGERS, *FLOATS, "bool", "uint64")
    shape = draw.shape(1, empty=0)
    x = draw.tensor(dtype, shape, -100, 100)
    return binary(op, draw, x, draw.tensor(dtype, shape, 0, 7), x.like(shape))


@generates("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def comparison(op: str, draw: Draw) -> Case:
    if draw.chance(0.3):
        dtype = draw.one_of("int8", "uint8")
        x, y = (
            draw.quantized(dtype, shape).quantized(draw.integer(1, 9) / 256, draw.integer(0, 99))
            for shape in shapes(draw)
        )
    else:
        dtype = draw.one_of("float32", "float16", "int16", "int32", "int64", "bool", "string")
        dtype = "int32" if (op, dtype) == ("NOT_EQUAL", "int16") else dtype
        # LiteRT's Python binding garbles a string of rank 0.
        x, y = (draw.tensor(dtype, shape or [1]) for shape in shapes(draw))
    return binary(op, draw, x, y, Tensor("bool"))


@generates("LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT")
def logical(op: str, draw: Draw) -> Case:
    operands = [draw.tensor("bool", shape) for shape in shapes(draw, 1 if "NOT" in op else 2)]
    return Case(op, operands, [Tensor("bool")])


@generates("SELECT", "SELECT_V2")
def select(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*INTEGERS, "float32", "float16", "bool")
    condition, first, second = shapes(draw, 3)
    if op == "SELECT":
        condition, second = draw.one_of(first, first[:1], []), first
    x = draw.tensor(dtype, first)
    # Of a single element, LiteRT keeps whatever shape the file declares.
    output = x.like(first if op == "SELECT" else np.broadcast_shapes(condition, first, second))
    return Case(op, [draw.tensor("bool", condition), x, draw.tensor(dtype, second)], [output])


@generates("ADD_N")
def add_n(op: str, draw: Draw) -> Case:
    dtype, shape = draw.one_of("float32", "int32"), draw.shape()
    return Case(op, [draw.tensor(dtype, shape) for _ in range(draw.integer(2, 7))], [Tensor(dtype)])


def unary(op: str, draw: Draw, x: Tensor, output: Tensor, steps: int = 1) -> Case:
    case = Case(op, [x], [output], steps=steps)
    if op == "GELU":
        return replace(case, table="GeluOptions", options={"approximate": draw.chance()})
    if op == "LEAKY_RELU":
        return replace(case, table="LeakyReluOptions", options={"alpha": draw.real(0.01, 2)})
    return case


RESCALING = ("ABS", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "LEAKY_RELU", "HARD_SWISH")
TABULATED = ("ELU", "GELU", "EXP", "LOG", "SQRT", "RSQRT", "SIN", "COS", "LOGISTIC", "TANH")


@generates(*RESCALING, *TABULATED, "NEG", "SIGN", "SQUARE", "FLOOR", "CEIL", "ROUND")
def plain_function(op: str, draw: Draw) -> Case:
    integers = ("int32", "int64") if op in ("ABS", "NEG", "SIGN") else ()
    dtype = draw.one_of("float32", "float32", *FLOATS, *integers)
    reach = draw.one_of(1, 10, 100)
    x = draw.tensor(dtype, draw.shape(0, 8), -reach, reach)
    if op in ("ROUND", "SIGN") and x.data is not None:
        x = Tensor.of(dtype, np.round(x.data.astype(float) * 2) / 2)
    return unary(op, draw, x, x.like())


@generates(*RESCALING, *TABULATED)
def quantized_function(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*QUANTIZED)
    x = draw.quantized(dtype, draw.shape())
    output = draw.quantized(dtype, reach={"EXP": 900, "GELU": 16}.get(op, 4)).like()
    if op in ("LOG", "SQRT", "RSQRT"):
        positive = draw.tensor(dtype, x.shape, 2048 if dtype == "int16" else 0, math.inf)
        x = nonzero(positive.quantized(x.scales[0]))
    if op in ("LOGISTIC", "TANH"):
        # LiteRT fixes these outputs' scales.
        span, zero = (1, 0) if op == "LOGISTIC" else (2, 128)
        fixed = (2**-15, 0) if dtype == "int16" else (span / 256, zero - 128 * (dtype == "int8"))
        output = output.quantized(*fixed)
    # LiteRT interpolates int16 results in a table.
    return unary(op, draw, x, output, steps=16 if dtype == "int16" and op in TABULATED else 1)


@generates("REAL", "IMAG", "COMPLEX_ABS")
def complex_part(op: str, draw: Draw) -> Case:
    dtype, part = draw.one_of(("complex64", "float32"), ("complex128", "float64"))
    return Case(op, [draw.tensor(dtype, draw.shape())], [Tensor(part)])
