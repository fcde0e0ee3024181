// What `run` prints for a detector.
import { detections, FlatrunError } from "../index.js";
import type { Detection } from "../types.js";
import { section } from "./terminal.js";

/** Undefined if the model is no detector that flatrun knows. */
export function objectsIn(...args: Parameters<typeof detections>): Detection[] | undefined {
  try {
    return detections(...args);
  } catch (error) {
    if (error instanceof FlatrunError && error.code === "invalid_input") return undefined;
    throw error;
  }
}

export function objectLines(objects: readonly Detection[], isInPixels: boolean): string[] {
  if (objects.length === 0) return ["No objects. A lower --threshold may show some"];
  const rows = objects.map(({ index, label, score, box }) => [
    score.toFixed(4),
    label ?? "",
    `(${index})`,
    ...Object.entries(box).map(
      ([edge, at]: [string, number]) => `${edge} ${at.toFixed(isInPixels ? 0 : 3)}`,
    ),
  ]);
  const count = objects.length === 1 ? "1 object" : `${objects.length} objects`;
  return section(`${count}, ${isInPixels ? "in the picture's pixels" : "from 0 to 1"}`, rows);
}
