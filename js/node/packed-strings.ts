/** Undoes `packStrings`. Gives views of `packed`, which starts at a multiple of 4. */
export function splitStrings(packed: Uint8Array): Uint8Array[] {
  const header = new Int32Array(packed.buffer, packed.byteOffset, packed.length >> 2);
  return Array.from({ length: header[0] }, (_, i) => packed.subarray(header[i + 1], header[i + 2]));
}
