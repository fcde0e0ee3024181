"""Convolutions and matrix products, with weights in every form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from case import Case, generates
from draw import Draw, integer_range
from tensor import Tensor
from windows import VALID, draw_windows

FORMS = ("float32", "hybrid", "uint8", "int8", "int16")
NARROW = ("int8", "int8", "int4")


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
    draw: Draw,
    form: str,
    shape: list[int],
    weights_shape: list[int],
    axis: int,
    per_channel: bool,
    weight_types: Sequence[str] = ("int8",),
) -> Layer:
    """`axis` is that of the units. Outputs are about 1 in size, whatever the depth."""
    units = weights_shape[axis]
    reach = 2 / (prod(weights_shape) / units) ** 0.5
    x, bias = draw.tensor("float32", shape, -1, 1), draw.tensor("float32", [units]).constant()
    if form == "float32":
        weights = draw.maybe_constant(draw.tensor(form, weights_shape, -reach, reach))
        return Layer(x, weights, bias, Tensor(form), 1e-5)
    dtype = draw.one_of(*weight_types)
    greatest = integer_range(dtype)[1]
    scales = [draw.real(0.6, 1.2) * reach / greatest for _ in range(units if per_channel else 1)]
    weights = draw.tensor(dtype, weights_shape, -greatest, greatest)
    weights = weights.per_channel(scales, axis).constant()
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


@generates("CONV_2D")
def conv(op: str, draw: Draw) -> Case:
    sides, taps, options = draw_windows(draw, "hw", dilated=True)
    groups, channels = draw.one_of(1, 1, 2, 3), draw.integer(1, 19)
    shape = [draw.integer(1, 2), *sides, groups * channels]
    filter_shape = [groups * draw.integer(1, 18), *taps, channels]
    form = draw.one_of(*FORMS)
    # LiteRT has groups in a dynamic-range convolution only with a scale for each channel.
    per_channel = draw.chance() or (form == "hybrid" and groups > 1)
    layer = draw_layer(draw, form, shape, filter_shape, 0, per_channel, NARROW)
    return layer.case(op, [layer.input, layer.weights, layer.bias], "Conv2DOptions", **options)


@generates("DEPTHWISE_CONV_2D")
def depthwise(op: str, draw: Draw) -> Case:
    sides, taps, options = draw_windows(draw, "hw", dilated=True)
    multiplier, channels = draw.one_of(1, 1, 2, 5), draw.integer(1, 19)
    shape, form = [draw.integer(1, 2), *sides, channels], draw.one_of(*FORMS)
    per_channel = form == "hybrid" or draw.chance()
    filter_shape = [1, *taps, multiplier * channels]
    # Beside int16, LiteRT reads int4 weights as if they were int8.
    types = ("int8",) if form == "int16" else NARROW
    layer = draw_layer(draw, form, shape, filter_shape, 3, per_channel, types)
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
    form = draw.one_of(*FORMS)
    types = (*NARROW, "int2", "int16" if form == "int16" else "int8")
    layer = draw_layer(draw, form, shape, [units, depth], 0, draw.chance(), types)
    return layer.case(
        op,
        [layer.input, layer.weights, draw.one_of(layer.bias, None)],
        "FullyConnectedOptions",
        fused_activation_function=draw.integer(0, 3),
        keep_num_dims=draw.chance(),
        asymmetric_quantize_inputs=draw.chance(),
    )


def pruned(draw: Draw, weights: Tensor, block: int) -> Tensor:
    assert weights.data is not None
    rows, columns = weights.shape
    kept = (draw.rng.random((rows, columns // block)) < 0.4).repeat(block, 1)
    kept[0] = True
    data = np.where(kept, weights.data, 0).astype(weights.data.dtype)
    return replace(weights, data=data, sparse_block=block, role="constant")


@generates("FULLY_CONNECTED")
def packed_fully_connected(op: str, draw: Draw) -> Case:
    """Its weights are sparse, or have a scale for each block."""
    form, block = draw.one_of(("float32", 1), ("float32", 4), ("hybrid", 16), ("int8", 16))
    units, blocks = 4 * draw.integer(1, 6), draw.integer(1, 4)
    shape = [units, 32 * blocks]
    layer = draw_layer(draw, form, [draw.integer(1, 5), shape[1]], shape, 0, draw.chance())
    weights = pruned(draw, layer.weights, block)
    if form == "hybrid" and draw.chance():
        scales = draw.tensor("float16", [units, blocks], 0.01, 0.03).constant()
        weights = replace(draw.tensor("int4", shape, -8, 7), block_scales=scales).constant()
    inputs = [layer.input, weights, layer.bias]
    activation = draw.integer(0, 3)
    return layer.case(op, inputs, "FullyConnectedOptions", fused_activation_function=activation)


@generates("DENSIFY")
def densify(op: str, draw: Draw) -> Case:
    block = draw.one_of(1, 2, 4)
    shape = [draw.integer(1, 9), block * draw.integer(1, 9)]
    dense = draw.tensor(draw.one_of("float32", "float16", "int8"), shape, 1, 9)
    return Case(op, [pruned(draw, dense, block)], [dense.like(shape)], tolerance=0)


@generates("BATCH_MATMUL")
def batch_matmul(op: str, draw: Draw) -> Case:
    form = draw.one_of("float32", "hybrid", "int8", "int16")
    # With two batch axes, LiteRT's dynamic-range product takes the scales of the wrong rows.
    outer = [draw.integer(1, 3) for _ in range(draw.integer(0, 1 if form == "hybrid" else 3))]
    rows, depth, columns = (draw.integer(1, 24) for _ in range(3))
    adj_x, adj_y = draw.chance(), draw.chance()
    left = draw.narrowed(outer) + ([depth, rows] if adj_x else [rows, depth])
    right = draw.narrowed(outer) + ([columns, depth] if adj_y else [depth, columns])
    layer = draw_layer(draw, form, left, right, len(right) - (2 if adj_y else 1), False)
    if form in ("int8", "int16") and draw.chance():
        layer.weights = draw.maybe_constant(draw.quantized(form, right, 0.5))
    if form == "int8" and draw.chance(0.2):
        layer.output = Tensor("int32")
    inputs = [layer.input, layer.weights]
    return layer.case(op, inputs, "BatchMatMulOptions", adj_x=adj_x, adj_y=adj_y)
