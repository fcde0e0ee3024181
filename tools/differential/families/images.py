"""Pools and resizes."""

from dataclasses import replace

import numpy as np
from case import Case, generates
from draw import Draw
from tensor import Tensor
from windows import draw_windows


def draw_image(draw: Draw, dtype: str, sides: list[int]) -> Tensor:
    shape = [draw.integer(1, 2), *sides, draw.integer(1, 19)]
    return draw.tensor(dtype, shape) if dtype == "float32" else draw.quantized(dtype, shape)


@generates("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
def pool(op: str, draw: Draw) -> Case:
    sides, (height, width), options = draw_windows(draw, "hw", dilated=False)
    dtype = "float32" if op == "L2_POOL_2D" else draw.one_of("float32", "uint8", "int8", "int16")
    image = draw_image(draw, dtype, sides)
    options |= {"filter_height": height, "filter_width": width}
    return Case(op, [image], [image.like()], "Pool2DOptions", options)


@generates("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "uint8", "int8", "int16")
    image = draw_image(draw, dtype, [draw.integer(1, 12), draw.integer(1, 12)])
    size = draw.maybe_constant(Tensor.of("int32", draw.rng.integers(1, 25, 2, np.int32)))
    options = {"align_corners": draw.chance(0.3), "half_pixel_centers": draw.chance(0.3)}
    case = Case(op, [image, size], [image.like()], "ResizeNearestNeighborOptions", options, steps=0)
    if op == "RESIZE_NEAREST_NEIGHBOR":
        return case
    options["align_corners"] &= not options["half_pixel_centers"]
    # For signed types LiteRT keeps the scale in 10 bits, so its error grows along each axis.
    steps = {"int8": 5, "int16": 1300}.get(dtype, 1)
    return replace(case, table="ResizeBilinearOptions", steps=steps)
