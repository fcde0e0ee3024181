"""Converts a sentence encoder with TensorFlow's converter, and compares its embeddings."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import OpResolverType
from runtimes import Answer, Flatrun, LiteRt
from tensor import Array, Tensor
from transformers import AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LEAST_COSINES = {"float": 0.9999, "dynamic-range": 0.99}
SENTENCES = [
    "The cat sat on the mat.",
    "WebAssembly runs compiled code in a browser at close to native speed.",
    "Où se trouve la gare ?",
    "Yes",
    "It rained all week, so the match was moved to a hall on the other side of the river.",
]


def convert(form: str, tokens: int | None) -> bytes:
    """With no count of tokens, the batch and the sequence length are dynamic."""
    import tensorflow as tf
    from transformers import TFAutoModel

    encoder = TFAutoModel.from_pretrained(MODEL)

    def embed(ids: Any, mask: Any) -> Any:
        states = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        weights = tf.expand_dims(tf.cast(mask, tf.float32), -1)
        mean = tf.reduce_sum(states * weights, 1) / tf.reduce_sum(weights, 1)
        return tf.math.l2_normalize(mean, -1)

    shape = [1, tokens] if tokens else [None, None]
    specs = [tf.TensorSpec(shape, tf.int32, name) for name in ("ids", "mask")]
    traced = tf.function(embed).get_concrete_function(*specs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if form == "dynamic-range":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    return bytes(converter.convert())


def batches(tokens: int | None) -> list[list[Tensor]]:
    tokenize = AutoTokenizer.from_pretrained(MODEL)
    groups = [[sentence] for sentence in SENTENCES] + ([] if tokens else [SENTENCES])
    padding = "max_length" if tokens else "longest"
    encoded = (tokenize(group, padding=padding, max_length=tokens) for group in groups)
    return [
        [Tensor.of("int32", it.input_ids), Tensor.of("int32", it.attention_mask)] for it in encoded
    ]


def embeddings(answers: Iterable[Answer]) -> Array:
    """One row of length 1 for each sentence."""
    outputs = []
    for answer in answers:
        if isinstance(answer, str):
            raise SystemExit(answer)
        outputs += answer
    rows = np.concatenate(outputs).astype(np.float64)
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the converted files are kept")
    parser.add_argument("--tokens", type=int, help="a fixed sequence length; else it is dynamic")
    flags = parser.parse_args()

    flags.folder.mkdir(parents=True, exist_ok=True)
    files = {
        form: flags.folder / f"{form}-{flags.tokens or 'any'}.tflite" for form in LEAST_COSINES
    }
    for form, file in files.items():
        if not file.exists():
            file.write_bytes(convert(form, flags.tokens))
    flatrun, litert, inputs, passed = Flatrun(), LiteRt(), batches(flags.tokens), True
    for form, file in files.items():
        model = file.read_bytes()
        theirs = embeddings(litert.run(model, fed, 1, OpResolverType.AUTO) for fed in inputs)
        for backend in ("cpu", "reference"):
            ours = embeddings(flatrun.run(model, fed, 1, backend) for fed in inputs)
            cosine = float((ours * theirs).sum(-1).min())
            print(f"{file.name} on {backend}: the least cosine to LiteRT's is {cosine:.7f}")
            passed &= cosine >= LEAST_COSINES[form]
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
