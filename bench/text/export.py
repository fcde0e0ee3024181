"""Exports a language model with the stock exporter, as .litertlm bundles.

Beside each bundle of SmolLM2 go its graph as a .tflite file, since LiteRT.js reads no bundle, and
the same model as a .gguf file for wllama.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# The exporter fails if transformers finds this optional package as it is imported.
# ruff: noqa: E402
sys.modules["kernels"] = None
os.environ["USE_HUB_KERNELS"] = "NO"

import transformers
from gguf import GGMLQuantizationType
from litert_torch.generative.export_hf.export import export as export_hf
from smollm2 import download
from write_gguf import write_gguf

INT8, INT4 = "dynamic_wi8_afp32", "dynamic_wi4b32_afp32"


def export(source: Path, recipe: str, file: Path) -> None:
    with TemporaryDirectory(dir=file.parent) as work:
        export_hf(str(source), work, keep_temporary_files=True, quantization_recipe=recipe)
        Path(work, "model.litertlm").rename(file)
        Path(work, "model_quantized.tflite").rename(file.with_suffix(".tflite"))


def smollm2(folder: Path) -> None:
    source = download()
    for name, recipe, gguf_type in [
        ("smollm2_int8", INT8, GGMLQuantizationType.Q8_0),
        ("smollm2_int4", INT4, GGMLQuantizationType.Q4_0),
    ]:
        export(source, recipe, folder / f"{name}.litertlm")
        write_gguf(source, gguf_type, folder / f"{name}.gguf")


def billion(folder: Path) -> None:
    """The layers of Llama 3.2 1B and SmolLM2's vocabulary: 1.07 billion random weights."""
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(download())
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
        tie_word_embeddings=True,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    with TemporaryDirectory(dir=folder) as source:
        transformers.LlamaForCausalLM(config).save_pretrained(source)
        tokenizer.save_pretrained(source)
        export(Path(source), INT4, folder / "billion_int4.litertlm")


def main() -> None:
    sets = {make.__name__: make for make in (smollm2, billion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are written")
    parser.add_argument("set", choices=sets)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    sets[args.set](args.folder)


if __name__ == "__main__":
    main()
