// The Result card: what was made of the outputs, and how far to believe it.
import { topK } from "flatrun";
import { element } from "../../common/dom.mjs";
import { formatNumber } from "../../common/format.mjs";
import { isSound, sampleRateOf, shapeOf } from "../inputs/feeds.mjs";
import { countOf, isLogMel, isWaveform } from "../inputs/shapes.mjs";
import { boxesView } from "./boxes.mjs";
import { landmarksView } from "./landmarks.mjs";
import { classesView, maskView, pictureView } from "./maps.mjs";
import { Scene } from "./scene.mjs";

/** @typedef {import("../readings/read.mjs").Reading} Reading */
/** @typedef {import("../setup.mjs").Setup} Setup */

const MEL_FRAME_SECONDS = 0.01;

const TITLES = {
  boxes: "Detections",
  landmarks: "Landmarks",
  classes: "Class of each pixel",
  mask: "Mask",
  picture: "Values as a picture",
  ranking: "Best classes",
};

/** @param {Reading} reading */
const titleOf = (reading) =>
  reading.kind === "classes" && reading.channels > 1
    ? `Greatest of ${reading.channels} channels at each pixel`
    : TITLES[reading.kind];

/**
 * @param {number} classes
 * @param {Setup["labels"]} labels Those that did not fit.
 */
const labelAdvice = (classes, labels) =>
  labels
    ? `${labels.name} has ${labels.lines.length} labels, for ${classes} classes.`
    : `To name the classes, drop a .txt file of ${classes} lines.`;

/**
 * @param {import("../readings/ranking.mjs").Ranking} reading
 * @param {Setup["labels"]} labels
 */
function rankingView({ best, isProbability, rows, classes, isLabelled }, labels) {
  const full = isProbability ? 1 : best[0].score;
  const bars = best.map(({ label, score }) =>
    element(
      "div",
      {
        className: "score",
        style: `--share: ${full > 0 ? (100 * Math.max(score, 0)) / full : 0}%`,
      },
      element("span", {}, label),
      element("span", {}, score.toFixed(3)),
    ),
  );
  const remarks = [
    rows > 1 && `Each score is the mean of ${rows} rows.`,
    !isProbability && "These scores are not probabilities.",
    !isLabelled && labelAdvice(classes, labels),
  ].filter(Boolean);
  return [...bars, ...(remarks.length > 0 ? [element("p", {}, remarks.join(" "))] : [])];
}

/**
 * @param {Reading} reading
 * @param {Scene} scene
 * @param {Setup} setup
 */
function viewOf(reading, scene, setup) {
  switch (reading.kind) {
    case "boxes":
      return boxesView(reading, scene);
    case "landmarks":
      return landmarksView(reading, scene);
    case "classes":
      return classesView(reading, scene);
    case "mask":
      return maskView(reading, scene);
    case "picture":
      return pictureView(reading);
    case "ranking":
      return rankingView(reading, setup.labels);
  }
}

/**
 * What a person must know of the inputs before they read the result.
 * @param {Setup} setup
 * @param {import("../inputs/feeds.mjs").Fed[]} fed
 */
function inputNotes({ feeds, sound }, fed) {
  const notes = feeds.flatMap((feed, i) => {
    if (!isSound(feed) || shapeOf(feed).includes(-1)) return [];
    const { shape } = fed[i].tensor;
    const seconds = formatNumber(
      feed.source === "sound" ? countOf(shape) / sampleRateOf(feed) : shape[2] * MEL_FRAME_SECONDS,
    );
    return [element("p", {}, `The model hears the first ${seconds} s of ${sound?.name}.`)];
  });
  const random = feeds.filter(({ source }) => source === "random").map(({ info }) => info);
  if (random.length === 0) return notes;
  const others = random.length > 1 ? ` and ${random.length - 1} more are` : " is";
  const problem =
    random.length === feeds.length
      ? "The input is random, so the result means nothing."
      : `"${random[0].name}"${others} random, which may spoil the result.`;
  const wanted = random.some((it) => isWaveform(it) || isLogMel(it)) ? "a sound" : "a .npy file";
  return [
    element("p", { className: "notice" }, `${problem} Drop ${wanted} for a real one.`),
    ...notes,
  ];
}

/**
 * A lone vector may be logits or an embedding, and only the user knows which.
 * @param {import("../readings/read.mjs").Output[]} outputs
 * @param {Setup["labels"]} labels
 */
function unreadText([first, ...others], labels) {
  const length = first?.values.length;
  if (!(length > 1) || others.length > 0 || first.info.shape.at(-1) !== length) {
    return "These outputs do not look like classes, boxes, landmarks or a picture. See their values under Outputs.";
  }
  const [{ index, score }] = topK(first.tensor, 1, first.info);
  const greatest = `The greatest of ${length} values is ${formatNumber(score)}, at index ${index}.`;
  return `${greatest} They may be an embedding, or class scores. ${labelAdvice(length, labels)}`;
}

/**
 * @param {ReturnType<typeof import("../readings/read.mjs").readOutputs>} result
 * @param {Setup} setup
 * @param {import("../inputs/feeds.mjs").Fed[]} fed
 */
export function resultPanel({ readings, outputs, frame }, setup, fed) {
  const toImage = fed.find((it) => it.toImage)?.toImage;
  const { naturalWidth: width, naturalHeight: height, src } = setup.picture;
  const scene = new Scene(toImage || !frame ? { width, height, src } : frame, toImage);
  const figures = readings.map((reading) =>
    element(
      "figure",
      {},
      element("figcaption", {}, titleOf(reading), element("small", {}, reading.name)),
      ...viewOf(reading, scene, setup),
    ),
  );
  const unread = element("p", {}, unreadText(outputs, setup.labels));
  return [...inputNotes(setup, fed), ...(figures.length > 0 ? figures : [unread])];
}
