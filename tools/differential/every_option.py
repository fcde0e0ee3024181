"""Writes tests/kernels/common/every_option.tflite, with LiteRT's schema.

It has a node for each field of each builtin operator's options, in which that field alone is set.
The node's output is named for what a reader must find: "PACK PackOptions axis=3".
"""

import re
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from graph import Graph, Node
from model_file import model_file
from tensor import Tensor

FIXTURE = Path(__file__).parents[2] / "tests/kernels/common/every_option.tflite"
# Where the table is not named after the operator.
TABLES = {
    r".*POOL_2D": "Pool2D",
    r"MEAN|SUM|REDUCE_(PROD|MAX|MIN|ANY|ALL)": "Reducer",
    r"MAXIMUM|MINIMUM": "MaximumMinimum",
    r"RANDOM_.*|MULTINOMIAL": "Random",
    r"L2_NORMALIZATION": "L2Norm",
    r"UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
    r"CONV_3D_TRANSPOSE": "Conv3D",
}
INVALID_IN_FILES = {"DELEGATE"}
# flatrun refuses a node that has one of these.
REFUSED = {"quant_spec"}


def table_of(op: str) -> str | None:
    stem = next((name for ops, name in TABLES.items() if re.fullmatch(ops, op)), op)
    names = {name.lower(): name for name in dir(schema)}
    return names.get(f"{stem.replace('_', '')}options".lower())


def defaults_of(table: str) -> dict[str, Any]:
    fields = vars(getattr(schema, f"{table}T")()).items()
    named = {re.sub("[A-Z]", r"_\g<0>", name).lower(): value for name, value in fields}
    return {name: value for name, value in named.items() if name not in REFUSED}


def changed(table: str, field: str, default: Any) -> Any:
    if default is None:
        is_list = hasattr(getattr(schema, table), f"{field.title().replace('_', '')}Length")
        return [1, 0, 1] if is_list else "text"
    return not default if isinstance(default, bool) else default + type(default)(3.5)


def describe(fields: dict[str, Any]) -> list[str]:
    """Those that are not zero, by name."""

    def text(value: Any) -> str:
        if isinstance(value, list):
            return "".join(f"{item};" for item in value)
        return value if isinstance(value, str) else f"{value:g}"

    return [f"{name}={text(value)}" for name, value in sorted(fields.items()) if value]


def main() -> None:
    graph = Graph()
    for op in vars(schema.BuiltinOperator):
        if not op.isupper() or op in INVALID_IN_FILES:
            continue
        table = table_of(op)
        if table is None:
            graph.apply(op, [], Tensor("bool", name=op))
            continue
        defaults = defaults_of(table)
        changes = [{name: changed(table, name, value)} for name, value in defaults.items()]
        for change in changes or [{}]:
            name = " ".join([op, table, *describe(defaults | change)])
            output = graph.add(Tensor("bool", name=name))
            graph.nodes.append(Node(op, [], [output], table, change))
    FIXTURE.write_bytes(model_file([graph]))


if __name__ == "__main__":
    main()
