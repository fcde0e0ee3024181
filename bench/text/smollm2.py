"""The pretrained model of the benchmark. It is under Apache-2.0."""

from pathlib import Path

from huggingface_hub import snapshot_download


def download() -> Path:
    return Path(
        snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
            allow_patterns=["*.json", "*.txt", "model.safetensors"],
        )
    )
