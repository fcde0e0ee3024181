"""The pretrained models of the benchmark's PyTorch set. Each is under Apache-2.0."""

from collections.abc import Callable

import timm
import torch
import transformers
from torch import Tensor, nn

# A module, and inputs whose shapes and types the exported file takes.
Sample = tuple[nn.Module, tuple[Tensor, ...]]


class Outputs(nn.Module):
    """Returns the named outputs of a Transformers model as a tuple."""

    def __init__(self, model: nn.Module, *names: str) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = self.model(*inputs)
        return tuple(outputs[name] for name in self.names)


def image(side: int) -> Tensor:
    return torch.rand(1, 3, side, side)


def detr_resnet50() -> Sample:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    )
    return Outputs(model, "logits", "pred_boxes"), (image(320),)


def dinov2_small() -> Sample:
    model = transformers.Dinov2Model.from_pretrained(
        "facebook/dinov2-small", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056"
    )
    # The position embeddings are for 518 pixels. Unless they are resampled to this grid of patches
    # now, the graph resamples them.
    side = 224
    grid = [side // model.config.patch_size] * 2
    model.embeddings.position_embeddings = nn.Parameter(
        timm.layers.resample_abs_pos_embed(model.embeddings.position_embeddings, grid)
    )
    return Outputs(model, "pooler_output"), (image(side),)


def minilm_l6() -> Sample:
    model = transformers.BertModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2",
        revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    )
    ids = torch.randint(model.config.vocab_size, (1, 128), dtype=torch.int32)
    mask = torch.ones_like(ids)
    return Outputs(model, "last_hidden_state"), (ids, mask)


def resnet18() -> Sample:
    model = timm.create_model(
        "hf-hub:timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf", pretrained=True
    )
    return model, (image(224),)


MODELS: list[Callable[[], Sample]] = [detr_resnet50, dinov2_small, minilm_l6, resnet18]
