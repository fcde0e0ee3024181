"""Exports each model as NAME.tflite, in float32, and as NAME_int8.tflite, in dynamic-range int8."""

import argparse
from pathlib import Path

import litert_torch
import torch
from ai_edge_quantizer import Quantizer, recipe
from ai_edge_quantizer.algorithm_manager import AlgorithmName
from ai_edge_quantizer.qtyping import TFLOperationName
from models import MODELS, Sample
from torch.utils._pytree import tree_leaves


def quantize(source: Path, file: Path) -> None:
    quantizer = Quantizer(str(source), recipe.dynamic_wi8_afp32())
    # Attention has no weights. Where both its operands are constant, as in DETR's first decoder
    # layer, the recipe would make both int8, and LiteRT would give NaN.
    quantizer.update_quantization_recipe(
        ".*", TFLOperationName.BATCH_MATMUL, algorithm_key=AlgorithmName.NO_QUANTIZE
    )
    quantizer.quantize().export_model(str(file), overwrite=True)


def check(file: Path, sample: Sample, tolerance: float) -> None:
    """Holds the relative RMS error of LiteRT's outputs, so that no broken graph is timed."""
    module, inputs = sample
    with torch.no_grad():
        expected = tree_leaves(module(*inputs))
    actual = tree_leaves(litert_torch.load(str(file))(*inputs))
    for got, wanted in zip(actual, expected, strict=True):
        error = float((torch.tensor(got) - wanted).norm() / wanted.norm())
        if not error <= tolerance:
            raise SystemExit(f"{file.name} differs from PyTorch by {error:.2%} in LiteRT")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are written")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    for load in MODELS:
        torch.manual_seed(0)
        module, inputs = sample = load()
        float32, int8 = (folder / f"{load.__name__}{form}.tflite" for form in ("", "_int8"))
        litert_torch.convert(module.eval(), inputs).export(str(float32))
        check(float32, sample, tolerance=0.001)
        quantize(float32, int8)
        check(int8, sample, tolerance=0.25)


if __name__ == "__main__":
    main()
