// Large buffers whose memory goes back to the system when they are freed. An ordinary one comes from
// malloc, and glibc keeps up to 64 MB of freed blocks for each thread that has ever used them. V8
// maps a resizable buffer by itself.
import type { ArrayType } from "../tensors/dtypes.js";

/** Below this, malloc's reuse saves more than it keeps. */
export const LARGE_BYTES = 1 << 20;

type Resizable<T> = new (bytes: number, options?: { maxByteLength: number }) => T;

export function pagedBuffer<T>(type: Resizable<T>, bytes: number): T {
  return new type(bytes, bytes < LARGE_BYTES ? undefined : { maxByteLength: bytes });
}

export function pagedArray<T>(type: ArrayType<T>, length: number): T {
  return new type(pagedBuffer(ArrayBuffer, length * type.BYTES_PER_ELEMENT), 0, length);
}
