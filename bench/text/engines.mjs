// flatrun, LiteRT.js and wllama behind one interface. Each always takes the likeliest token.
import * as litert from "@litertjs/core";
import { Wllama } from "@wllama/wllama";
import { loadLanguageModel } from "flatrun/text";
import { CACHE_LENGTH, stepInputs } from "./step.mjs";

/** @typedef {{ ids: number[], text: string }} Prompt The same, in two forms. */
/**
 * @typedef {object} Loaded
 * @property {(prompt: Prompt, maxTokens: number) => AsyncIterable<unknown>} generate Yields once
 *   for each token.
 * @property {import("flatrun/text").LanguageModel} [model]
 */
/** @typedef {(url: string, threads: number) => Promise<Loaded>} Engine */

/** The exporter's default. */
const PREFILL_ROWS = 128;

/** @param {Float32Array} values */
function argmax(values) {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
  return best;
}

/** @type {Engine} */
async function loadInFlatrun(url, threads) {
  const model = await loadLanguageModel(url, { backend: "cpu", threads });
  return {
    model,
    generate: ({ ids }, maxTokens) =>
      model.generate(Int32Array.from(ids), { temperature: 0, maxTokens }),
  };
}

/**
 * It has no API for text, so this is the loop that a user would write. The cache stays in its
 * tensors.
 * @type {Engine}
 */
async function loadInLiteRt(url, threads) {
  await litert.loadLiteRt("/litert/", { threads: threads > 1 });
  const model = await litert.loadAndCompile(url, {
    accelerator: "wasm",
    cpuOptions: { numThreads: threads },
  });
  /** @type {Record<string, litert.Tensor>} */
  let cache = {};
  for (const { name, shape } of model.signatures.decode.getInputDetails()) {
    if (!name.startsWith("kv_cache")) continue;
    cache[name] = new litert.Tensor(new Float32Array(shape.reduce((a, b) => a * b)), [...shape]);
  }

  /** @type {(signature: string, ids: number[], start: number, rows: number) => Promise<number>} */
  async function step(signature, ids, start, rows) {
    const inputs = { ...cache };
    for (const [name, input] of Object.entries(stepInputs(ids, start, rows))) {
      inputs[name] = new litert.Tensor(input.data, input.shape);
    }
    const { logits, ...rest } = await model.run(signature, inputs);
    cache = rest;
    const token = logits ? argmax(/** @type {Float32Array} */ (await logits.data())) : -1;
    for (const tensor of [...Object.values(inputs), logits]) tensor?.delete();
    return token;
  }

  return {
    async *generate({ ids }, maxTokens) {
      const last = ids.length - 1;
      for (let at = 0; at < last; at += PREFILL_ROWS) {
        const part = ids.slice(at, Math.min(at + PREFILL_ROWS, last));
        await step(`prefill_${PREFILL_ROWS}`, part, at, PREFILL_ROWS);
      }
      for (let at = last, token = ids[last]; at < last + maxTokens; at++) {
        yield (token = await step("decode", [token], at, 1));
      }
    },
  };
}

/** @type {Engine} */
async function loadInWllama(url, threads) {
  const wllama = new Wllama(
    { default: new URL("/wllama/wllama.wasm", location.href).href },
    { suppressNativeLog: true },
  );
  const setting = { n_ctx: CACHE_LENGTH, n_threads: threads, n_gpu_layers: 0 };
  await wllama.loadModel([await (await fetch(url)).blob()], setting);
  return {
    async *generate({ text }, maxTokens) {
      const options = { prompt: text, temperature: 0, max_tokens: maxTokens };
      for await (const chunk of await wllama.createCompletion({ ...options, stream: true })) {
        if (!chunk.choices[0].finish_reason) yield chunk;
      }
    },
  };
}

export const ENGINES = { flatrun: loadInFlatrun, "LiteRT.js": loadInLiteRt, wllama: loadInWllama };
