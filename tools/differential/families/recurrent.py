"""RNN, SVDF and LSTM, each over several runs."""

from dataclasses import dataclass
from typing import Any

from case import Case, generates
from draw import Draw
from tensor import Tensor

RUNS = 3
NONE, RELU, RELU6, TANH = 0, 1, 3, 4


@dataclass
class Weights:
    """Draws the parameters of one operator, in float32 or as dynamic-range bytes."""

    draw: Draw
    hybrid: bool

    def matrix(self, *shape: int) -> Tensor:
        reach = 1 / max(shape[-1], 4) ** 0.5
        if self.hybrid:
            return self.draw.tensor("int8", shape, -127, 127).quantized(reach / 127).constant()
        return self.draw.tensor("float32", shape, -reach, reach).constant()

    def vector(self, size: int) -> Tensor:
        return self.draw.tensor("float32", [size], -1, 1).constant()

    def case(self, op: str, inputs: list[Any], outputs: int, table: str, **options: Any) -> Case:
        options["asymmetric_quantize_inputs"] = self.draw.chance()
        results = [Tensor("float32")] * outputs
        # LiteRT rounds what it multiplies by bytes to 8 bits, and flatrun to 16.
        tolerance = 0.05 if self.hybrid else 2e-5
        return Case(op, inputs, results, table, options, runs=RUNS, tolerance=tolerance)


def state(*shape: int) -> Tensor:
    return Tensor("float32", shape).variable()


def draw_sequence(draw: Draw, op: str, batch: int) -> tuple[list[int], dict[str, Any]]:
    """The leading dimensions of the input, and the options that go with them."""
    if "SEQUENCE" not in op:
        return [batch], {}
    steps, options = draw.integer(1, 4), {"time_major": draw.chance()}
    if "BIDIRECTIONAL" in op:
        options["merge_outputs"] = draw.chance()
    return [steps, batch] if options["time_major"] else [batch, steps], options


@generates("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN")
def rnn(op: str, draw: Draw) -> Case:
    weights, batch, width = Weights(draw, draw.chance()), draw.integer(1, 3), draw.integer(1, 20)
    outer, options = draw_sequence(draw, op, batch)
    options["fused_activation_function"] = draw.integer(NONE, TANH)
    # LiteRT repeats a dynamic-range, time-major sequence once for each of its steps.
    weights.hybrid &= not ("BIDIRECTIONAL" in op and options["time_major"])
    inputs: list[Tensor | None] = [draw.tensor("float32", [*outer, width], -1, 1)]
    sizes = [draw.integer(1, 20) for _ in range(2 if "BIDIRECTIONAL" in op else 1)]
    for units in sizes:
        inputs += [weights.matrix(units, width), weights.matrix(units, units)]
        inputs += [weights.vector(units), state(batch, units)]
    if len(sizes) == 1:
        table = "RNNOptions" if op == "RNN" else "SequenceRNNOptions"
        return weights.case(op, inputs, 1, table, **options)
    aux = draw.one_of(None, draw.tensor("float32", [*outer, width], -1, 1))
    # Unless it is time-major, LiteRT feeds the backward cell from the wrong input.
    weighted = aux and (draw.chance() or not options["time_major"])
    inputs += [aux, *(weights.matrix(units, width) if weighted else None for units in sizes)]
    outputs = 1 if options["merge_outputs"] else 2
    return weights.case(op, inputs, outputs, "BidirectionalSequenceRNNOptions", **options)


@generates("SVDF")
def svdf(op: str, draw: Draw) -> Case:
    weights, batch, width = Weights(draw, draw.chance()), draw.integer(1, 3), draw.integer(1, 20)
    rank, units, memory = draw.integer(1, 3), draw.integer(1, 9), draw.integer(1, 6)
    inputs = [
        draw.tensor("float32", [batch, width], -1, 1),
        weights.matrix(rank * units, width),
        weights.matrix(rank * units, memory),
        draw.one_of(weights.vector(units), None),
        state(batch, rank * units * memory),
    ]
    activation = draw.integer(NONE, TANH)
    return weights.case(
        op, inputs, 1, "SVDFOptions", rank=rank, fused_activation_function=activation
    )


@dataclass
class LstmCell:
    weights: Weights
    cells: int
    coupled: bool  # It has no input gate.
    projected: int  # The width of the projection, or 0.

    def gates(self, *shape: int) -> list[Tensor | None]:
        """One tensor for each gate: a matrix, or a float vector."""
        make = self.weights.matrix if len(shape) == 2 else self.weights.vector
        return [None if self.coupled and gate == 0 else make(*shape) for gate in range(4)]

    def parameters(self, width: int) -> list[Tensor | None]:
        draw, cells, outputs = self.weights.draw, self.cells, self.projected or self.cells
        peepholes = [
            None if self.coupled and i == 0 else self.weights.matrix(cells) for i in range(3)
        ]
        projection = [
            self.weights.matrix(outputs, cells),
            draw.one_of(self.weights.vector(outputs), None),
        ]
        return [
            *self.gates(cells, width),
            *self.gates(cells, outputs),
            *(peepholes if draw.chance() else [None] * 3),
            *self.gates(cells),
            *(projection if self.projected else [None] * 2),
        ]

    def states(self, batch: int) -> list[Tensor | None]:
        return [state(batch, self.projected or self.cells), state(batch, self.cells)]


@generates("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: str, draw: Draw) -> Case:
    weights, batch = Weights(draw, draw.chance()), draw.integer(1, 3)
    width = draw.one_of(draw.integer(1, 20), 530)
    outer, options = draw_sequence(draw, op, batch)
    options["fused_activation_function"] = draw.one_of(TANH, TANH, RELU, RELU6)
    options |= {"cell_clip": draw.one_of(0, 0.5), "proj_clip": draw.one_of(0, 0.25)}
    cell = LstmCell(weights, draw.integer(4, 20), draw.chance(), draw.one_of(0, draw.integer(1, 9)))
    inputs = [draw.tensor("float32", [*outer, width], -1, 1), *cell.parameters(width)]
    if "BIDIRECTIONAL" not in op:
        inputs += cell.states(batch) + draw.one_of([], [None] * 4, cell.gates(cell.cells))
        table = "LSTMOptions" if op == "LSTM" else "UnidirectionalSequenceLSTMOptions"
        return weights.case(op, inputs, 1, table, **options)
    aux = draw.one_of(None, draw.tensor("float32", [*outer, width], -1, 1))
    inputs += [*cell.parameters(width), *cell.states(batch), *cell.states(batch), aux]
    weighted = aux and draw.chance()
    inputs += (
        cell.gates(cell.cells, width) + cell.gates(cell.cells, width) if weighted else [None] * 8
    )
    # LiteRT steps through a batch-major state by the width of the merged output.
    options["merge_outputs"] &= options["time_major"] or batch == 1
    outputs = 1 if options["merge_outputs"] else 2
    return weights.case(op, inputs, outputs, "BidirectionalSequenceLSTMOptions", **options)
