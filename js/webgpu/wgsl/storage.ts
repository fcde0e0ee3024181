// How elements are packed in a buffer. Shaders compute in f32 and i32 whatever the format, and
// halves go through unpack2x16float, so no format needs an optional feature.

export type Scalar = "f32" | "i32";
export type Width = 1 | 4;
export type Format = "f32" | "f16" | "i32" | "i64" | "i16" | "i8" | "u8" | "i4";

export const typeOf = (scalar: Scalar, width: Width): string =>
  width === 1 ? scalar : `vec4<${scalar}>`;

/** A value of `width` lanes. */
export function lanes(width: Width, lane: (index: number) => string): string {
  return width === 1 ? lane(0) : `vec4(${[0, 1, 2, 3].map(lane).join(", ")})`;
}

export const laneOf = (vector: string, width: Width, lane: number): string =>
  width === 1 ? vector : `${vector}[${lane}]`;

interface Packing {
  bytes: number;
  /** The type that holds four elements, and the way from that `word` to a vector `v` and back. */
  word: string;
  unpack: string;
  pack: string;
}

const PACKINGS: Record<Exclude<Format, "i64" | "i4">, Packing> = {
  f32: { bytes: 4, word: "vec4f", unpack: "word", pack: "v" },
  i32: { bytes: 4, word: "vec4i", unpack: "word", pack: "v" },
  f16: {
    bytes: 2,
    word: "vec2u",
    unpack: "vec4f(unpack2x16float(word.x), unpack2x16float(word.y))",
    pack: "vec2(halfBits(v.x), halfBits(v.z)) | (vec2(halfBits(v.y), halfBits(v.w)) << vec2u(16))",
  },
  i16: {
    bytes: 2,
    word: "vec2i",
    unpack: "(word.xxyy << vec4u(16, 0, 16, 0)) >> vec4u(16)",
    pack: "(v.xz & vec2(0xffff)) | (v.yw << vec2u(16))",
  },
  i8: { bytes: 1, word: "u32", unpack: "signedBytes(word)", pack: "packBytes(v)" },
  u8: {
    bytes: 1,
    word: "u32",
    unpack: "vec4i((vec4u(word) >> vec4u(0, 8, 16, 24)) & vec4u(255))",
    pack: "packBytes(v)",
  },
};

const bytesPerElement = (format: Format): number =>
  format === "i64" ? 8 : format === "i4" ? 0.5 : PACKINGS[format].bytes;

/** Whole words, so that the last elements can be read four at a time. */
export const bufferSize = (format: Format, count: number): number =>
  Math.ceil(count / 4) * 4 * bytesPerElement(format);

/** Threads that each write one element cannot share a word. */
export const canWrite = (format: Format, width: Width): boolean =>
  width === 4 || bytesPerElement(format) >= 4;

export const wordToRead = (format: Format): string =>
  format === "i64" ? "vec2i" : format === "i4" ? "u32" : PACKINGS[format].word;

export function wordToWrite(format: Format, width: Width): string {
  return width === 1 && format !== "i64" ? format : wordToRead(format);
}

/** The body of a function of `i`. An int64 is computed as an i32, and is a fault if it is none. */
export function loadCode(buffer: string, format: Format, width: Width): string {
  if (format === "i64") return `return ${lanes(width, (j) => `narrow(${buffer}[i + ${j}])`)};`;
  const lane = width === 1 ? "[i & 3]" : "";
  if (format === "i4") {
    return `let word = ${buffer}[i >> 3] >> u32((i & 4) * 4);
      return (vec4i(vec4u(word) << vec4u(28, 24, 20, 16)) >> vec4u(28))${lane};`;
  }
  const { bytes, unpack } = PACKINGS[format];
  if (width === 1 && bytes === 4) return `return ${buffer}[i >> 2][i & 3];`;
  return `let word = ${buffer}[i >> 2]; return (${unpack})${lane};`;
}

/** Statements that put `v` at index `i`. Only constants are i4. */
export function storeCode(buffer: string, format: Format, width: Width): string {
  if (format !== "i64") {
    return width === 1
      ? `${buffer}[i] = v;`
      : `${buffer}[i >> 2] = ${PACKINGS[format as "f32"].pack};`;
  }
  return Array.from({ length: width }, (_, j) => {
    const low = laneOf("v", width, j);
    return `${buffer}[i + ${j}] = vec2(${low}, ${low} >> 31);`;
  }).join("\n");
}
