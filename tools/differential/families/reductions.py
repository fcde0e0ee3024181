"""Reductions, scans, rankings and normalisations."""

import numpy as np
from case import Case, generates
from draw import FLOATS, INTEGERS, QUANTIZED, Draw
from tensor import Tensor


def axis_of(draw: Draw, tensor: Tensor) -> int:
    return draw.integer(-len(tensor.shape), len(tensor.shape) - 1)


def reduction(op: str, draw: Draw, x: Tensor, output: Tensor) -> Case:
    count = draw.integer(0, len(x.shape) + 1) if x.shape else 0
    axes = draw.maybe_constant(Tensor.of("int32", [axis_of(draw, x) for _ in range(count)]))
    options = {"keep_dims": draw.chance()}
    return Case(op, [x, axes], [output], "ReducerOptions", options, tolerance=1e-4)


@generates("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN")
def plain_reduction(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "float32", "int32", "int64")
    reach = 1.5 if (op, dtype) == ("REDUCE_PROD", "float32") else 9
    x = draw.tensor(dtype, draw.shape(0, 8, empty=0.1), -reach, reach)
    return reduction(op, draw, x, x.like())


@generates("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN")
def quantized_reduction(op: str, draw: Draw) -> Case:
    x = draw.quantized(draw.one_of(*QUANTIZED), draw.shape(1, empty=0))
    output = x if op.startswith("REDUCE") else draw.quantized(x.dtype, reach=8)
    return reduction(op, draw, x, output.like())


@generates("REDUCE_ANY", "REDUCE_ALL")
def logical_reduction(op: str, draw: Draw) -> Case:
    return reduction(op, draw, draw.tensor("bool", draw.shape(empty=0.1)), Tensor("bool"))


@generates("CUMSUM")
def cumsum(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of("float32", "int32", "int64"), draw.shape(1))
    axis = draw.maybe_constant(Tensor.of("int32", axis_of(draw, x)))
    options = {"exclusive": draw.chance(), "reverse": draw.chance()}
    return Case(op, [x, axis], [x.like()], "CumsumOptions", options)


@generates("SEGMENT_SUM")
def sorted_segments(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of("float32", "int32"), draw.shape(1, empty=0))
    steps = [0, *(draw.integer(0, 1) for _ in range(x.shape[0] - 1))]
    return Case(op, [x, draw.maybe_constant(Tensor.of("int32", np.cumsum(steps)))], [x.like()])


@generates(*(f"UNSORTED_SEGMENT_{name}" for name in ("SUM", "PROD", "MAX", "MIN")))
def unsorted_segments(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of("float32", "int32"), draw.shape(1), -2, 2)
    segments = draw.integer(1, 6)
    ids = draw.tensor("int32", x.shape[: draw.integer(1, len(x.shape))], -1, segments - 1)
    count = Tensor.of("int32", draw.one_of([segments], segments))
    return Case(op, [x, draw.maybe_constant(ids), draw.maybe_constant(count)], [x.like()])


@generates("ARG_MAX", "ARG_MIN")
def arg_extreme(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of(*INTEGERS, *FLOATS, "float32", "bool"), draw.shape(1, 8, empty=0))
    axis = Tensor.of(draw.one_of("int32", "int64"), [axis_of(draw, x)])
    dtype, code = draw.one_of(("int32", 2), ("int64", 4))
    table = "ArgMaxOptions" if op == "ARG_MAX" else "ArgMinOptions"
    return Case(op, [x, draw.maybe_constant(axis)], [Tensor(dtype)], table, {"output_type": code})


@generates("TOPK_V2")
def top_k(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of(*INTEGERS, "float32", "float32"), draw.shape(1), -20, 20)
    k = Tensor.of(draw.one_of("int16", "int32"), draw.integer(0, x.shape[-1]) // draw.one_of(1, 8))
    indices = Tensor(draw.one_of("int16", "int32"))
    return Case(op, [x, draw.maybe_constant(k)], [x.like(), indices])


def normalization(op: str, draw: Draw, x: Tensor, output: Tensor, steps: int = 1) -> Case:
    table = {"SOFTMAX": "SoftmaxOptions", "L2_NORMALIZATION": "L2NormOptions"}.get(op)
    options = {"beta": draw.one_of(1, draw.real(0.1, 3))} if op == "SOFTMAX" else {}
    return Case(op, [x], [output], table, options, steps=steps)


@generates("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION")
def plain_normalization(op: str, draw: Draw) -> Case:
    reach = draw.one_of(1e-8, 1, 10, 100)
    x = draw.tensor(draw.one_of("float32", "float32", "float16"), draw.shape(1), -reach, reach)
    return normalization(op, draw, x, x.like())


@generates("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION")
def quantized_normalization(op: str, draw: Draw) -> Case:
    x = draw.quantized(draw.one_of(*QUANTIZED), draw.shape(1, empty=0))
    # LiteRT fixes these outputs' scales, and interpolates int16 results in a table.
    if x.dtype == "int16":
        return normalization(op, draw, x, x.like().quantized(2**-15), steps=32)
    scale, zero = {"SOFTMAX": (1 / 256, 0), "LOG_SOFTMAX": (1 / 16, 255)}.get(op, (1 / 128, 128))
    return normalization(op, draw, x, x.like().quantized(scale, zero - 128 * (x.dtype == "int8")))


@generates("LOCAL_RESPONSE_NORMALIZATION")
def local_response(op: str, draw: Draw) -> Case:
    x = draw.tensor("float32", draw.shape(4, 4))
    options = {
        "radius": draw.integer(0, x.shape[-1] + 1),
        "bias": draw.real(0.1, 2),
        "alpha": draw.real(0, 2),
        "beta": draw.one_of(0.5, 1, draw.real(0, 2)),
    }
    return Case(op, [x], [x.like()], "LocalResponseNormalizationOptions", options)
