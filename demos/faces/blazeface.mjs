// Reads faces from the outputs of MediaPipe's BlazeFace models.

/**
 * @typedef {object} Detector
 * @property {string} file In MediaPipe's face_detection package.
 * @property {number} size The width and height of its input.
 * @property {readonly { stride: number, anchors: number }[]} grids In the order of its outputs.
 * @property {number} minScore
 */

/**
 * The first is for faces within about 2 m of the camera, and the second, slower, within 5 m.
 * @type {readonly Detector[]}
 */
export const DETECTORS = [
  {
    file: "face_detection_short_range.tflite",
    size: 128,
    grids: [
      { stride: 8, anchors: 2 },
      { stride: 16, anchors: 6 },
    ],
    minScore: 0.5,
  },
  {
    file: "face_detection_full_range.tflite",
    size: 192,
    grids: [{ stride: 4, anchors: 1 }],
    minScore: 0.6,
  },
];

/** Each anchor has a box (x, y, width, height), then six key points. */
const VALUES_PER_ANCHOR = 16;
const SAME_FACE_OVERLAP = 0.3;

/** @typedef {{ score: number, left: number, top: number, right: number, bottom: number }} Face */

/**
 * The centre of each anchor, in the input's pixels.
 * @param {Detector} detector
 */
function* anchorCentres({ size, grids }) {
  for (const { stride, anchors } of grids) {
    for (let y = stride / 2; y < size; y += stride) {
      for (let x = stride / 2; x < size; x += stride) {
        for (let i = 0; i < anchors; i++) yield { x, y };
      }
    }
  }
}

/**
 * Intersection over union.
 * @param {Face} a
 * @param {Face} b
 */
function overlap(a, b) {
  const area = (/** @type {Face} */ it) => (it.right - it.left) * (it.bottom - it.top);
  const width = Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left));
  const height = Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  return (width * height) / (area(a) + area(b) - width * height);
}

/**
 * Several anchors see each face. Their boxes are averaged by score, as in the BlazeFace paper.
 * @param {Face[]} candidates
 * @returns {Face[]}
 */
function blend(candidates) {
  /** @type {Face[][]} */
  const groups = [];
  for (const candidate of candidates.toSorted((a, b) => b.score - a.score)) {
    const group = groups.find(([best]) => overlap(best, candidate) > SAME_FACE_OVERLAP);
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  return groups.map((group) => {
    const total = group.reduce((sum, { score }) => sum + score, 0);
    const mean = (/** @type {keyof Face} */ edge) =>
      group.reduce((sum, face) => sum + face[edge] * face.score, 0) / total;
    const { score } = group[0];
    return {
      score,
      left: mean("left"),
      top: mean("top"),
      right: mean("right"),
      bottom: mean("bottom"),
    };
  });
}

/**
 * The faces, best first, with their edges from 0 to 1 of the input.
 * @param {Detector} detector
 * @param {Float32Array} boxes In the input's pixels, with the centre relative to the anchor.
 * @param {Float32Array} logits
 */
export function decodeFaces(detector, boxes, logits) {
  const { size, minScore } = detector;
  const candidates = [...anchorCentres(detector)].flatMap((anchor, i) => {
    const score = 1 / (1 + Math.exp(-logits[i]));
    if (score < minScore) return [];
    const [x, y, width, height] = boxes.subarray(i * VALUES_PER_ANCHOR);
    const left = (anchor.x + x - width / 2) / size;
    const top = (anchor.y + y - height / 2) / size;
    return { score, left, top, right: left + width / size, bottom: top + height / size };
  });
  return blend(candidates);
}
