"""Writes graphs as a .tflite file, with LiteRT's schema, so that ours is put to the test too."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from graph import ABSENT, Graph, Node
from tensor import Array, Tensor

PACKED_BITS = {"int4": 4, "uint4": 4, "int2": 2}
LAST_BYTE_CODE = 127
# Version 1 loads whatever the types, except for these.
LEAST_VERSIONS = {"BROADCAST_TO": 2}


def table(kind: str, **fields: Any) -> Any:
    built = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        attribute = re.sub(r"_(.)", lambda match: match[1].upper(), name)
        if not hasattr(built, attribute):
            raise AttributeError(f"{kind} has no field {name}")
        setattr(built, attribute, value)
    return built


def stored_bytes(dtype: str, data: Array) -> bytes:
    if dtype == "string":
        offsets = accumulate(map(len, data.flat), initial=4 * (data.size + 2))
        return np.array([data.size, *offsets], np.int32).tobytes() + b"".join(data.flat)
    if dtype in PACKED_BITS:
        column = data.astype(np.int8).reshape(-1, 1).view(np.uint8)
        bits = np.unpackbits(column, axis=1, count=PACKED_BITS[dtype], bitorder="little")
        return np.packbits(bits, bitorder="little").tobytes()
    return data.tobytes()


def options_fields(node: Node) -> dict[str, Any]:
    if node.table is None:
        return {}
    second = hasattr(schema.BuiltinOptions2, node.table)
    union = schema.BuiltinOptions2 if second else schema.BuiltinOptions
    name = "builtin_options_2" if second else "builtin_options"
    return {name: table(node.table, **node.options), f"{name}_type": getattr(union, node.table)}


def compressed(matrix: Array, block: int) -> tuple[Array, Any]:
    """The runs of `block` values that are not all zeros, and the table that places them."""
    runs = matrix.reshape(len(matrix), -1, block)
    kept = runs.astype(bool).any(-1)
    int32 = schema.SparseIndexVector.Int32Vector
    places = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        array_segments_type=int32,
        array_segments=table("Int32Vector", values=[0, *np.cumsum(kept.sum(1)).tolist()]),
        array_indices_type=int32,
        array_indices=table("Int32Vector", values=np.nonzero(kept)[1].tolist()),
    )
    levels = [table("DimensionMetadata", dense_size=len(matrix)), places]
    if block > 1:
        levels.append(table("DimensionMetadata", dense_size=block))
    return runs[kept], table(
        "SparsityParameters",
        traversal_order=list(range(len(levels))),
        block_map=[1] if block > 1 else None,
        dim_metadata=levels,
    )


class Writer:
    def __init__(self) -> None:
        self.buffers = [table("Buffer")]
        self.ops: list[str] = []

    def tensor(self, tensor: Tensor, name: str) -> Any:
        written = table(
            "Tensor",
            name=tensor.name or name,
            type=getattr(schema.TensorType, tensor.dtype.upper()),
            shape=list(tensor.shape),
            has_rank=True,
            is_variable=tensor.role == "variable",
        )
        if len(tensor.scales) > 0:
            written.quantization = table(
                "QuantizationParameters",
                scale=list(tensor.scales),
                zero_point=list(tensor.zero_points),
                quantized_dimension=tensor.axis,
            )
        if tensor.role == "constant" and tensor.data is not None:
            values = tensor.data
            if tensor.sparse_block:
                values, written.sparsity = compressed(values, tensor.sparse_block)
            written.buffer = len(self.buffers)
            data = np.frombuffer(stored_bytes(tensor.dtype, values), np.uint8)
            self.buffers.append(table("Buffer", data=data))
        return written

    def node(self, node: Node) -> Any:
        if node.op not in self.ops:
            self.ops.append(node.op)
        return table(
            "Operator",
            opcode_index=self.ops.index(node.op),
            inputs=node.inputs,
            outputs=node.outputs,
            intermediates=node.intermediates,
            custom_options=node.custom_options and list(node.custom_options),
            **options_fields(node),
        )

    def graph(self, graph: Graph) -> Any:
        tensors = [self.tensor(tensor, f"t{index}") for index, tensor in enumerate(graph.tensors)]
        for tensor, written in zip(graph.tensors, tensors):
            if tensor.block_scales:
                size = tensor.shape[-1] // tensor.block_scales.shape[-1]
                blocks = {"scales": len(tensors), "zero_points": ABSENT, "block_size": size}
                written.quantization = table(
                    "QuantizationParameters",
                    details_type=schema.QuantizationDetails.BlockwiseQuantization,
                    details=table("BlockwiseQuantization", **blocks),
                )
                tensors.append(self.tensor(tensor.block_scales, "scales"))
        nodes = [self.node(node) for node in graph.nodes]
        ends = {"inputs": graph.inputs, "outputs": graph.outputs}
        return table("SubGraph", tensors=tensors, operators=nodes, **ends)


def operator_code(op: str) -> Any:
    code = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
    return table(
        "OperatorCode",
        builtin_code=code,
        deprecated_builtin_code=min(code, LAST_BYTE_CODE),
        custom_code=op if code == schema.BuiltinOperator.CUSTOM else None,
        version=LEAST_VERSIONS.get(op, 1),
    )


def model_file(graphs: Sequence[Graph]) -> bytes:
    writer = Writer()
    subgraphs = [writer.graph(graph) for graph in graphs]
    codes = [operator_code(op) for op in writer.ops]
    model = table(
        "Model", version=3, operator_codes=codes, subgraphs=subgraphs, buffers=writer.buffers
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
