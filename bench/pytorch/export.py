"""Exports each model as NAME.tflite, in float32, and as NAME_int8.tflite, in dynamic-range int8."""

import argparse
from pathlib import Path

import litert_torch
import torch
from ai_edge_quantizer import Quantizer, recipe
from models import MODELS
from torch.utils._pytree import tree_leaves


def export(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...], file: Path) -> None:
    """Fails unless LiteRT gives PyTorch's outputs, so that no broken graph is timed."""
    converted = litert_torch.convert(module.eval(), inputs)
    with torch.no_grad():
        expected = tree_leaves(module(*inputs))
    actual = [torch.tensor(it) for it in tree_leaves(converted(*inputs))]
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3)
    converted.export(str(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are written")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    for load in MODELS:
        torch.manual_seed(0)
        file = folder / f"{load.__name__}.tflite"
        export(*load(), file)
        quantized = Quantizer(str(file), recipe.dynamic_wi8_afp32()).quantize()
        quantized.export_model(str(file.with_stem(f"{file.stem}_int8")), overwrite=True)


if __name__ == "__main__":
    main()
