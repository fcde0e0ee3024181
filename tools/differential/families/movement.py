"""Operators that move data or make shapes."""

import math

import numpy as np
from case import Case, generates
from draw import Draw
from operands import COMMON, alike, any_axis, any_type, data, index_type, integers, moves
from tensor import Tensor


@generates("RESHAPE")
def reshape(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, 6, empty=0.2))
    target = [int(n) for n in draw.rng.permutation([*x.shape, 1])]
    if draw.chance():
        target[any_axis(draw, len(target))] = -1
    if draw.chance():
        return moves(op, x, table="ReshapeOptions", new_shape=target)
    return moves(op, x, integers(draw, target))


@generates("SQUEEZE")
def squeeze(op: str, draw: Draw) -> Case:
    x = data(draw, draw.narrowed(draw.shape(0, 8)))
    rank = len(x.shape)
    axes = [i - draw.one_of(0, rank) for i, n in enumerate(x.shape) if n == 1 and draw.chance()]
    return moves(op, x, table="SqueezeOptions", squeeze_dims=axes)


@generates("EXPAND_DIMS")
def expand_dims(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape())
    return moves(op, x, integers(draw, any_axis(draw, len(x.shape) + 1), index_type(draw)))


@generates("BITCAST")
def bitcast(op: str, draw: Draw) -> Case:
    source, target = (draw.one_of("uint8", "int16", "uint32", "int64") for _ in range(2))
    ratio = np.dtype(target).itemsize // np.dtype(source).itemsize
    shape = draw.shape() + ([ratio] if ratio > 1 else [])
    return Case(op, [draw.tensor(source, shape, -1e9, 1e9)], [Tensor(target)])


@generates("SHAPE", "RANK", "ZEROS_LIKE", "WHERE")
def of_any_tensor(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of(*COMMON), draw.shape(), -1, 1)
    if op == "SHAPE":
        return Case(op, [x], [Tensor("int64")], "ShapeOptions", {"out_type": 4})
    return Case(op, [x], [Tensor({"RANK": "int32", "WHERE": "int64"}.get(op, x.dtype))])


@generates("BROADCAST_ARGS")
def broadcast_args(op: str, draw: Draw) -> Case:
    shape, dtype = draw.shape(1, 8), index_type(draw)
    return Case(op, [integers(draw, draw.narrowed(shape), dtype) for _ in "ab"], [Tensor(dtype)])


@generates("FILL")
def fill(op: str, draw: Draw) -> Case:
    value = alike(draw, Tensor(any_type(draw)), [])
    return Case(op, [integers(draw, draw.shape(), index_type(draw)), value], [value.like()])


@generates("RANGE")
def steps(op: str, draw: Draw) -> Case:
    dtype, sign = draw.one_of("float32", "int32", "int64"), draw.one_of(-1, 1)
    start, delta = draw.real(-50, 50), sign * draw.one_of(1, 3, 1.1, draw.real(1, 4))
    ends = (start, start + delta * draw.one_of(0, 7, draw.real(0, 300)), delta)
    return Case(op, [integers(draw, end, dtype) for end in ends], [Tensor(dtype)])


@generates("TRANSPOSE", "REVERSE_V2")
def by_axes(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, 8))
    rank = len(x.shape)
    first = draw.integer(0, rank - 1)
    adjacent = range(first, draw.integer(first + 1, rank))
    axes = draw.rng.permutation(rank) if op == "TRANSPOSE" else adjacent
    return moves(op, x, integers(draw, [axis - draw.one_of(0, 0, rank) for axis in axes]))


@generates("REVERSE_SEQUENCE")
def reverse_sequence(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(2))
    sequence, batch = (int(axis) for axis in draw.rng.permutation(len(x.shape))[:2])
    lengths = draw.tensor(index_type(draw), [x.shape[batch]], 0, x.shape[sequence])
    return moves(op, x, lengths, table="ReverseSequenceOptions", seq_dim=sequence, batch_dim=batch)


@generates("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def space_and_depth(op: str, draw: Draw) -> Case:
    block, (n, h, w, c) = draw.integer(1, 3), draw.shape(4, 4)
    if op == "SPACE_TO_DEPTH":
        x, table = data(draw, [n, h * block, w * block, c]), "SpaceToDepthOptions"
    else:
        x, table = data(draw, [n, h, w, c * block * block]), "DepthToSpaceOptions"
    return moves(op, x, table=table, block_size=block)


@generates("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def space_and_batch(op: str, draw: Draw) -> Case:
    n, *space, c = draw.shape(3, 4, empty=0)
    block = [draw.integer(1, 3) for _ in space]
    padded = [size * step for size, step in zip(space, block)]
    margins = [draw.integer(0, min(size - 1, 5)) for size in padded]
    edges = [[before := draw.integer(0, margin), margin - before] for margin in margins]
    inner = [size - margin for size, margin in zip(padded, margins)]
    shape = [n, *inner, c] if op == "SPACE_TO_BATCH_ND" else [n * math.prod(block), *space, c]
    return moves(op, data(draw, shape), integers(draw, block), integers(draw, edges))


@generates("TILE")
def tile(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1))
    multiples = [draw.one_of(0, 1, 1, 1, 2, 2, 2, 3) for _ in x.shape]
    return moves(op, x, integers(draw, multiples, index_type(draw)))


@generates("BROADCAST_TO")
def broadcast_to(op: str, draw: Draw) -> Case:
    shape = draw.shape(0, 8)
    return moves(op, data(draw, draw.narrowed(shape)), integers(draw, shape, index_type(draw)))


@generates("SLICE")
def plain_slice(op: str, draw: Draw) -> Case:
    x, dtype = data(draw, draw.shape(1)), index_type(draw)
    begin = [draw.integer(0, max(n - 1, 0)) for n in x.shape]
    size = [draw.one_of(-1, draw.integer(0, n - at)) for n, at in zip(x.shape, begin)]
    return moves(op, x, integers(draw, begin, dtype), integers(draw, size, dtype))


@generates("STRIDED_SLICE")
def strided_slice(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, 4, empty=0))
    count = draw.integer(1, len(x.shape))
    special = draw.one_of("shrink_axis_mask", "ellipsis_mask", "new_axis_mask", None)
    masks = {name: draw.integer(0, 2**count - 1) for name in ("begin_mask", "end_mask")}
    begin, end = ([draw.integer(-7, 7) for _ in range(count)] for _ in range(2))
    strides = [draw.one_of(1, 1, 2, 3, -1, -2) for _ in range(count)]
    if special:
        entry = draw.integer(0, count - 1)
        masks[special] = 1 << entry
        begin[entry], strides[entry] = any_axis(draw, x.shape[entry]), 1
    lists = (integers(draw, values) for values in (begin, end, strides))
    return moves(op, x, *lists, table="StridedSliceOptions", **masks)


