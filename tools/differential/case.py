"""What a generator returns: one operator, its operands, and how far two runtimes may differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from draw import Draw
from graph import Graph, Node
from tensor import Tensor


@dataclass(frozen=True)
class Case:
    """The fields of a `Node`, with tensors in place of indices. `None` is an absent input."""

    op: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    table: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    intermediates: Sequence[Tensor] = ()
    subgraphs: Sequence[Graph] = ()  # They are numbered from 1.
    main: Graph | None = None  # For an operator that shows nothing without others around it.
    runs: int = 1  # More than one shows how state carries over.
    # Floats may differ by tolerance * (1 + |expected|), and quantised values by `steps`.
    tolerance: float = 1e-5
    steps: int = 1

    @staticmethod
    def around(op: str, main: Graph, **fields: Any) -> "Case":
        inputs, outputs = ([main.tensors[i] for i in ends] for ends in (main.inputs, main.outputs))
        return Case(op, inputs, outputs, main=main, **fields)

    def graphs(self) -> list[Graph]:
        if self.main:
            return [self.main, *self.subgraphs]
        graph = Graph()
        inputs = [graph.operand(tensor) for tensor in self.inputs]
        graph.outputs = [graph.add(tensor) for tensor in self.outputs]
        node = Node(self.op, inputs, graph.outputs, self.table, self.options, self.custom_options)
        node.intermediates = [graph.add(tensor) for tensor in self.intermediates]
        graph.nodes.append(node)
        return [graph, *self.subgraphs]

    def fed(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if tensor and tensor.role == "fed"]

    def __str__(self) -> str:
        inputs, outputs = (", ".join(map(str, side)) for side in (self.inputs, self.outputs))
        return f"{inputs} -> {outputs} {self.options or ''}"


Generator = Callable[[str, Draw], Case]
GENERATORS: dict[str, list[Generator]] = {}


def generates(*ops: str) -> Callable[[Generator], Generator]:
    """Registers a function that draws a case for any of these operators."""

    def register(generator: Generator) -> Generator:
        for op in ops:
            GENERATORS.setdefault(op, []).append(generator)
        return generator

    return register
