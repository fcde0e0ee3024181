"""Runs packs of conformance cases on a TensorFlow Lite C library, and lists the cases that fail.

A pack is NAME.json, its index, and NAME.bin.gz, the bytes that [offset, length] spans point into.
"""

import argparse
import gzip
import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
from c_api import CallFailed, Key, Library, Value, create_interpreter

Json = dict[str, Any]

# A pack does not hold these in the C API's layout.
SKIPPED_DTYPES = {"string", "int4", "uint4", "int2"}


class Pack:
    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        self.cases: list[Json] = json.loads(path.read_text())["cases"]
        self.blob = gzip.decompress(path.with_suffix(".bin.gz").read_bytes())

    def read(self, place: str | list[int]) -> bytes:
        if isinstance(place, str):
            return (self.folder / place).read_bytes()
        offset, length = place
        return self.blob[offset : offset + length]

    def value(self, tensor: Json) -> Value:
        return Value(tensor["dtype"], tensor["shape"], self.read(tensor["data"]))


def is_skipped(case: Json) -> bool:
    """A damaged model may loop for ever, and the C API has no time-out."""
    return any(
        run.get("error") == "allowed"
        or any(it["dtype"] in SKIPPED_DTYPES for it in run["inputs"] + run.get("outputs", []))
        for run in case["runs"]
    )


def difference(got: Value, want: Value, limits: Json) -> str | None:
    if got[:2] != want[:2]:
        return f"is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    part = {"complex64": "float32", "complex128": "float64"}.get(want.dtype, want.dtype)
    # On x86-64 a long double holds any 64-bit integer.
    a, b = (np.frombuffer(it.data, part).astype(np.longdouble) for it in (got, want))
    misses = np.sum(~np.isclose(a, b, limits.get("rtol", 0), limits.get("atol", 0), equal_nan=True))
    return f"misses {misses} of {b.size}" if misses > limits.get("outliers", 0) * b.size else None


def by_key(run: Json, side: str) -> dict[Key, Json]:
    named = "signature" in run
    return {it["name"].encode() if named else i: it for i, it in enumerate(run.get(side, []))}


def judge(library: Library, pack: Pack, case: Json, threads: int) -> str | None:
    """Why the case fails, if it does."""
    file = pack.read(case["model"])
    with ExitStack() as handles:
        interpreter = None
        for run in case["runs"]:
            try:
                # No call of the C API resets resource variables.
                if interpreter is None or run.get("reset"):
                    interpreter = handles.enter_context(create_interpreter(library, file, threads))
                runner = interpreter
                if "signature" in run:
                    runner = handles.enter_context(interpreter.signature(run["signature"]))
                runner.feed({key: pack.value(it) for key, it in by_key(run, "inputs").items()})
                runner.invoke()
            except CallFailed as failure:
                if run.get("error"):
                    continue
                return str(failure)
            if run.get("error"):
                return "it ran, but must be refused"
            for key, want in by_key(run, "outputs").items():
                if why := difference(runner.output(key), pack.value(want), want):
                    return f"output {want['name']!r} {why}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", nargs="+", type=Path, metavar="NAME.json")
    parser.add_argument("--library", default="build/native/libflatrun.so")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    library = Library(args.library)
    passed = failed = skipped = 0
    for pack in map(Pack, args.packs):
        for case in pack.cases:
            if is_skipped(case):
                skipped += 1
            elif why := judge(library, pack, case, args.threads):
                print(f"{case['name']}: {why}", flush=True)
                failed += 1
            else:
                passed += 1
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed or not passed else 0)


if __name__ == "__main__":
    main()
