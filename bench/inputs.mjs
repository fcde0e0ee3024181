// The same inputs for every engine.

const ARRAYS = { float32: Float32Array, int32: Int32Array, int8: Int8Array, uint8: Uint8Array };

/**
 * Floats in [0, 1), bytes over their whole range, and int32 of 0 and 1, which are valid both as
 * token ids and as masks. A dynamic dimension is 1.
 * @param {{ name: string, dtype: string, shape: ArrayLike<number> }} input
 */
export function sampleInput({ name, dtype, shape: declared }) {
  if (!(dtype in ARRAYS)) throw new Error(`the benchmark has no ${dtype} values for ${name}`);
  const shape = Array.from(declared, Math.abs);
  const count = shape.reduce((product, extent) => product * extent, 1);
  const data = new ARRAYS[/** @type {keyof typeof ARRAYS} */ (dtype)](count);
  const range = dtype === "float32" ? 1 : dtype === "int32" ? 2 : 256;
  // Multiples of the golden ratio spread evenly over [0, 1).
  for (let i = 0; i < count; i++) data[i] = ((i * 0.6180339887) % 1) * range;
  return { data, shape };
}
