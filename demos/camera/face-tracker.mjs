// Follows one face: a detector finds it, and after that its landmarks say where to look next.
import { imageToTensor, load } from "flatrun";
import { decodeAnchors } from "../common/anchors.mjs";
import { contextOf } from "../common/dom.mjs";

/** @typedef {import("flatrun").Model} Model */
/** @typedef {{ x: number, y: number, side: number, angle: number }} Square */

const MIN_FACE_SCORE = 0.5;
/** The landmark model takes a square of this side, with an upright face in its middle. */
const CROP_SIDE = 192;
/** How much larger than the face that square is. */
const MARGIN = 1.5;
const OUTER_EYE_CORNERS = [33, 263];

/**
 * @param {DOMPoint[]} points
 * @param {number} angle
 * @returns {Square}
 */
function squareAround(points, angle) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  const side = MARGIN * Math.max(right - left, bottom - top);
  return { x: (left + right) / 2, y: (top + bottom) / 2, side, angle };
}

/**
 * @param {Model} model
 * @param {import("flatrun").Input} input
 */
const runForFloats = async (model, input) =>
  (await model.run([input])).map(({ data }) => /** @type {Float32Array} */ (data));

export class FaceTracker {
  #crop = contextOf(new OffscreenCanvas(CROP_SIDE, CROP_SIDE));
  /** @type {Square | undefined} */
  #face;

  static async load() {
    const files = ["face_detection_short_range.tflite", "face_landmark.tflite"];
    const [detector, landmarker] = await Promise.all(files.map((it) => load(`../models/${it}`)));
    return new FaceTracker(detector, landmarker);
  }

  /**
   * @param {Model} detector
   * @param {Model} landmarker
   */
  constructor(detector, landmarker) {
    this.detector = detector;
    this.landmarker = landmarker;
  }

  /**
   * The 468 landmarks in the frame's pixels, or none if there is no face.
   * @param {HTMLCanvasElement} frame
   */
  async landmarksIn(frame) {
    const face = this.#face ?? (await this.#detect(frame));
    this.#face = undefined;
    if (!face) return [];

    const cropToFrame = new DOMMatrix()
      .translate(face.x, face.y)
      .rotate((face.angle * 180) / Math.PI)
      .scale(face.side / CROP_SIDE)
      .translate(-CROP_SIDE / 2, -CROP_SIDE / 2);
    this.#crop.reset();
    this.#crop.setTransform(cropToFrame.inverse());
    this.#crop.drawImage(frame, 0, 0);
    const [info] = this.landmarker.inputs;
    const { tensor } = await imageToTensor(this.#crop.canvas, info, { range: [0, 1] });
    const [xyz, [presenceLogit]] = await runForFloats(this.landmarker, tensor);
    if (presenceLogit < 0) return [];

    const points = Array.from({ length: xyz.length / 3 }, (_, i) =>
      cropToFrame.transformPoint({ x: xyz[3 * i], y: xyz[3 * i + 1] }),
    );
    const [from, to] = OUTER_EYE_CORNERS.map((index) => points[index]);
    this.#face = squareAround(points, Math.atan2(to.y - from.y, to.x - from.x));
    return points;
  }

  /** @param {HTMLCanvasElement} frame */
  async #detect(frame) {
    const [info] = this.detector.inputs;
    const input = await imageToTensor(frame, info, { fit: "contain", range: [-1, 1] });
    const [boxes, logits] = await runForFloats(this.detector, input.tensor);
    const face = decodeAnchors(info.shape[1], boxes, logits, MIN_FACE_SCORE).at(0)?.box;
    if (!face) return undefined;
    const corners = [input.toImage(face.left, face.top), input.toImage(face.right, face.bottom)];
    return squareAround(
      corners.map(([x, y]) => new DOMPoint(x, y)),
      0,
    );
  }
}
