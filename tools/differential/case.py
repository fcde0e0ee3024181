"""What a generator returns: one operator, its operands, and how far two runtimes may differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import ml_dtypes  # noqa: F401  (It teaches NumPy "bfloat16", "int4", "uint4" and "int2".)
import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from draw import Draw

Array = NDArray[Any]


@dataclass(frozen=True)
class Tensor:
    """`dtype` is flatrun's name for a type. The shape of an output is only a hint."""

    dtype: str
    shape: Sequence[int] = ()
    data: Array | None = None
    scales: Sequence[float] = ()
    zero_points: Sequence[int] = ()
    axis: int = 0
    role: Literal["fed", "constant", "variable"] = "fed"

    @staticmethod
    def of(dtype: str, values: ArrayLike) -> "Tensor":
        data = np.array(values, dtype=object if dtype == "string" else dtype)
        return Tensor(dtype, data.shape, data)

    def constant(self) -> "Tensor":
        return replace(self, role="constant")

    def variable(self) -> "Tensor":
        return replace(self, role="variable", data=None)

    def quantized(self, scale: float, zero_point: int = 0) -> "Tensor":
        return replace(self, scales=[scale], zero_points=[zero_point])

    def per_channel(self, scales: Sequence[float], axis: int = 0) -> "Tensor":
        return replace(self, scales=scales, zero_points=[0] * len(scales), axis=axis)

    def like(self, shape: Sequence[int] = ()) -> "Tensor":
        """An output of the same type and quantisation."""
        return replace(self, shape=shape, data=None, role="fed")

    def __str__(self) -> str:
        text = f"{self.dtype}{[int(n) for n in self.shape]}"
        if len(self.scales) == 1:
            text += f"({self.scales[0]:.3g}, {self.zero_points[0]})"
        if self.data is not None and 0 < self.data.size <= 4:
            text += f"={self.data.tolist()}"
        return text


@dataclass(frozen=True)
class Case:
    """`op` is a builtin operator's name, or else a custom one's. `None` is an absent input.

    `table` names the options, as in schema/options.fbs, and `options` holds their fields.
    """

    op: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    table: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    intermediates: Sequence[Tensor] = ()
    runs: int = 1  # More than one shows how state carries over.
    # Floats may differ by tolerance * (1 + |expected|), and quantised values by `steps`.
    tolerance: float = 1e-5
    steps: int = 1

    def fed(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if tensor and tensor.role == "fed"]

    def __str__(self) -> str:
        inputs, outputs = (", ".join(map(str, side)) for side in (self.inputs, self.outputs))
        return f"{inputs} -> {outputs} {self.options or ''}"


Generator = Callable[[str, "Draw"], Case]
GENERATORS: dict[str, list[Generator]] = {}


def generates(*ops: str) -> Callable[[Generator], Generator]:
    """Registers a function that draws a case for any of these operators."""

    def register(generator: Generator) -> Generator:
        for op in ops:
            GENERATORS.setdefault(op, []).append(generator)
        return generator

    return register
