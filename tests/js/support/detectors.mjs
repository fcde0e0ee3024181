import { writeModel } from "./model-writer.mjs";

/** Whatever the picture, it finds class 2 at the upper right, and with less score class 0 below. */
export function constantSsd() {
  const constant = (shape, ...values) => ({ shape, data: Float32Array.from(values) });
  return writeModel({
    tensors: {
      image: { dtype: "uint8", shape: [1, 4, 4, 3] },
      boxes: constant([1, 2, 4], -0.25, 0.25, 0.5, 1, 0.5, 0, 1, 0.5),
      classes: constant([1, 2], 2, 0),
      scores: constant([1, 2], 0.75, 0.25),
      count: constant([1], 2),
    },
    inputs: ["image"],
    outputs: ["boxes", "classes", "scores", "count"],
  });
}
