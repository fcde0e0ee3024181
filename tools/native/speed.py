"""Times a TensorFlow Lite C library beside ai-edge-litert, and prints a Markdown table."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from c_api import Key, Library, Value, create_interpreter

ROUNDS = 10
ROUND_S = 0.1


def median_ms(*engines: Callable[[], None]) -> list[float]:
    """The engines take turns, so that a change in the machine's load reaches them alike."""
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(ROUNDS):
        for invoke, samples in zip(engines, times):
            invoke()
            end = time.perf_counter() + ROUND_S
            while (start := time.perf_counter()) < end:
                invoke()
                samples.append(time.perf_counter() - start)
    return [median(samples) * 1000 for samples in times]


def race(library: Library, file: bytes, threads: int) -> list[float]:
    litert = Interpreter(model_content=file, num_threads=threads)
    litert.allocate_tensors()
    inputs: dict[Key, Value] = {}
    for position, details in enumerate(litert.get_input_details()):
        # Floats in [0, 2), and integers that are valid as any index.
        array = np.random.default_rng(0).uniform(0, 2, details["shape"]).astype(details["dtype"])
        litert.set_tensor(details["index"], array)
        inputs[position] = Value(array.dtype.name, list(array.shape), array.tobytes())
    with create_interpreter(library, file, threads) as ours:
        ours.feed(inputs)
        return median_ms(ours.invoke, litert.invoke)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--library", default="build/native/libflatrun.so")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    library = Library(args.library)
    print("| model | flatrun, ms | LiteRT, ms | flatrun / LiteRT |\n| --- | --- | --- | --- |")
    ratios = []
    for path in args.models:
        ours, theirs = race(library, path.read_bytes(), args.threads)
        ratios.append(ours / theirs)
        print(f"| {path.stem} | {ours:.2f} | {theirs:.2f} | {ratios[-1]:.2f} |")
    print(f"| geometric mean | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
