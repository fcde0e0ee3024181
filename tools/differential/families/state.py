"""Variables, hash tables and random streams, each in the least graph that shows what it does."""

import numpy as np
from ai_edge_litert.schema_py_generated import TensorType
from case import Case, generates
from draw import Draw
from graph import Graph, Node
from tensor import Tensor

DRAWS = 1 << 14


def initialised_by_subgraph() -> Graph:
    return Graph(nodes=[Node("CALL_ONCE", [], [], "CallOnceOptions", {"init_subgraph_index": 1})])


@generates("VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE")
def accumulator(op: str, draw: Draw) -> Case:
    dtype, shape = draw.one_of("float32", "int32", "int64"), draw.shape(empty=0)
    names = {"container": draw.one_of("", "box"), "shared_name": "total"}
    start, main = Graph(), initialised_by_subgraph()
    first, later = (
        graph.apply("VAR_HANDLE", [], Tensor("resource"), "VarHandleOptions", **names)
        for graph in (start, main)
    )
    value = draw.tensor(dtype, shape)
    start.nodes.append(Node("ASSIGN_VARIABLE", [first, start.add(value.constant())], []))
    before = main.apply("READ_VARIABLE", [later], value)
    after = main.apply("ADD", [before, main.operand(draw.tensor(dtype, shape))], value)
    main.nodes.append(Node("ASSIGN_VARIABLE", [later, after], []))
    main.outputs = [before, main.apply("READ_VARIABLE", [later], value)]
    return Case.around(op, main, subgraphs=[start], runs=3)


@generates("HASHTABLE", "HASHTABLE_IMPORT", "HASHTABLE_FIND", "HASHTABLE_SIZE")
def table(op: str, draw: Draw) -> Case:
    key, value = draw.one_of(("int64", "string"), ("string", "int64"))
    types = {"key_dtype": key, "value_dtype": value}
    options = {name: getattr(TensorType, dtype.upper()) for name, dtype in types.items()}
    options["table_id"] = draw.integer(0, 9)
    start, main = Graph(), initialised_by_subgraph()
    first, later = (
        graph.apply("HASHTABLE", [], Tensor("resource", [1]), "HashtableOptions", **options)
        for graph in (start, main)
    )
    shape = [draw.integer(1, 6)]
    entries = [start.add(draw.tensor(dtype, shape).constant()) for dtype in (key, value)]
    start.nodes.append(Node("HASHTABLE_IMPORT", [first, *entries], []))
    wanted = main.operand(draw.tensor(key, draw.shape(1, 3, empty=0)))
    default = main.add(draw.tensor(value, [1]).constant())
    main.outputs = [
        main.apply("HASHTABLE_FIND", [later, wanted, default], Tensor(value)),
        main.apply("HASHTABLE_SIZE", [later], Tensor("int64", [1])),
    ]
    return Case.around(op, main, subgraphs=[start], runs=2)


@generates("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL")
def moments(op: str, draw: Draw) -> Case:
    """The bits are not LiteRT's, so this compares the mean and the mean square of many draws."""
    graph, real = Graph(), Tensor("float32")
    seeds = {"seed": draw.integer(0, 99), "seed2": draw.integer(0, 99)}
    if op == "MULTINOMIAL":
        logits = graph.operand(draw.tensor("float32", [2, draw.integer(1, 3)], -2, 2))
        count = graph.add(Tensor.of("int32", DRAWS).constant())
        classes = Tensor(draw.one_of("int32", "int64"))
        drawn = graph.apply(op, [logits, count], classes, "RandomOptions", **seeds)
        drawn = graph.apply("CAST", [drawn], real)
    else:
        shape = graph.operand(Tensor.of("int32", [2, DRAWS]))
        drawn = graph.apply(op, [shape], real, "RandomOptions", **seeds)
    axis = graph.add(Tensor.of("int32", [1]).constant())
    powers = (drawn, graph.apply("SQUARE", [drawn], real))
    graph.outputs = [graph.apply("MEAN", [it, axis], real, "ReducerOptions") for it in powers]
    return Case.around(op, graph, tolerance=6 / np.sqrt(DRAWS))