@generates("STRIDED_SLICE")
def slice_by_offsets(op: str, draw: Draw) -> Case:
    """LiteRT takes each offset on trust, so there is one for each axis, and it stays inside."""
    x = data(draw, draw.shape(1, 4, empty=0))
    begin = [draw.integer(0, n - 1) for n in x.shape]
    strides = [draw.one_of(1, 1, 2, 3, -1, -2) for _ in x.shape]
    offsets = [
        draw.integer(-at, n - at) if step > 0 else draw.integer(-at, 2) or 1
        for n, at, step in zip(x.shape, begin, strides)
    ]
    lists = (integers(draw, values) for values in (begin, offsets, strides))
    return moves(op, x, *lists, table="StridedSliceOptions", offset=True)


@generates("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, empty=0))
    update = alike(draw, x, [draw.integer(1, n) for n in x.shape])
    return moves(op, x, update, draw.tensor(index_type(draw), [len(x.shape)], -2, 6))


@generates("PAD", "PADV2", "MIRROR_PAD")
def pad(op: str, draw: Draw) -> Case:
    x, mode = data(draw, draw.shape(1)), draw.integer(0, 1)
    limits = [min(max(n - 1 + mode, 0), 3) if op == "MIRROR_PAD" else 2 for n in x.shape]
    edges = integers(draw, [[draw.integer(0, n) for _ in "ab"] for n in limits], index_type(draw))
    if op == "MIRROR_PAD":
        return moves(op, x, edges, table="MirrorPadOptions", mode=mode)
    return moves(op, x, edges, *([alike(draw, x, [])] if op == "PADV2" else []))


@generates("DILATE", "STABLEHLO_PAD")
def spread(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, 4, empty=0))
    value, gaps = alike(draw, x, []), [draw.integer(0, 2) for _ in x.shape]
    if op == "DILATE":
        return moves(op, x, integers(draw, np.add(gaps, 1)), value)
    low, high = ([draw.integer(-((n - 1) // 2), 2) for n in x.shape] for _ in range(2))
    options = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": gaps}
    return Case(op, [x, value], [x.like()], "StablehloPadOptions", options, steps=0)


@generates("CONCATENATION", "PACK")
def join(op: str, draw: Draw) -> Case:
    x, count = data(draw, draw.shape(0, 6)), draw.integer(1, 4)
    if op == "PACK":
        others = [alike(draw, x, x.shape) for _ in range(count - 1)]
        axis = any_axis(draw, len(x.shape) + 1)
        return moves(op, x, *others, table="PackOptions", values_count=count, axis=axis)
    axis = any_axis(draw, max(len(x.shape), 1))
    shapes = [list(x.shape) for _ in range(count - 1)]
    for shape in filter(None, shapes):
        shape[axis] = draw.integer(0, 4)
    rescales = x.dtype == "uint8" and x.scales
    parts = [draw.quantized(x.dtype, it) if rescales else alike(draw, x, it) for it in shapes]
    return Case(op, [x, *parts], [x.like()], "ConcatenationOptions", {"axis": axis})


@generates("SPLIT", "SPLIT_V", "UNPACK")
def split(op: str, draw: Draw) -> Case:
    shape, count = draw.shape(1), draw.integer(1, 4)
    axis, sizes = any_axis(draw, len(shape)), [draw.integer(0, 3) for _ in range(count)]
    shape[axis] = {"SPLIT": count * shape[axis], "SPLIT_V": sum(sizes), "UNPACK": count}[op]
    x = data(draw, shape)
    parts, options = [x.like()] * count, {"num_splits": count}
    if op == "UNPACK":
        return Case(op, [x], parts, "UnpackOptions", {"num": count, "axis": axis}, steps=0)
    if op == "SPLIT":
        return Case(op, [integers(draw, axis), x], parts, "SplitOptions", options, steps=0)
    if draw.chance():
        sizes[any_axis(draw, count)] = -1
    inputs = [x, integers(draw, sizes, index_type(draw)), integers(draw, axis)]
    return Case(op, inputs, parts, "SplitVOptions", options, steps=0)


@generates("MATRIX_DIAG", "MATRIX_SET_DIAG")
def diagonal(op: str, draw: Draw) -> Case:
    x = draw.tensor(draw.one_of("float32", "int8", "uint8", "int32", "int64"), draw.shape(2, 4))
    if op == "MATRIX_DIAG":
        return moves(op, x)
    return moves(op, x, alike(draw, x, [*x.shape[:-2], min(x.shape[-2:])]))
