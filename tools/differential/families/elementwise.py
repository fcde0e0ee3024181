"""Elementwise operators and conversions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from case import Case, Tensor, generates
from draw import Draw

QUANTIZED = ("int8", "uint8", "int16")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")
FLOATS = ("float32", "float16", "bfloat16", "float64")
FUSING = {"ADD": "AddOptions", "SUB": "SubOptions", "MUL": "MulOptions", "DIV": "DivOptions"}


def shapes(draw: Draw, count: int = 2) -> list[list[int]]:
    shape = draw.shape(0, 8 if draw.chance(0.2) else 4)
    return [draw.narrowed(shape) for _ in range(count)]


def nonzero(tensor: Tensor) -> Tensor:
    assert tensor.data is not None
    zero = tensor.zero_points[0] if tensor.zero_points else 0
    data = np.where(tensor.data == zero, zero + 1, tensor.data).astype(tensor.data.dtype)
    return replace(tensor, data=data)


def binary(op: str, draw: Draw, x: Tensor, y: Tensor, output: Tensor, steps: int = 1) -> Case:
    y = nonzero(y) if "DIV" in op or "MOD" in op else y
    fuses = op in FUSING and "complex" not in x.dtype
    options = {"fused_activation_function": draw.integer(0, 3)} if fuses else {}
    return Case(op, [x, draw.maybe_constant(y)], [output], FUSING.get(op), options, steps=steps)


@generates(*FUSING, "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD")
def plain_arithmetic(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "float32", "float16", "int16", "int32", "int64", "complex64")
    x, y = (draw.tensor(dtype, shape, -100, 100) for shape in shapes(draw))
    return binary(op, draw, x, y, x.like())


@generates("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU")
def quantized_arithmetic(op: str, draw: Draw) -> Case:
    dtype = draw.one_of(*QUANTIZED)
    x, y = (draw.quantized(dtype, shape) for shape in shapes(draw))
    return binary(op, draw, x, y, draw.quantized(dtype, reach=8))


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
    dtype = draw.one_of(*INTEGERS) if on_bits else draw.one_of(*INTEGERS, *FLOATS, "bool")
    shape = draw.shape(1, empty=0)
    x = draw.tensor(dtype, shape, -100, 100)
    return binary(op, draw, x, draw.tensor(dtype, shape, 0, 7), x.like(shape))


@generates("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def comparison(op: str, draw: Draw) -> Case:
    if draw.chance(0.3):
        dtype = draw.one_of("int8", "uint8")
        x, y = (draw.quantized(dtype, shape) for shape in shapes(draw))
    else:
        dtype = draw.one_of("float32", "float16", "int16", "int32", "int64", "bool", "string")
        x, y = (draw.tensor(dtype, shape) for shape in shapes(draw))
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
    return Case(op, [draw.tensor("bool", condition), x, draw.tensor(dtype, second)], [x.like()])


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
    x, output = draw.quantized(dtype, draw.shape()), draw.quantized(dtype)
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


@generates("CAST")
def cast(op: str, draw: Draw) -> Case:
    types: Sequence[str] = (*INTEGERS, *FLOATS, "bool", "complex64")
    source, target = draw.one_of(*types), draw.one_of(*types)
    wraps = "int" in source and "int" in target
    low, high = (-math.inf, math.inf) if wraps else (0 if target[0] == "u" else -120, 120)
    return Case(op, [draw.tensor(source, draw.shape(), low, high)], [Tensor(target)])


@generates("QUANTIZE")
def quantize(op: str, draw: Draw) -> Case:
    source, shape = draw.one_of("float32", *QUANTIZED), draw.shape(1, empty=0)
    x = draw.tensor(source, shape) if source == "float32" else draw.quantized(source, shape)
    output = draw.quantized(draw.one_of(*QUANTIZED), shape).like(shape)
    if source == "float32" and draw.chance():
        axis = draw.integer(0, len(shape) - 1)
        output = output.per_channel([draw.real(0.01, 0.1) for _ in range(shape[axis])], axis)
    return Case(op, [x], [output])


@generates("DEQUANTIZE")
def dequantize(op: str, draw: Draw) -> Case:
    source = draw.one_of("float16", "bfloat16", "int4", "uint4", "int2", *QUANTIZED)
    shape = draw.shape(1, empty=0)
    x = draw.tensor(source, shape) if "float" in source else draw.quantized(source, shape)
    if "int" in source and source != "int16" and draw.chance():
        axis = draw.integer(0, len(shape) - 1)
        x = x.per_channel([draw.real(0.01, 0.1) for _ in range(shape[axis])], axis)
    return Case(op, [draw.maybe_constant(x) if source in QUANTIZED else x.constant()], [Tensor("float32")])


@generates("FAKE_QUANT")
def fake_quant(op: str, draw: Draw) -> Case:
    low = draw.real(-4, 1)
    options = {"min": low, "max": low + draw.real(0.5, 6), "num_bits": draw.integer(2, 8)}
    x = draw.tensor("float32", draw.shape())
    return Case(op, [x], [x.like()], "FakeQuantOptions", options)


@generates("BUCKETIZE")
def bucketize(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of("float32", "float64", "int32", "int64"), draw.shape())
    boundaries = sorted(draw.integer(-8, 8) / 2 for _ in range(draw.integer(1, 9)))
    return Case(op, [x], [Tensor("int32")], "BucketizeOptions", {"boundaries": boundaries})
