// Reads the outputs of MediaPipe's detectors of faces, palms and bodies, which are relative to anchors.

/** @typedef {import("flatrun").Box} Box */
/** @typedef {{ score: number, box: Box, points: { x: number, y: number }[] }} Detection */

/** The grids that these models use, in the order of their outputs: a stride, and anchors a cell. */
const LAYOUTS = [
  [
    [8, 2],
    [16, 6],
  ],
  [
    [8, 2],
    [16, 2],
    [32, 6],
  ],
  [[4, 1]],
];

const SAME_OBJECT_OVERLAP = 0.3;

/**
 * The grids that give an input of this side so many anchors, if any do.
 * @param {number} side
 * @param {number} count
 */
export const gridsOf = (side, count) =>
  LAYOUTS.find(
    (grids) =>
      count === grids.reduce((sum, [stride, anchors]) => sum + (side / stride) ** 2 * anchors, 0),
  );

/**
 * The centre of each anchor, in the input's pixels.
 * @param {number} side
 * @param {number} count
 */
function* anchorCentres(side, count) {
  const grids = gridsOf(side, count);
  if (!grids) throw new Error(`No known grid has ${count} anchors for ${side} x ${side} pixels.`);
  for (const [stride, anchors] of grids) {
    for (let y = stride / 2; y < side; y += stride) {
      for (let x = stride / 2; x < side; x += stride) {
        for (let i = 0; i < anchors; i++) yield { x, y };
      }
    }
  }
}

/**
 * Intersection over union.
 * @param {Box} a
 * @param {Box} b
 */
function overlap(a, b) {
  const area = (/** @type {Box} */ it) => (it.right - it.left) * (it.bottom - it.top);
  const width = Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left));
  const height = Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  return (width * height) / (area(a) + area(b) - width * height);
}

/**
 * Several anchors see each object. Their boxes are averaged by score, as in the BlazeFace paper.
 * @param {Detection[]} candidates
 * @returns {Detection[]}
 */
function blend(candidates) {
  /** @type {Detection[][]} */
  const groups = [];
  for (const candidate of candidates.toSorted((a, b) => b.score - a.score)) {
    const group = groups.find(([best]) => overlap(best.box, candidate.box) > SAME_OBJECT_OVERLAP);
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  return groups.map((group) => {
    const total = group.reduce((sum, { score }) => sum + score, 0);
    const mean = (/** @type {keyof Box} */ edge) =>
      group.reduce((sum, { box, score }) => sum + box[edge] * score, 0) / total;
    const box = {
      left: mean("left"),
      top: mean("top"),
      right: mean("right"),
      bottom: mean("bottom"),
    };
    return { ...group[0], box };
  });
}

/**
 * What the model found, best first, from 0 to 1 of its input.
 * @param {number} side The width and height of the input.
 * @param {Float32Array} boxes For each anchor, in pixels from it: a centre, a size and key points.
 * @param {Float32Array} logits
 * @param {number} minScore
 */
export function decodeAnchors(side, boxes, logits, minScore) {
  const stride = boxes.length / logits.length;
  const candidates = [...anchorCentres(side, logits.length)].flatMap((anchor, i) => {
    const score = 1 / (1 + Math.exp(-logits[i]));
    if (!(score >= minScore)) return [];
    const pointAt = (/** @type {number} */ offset) => ({
      x: (anchor.x + boxes[i * stride + offset]) / side,
      y: (anchor.y + boxes[i * stride + offset + 1]) / side,
    });
    const { x, y } = pointAt(0);
    const [reachX, reachY] = [2, 3].map((offset) => boxes[i * stride + offset] / side / 2);
    const box = { left: x - reachX, top: y - reachY, right: x + reachX, bottom: y + reachY };
    const points = Array.from({ length: (stride - 4) / 2 }, (_, k) => pointAt(4 + 2 * k));
    return { score, box, points };
  });
  return blend(candidates);
}
