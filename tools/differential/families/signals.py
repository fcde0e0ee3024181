"""Fourier transforms, audio features and random bits."""

import math

from case import Case, generates
from draw import Draw
from flatbuffers import flexbuffers
from tensor import Tensor


@generates("RFFT2D")
def rfft2d(op: str, draw: Draw) -> Case:
    x = draw.tensor("float32", draw.shape(2, 4, empty=0))
    lengths = Tensor.of("int32", [2 ** draw.integer(0, 4), 2 ** draw.integer(1, 8)])
    return Case(op, [x, draw.maybe_constant(lengths)], [Tensor("complex64")], tolerance=1e-4)


@generates("AudioSpectrogram")
def spectrogram(op: str, draw: Draw) -> Case:
    audio = draw.tensor("float32", [draw.integer(1, 900), draw.integer(1, 3)], -1, 1)
    options = {
        "window_size": draw.integer(2, draw.one_of(9, 400)),
        "stride": draw.integer(1, 300),
        "magnitude_squared": draw.chance(),
    }
    return Case(op, [audio], [audio.like()], custom_options=bytes(flexbuffers.Dumps(options)))


@generates("Mfcc")
def mfcc(op: str, draw: Draw) -> Case:
    shape = [draw.integer(1, 2), draw.integer(1, 5), 2 ** draw.integer(3, 9) + 1]
    powers = draw.tensor("float32", shape, 0, draw.one_of(0, 1e-6, 1, 1e4))
    rate, bands = draw.one_of(8000, 16000, 22050, 44100), draw.integer(1, 64)
    options = {
        "lower_frequency_limit": draw.integer(0, 400),
        "upper_frequency_limit": draw.one_of(rate // 2, draw.integer(1000, rate // 2)),
        "filterbank_channel_count": bands,
        "dct_coefficient_count": draw.integer(1, bands),
    }
    inputs = [powers, draw.maybe_constant(Tensor.of("int32", [rate]))]
    custom = bytes(flexbuffers.Dumps(options))
    return Case(op, inputs, [powers.like()], custom_options=custom, tolerance=1e-4)


@generates("STABLEHLO_RNG_BIT_GENERATOR")
def random_bits(op: str, draw: Draw) -> Case:
    algorithm = draw.integer(0, 2)
    words = 2 if algorithm == 2 else draw.integer(2, 3)
    state = draw.tensor("uint64", [words], 0, math.inf)
    if draw.chance(0.3):
        state = Tensor.of("uint64", [2**64 - draw.integer(1, 9)] * words)
    bits = Tensor(draw.one_of("int32", "uint32", "int64", "uint64"), draw.shape(1, empty=0))
    table = "StablehloRngBitGeneratorOptions"
    return Case(op, [state], [state.like([words]), bits], table, {"algorithm": algorithm})
