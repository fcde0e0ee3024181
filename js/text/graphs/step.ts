// The inputs of one signature at one size. Their arrays are kept from step to step.
import { countOf } from "../../tensors/dtypes.js";
import type { InputRecord, Shaped, TensorInfo } from "../../types.js";
import type { Embedder } from "./embedder.js";
import type { Ring, SignatureLayout } from "./layout.js";
import { CausalMask, type Mask, RingMask } from "./masks.js";

export type Embedders = Partial<Record<"embeddings" | "layerEmbeddings", Embedder>>;

export interface StepSize {
  rows: number;
  cacheLength: number;
}

/** Writes one input for these tokens, of which the first is at the position `start`. */
type Writer<T = unknown> = (tokens: readonly number[], start: number) => T;

export interface StepContext {
  ring: Ring | undefined;
  embedders: Embedders;
  /** The token in rows of padding. */
  pad: number;
}

export class StepInputs {
  readonly size: StepSize;
  readonly #inputs: Record<string, Shaped> = {};
  readonly #writers: Writer[] = [];

  constructor(signature: SignatureLayout, size: StepSize, { ring, embedders, pad }: StepContext) {
    this.size = size;
    const { rows, cacheLength } = size;
    const { tokens, positions, parameters, mask, localMask } = signature.inputs;
    // Rows are the last axis of ids and positions, and the second of embeddings.
    const withRows = ({ shape }: TensorInfo, axis: number): number[] =>
      shape.map((dim, index) => (index === axis && dim === signature.rows ? rows : dim));
    const addList = (
      info: TensorInfo,
      padding: number,
      valuesOf: Writer<readonly number[]>,
    ): void => {
      const data = new Int32Array(rows);
      const shape = withRows(info, info.shape.length - 1);
      this.#add(info, { data, shape }, (ids, start) =>
        data.fill(padding).set(valuesOf(ids, start)),
      );
    };
    const addMask = (info: TensorInfo, columns: number, make: (shape: number[]) => Mask): void => {
      const mask = make([...info.shape.slice(0, -2), rows, columns]);
      this.#add(info, mask, (ids, start) => mask.update(start, ids.length));
    };

    // A graph with state tells padding by its token, or by positions that stop rising.
    if (tokens) addList(tokens, pad, (ids) => ids);
    addList(positions, 0, (ids, start) => ids.map((_, row) => start + row));
    if (mask) addMask(mask, cacheLength, (shape) => new CausalMask(mask.dtype, shape));
    if (localMask) {
      const columns = localMask.shape.at(-1) === ring!.length ? ring!.length : ring!.length + rows;
      addMask(localMask, columns, (shape) => new RingMask(localMask.dtype, shape, ring!));
    }
    if (parameters) {
      const data = new Int32Array(countOf(parameters.shape));
      this.#add(parameters, { data }, ({ length }, start) =>
        data.set([start, start + length, start + length]),
      );
    }
    for (const [role, embedder] of Object.entries(embedders)) {
      const info = signature.inputs[role as keyof Embedders];
      if (!info) continue;
      const width = countOf(info.shape) / signature.rows;
      const data = embedder.allocate(rows * width);
      this.#add(info, { data, shape: withRows(info, 1) }, async (ids) => {
        data.fill(0, ids.length * width);
        for (const [row, id] of ids.entries()) data.set(await embedder.embed(id), row * width);
      });
    }
  }

  /** The result is valid until the next call. */
  async write(tokens: readonly number[], start: number): Promise<InputRecord> {
    for (const write of this.#writers) await write(tokens, start);
    return this.#inputs;
  }

  #add({ name }: TensorInfo, { data, shape }: Shaped, write: Writer): void {
    this.#inputs[name] = { data, shape };
    this.#writers.push(write);
  }
}
