"""Operators that gather, scatter, or look things up."""

from dataclasses import replace

import numpy as np
from case import Case, generates
from draw import Draw
from operands import COMMON, alike, any_axis, data, index_type, integers, moves
from tensor import Tensor


def points(draw: Draw, leading: list[int], box: list[int], dtype: str) -> Tensor:
    return Tensor.of(dtype, draw.rng.integers(0, box, [*leading, len(box)]))


@generates("GATHER")
def gather(op: str, draw: Draw) -> Case:
    x = data(draw, draw.shape(1, empty=0))
    axis = any_axis(draw, len(x.shape))
    batch = draw.one_of(0, draw.integer(0, axis % len(x.shape)))
    shape = [*x.shape[:batch], *draw.shape(0, 2)]
    indices = draw.tensor(draw.one_of("int16", "int32", "int64"), shape, 0, x.shape[axis] - 1)
    return moves(op, x, indices, table="GatherOptions", axis=axis, batch_dims=batch)


@generates("GATHER_ND", "SCATTER_ND")
def by_coordinates(op: str, draw: Draw) -> Case:
    shape, leading = draw.shape(1, 4, empty=0), draw.shape(0, 2)
    depth = draw.integer(1, len(shape))
    if op == "GATHER_ND":
        return moves(op, data(draw, shape), points(draw, leading, shape[:depth], index_type(draw)))
    updates = draw.tensor(draw.one_of(*COMMON), leading + shape[depth:])
    inputs = [points(draw, leading, shape[:depth], "int32"), updates, integers(draw, shape)]
    return Case(op, inputs, [updates.like()])


@generates("SPARSE_TO_DENSE")
def sparse_to_dense(op: str, draw: Draw) -> Case:
    shape, count, dtype = draw.shape(1, 4, empty=0), draw.integer(1, 6), index_type(draw)
    values = draw.tensor(draw.one_of(*COMMON), draw.one_of([], [count]))
    indices = points(draw, [count], shape, dtype)
    inputs = [indices, integers(draw, shape, dtype), values, alike(draw, values, [])]
    return Case(op, inputs, [values.like()], "SparseToDenseOptions")


@generates("ONE_HOT")
def one_hot(op: str, draw: Draw) -> Case:
    indices, on = draw.tensor(index_type(draw), draw.shape(0, 4), -1, 5), data(draw, [])
    inputs = [indices, integers(draw, draw.integer(0, 5)), on, alike(draw, on, [])]
    axis = draw.integer(-1, len(indices.shape))
    return Case(op, inputs, [on.like()], "OneHotOptions", {"axis": axis})


@generates("UNIQUE")
def unique(op: str, draw: Draw) -> Case:
    x = Tensor.of(draw.one_of(*COMMON), draw.rng.integers(0, 20, draw.shape(1, 1)))
    dtype, code = draw.one_of(("int32", 2), ("int64", 4))
    return Case(op, [x], [x.like(), Tensor(dtype)], "UniqueOptions", {"idx_out_type": code})


@generates("REDUCE_WINDOW")
def reduce_window(op: str, draw: Draw) -> Case:
    function = draw.integer(1, 6)
    dtype = "bool" if function > 4 else draw.one_of("float32", "float64", "int8", "int32", "int64")
    x = draw.tensor(dtype, draw.shape(1, 3, empty=0), -2, 2)
    lists = [Tensor.of("int64", [draw.integer(1, 2) for _ in x.shape]) for _ in range(3)]
    inputs = [x, draw.tensor(dtype, []), *(it.constant() for it in lists)]
    return Case(op, inputs, [x.like()], "ReduceWindowOptions", {"reduce_function": function})


@generates("STABLEHLO_GATHER")
def gather_windows(op: str, draw: Draw) -> Case:
    x, leading = draw.tensor("float32", draw.shape(1, 3, empty=0)), draw.shape(1, 2, empty=0)
    rank = len(x.shape)
    sizes = [draw.one_of(1, draw.integer(1, min(n, 3))) for n in x.shape]
    collapsed = [axis for axis, size in enumerate(sizes) if size == 1 and draw.chance()]
    kept = [size for axis, size in enumerate(sizes) if axis not in collapsed]
    offset_dims = sorted(draw.rng.permutation(len(leading + kept))[: len(kept)].tolist())
    result = list(leading)
    for axis, size in zip(offset_dims, kept):
        result.insert(axis, size)
    indexed = draw.rng.permutation(rank)[: draw.integer(1, rank)]
    vector_axis = draw.integer(0, len(leading))
    shape = [*leading[:vector_axis], len(indexed), *leading[vector_axis:]]
    options = {
        "offset_dims": offset_dims,
        "collapsed_slice_dims": collapsed,
        "start_index_map": indexed.tolist(),
        "index_vector_dim": vector_axis,
        "slice_sizes": sizes,
    }
    indices = draw.tensor(index_type(draw), shape, 0, 6)
    return Case(op, [x, indices], [x.like(result)], "StablehloGatherOptions", options)


