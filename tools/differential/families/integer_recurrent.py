"""LSTM and SVDF with integer signals, on the scales that the converter gives them."""

from case import Case, generates
from draw import Draw
from tensor import Tensor

RUNS = 3
RELU, TANH = 1, 4


def weights(draw: Draw, dtype: str, *shape: int) -> Tensor:
    greatest = 127 if dtype == "int8" else 32767
    scale = draw.real(0.5, 1) / greatest / max(shape[-1], 4) ** 0.5
    return draw.tensor(dtype, shape, -greatest, greatest).quantized(scale).constant()


def bias(draw: Draw, size: int, scale: float) -> Tensor:
    return draw.tensor("int32", [size], -0.5 / scale, 0.5 / scale).quantized(scale).constant()


@generates("SVDF")
def svdf(op: str, draw: Draw) -> Case:
    batch, width, rank, units, memory = (draw.integer(1, most) for most in (3, 20, 3, 9, 6))
    x, time = (
        draw.quantized("int8", [batch, width], 1),
        weights(draw, "int16", rank * units, memory),
    )
    state = Tensor("int16", [batch, rank * units * memory]).quantized(2**-12).variable()
    offsets = bias(draw, units, state.scales[0] * time.scales[0])
    inputs = [x, weights(draw, "int8", rank * units, width), time, offsets, state]
    # LiteRT demands RELU here but does not apply it, so the output has no room below 0.
    output = Tensor("int8").quantized(draw.real(0.005, 0.02), -128)
    options = {"rank": rank, "fused_activation_function": RELU}
    return Case(op, inputs, [output], "SVDFOptions", options, runs=RUNS)


@generates("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: str, draw: Draw) -> Case:
    """The 8x8_16 form; or 8x8_8, which has a projection and layer norm but no input gate."""
    batch, width, cells = draw.integer(1, 3), draw.integer(1, 20), draw.integer(4, 20)
    narrow = op == "LSTM" and draw.chance(0.3)
    projected = draw.integer(1, 9) if narrow or draw.chance() else 0
    normalized = narrow or draw.chance()
    outputs, first_gate = projected or cells, 1 if narrow else draw.integer(0, 1)
    options = {"fused_activation_function": TANH, "cell_clip": draw.one_of(0, 0.5)}
    outer = [batch]
    if op != "LSTM":
        options["time_major"] = draw.chance()
        outer.insert(0 if options["time_major"] else 1, draw.integer(1, 4))
    x, output = draw.quantized("int8", [*outer, width], 1), draw.quantized("int8", reach=1).like()
    hidden = draw.quantized("int8", reach=1).like([0]) if projected else output.like([0])
    hidden = hidden.quantized(2**-15) if narrow else hidden

    def gates(dtype: str, *shape: int) -> list[Tensor | None]:
        return [None if gate < first_gate else weights(draw, dtype, *shape) for gate in range(4)]

    matrices, norms = gates("int8", cells, width), gates("int16", cells)
    factors, unit = (norms, 2**-10) if normalized else (matrices, x.scales[0])
    projection = weights(draw, "int8", outputs, cells)
    projection_bias = bias(draw, outputs, projection.scales[0] * hidden.scales[0])
    peepholes = gates("int16", cells)
    inputs = [
        x,
        *matrices,
        *gates("int8", cells, outputs),
        *(peepholes[:3] if not narrow and draw.chance() else [None] * 3),
        *(factor and bias(draw, cells, factor.scales[0] * unit) for factor in factors),
        *([projection, projection_bias] if projected else [None] * 2),
        output.like([batch, outputs]).variable(),
        Tensor("int16", [batch, cells]).quantized(2**-15 if narrow else 2**-11).variable(),
        *(norms if normalized else [None] * 4),
    ]
    scales = [Tensor("int16", [0]).quantized(2**-12)] * 4 + [hidden]
    scales = [Tensor("int8", [0]).quantized(2**-6)] * 12 if narrow else scales
    table = "LSTMOptions" if op == "LSTM" else "UnidirectionalSequenceLSTMOptions"
    # One step's rounding feeds the next.
    return Case(op, inputs, [output], table, options, intermediates=scales, runs=RUNS, steps=3)
