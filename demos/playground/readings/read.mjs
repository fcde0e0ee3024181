// Says what a model's outputs mean, from their shapes, types, values and metadata alone.
import { dequantize } from "flatrun";
import { isPicture, isReal, pictureLayout } from "../inputs/shapes.mjs";
import { readBoxes } from "./boxes.mjs";
import { readLandmarks } from "./landmarks.mjs";
import { readMap } from "./maps.mjs";
import { readRanking } from "./ranking.mjs";

/** @typedef {import("flatrun").Tensor} Tensor */
/** @typedef {import("flatrun").TensorInfo} TensorInfo */
/** @typedef {NonNullable<ReturnType<typeof pictureLayout>>} Frame The size of a picture's tensor. */

/**
 * @typedef {object} Output
 * @property {Tensor} tensor
 * @property {TensorInfo} info
 * @property {Float32Array} values Dequantised.
 */

/**
 * @typedef {import("./boxes.mjs").Boxes | import("./landmarks.mjs").Landmarks
 *   | import("./maps.mjs").ClassMap | import("./maps.mjs").Plane | import("./ranking.mjs").Ranking
 * } Reading
 */

/**
 * @param {Tensor[]} tensors
 * @param {readonly TensorInfo[]} infos
 * @param {{ shape: readonly number[] }[]} inputs As they were fed.
 * @param {import("../setup.mjs").Setup} setup
 * @returns {{ readings: Reading[], answer: string, outputs: Output[], frame?: Frame }}
 *   `answer` is the readings in a few words.
 */
export function readOutputs(tensors, infos, inputs, setup) {
  const { feeds } = setup;
  const labels = setup.labels?.lines;
  const outputs = tensors.flatMap((tensor, i) => {
    const info = { ...infos[i], shape: tensor.shape };
    const isReadable = isReal(info) && tensor.data.length > 0;
    return isReadable ? [{ tensor, info, values: dequantize(tensor, info) }] : [];
  });
  const at = feeds.findIndex(({ source, info }) => source === "picture" || isPicture(info));
  const frame = pictureLayout(inputs[at]?.shape ?? []);
  const detector = {
    inputs: frame ? [{ ...feeds[at].info, shape: inputs[at].shape }] : [],
    outputs: outputs.map(({ info }) => info),
    metadata: setup.model?.inspection.metadata,
  };

  const boxes = frame && readBoxes(outputs, detector, frame, labels);
  /** @type {(Reading | undefined)[]} */
  const found = boxes
    ? [boxes]
    : [
        frame && readLandmarks(outputs, frame),
        ...outputs.map((it) => readMap(it, frame, labels) ?? readRanking(it, labels)),
      ];
  const readings = found.filter((it) => it !== undefined);
  const answers = readings.flatMap((it) => ("answer" in it ? [it.answer] : []));
  return { readings, answer: answers.join("; "), outputs, frame };
}
