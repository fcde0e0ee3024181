"""Operands for operators that move elements of any type."""

from collections.abc import Sequence
from typing import Any

from case import Case
from draw import Draw
from tensor import Tensor

COMMON = ("float32", "float32", "int32", "int64", "int8", "uint8", "int16", "bool")
RARE = ("float16", "bfloat16", "float64", "uint16", "uint32", "complex64", "string")


def any_type(draw: Draw) -> str:
    return draw.one_of(*(RARE if draw.chance(0.2) else COMMON))


def data(draw: Draw, shape: Sequence[int]) -> Tensor:
    # LiteRT's Python binding garbles a scalar string.
    dtype = any_type(draw) if shape else draw.one_of(*COMMON)
    if dtype in ("int8", "uint8", "int16") and draw.chance():
        return draw.quantized(dtype, shape)
    return draw.tensor(dtype, shape, -100, 100)


def alike(draw: Draw, tensor: Tensor, shape: Sequence[int]) -> Tensor:
    other = draw.tensor(tensor.dtype, shape, -100, 100)
    other = other.quantized(tensor.scales[0], tensor.zero_points[0]) if tensor.scales else other
    return other.constant() if tensor.dtype == "string" else other


def integers(draw: Draw, values: Any, dtype: str = "int32") -> Tensor:
    return draw.maybe_constant(Tensor.of(dtype, values))


def index_type(draw: Draw) -> str:
    return draw.one_of("int32", "int32", "int64")


def any_axis(draw: Draw, rank: int) -> int:
    return draw.integer(-rank, rank - 1)


def moves(op: str, x: Tensor, *rest: Tensor, table: str | None = None, **options: Any) -> Case:
    return Case(op, [x, *rest], [x.like()], table, options, tolerance=0, steps=0)
