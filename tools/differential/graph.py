"""A subgraph of a model. Tensors are named by their indices."""

from dataclasses import dataclass, field
from typing import Any

from tensor import Tensor

ABSENT = -1


@dataclass
class Node:
    """`op` is a builtin operator's name, or else a custom one's.

    `table` names the options, as in schema/options.fbs, and `options` holds their fields.
    """

    op: str
    inputs: list[int]
    outputs: list[int]
    table: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    intermediates: list[int] = field(default_factory=list)


@dataclass
class Graph:
    tensors: list[Tensor] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)

    def add(self, tensor: Tensor) -> int:
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def operand(self, tensor: Tensor | None) -> int:
        """Adds a tensor that a node reads. If it is fed, it becomes an input of the graph."""
        if tensor is None:
            return ABSENT
        if tensor.role == "fed":
            self.inputs.append(len(self.tensors))
        return self.add(tensor)

    def apply(
        self, op: str, inputs: list[int], output: Tensor, table: str | None = None, **options: Any
    ) -> int:
        """Adds a node with one output, of the type and shape of `output`."""
        result = self.add(output.like(output.shape))
        self.nodes.append(Node(op, inputs, [result], table, options))
        return result
