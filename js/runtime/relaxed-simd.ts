// (module (func (result v128) (i8x16.relaxed_swizzle (i8x16.splat 0) (i8x16.splat 0))))
const PROBE = [
  ...[0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 15, 1, 13, 0],
  ...[65, 0, 253, 15, 65, 0, 253, 15, 253, 128, 2, 11],
];

export const hasRelaxedSimd = (): boolean => WebAssembly.validate(Uint8Array.from(PROBE));
