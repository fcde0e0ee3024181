"""Operators that run other subgraphs."""

from case import Case, generates
from draw import Draw
from flatbuffers import flexbuffers
from graph import Graph
from tensor import Tensor

HLO_COMBINERS = ("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM")


def draw_values(draw: Draw) -> list[Tensor]:
    dtype, shape = draw.one_of("float32", "int32", "int64"), draw.shape(1, 3, empty=0)
    return [draw.tensor(dtype, shape, -2, 2) for _ in range(2)]


def function_of(op: str, x: Tensor, y: Tensor) -> Graph:
    graph = Graph()
    graph.outputs = [graph.apply(op, [graph.operand(x), graph.operand(y)], x)]
    return graph


def draw_branches(draw: Draw, values: list[Tensor], count: int) -> list[Graph]:
    ops = draw.rng.permutation(["ADD", "SUB", "MUL", "MAXIMUM"])
    return [function_of(str(op), *values) for op in ops[:count]]


@generates("IF", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE")
def call(op: str, draw: Draw) -> Case:
    values = draw_values(draw)
    outputs, branches = [values[0].like(values[0].shape)], draw_branches(draw, values, 3)
    first, second, third = (int(index) for index in draw.rng.permutation([1, 2, 3]))
    if op == "IF":
        inputs = [draw.tensor("bool", draw.one_of([], [1])), *values]
        ways = {"then_subgraph_index": first, "else_subgraph_index": second}
        return Case(op, inputs, outputs, "IfOptions", ways, subgraphs=branches)
    if op == "STABLEHLO_CASE":
        inputs = [draw.tensor("int32", [], -1, 3), *values]
        listed = {"branch_subgraph_indices": [first, second, third]}
        return Case(op, inputs, outputs, "StablehloCaseOptions", listed, subgraphs=branches)
    named = {
        "name": "example.any",
        "decomposition_subgraph_index": first,
        "composite_attributes": list(flexbuffers.Dumps({})),
    }
    return Case(op, values, outputs, "StableHLOCompositeOptions", named, subgraphs=branches)


@generates("WHILE")
def loop(op: str, draw: Draw) -> Case:
    """Counts up to a limit, while a tensor grows or is combined with another."""
    count, (x, y) = Tensor.of("int32", 0), draw_values(draw)
    condition, body = Graph(), Graph()
    turn, _, _ = (condition.operand(value) for value in (count, x, y))
    limit = condition.add(Tensor.of("int32", draw.integer(0, 4)).constant())
    condition.outputs = [condition.apply("LESS", [turn, limit], Tensor("bool"))]

    turn, total, term = (body.operand(value) for value in (count, x, y))
    one = body.add(Tensor.of("int32", 1).constant())
    if draw.chance():
        changed = body.apply("CONCATENATION", [total, term], x, "ConcatenationOptions")
    else:
        changed = body.apply(draw.one_of("ADD", "SUB", "MUL"), [total, term], x)
    body.outputs = [body.apply("ADD", [turn, one], count), changed, term]

    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    outputs = [value.like(value.shape) for value in (count, x, y)]
    return Case(op, [count, x, y], outputs, "WhileOptions", options, subgraphs=[condition, body])


def draw_combiner(draw: Draw, x: Tensor) -> Graph:
    return function_of(draw.one_of(*HLO_COMBINERS), x.like(), x.like())


@generates("STABLEHLO_REDUCE_WINDOW")
def reduce_window(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "float64", "int8", "int16", "int32", "int64")
    x = draw.tensor(dtype, [draw.integer(3, 7) for _ in range(draw.integer(1, 3))], -2, 2)
    lists = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    options = {name: [draw.integer(1, 2) for _ in x.shape] for name in lists} | {
        "padding": [edge for _ in x.shape for edge in (draw.integer(-1, 2), draw.integer(1, 2))],
        "body_subgraph_index": 1,
    }
    inputs, body = [x, draw.tensor(dtype, [], -2, 2)], draw_combiner(draw, x)
    return Case(op, inputs, [x.like()], "StablehloReduceWindowOptions", options, subgraphs=[body])


@generates("STABLEHLO_SCATTER")
def scatter(op: str, draw: Draw) -> Case:
    dtype = draw.one_of("float32", "float64", "int8", "uint16", "int32", "int64", "uint64")
    x, count = draw.tensor(dtype, draw.shape(1, 3, empty=0), -2, 2), draw.integer(1, 5)
    depth = draw.integer(1, len(x.shape))
    window = [draw.integer(1, size) for size in x.shape[depth:]]
    options = {
        "update_window_dims": list(range(1, len(window) + 1)),
        "inserted_window_dims": list(range(depth)),
        "scatter_dims_to_operand_dims": draw.rng.permutation(depth).tolist(),
        "index_vector_dim": 1,
        "update_computation_subgraph_index": 1,
    }
    indices = draw.tensor(draw.one_of("int32", "int64"), [count, depth], 0, 3)
    inputs, body = [x, indices, draw.tensor(dtype, [count, *window], -2, 2)], draw_combiner(draw, x)
    return Case(op, inputs, [x.like(x.shape)], "StablehloScatterOptions", options, subgraphs=[body])
