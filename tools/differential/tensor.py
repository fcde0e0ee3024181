"""An operand: its type, its quantisation, and perhaps its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import ml_dtypes  # noqa: F401  (It teaches NumPy "bfloat16", "int4", "uint4" and "int2".)
import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    block_scales: "Tensor | None" = None  # One for each block of each row.
    sparse_block: int = 0  # If positive, runs of so many zeros along a row are not stored.
    name: str = ""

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
