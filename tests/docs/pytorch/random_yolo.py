"""Saves NAME.pt for each architecture that is named: random weights, which still find objects."""

import sys

import torch
from PIL import Image
from torchvision.transforms.functional import to_tensor
from ultralytics import YOLO

for name in sys.argv[1:]:
    torch.manual_seed(0)
    yolo = YOLO(f"{name}.yaml")
    photo = to_tensor(Image.open("photo.jpg").convert("RGB").resize((640, 640)))
    # Batch norms are fitted to the photo, or the activations would die out.
    for layer in yolo.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.uniform_(0.3, 0.6)
    with torch.no_grad():
        yolo.model.train()(torch.stack([photo, photo.flip(2)]))
    for key, weights in yolo.model.named_parameters():
        if "cv3" in key and key.endswith(".2.weight"):
            weights.data.normal_(0, 0.25)
    yolo.model.names = {index: f"class {index}" for index in yolo.model.names}
    yolo.save(f"{name}.pt")
