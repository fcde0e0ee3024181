"""Writes a case as a .tflite file, with LiteRT's schema, so that ours is put to the test too."""

import re
from itertools import accumulate
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from case import Array, Case, Tensor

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


def options_fields(case: Case) -> dict[str, Any]:
    if case.table is None:
        return {}
    second = hasattr(schema.BuiltinOptions2, case.table)
    union = schema.BuiltinOptions2 if second else schema.BuiltinOptions
    name = "builtin_options_2" if second else "builtin_options"
    return {name: table(case.table, **case.options), f"{name}_type": getattr(union, case.table)}


def model_file(case: Case) -> bytes:
    tensors: list[Any] = []
    buffers = [table("Buffer")]

    def add(tensor: Tensor | None) -> int:
        if tensor is None:
            return -1
        written = table(
            "Tensor",
            name=f"t{len(tensors)}",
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
            written.buffer = len(buffers)
            data = np.frombuffer(stored_bytes(tensor.dtype, tensor.data), np.uint8)
            buffers.append(table("Buffer", data=data))
        tensors.append(written)
        return len(tensors) - 1

    inputs, outputs = list(map(add, case.inputs)), list(map(add, case.outputs))
    operator = table(
        "Operator",
        inputs=inputs,
        outputs=outputs,
        intermediates=list(map(add, case.intermediates)),
        custom_options=case.custom_options and list(case.custom_options),
        **options_fields(case),
    )
    code = getattr(schema.BuiltinOperator, case.op, schema.BuiltinOperator.CUSTOM)
    operator_code = table(
        "OperatorCode",
        builtin_code=code,
        deprecated_builtin_code=min(code, LAST_BYTE_CODE),
        custom_code=case.op if code == schema.BuiltinOperator.CUSTOM else None,
        version=LEAST_VERSIONS.get(case.op, 1),
    )
    fed = [index for index, tensor in zip(inputs, case.inputs) if tensor and tensor.role == "fed"]
    graph = table("SubGraph", tensors=tensors, inputs=fed, outputs=outputs, operators=[operator])
    model = table(
        "Model", version=3, operator_codes=[operator_code], subgraphs=[graph], buffers=buffers
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
