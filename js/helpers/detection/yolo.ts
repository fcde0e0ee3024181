// The heads of YOLO from version 8 on, with the defaults of Ultralytics' own predictor.
import type { Box } from "../../types.js";
import type { Size } from "../image-plan.js";
import { type Candidate, isScore, type Reals } from "./candidate.js";

const MAX_DETECTIONS = 300;
/** A corner or a centre past this is in pixels. From 0 to 1, a box would be that many pictures away. */
const MAX_FRACTION = 4;
/** Of an end-to-end row: left, top, right, bottom, score and class. */
const ROW = 6;

export interface YoloOptions {
  threshold?: number;
  overlap?: number;
  /** Of the input, with -1 where it is dynamic. */
  size: Size;
  /** If the labels say so. */
  classes?: number;
}

/** A head has an anchor in each cell of two or more grids, whose strides double. */
function isAnchorCount(count: number, { width, height }: Size): boolean {
  return [4, 8, 16].some((finest) => {
    let anchors = 0;
    for (let stride = finest; stride <= 64 && anchors < count; stride *= 2) {
      anchors += Math.ceil(width / stride) * Math.ceil(height / stride);
      if (anchors === count) return stride > finest;
    }
  });
}

const areaOf = ({ left, top, right, bottom }: Box): number => (right - left) * (bottom - top);

function intersectionOverUnion(a: Box, b: Box): number {
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  const shared = Math.max(width, 0) * Math.max(height, 0);
  return shared / (areaOf(a) + areaOf(b) - shared);
}

/** Greedy non-maximum suppression, within each class. */
function suppress(candidates: Candidate[], overlap: number): Candidate[] {
  const kept: Candidate[] = [];
  for (const next of candidates.sort((a, b) => b.score - a.score)) {
    const hides = ({ index, box }: Candidate): boolean =>
      index === next.index && intersectionOverUnion(box, next.box) > overlap;
    if (!kept.some(hides) && kept.push(next) === MAX_DETECTIONS) break;
  }
  return kept;
}

/**
 * A raw head is [1, 4 + classes, anchors] or its transpose, with a box as its centre and its size. An
 * end-to-end one is [1, n, 6], and needs no suppression. Undefined for any other output.
 */
export function yoloCandidates(
  { shape, values }: Reals,
  { threshold = 0.25, overlap = 0.7, size, classes }: YoloOptions,
): Candidate[] | undefined {
  const [batch, rows, columns] = shape;
  const isRaw = (anchors: number, channels: number): boolean =>
    channels > 4 && (isAnchorCount(anchors, size) || channels - 4 === classes);
  const isEndToEnd = columns === ROW && (rows <= MAX_DETECTIONS || !isRaw(rows, columns));
  const isPlanar = !isEndToEnd && isRaw(columns, rows);
  if (shape.length !== 3 || batch !== 1 || !(isEndToEnd || isPlanar || isRaw(rows, columns)))
    return;

  const data = values();
  const [count, channels, anchorStep, step] = isPlanar
    ? [columns, rows, 1, columns]
    : [rows, columns, columns, 1];
  const found: [index: number, score: number, at: number][] = [];
  let farthest = 0;
  for (let anchor = 0, at = 0; anchor < count; anchor++, at += anchorStep) {
    let index = isEndToEnd ? Math.round(data[at + 5]) : 0;
    // Quantisation may have moved a class a little off its whole number.
    if (isEndToEnd && !(index >= 0 && Math.abs(data[at + 5] - index) < 0.25)) return;
    let best = -1;
    for (let channel = 4; channel < (isEndToEnd ? 5 : channels); channel++) {
      const score = data[at + channel * step];
      if (!isScore(score)) return;
      if (score <= best) continue;
      best = score;
      if (!isEndToEnd) index = channel - 4;
    }
    for (let i = 0; i < (isEndToEnd ? 4 : 2); i++)
      farthest = Math.max(farthest, data[at + i * step]);
    if (best > threshold) found.push([index, best, at]);
  }

  const { width, height } = farthest > MAX_FRACTION ? size : { width: 1, height: 1 };
  if (Number.isNaN(farthest) || Math.min(width, height) < 0) return;
  const candidates = found.map(([index, score, at]): Candidate => {
    const [a, b, c, d] = [0, 1, 2, 3].map((i) => data[at + i * step] / (i % 2 ? height : width));
    const box = isEndToEnd
      ? { left: a, top: b, right: c, bottom: d }
      : { left: a - c / 2, top: b - d / 2, right: a + c / 2, bottom: b + d / 2 };
    return { index, score, box };
  });
  return isEndToEnd ? candidates : suppress(candidates, overlap);
}
