"""Non-maximum suppression, alone and at the end of an SSD detector."""

import numpy as np
from case import Case, generates
from draw import Draw
from flatbuffers import flexbuffers
from tensor import Tensor


@generates("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppression(op: str, draw: Draw) -> Case:
    count, limit = draw.integer(1, 60), draw.integer(1, 20)
    inputs = [
        draw.tensor("float32", [count, 4], 0, 1),
        draw.tensor("float32", [count], 0, 1),
        draw.maybe_constant(Tensor.of("int32", limit)),
        Tensor.of("float32", draw.one_of(0, 1, draw.real(0, 1), draw.real(0, 0.3))),
        Tensor.of("float32", draw.real(-0.2, 0.8)),
    ]
    if op.endswith("V4"):
        return Case(op, inputs, [Tensor("int32"), Tensor("int32")])
    # At a threshold of 1, LiteRT may take a box twice when its own overlap rounds below that.
    inputs[3] = Tensor.of("float32", draw.real(0, 0.99))
    inputs.append(Tensor.of("float32", draw.one_of(0, draw.real(0.1, 1))))
    return Case(op, inputs, [Tensor("int32"), Tensor("float32"), Tensor("int32")])


@generates("TFLite_Detection_PostProcess")
def post_process(op: str, draw: Draw) -> Case:
    """LiteRT leaves unused rows unwritten, so there are enough boxes to fill every one."""
    count, classes, regular = draw.integer(60, 100), draw.integer(2, 6), draw.chance()
    options = {
        "max_detections": draw.integer(1, 6),
        "max_classes_per_detection": 1 if regular else draw.integer(1, 2),
        "detections_per_class": draw.integer(1, 4),
        "use_regular_nms": regular,
        "nms_score_threshold": draw.real(0, 0.5),
        "nms_iou_threshold": draw.real(0.1, 0.7),
        "num_classes": classes,
    } | {f"{part}_scale": draw.real(4, 12) for part in "yxhw"}
    anchors = np.hstack([draw.rng.random((count, 2)), draw.rng.uniform(0.1, 0.4, (count, 2))])
    inputs = [
        draw.tensor("float32", [1, count, draw.integer(4, 6)]),
        draw.tensor("float32", [1, count, classes + draw.integer(0, 1)], 0, 1),
        Tensor.of("float32", anchors).constant(),
    ]
    outputs = [Tensor("float32")] * 4
    return Case(op, inputs, outputs, custom_options=bytes(flexbuffers.Dumps(options)))
