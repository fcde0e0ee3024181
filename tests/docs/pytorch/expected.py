"""Saves what PyTorch and Ultralytics make of photo.jpg and speech.wav, as .json and .npy."""

import json
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from PIL import Image, ImageOps
from scipy.io import wavfile
from torchvision.transforms.functional import normalize, to_tensor
from ultralytics import YOLO

IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
PHOTO = Image.open("photo.jpg").convert("RGB")
torch.set_grad_enabled(False)


def classifier() -> list[list[float]]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    pixels = normalize(to_tensor(ImageOps.fit(PHOTO, (224, 224), Image.BILINEAR)), *IMAGENET)
    scores, indices = model(pixels[None]).softmax(-1)[0].topk(3)
    return list(zip(indices.tolist(), scores.tolist(), strict=True))


def detr() -> list[list[float]]:
    name = "facebook/detr-resnet-50"
    pixels = normalize(to_tensor(PHOTO.resize((480, 480), Image.BILINEAR)), *IMAGENET)
    outputs = transformers.DetrForObjectDetection.from_pretrained(name)(pixels[None])
    processor = transformers.DetrImageProcessor.from_pretrained(name)
    (found,) = processor.post_process_object_detection(outputs, 0.9, [PHOTO.size[::-1]])
    rows = torch.cat([found["boxes"], found["scores"][:, None], found["labels"][:, None]], 1)
    return sorted(rows.tolist(), key=lambda row: -row[4])


def yolo(name: str) -> dict:
    """Also saves LiteRT's output, since OpenCV resizes with another filter than Pillow."""
    model = YOLO(f"{name}.tflite", task="detect")
    model(PHOTO, verbose=False)
    interpreter = model.predictor.model.backend.interpreter
    output = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    np.save(f"{name}-output.npy", output)
    # Random weights give arbitrary scores, so the threshold is one that 250 candidates pass.
    scores = output[0, :, 4] if output.shape[2] == 6 else output[0, 4:].max(0)
    threshold = float(np.sort(scores)[-251:-249].mean())
    (result,) = model(PHOTO, conf=threshold, verbose=False)
    return {"threshold": threshold, "rows": result.boxes.data.tolist()}


def embedder() -> list[float]:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokens = transformers.AutoTokenizer.from_pretrained(name)(
        "Where is my cat?", return_tensors="pt"
    )
    states = transformers.AutoModel.from_pretrained(name)(**tokens).last_hidden_state
    return torch.nn.functional.normalize(states.mean(1))[0].tolist()


def whisper() -> str:
    name = "openai/whisper-tiny"
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    processor = transformers.WhisperProcessor.from_pretrained(name)
    rate, samples = wavfile.read("speech.wav")
    mel = processor(samples / 32768, sampling_rate=rate, return_tensors="pt").input_features
    np.save("mel.npy", mel.numpy())
    np.save("states.npy", model.model.encoder(mel).last_hidden_state.numpy())
    tokens = model.generate(mel, language="en", suppress_tokens=[], begin_suppress_tokens=[])
    return processor.decode(tokens[0], skip_special_tokens=True)


expected = {job.__name__: job() for job in (classifier, detr, embedder, whisper)}
expected |= {name: yolo(name) for name in ("yolo11n", "yolo26n", "yolov8n")}
Path("expected.json").write_text(json.dumps(expected))
