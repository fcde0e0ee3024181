// Checks one input against what the model declares, and settles its shape.
import { readArgument } from "../errors.js";
import type { GpuTensor, Shaped, TensorInfo } from "../types.js";
import { countOf, ENCODINGS, MAX_RANK, type NumericData } from "./dtypes.js";
import { encodeValues, mismatch } from "./values.js";

/** An input that is ready to be copied into the heap. It may still view the caller's memory. */
export interface Feed {
  shape: readonly number[];
  data: NumericData | Uint8Array[];
  /** In place of `data`: a copy of a GpuTensor, and whether it could be made. */
  onGpu?: { buffer: GPUBuffer; copied: Promise<void> };
}

export function isGpuTensor(input: unknown): input is GpuTensor {
  return (
    !ArrayBuffer.isView(input) && (input as GpuTensor | undefined)?.buffer?.mapAsync !== undefined
  );
}

export function isShaped(input: unknown): input is Shaped {
  return typeof input === "object" && input !== null && "data" in input;
}

export function inferShape(info: TensorInfo, count: number): readonly number[] {
  const declared = info.shape;
  if (info.unknownRank && count !== 1) return [count];
  if (!declared.includes(-1)) return declared;
  const shape = [...declared];
  if (shape[0] === -1 && shape.includes(-1, 1)) shape[0] = 1;
  const axis = shape.indexOf(-1);
  shape[axis] = 1;
  if (shape.includes(-1)) throw mismatch(info, "its length does not say its shape: give one");
  shape[axis] = count === 0 ? 0 : count / countOf(shape);
  if (!Number.isInteger(shape[axis])) throw mismatch(info, `${count} values fit no such shape`);
  return shape;
}

/** Gives a copy, which the caller can no longer change. */
export function checkShape(
  given: readonly number[],
  info: TensorInfo,
  anyShape: boolean,
): number[] {
  const shape: number[] = [];
  let isValid = Array.isArray(given);
  let fits = isValid && given.length === info.shape.length;
  for (let axis = 0; isValid && axis < given.length && axis <= MAX_RANK; axis++) {
    const dim = (shape[axis] = given[axis]);
    isValid = typeof dim === "number" && dim >= 0 && (dim | 0) === dim;
    fits &&= dim === info.shape[axis] || info.shape[axis] === -1;
  }
  if (!isValid) throw mismatch(info, "its shape must be an Array of whole numbers below 2^31");
  if (shape.length > MAX_RANK) {
    throw mismatch(info, `was given rank ${given.length}; the most is ${MAX_RANK}`, "limit");
  }
  if (!fits && !anyShape && !info.unknownRank) {
    const advice = 'load it with resize: "any" to change a fixed dimension';
    throw mismatch(info, `was given the shape [${String(shape)}]; ${advice}`);
  }
  return shape;
}

export function toFeed(input: unknown, info: TensorInfo, anyShape: boolean): Feed {
  const shaped = isShaped(input) ? input : undefined;
  const data = encodeValues(shaped ? shaped.data : input, shaped?.dtype, info);
  const parts = ENCODINGS[info.dtype]?.parts ?? 1;
  let shape = shaped?.shape;
  if (shape === undefined) shape = inferShape(info, Math.floor(data.length / parts));
  else shape = checkShape(shape, info, anyShape);
  const length = countOf(shape) * parts;
  if (data.length !== length) {
    throw mismatch(info, `was given ${data.length} values where [${String(shape)}] has ${length}`);
  }
  return { shape, data };
}

/** A copy that the caller can no longer change. */
export function snapshot(feed: Feed): Feed {
  if (feed.onGpu) return feed;
  const { shape, data } = feed;
  // A Buffer's own `slice` makes no copy.
  const copy = (array: NumericData): Uint8Array => Uint8Array.prototype.slice.call(array);
  const copyAll = () => (Array.isArray(data) ? data.map(copy) : copy(data));
  return { shape, data: readArgument("an input", copyAll) };
}
