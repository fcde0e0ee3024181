"""Random shapes, tensors and choices."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from tensor import Tensor

T = TypeVar("T")

QUANTIZED = ("int8", "uint8", "int16")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")
FLOATS = ("float32", "float16", "bfloat16", "float64")


class Draw:
    def __init__(self, seed: Sequence[int]) -> None:
        self.rng = np.random.default_rng(seed)

    def integer(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self.rng.integers(low, high, endpoint=True))

    def real(self, low: float, high: float) -> float:
        return float(np.float32(self.rng.uniform(low, high)))

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def one_of(self, *choices: T) -> T:
        return choices[self.integer(0, len(choices) - 1)]

    def shape(self, min_rank: int = 0, max_rank: int = 5, empty: float = 0.05) -> list[int]:
        """A small shape. `empty` is the chance that one dimension is 0."""
        rank = self.integer(min_rank, max_rank)
        dims = [self.integer(1, 5 if rank < 6 else 3) for _ in range(rank)]
        if dims and self.chance(0.3):
            dims[self.integer(0, rank - 1)] = self.integer(6, 300 if rank < 3 else 20)
        if dims and self.chance(empty):
            dims[self.integer(0, rank - 1)] = 0
        return dims

    def narrowed(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to `shape`."""
        if self.chance():
            return list(shape)
        return [1 if self.chance(0.4) else n for n in shape[self.integer(0, len(shape)) :]]

    def tensor(self, dtype: str, shape: Sequence[int], low: float = -4, high: float = 4) -> Tensor:
        """Values in [low, high], as far as the type reaches. It has no scale."""
        if dtype == "bool":
            return Tensor.of(dtype, self.rng.random(shape) < 0.5)
        if dtype == "string":
            words = np.array([b"", b"a", b"ab", b"flat run", "\u00e9".encode()], dtype=object)
            return Tensor.of(dtype, words[self.rng.integers(0, len(words), shape)])
        if "int" in dtype:
            least, greatest = integer_range(dtype)
            first, last = int(max(low, least)), int(min(high, greatest))
            wide = np.uint64 if dtype == "uint64" else np.int64
            return Tensor.of(dtype, self.rng.integers(first, last, shape, wide, endpoint=True))
        values = self.rng.uniform(low, high, shape)
        if "complex" in dtype:
            return Tensor.of(dtype, values + 1j * self.rng.uniform(low, high, shape))
        return Tensor.of(dtype, values)

    def quantized(self, dtype: str, shape: Sequence[int] = (), reach: float = 4) -> Tensor:
        """Any values of the type, on a scale that spans about [-reach, reach]."""
        least, greatest = integer_range(dtype)
        middle, steps = (least + greatest + 1) // 2, greatest - least
        offset = self.integer(-40, 40) if dtype in ("int8", "uint8") else 0
        scale = self.real(reach / steps, 3 * reach / steps)
        return self.tensor(dtype, shape, least, greatest).quantized(scale, middle + offset)

    def maybe_constant(self, tensor: Tensor) -> Tensor:
        return tensor.constant() if self.chance() else tensor


def integer_range(dtype: str) -> tuple[int, int]:
    count = 1 << int(dtype.partition("int")[2])
    return (0, count - 1) if dtype.startswith("u") else (-count // 2, count // 2 - 1)
