// The two layouts in the heap that no typed array has.

const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The first value goes in the lowest bits. */
export function packBits(values: Int8Array | Uint8Array, bits: number): Uint8Array {
  const packed = new Uint8Array(Math.ceil((values.length * bits) / 8));
  const mask = (1 << bits) - 1;
  for (let i = 0, bit = 0; i < values.length; i++, bit += bits) {
    packed[Math.floor(bit / 8)] |= (values[i] & mask) << (bit % 8);
  }
  return packed;
}

export function unpackBits<T extends Int8Array | Uint8Array>(
  packed: Uint8Array,
  bits: number,
  values: T,
): T {
  for (let i = 0, bit = 0; i < values.length; i++, bit += bits) {
    // At the top of an element, the value takes the array's signedness.
    values[i] = packed[Math.floor(bit / 8)] << (8 - bits - (bit % 8));
    values[i] >>= 8 - bits;
  }
  return values;
}

/** int32 N, N + 1 int32 offsets from the start, and then the bytes. */
export function packStrings(
  strings: readonly Uint8Array[],
  allocate = (bytes: number): Uint8Array => new Uint8Array(bytes),
): Uint8Array {
  const header = [strings.length, (strings.length + 2) * 4];
  strings.forEach((string, i) => header.push(header[i + 1] + string.length));
  const packed = allocate(header[strings.length + 1]);
  new Int32Array(packed.buffer, 0, header.length).set(header);
  strings.forEach((string, i) => packed.set(string, header[i + 1]));
  return packed;
}

export function unpackStrings(packed: Uint8Array, count: number): (string | Uint8Array)[] {
  const offsets = new Int32Array(packed.buffer, packed.byteOffset + 4, count + 1);
  return Array.from({ length: count }, (_, i) =>
    decodeIfText(packed.slice(offsets[i], offsets[i + 1])),
  );
}

/** Bytes that are not UTF-8 stay bytes. */
export function decodeIfText(bytes: Uint8Array): string | Uint8Array {
  try {
    return strictDecoder.decode(bytes);
  } catch {
    return bytes;
  }
}
