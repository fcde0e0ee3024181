"""Judges flatrun's answer by LiteRT's."""

from itertools import cycle

import numpy as np
from case import Case
from runtimes import Answer
from tensor import Array, Tensor

# One rounding of a 16-bit float is more than a case's own tolerance.
LEAST_TOLERANCES = {"float16": 2**-9, "bfloat16": 2**-6}


def difference(case: Case, got: Answer, want: list[Array]) -> str | None:
    if isinstance(got, str):
        return got
    for index, (output, ours, theirs) in enumerate(zip(cycle(case.outputs), got, want)):
        if ours.shape != theirs.shape:
            return f"output {index} has shape {ours.shape}, not {theirs.shape}"
        misses = np.flatnonzero(~matches(case, output, ours, theirs)) if ours.size else []
        if len(misses) > 0:
            at = misses[0]
            return (
                f"{len(misses)} of {ours.size} values of output {index} differ:"
                f" [{at}] is {ours.flat[at]}, not {theirs.flat[at]}"
            )
    return None


def matches(case: Case, output: Tensor, got: Array, want: Array) -> Array:
    if "float" in output.dtype or "complex" in output.dtype:
        tolerance = max(case.tolerance, LEAST_TOLERANCES.get(output.dtype, 0))
        ours, theirs = got.astype(np.complex128), want.astype(np.complex128)
        return np.asarray(np.isclose(ours, theirs, tolerance, tolerance, equal_nan=True))
    if len(output.scales) > 0:
        return np.asarray(np.abs(got.astype(np.int64) - want.astype(np.int64)) <= case.steps)
    return np.asarray(got == want)
