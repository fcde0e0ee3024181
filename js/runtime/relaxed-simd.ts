// A function that uses each relaxed instruction that the binary does, since JavaScriptCore has only some.
const TWO_VECTORS = [65, 0, 253, 15, 65, 0, 253, 15];
const PROBE = [
  ...[0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 37, 1, 35, 0],
  ...[...TWO_VECTORS, 253, 128, 2], // i8x16.relaxed_swizzle
  ...[...TWO_VECTORS, 253, 133, 2], // f32x4.relaxed_madd
  ...[...TWO_VECTORS, 253, 147, 2, 11], // i32x4.relaxed_dot_i8x16_i7x16_add_s
];

let isValid: boolean | undefined;

export const hasRelaxedSimd = (): boolean =>
  (isValid ??= WebAssembly.validate(Uint8Array.from(PROBE)));
