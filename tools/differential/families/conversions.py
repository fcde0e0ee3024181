"""Casts, quantisation and step functions."""

import math

from case import Case, generates
from draw import FLOATS, INTEGERS, QUANTIZED, Draw
from tensor import Tensor


@generates("CAST")
def cast(op: str, draw: Draw) -> Case:
    types = (*INTEGERS, *FLOATS, "bool", "complex64")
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
    x = draw.maybe_constant(x) if source in QUANTIZED else x.constant()
    return Case(op, [x], [Tensor("float32")])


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
