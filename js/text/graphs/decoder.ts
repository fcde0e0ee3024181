// Drives a model's graphs, and knows which tokens its cache holds.
import type { LoadedModel } from "../../model.js";
import type { InputRecord, Model, Runner } from "../../types.js";
import { pickToken } from "../pick.js";
import type { Sampling } from "../sample.js";
import { cacheLengthFor, prefillSize } from "../sizes.js";
import { embedderFor } from "./embedder.js";
import type { Layout, SignatureLayout } from "./layout.js";
import { type Embedders, type StepContext, StepInputs } from "./step.js";

export interface Graphs {
  prefill_decode: Model;
  embedder?: Model;
  per_layer_embedder?: Model;
}

function embeddersOf({ decode }: Layout, graphs: Graphs): Embedders {
  const { embeddings, layerEmbeddings } = decode.inputs;
  return {
    ...(embeddings && { embeddings: embedderFor(embeddings, graphs.embedder) }),
    ...(layerEmbeddings && {
      layerEmbeddings: embedderFor(layerEmbeddings, graphs.per_layer_embedder),
    }),
  };
}

export class Decoder {
  readonly graphs: Graphs;
  readonly layout: Layout;
  readonly #context: StepContext;
  readonly #steps = new Map<SignatureLayout, StepInputs>();
  /** Whether a step's padding is harmless. A plain cache writes it where later tokens overwrite it. */
  #mayPad = true;
  /** The tokens whose state the model holds. Undefined if a step failed. */
  #held: number[] | undefined = [];
  /** The end of the furthest position that was written since the last reset. */
  #written = 0;
  /** The length that the cache was given since then, if any. */
  #cacheLength = 0;

  /** Does not take ownership of the graphs. */
  constructor(graphs: Graphs, layout: Layout, pad: number) {
    this.graphs = graphs;
    this.layout = layout;
    this.#context = { ring: layout.ring, embedders: embeddersOf(layout, graphs), pad };
  }

  /** The same model on other graphs, whose state is fresh. */
  on(graphs: Graphs): Decoder {
    const twin = new Decoder(graphs, this.layout, this.#context.pad);
    twin.#mayPad = this.#mayPad;
    return twin;
  }

  /**
   * No file says which token its graph takes for padding, or whether it knows any. So this tries
   * it: a step of nothing but padding must not change the next token's logits.
   */
  async tryPadding(): Promise<void> {
    const { decode, prefills, vocabulary, cacheLength } = this.layout;
    const [prefill] = prefills;
    if (!this.#skipsPad() || !prefill || this.layout.hasOpenRows) return;
    if (prefill.rows >= cacheLength) return void (this.#mayPad = false);
    const token = (this.#context.pad + 1) % vocabulary;
    const logitsAfter = async (paddings: SignatureLayout[]): Promise<Float32Array> => {
      await this.#run(decode, 1, [token], 0);
      for (const padding of paddings) await this.#run(padding, padding.rows, [], 1);
      const { logits } = await this.#run(decode, 1, [token], 1);
      await this.#reset();
      return logits.data as Float32Array;
    };
    const [plain, padded] = [await logitsAfter([]), await logitsAfter([prefill])];
    this.#mayPad = plain.every((logit, id) => logit === padded[id]);
  }

  /** Gives the token that follows these. `beforeStep` may throw, to end the work between steps. */
  async next(
    tokens: readonly number[],
    sampling: Sampling,
    uniform: number,
    beforeStep: () => unknown,
  ): Promise<number> {
    const { decode, prefills } = this.layout;
    const last = tokens.length - 1;
    const held = await this.#rewind(tokens, last);
    const advance = async <T>(count: number, run: (ids: number[]) => Promise<T>): Promise<T> => {
      await beforeStep();
      const ids = tokens.slice(held.length, held.length + count);
      this.#held = undefined;
      // Once for the whole prompt, and not at each length on the way.
      await this.#growCache(tokens.length);
      const result = await run(ids);
      for (const id of ids) held.push(id);
      this.#written = Math.max(this.#written, held.length);
      this.#held = held;
      return result;
    };
    while (held.length < last) {
      const start = held.length;
      const count = this.#prefillCount(tokens, start, last);
      const size = prefillSize(this.layout, start, count, this.#mayPad);
      const [signature, rows] = size ? [prefills[size.signature], size.rows] : [decode, 1];
      await advance(Math.min(count, rows), (ids) => this.#run(signature, rows, ids, start));
    }
    return advance(1, async (ids) => {
      const inputs = await this.#inputs(decode, 1, ids, last);
      return pickToken(this.#runner(decode), inputs, sampling, uniform);
    });
  }

  /** Whether prefill would take the pad token for padding, even in a prompt. */
  #skipsPad(): boolean {
    const { ring, isRecurrent, decode } = this.layout;
    return Boolean((ring ?? isRecurrent) && decode.inputs.tokens);
  }

  /** How many tokens from `start` one prefill step may read. */
  #prefillCount(tokens: readonly number[], start: number, end: number): number {
    const pad = this.#skipsPad() ? tokens.indexOf(this.#context.pad, start) : -1;
    return Math.max((pad < 0 ? end : Math.min(pad, end)) - start, 1);
  }

  /** Keeps the state of what it holds of the first `most` tokens, if it can. Gives those. */
  async #rewind(tokens: readonly number[], most: number): Promise<number[]> {
    const { ring, isRecurrent } = this.layout;
    const held = this.#held;
    if (!held) return this.#reset();
    let shared = 0;
    while (shared < most && held[shared] === tokens[shared]) shared++;
    // A ring has lost the positions that lie its length before the furthest one.
    const isOverwritten =
      ring && Math.max(shared - ring.window + 1, 0) + ring.length < this.#written;
    if (isOverwritten || (isRecurrent && shared < held.length)) return this.#reset();
    held.length = shared;
    return held;
  }

  async #reset(): Promise<number[]> {
    await this.graphs.prefill_decode.reset();
    this.#written = this.#cacheLength = 0;
    return (this.#held = []);
  }

  #runner({ key }: SignatureLayout): Runner {
    return this.graphs.prefill_decode.signatures[key];
  }

  /** Makes room for the positions before `end`. */
  async #growCache(end: number): Promise<void> {
    const { decode, prefills } = this.layout;
    const length = cacheLengthFor(this.layout, end);
    if (length <= this.#cacheLength) return;
    if ([decode, ...prefills].some((it) => it.hasOpenCache)) {
      await (this.graphs.prefill_decode as LoadedModel).resizeCarried(length);
    }
    this.#cacheLength = length;
  }

  async #inputs(
    signature: SignatureLayout,
    rows: number,
    ids: number[],
    start: number,
  ): Promise<InputRecord> {
    await this.#growCache(start + rows);
    const cacheLength = this.#cacheLength;
    let step = this.#steps.get(signature);
    if (step?.size.rows !== rows || step.size.cacheLength !== cacheLength) {
      step = new StepInputs(signature, { rows, cacheLength }, this.#context);
      this.#steps.set(signature, step);
    }
    return step.write(ids, start);
  }

  async #run(signature: SignatureLayout, rows: number, ids: number[], start: number) {
    return this.#runner(signature).run(await this.#inputs(signature, rows, ids, start));
  }
}