@generates("EMBEDDING_LOOKUP")
def embedding_lookup(op: str, draw: Draw) -> Case:
    rows, dtype = draw.integer(2, 9), draw.one_of("float32", "int8", "uint8", "int4", "int2")
    ids = draw.tensor("int32", draw.shape(1, 1), 0, rows - 1)
    table = draw.tensor(dtype, [rows, *draw.shape(0, 2, empty=0), 4], -200, 200).constant()
    if dtype != "float32":
        table = table.per_channel([draw.real(0.01, 1) for _ in range(draw.one_of(1, rows))])
    return Case(op, [ids, table], [Tensor("float32")])


@generates("EMBEDDING_LOOKUP")
def blockwise_lookup(op: str, draw: Draw) -> Case:
    rows, blocks = draw.integer(1, 9), draw.integer(1, 4)
    table = draw.tensor(draw.one_of("int4", "int2"), [rows, blocks * draw.one_of(4, 32)], -8, 7)
    scales = draw.tensor("float16", [rows, blocks], 0.01, 1).constant()
    ids = draw.tensor("int32", draw.shape(1, 1), 0, rows - 1)
    output = Tensor(draw.one_of("float32", "float16"))
    return Case(op, [ids, replace(table, block_scales=scales).constant()], [output])


@generates("EMBEDDING_LOOKUP_SPARSE")
def embedding_lookup_sparse(op: str, draw: Draw) -> Case:
    dense, table = draw.shape(2, 3, empty=0), draw.tensor("float32", draw.shape(2, 3, empty=0))
    indices = np.argwhere(draw.rng.random(dense) < 0.4)
    inputs = [
        draw.tensor("int32", [len(indices)], 0, table.shape[0] - 1),
        Tensor.of("int32", indices),
        integers(draw, dense),
        draw.tensor("float32", [len(indices)], 0.1, 2),
        table,
    ]
    options = {"combiner": draw.integer(0, 2)}
    return Case(op, inputs, [table.like()], "EmbeddingLookupSparseOptions", options)


@generates("HASHTABLE_LOOKUP")
def hashtable_lookup(op: str, draw: Draw) -> Case:
    keys = np.unique(draw.rng.integers(-9, 9, 8))
    values = draw.tensor(draw.one_of(*COMMON), [len(keys), *draw.shape(0, 2, empty=0)])
    inputs = [draw.tensor("int32", draw.shape(1, 1), -10, 10), integers(draw, keys), values]
    return Case(op, inputs, [values.like(), Tensor("uint8")])


@generates("LSH_PROJECTION")
def lsh_projection(op: str, draw: Draw) -> Case:
    seeds = draw.tensor("float32", [draw.integer(1, 4), draw.integer(1, 12)])
    x = draw.tensor(draw.one_of(*COMMON), draw.shape(1, 3, empty=0))
    weights = [draw.tensor("float32", x.shape[:1])] if draw.chance() else []
    options = {"type": draw.integer(1, 2)}
    return Case(op, [seeds, x, *weights], [Tensor("int32")], "LSHProjectionOptions", options)


@generates("SKIP_GRAM")
def skip_gram(op: str, draw: Draw) -> Case:
    spaces = (b" ", b"  ", b"\t", b"\n ")
    text = b"".join(b"w%d" % i + draw.one_of(*spaces) for i in range(draw.integer(1, 8)))
    options = {
        "ngram_size": draw.integer(1, 4),
        "max_skip_size": draw.integer(0, 3),
        "include_all_ngrams": draw.chance(),
    }
    inputs = [Tensor.of("string", [draw.one_of(text, text.strip())])]
    return Case(op, inputs, [Tensor("string")], "SkipGramOptions", options)
