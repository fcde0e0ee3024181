// Runs the models that runtimes.py sends: one line of JSON in, one out.
import { createInterface } from "node:readline";
import { FlatrunError, load } from "flatrun";

/** @typedef {{ dtype: import("flatrun").DType, shape: readonly number[], parts: string[] }} Encoded */

const ARRAYS = {
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

/** @param {Encoded & { dtype: keyof typeof ARRAYS | "string" }} tensor */
function decode({ dtype, shape, parts }) {
  const bytes = parts.map((part) => new Uint8Array(Buffer.from(part, "base64")));
  const buffer = bytes[0]?.buffer ?? new ArrayBuffer(0);
  return { dtype, shape, data: dtype === "string" ? bytes : new ARRAYS[dtype](buffer) };
}

/**
 * @param {import("flatrun").Tensor} tensor
 * @returns {Encoded}
 */
function encode({ dtype, shape, data }) {
  const parts = Array.isArray(data)
    ? data.map((item) => Buffer.from(item))
    : [Buffer.from(data.buffer, data.byteOffset, data.byteLength)];
  return { dtype, shape, parts: parts.map((part) => part.toString("base64")) };
}

/** @param {string} line */
async function answer(line) {
  const { model: file, backend, inputs, runs, timeoutMs } = JSON.parse(line);
  let model;
  try {
    model = await load(Buffer.from(file, "base64"), { backend, threads: 1 });
    /** @type {import("flatrun").Input[]} */
    const fed = inputs.map(decode);
    const outputs = [];
    for (let run = 0; run < runs; run++) outputs.push(...(await model.run(fed, { timeoutMs })));
    return { outputs: outputs.map(encode) };
  } catch (error) {
    if (!(error instanceof FlatrunError)) throw error;
    return { error: `${error.code}: ${error.message}` };
  } finally {
    model?.dispose();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(line)));
}
