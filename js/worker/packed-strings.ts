// A pool passes a tensor of strings as one array, in the layout of `packStrings`. An object for each
// string would hold up the thread that shares out the runs.
import { packStrings } from "../tensors/packing.js";

export function joinStrings(strings: readonly (string | Uint8Array)[]): Uint8Array {
  const encoder = new TextEncoder();
  return packStrings(strings.map((it) => (typeof it === "string" ? encoder.encode(it) : it)));
}

/** Gives views of `packed`, which starts at a multiple of 4. */
export function splitStrings(packed: Uint8Array): Uint8Array[] {
  const header = new Int32Array(packed.buffer, packed.byteOffset, packed.length >> 2);
  return Array.from({ length: header[0] }, (_, i) => packed.subarray(header[i + 1], header[i + 2]));
}
