"""Convolutions, matrix products, pools and resizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from case import Case, Tensor, generates
from draw import Draw

SAME, VALID = 0, 1
FORMS = ("float32", "hybrid", "uint8", "int8", "int16")


@dataclass
class Layer:
    input: Tensor
    weights: Tensor
    bias: Tensor
    output: Tensor
    tolerance: float

    def case(self, op: str, inputs: Sequence[Tensor | None], table: str, **options: Any) -> Case:
        return Case(op, inputs, [self.output], table, options, tolerance=self.tolerance)


def draw_layer(
    draw: Draw, form: str, shape: list[int], weights_shape: list[int], axis: int, per_channel: bool
) -> Layer:
    """`axis` is that of the units. Outputs are about 1 in size, whatever the depth."""
    units = weights_shape[axis]
    reach = 2 / (prod(weights_shape) / units) ** 0.5
    x, bias = draw.tensor("float32", shape, -1, 1), draw.tensor("float32", [units]).constant()
    if form == "float32":
        weights = draw.maybe_constant(draw.tensor(form, weights_shape, -reach, reach))
        return Layer(x, weights, bias, Tensor(form), 1e-5)
    scales = [draw.real(reach / 200, reach / 100) for _ in range(units if per_channel else 1)]
    weights = draw.tensor("int8", weights_shape, -127, 127).per_channel(scales, axis).constant()
    if form == "hybrid":
        # LiteRT rounds the input to 8 bits, and flatrun's reference does not.
        return Layer(x, weights, bias, Tensor("float32"), 0.03)
    if form == "uint8":
        weights = draw.quantized(form, weights_shape, reach).constant()
    x = draw.quantized(form, shape, 1)
    most = 2**20 if form == "int16" else 2**12
    bias = draw.tensor("int64" if form == "int16" else "int32", [units], -most, most)
    bias = bias.per_channel([x.scales[0] * scale for scale in weights.scales]).constant()
    return Layer(x, weights, bias, draw.quantized(form, reach=3).like(), 0)


def draw_windows(draw: Draw, axes: str, dilated: bool) -> tuple[list[int], list[int], dict[str, int]]:
    """The input's sides, the filter's, and the options."""
    options = {"padding": draw.one_of(SAME, VALID), "fused_activation_function": draw.integer(0, 3)}
    sides, taps = [], []
    for axis in axes:
        taps.append(draw.integer(1, 4))
        options[f"stride_{axis}"] = draw.integer(1, 3)
        dilation = draw.one_of(1, 1, 2, 3) if dilated else 1
        if dilated:
            options[f"dilation_{axis}_factor"] = dilation
        least = (taps[-1] - 1) * dilation + 1 if options["padding"] == VALID else 1
        sides.append(least + draw.integer(0, 7))
    return sides, taps, options


@generates("CONV_2D")
def conv(op: str, draw: Draw) -> Case:
    sides, taps, options = draw_windows(draw, "hw", dilated=True)
    groups, channels = draw.one_of(1, 1, 2, 3), draw.integer(1, 19)
    shape = [draw.integer(1, 2), *sides, groups * channels]
    filter_shape = [groups * draw.integer(1, 18), *taps, channels]
    form = draw.one_of(*FORMS)
    # LiteRT has groups in a dynamic-range convolution only with a scale for each channel.
    per_channel = draw.chance() or (form == "hybrid" and groups > 1)
    layer = draw_layer(draw, form, shape, filter_shape, 0, per_channel)
    return layer.case(op, [layer.input, layer.weights, layer.bias], "Conv2DOptions", **options)


@generates("DEPTHWISE_CONV_2D")
def depthwise(op: str, draw: Draw) -> Case:
    sides, taps, options = draw_windows(draw, "hw", dilated=True)
    multiplier, channels = draw.one_of(1, 1, 2, 5), draw.integer(1, 19)
    shape, form = [draw.integer(1, 2), *sides, channels], draw.one_of(*FORMS)
    per_channel = form == "hybrid" or draw.chance()
    layer = draw_layer(draw, form, shape, [1, *taps, multiplier * channels], 3, per_channel)
    inputs = [layer.input, layer.weights, layer.bias]
    return layer.case(op, inputs, "DepthwiseConv2DOptions", depth_multiplier=multiplier, **options)


@generates("CONV_3D")
def conv_3d(op: str, draw: Draw) -> Case:
    sides, taps, options = draw_windows(draw, "dhw", dilated=True)
    channels, units = draw.integer(1, 5), draw.integer(1, 21)
    shape = [draw.integer(1, 2), *sides, channels]
    layer = draw_layer(draw, "float32", shape, [*taps, channels, units], 4, False)
    inputs = [layer.input, layer.weights, draw.one_of(layer.bias, None)]
    return layer.case(op, inputs, "Conv3DOptions", **options)


@generates("TRANSPOSE_CONV", "CONV_3D_TRANSPOSE")
def transpose_conv(op: str, draw: Draw) -> Case:
    flat = op == "TRANSPOSE_CONV"
    axes = "hw" if flat else "dhw"
    sides, taps, options = draw_windows(draw, axes, dilated=not flat)
    batch, channels, units = draw.integer(1, 2), draw.integer(1, 9), draw.integer(1, 9)
    shape = [batch]
    for axis, side, size in zip(axes, sides, taps):
        overhang = (size - 1) * options.get(f"dilation_{axis}_factor", 1)
        places = side - overhang if options["padding"] == VALID else side
        shape.append(-(-places // options[f"stride_{axis}"]))
    filter_shape = [units, *taps, channels] if flat else [*taps, units, channels]
    form = draw.one_of(*FORMS) if flat else "float32"
    per_channel = form == "hybrid" or draw.chance()
    layer = draw_layer(draw, form, [*shape, channels], filter_shape, 0 if flat else 3, per_channel)
    output_shape = draw.maybe_constant(Tensor.of("int32", [batch, *sides, units]))
    inputs = [output_shape, layer.weights, layer.input, layer.bias][: draw.integer(3, 4)]
    return layer.case(op, inputs, "TransposeConvOptions" if flat else "Conv3DOptions", **options)


@generates("FULLY_CONNECTED")
def fully_connected(op: str, draw: Draw) -> Case:
    depth, units = draw.one_of(draw.integer(1, 40), 700), draw.integer(1, 40)
    shape = [*(draw.integer(1, 4) for _ in range(draw.integer(0, 3))), depth]
    layer = draw_layer(draw, draw.one_of(*FORMS), shape, [units, depth], 0, draw.chance())
    return layer.case(
        op,
        [layer.input, layer.weights, draw.one_of(layer.bias, None)],
        "FullyConnectedOptions",
        fused_activation_function=draw.integer(0, 3),
        keep_num_dims=draw.chance(),
        asymmetric_quantize_inputs=draw.chance(),
    )


@generates("BATCH_MATMUL")
def batch_matmul(op: str, draw: Draw) -> Case:
    outer = [draw.integer(1, 3) for _ in range(draw.integer(0, 3))]
    rows, depth, columns = (draw.integer(1, 24) for _ in range(3))
    adj_x, adj_y = draw.chance(), draw.chance()
    left = draw.narrowed(outer) + ([depth, rows] if adj_x else [rows, depth])
    right = draw.narrowed(outer) + ([columns, depth] if adj_y else [depth, columns])
    form = draw.one_of("float32", "hybrid", "int8", "int16")
    if form == "hybrid":
        # LiteRT's dynamic-range product is right only for the first few matrices of a batch.
        right = right[-2:]
    layer = draw_layer(draw, form, left, right, len(right) - (2 if adj_y else 1), False)
    if form in ("int8", "int16") and draw.chance():
        layer.weights = draw.maybe_constant(draw.quantized(form, right, 0.5))
    if form == "int8" and draw.chance(0.2):
        layer.output = Tensor("int32")
    inputs = [layer.input, layer.weights]
    return layer.case(op, inputs, "BatchMatMulOptions", adj_x=adj_x, adj_y=adj_y)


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
