"""Measures how far the next token's distribution is from that of SmolLM2 in float32.

flatrun and ai-edge-litert read the same text from the same .tflite files: its start in one prefill
step, and the rest a token at a time. PyTorch gives the float model's distribution.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers
from ai_edge_litert.interpreter import Interpreter
from smollm2 import download

PREFILLED, SCORED = 128, 384
CLOSED = -1e30


def sample_text() -> tuple[list[int], torch.Tensor]:
    """A story that the float model writes, and its logits at the scored positions."""
    transformers.set_seed(0)
    source = download()
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    prompt = transformers.AutoTokenizer.from_pretrained(source).apply_chat_template(
        [{"role": "user", "content": "Write a long story about a lighthouse keeper."}],
        add_generation_prompt=True,
        return_tensors="pt",
    )
    length = PREFILLED + SCORED
    with torch.no_grad():
        ids = model.generate(**prompt, do_sample=True, min_length=length, max_length=length)
        return ids[0].tolist(), model(ids).logits[0, PREFILLED:]


def litert_logits(file: Path, ids: list[int]) -> np.ndarray:
    interpreter = Interpreter(str(file))
    decode = interpreter.get_signature_runner("decode")
    inputs = decode.get_input_details()
    columns = np.arange(inputs["mask"]["shape"][-1])
    cache = {
        name: np.zeros(details["shape"], details["dtype"])
        for name, details in inputs.items()
        if name.startswith("kv_cache")
    }
    prefill = interpreter.get_signature_runner(f"prefill_{PREFILLED}")
    steps = [(prefill, 0, PREFILLED), *((decode, at, at + 1) for at in range(PREFILLED, len(ids)))]
    logits = []
    for runner, start, end in steps:
        positions = np.arange(start, end, dtype=np.int32)
        mask = np.where(columns <= positions[:, None], 0, CLOSED).astype(np.float32)
        tokens = np.array([ids[start:end]], np.int32)
        cache = runner(tokens=tokens, input_pos=positions, mask=mask[None, None], **cache)
        if "logits" in cache:
            logits.append(cache.pop("logits").ravel())
    return np.stack(logits)


def flatrun_logits(file: Path, ids: list[int]) -> np.ndarray:
    script = Path(__file__).with_name("logits.mjs")
    with TemporaryDirectory() as folder:
        out = Path(folder, "logits")
        arguments = [file, str(PREFILLED), json.dumps(ids), out]
        subprocess.run(["node", script, *arguments], check=True)
        return np.fromfile(out, np.float32).reshape(SCORED, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="quantised exports of SmolLM2")
    files = parser.parse_args().files
    ids, logits = sample_text()
    truth = logits.double().log_softmax(-1)
    for file in files:
        for engine, logits_of in [("flatrun", flatrun_logits), ("ai-edge-litert", litert_logits)]:
            got = torch.from_numpy(logits_of(file, ids)).double().log_softmax(-1)
            divergences = (truth.exp() * (truth - got)).sum(-1)
            error = divergences.std() / SCORED**0.5
            agreement = (got.argmax(-1) == truth.argmax(-1)).double().mean()
            print(
                f"{file.stem}, {engine}: KL divergence {divergences.mean():.4f} +- {error:.4f}, "
                f"the same likeliest token at {agreement:.1%} of {SCORED} positions"
            )


if __name__ == "__main__":
    main()
