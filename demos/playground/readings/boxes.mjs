// A detector's outputs, as boxes from 0 to 1 of its input.
import { detections } from "flatrun";
import { decodeAnchors, gridsOf } from "../../common/anchors.mjs";

/** @typedef {import("./read.mjs").Output} Output */

/**
 * @typedef {object} Found
 * @property {string} label
 * @property {number} score
 * @property {import("flatrun").Box} box
 * @property {{ x: number, y: number }[]} [points]
 *
 * @typedef {{ kind: "boxes", name: string, found: Found[], answer: string }} Boxes
 */

/** The range of the page's slider, and where it starts. */
export const LEAST_SCORE = 0.1;
export const DEFAULT_SCORE = 0.5;

/**
 * MediaPipe's detectors give a box and key points for each anchor, and a logit beside them.
 * @param {Output[]} outputs
 * @param {import("./read.mjs").Frame} frame
 * @param {string[] | undefined} labels
 * @returns {Found[] | undefined}
 */
function byAnchors(outputs, { width, height }, labels) {
  if (outputs.length !== 2 || outputs.some(({ info }) => info.shape.length !== 3)) return undefined;
  const [logits, boxes] = outputs.toSorted((a, b) => a.info.shape[2] - b.info.shape[2]);
  const [, anchors, valuesPerAnchor] = boxes.info.shape;
  const fits =
    logits.values.length === anchors && valuesPerAnchor >= 4 && valuesPerAnchor % 2 === 0;
  if (!fits || width !== height || !gridsOf(width, anchors)) return undefined;
  const label = (labels ?? logits.info.labels)?.[0] ?? "object";
  return decodeAnchors(width, boxes.values, logits.values, LEAST_SCORE).map((it) => ({
    ...it,
    label,
  }));
}

/**
 * @param {Output[]} outputs
 * @param {import("flatrun").Detector} model
 * @param {string[] | undefined} labels
 * @returns {Found[] | undefined}
 */
function byHelper(outputs, model, labels) {
  const tensors = outputs.map(({ tensor }) => tensor);
  try {
    return detections(tensors, model, { threshold: LEAST_SCORE, labels }).map(
      ({ index, label = `class ${index}`, score, box }) => ({ label, score, box }),
    );
  } catch (error) {
    // That is how it says that these are no detector's outputs.
    if (/** @type {import("flatrun").FlatrunError} */ (error).code === "invalid_input") return;
    throw error;
  }
}

/**
 * @param {Output[]} outputs
 * @param {import("flatrun").Detector} model
 * @param {import("./read.mjs").Frame} frame
 * @param {string[] | undefined} labels
 * @returns {Boxes | undefined}
 */
export function readBoxes(outputs, model, frame, labels) {
  const found = byAnchors(outputs, frame, labels) ?? byHelper(outputs, model, labels);
  if (!found) return undefined;
  const likely = found.filter(({ score }) => score >= DEFAULT_SCORE).map(({ label }) => label);
  const counts = [...Map.groupBy(likely.sort(), String)].map(([label, { length }]) =>
    length > 1 ? `${label} × ${length}` : label,
  );
  return { kind: "boxes", name: "", found, answer: counts.join(", ") || "nothing" };
}
