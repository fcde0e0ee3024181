// The carried values that programs change in place, such as a language model's cache. Between runs
// each stays in a buffer, and the heap's copy falls behind.
import type { CarriedEnds } from "../binding/binding.js";
import { FlatrunError } from "../errors.js";
import { BufferSet, download } from "./buffers.js";
import type { Gpu } from "./device.js";

/** `changing`: a run has begun to write the buffer, and has not ended. */
type Whereabouts = "heap" | "gpu" | "changing";

interface Held {
  buffer: GPUBuffer;
  bytes: number;
  where: Whereabouts;
}

interface Ends {
  number: number;
  output: number;
  /** Every subgraph that writes the value reads it too, and its output feeds no other. */
  canStay: boolean;
}

const stateLost = (cause?: unknown): FlatrunError =>
  new FlatrunError("state_lost", "The model's state on the GPU was lost; reset the model", {
    cause,
  });

/** One interpreter's, by their numbers. */
export class CarriedValues {
  readonly buffers: BufferSet;
  readonly #gpu: Gpu;
  readonly #values = new Map<number, Held>();
  readonly #ends: Map<number, Ends>[] = [];

  constructor(gpu: Gpu, carried: readonly CarriedEnds[]) {
    const writers = new Map<string, number>();
    const replaced = new Set(carried.flatMap(([number, , input]) => (input < 0 ? number : [])));
    for (const [, subgraph, , output] of carried) {
      const key = `${subgraph} ${output}`;
      writers.set(key, (writers.get(key) ?? 0) + 1);
    }
    for (const [number, subgraph, input, output] of carried) {
      const canStay = !replaced.has(number) && writers.get(`${subgraph} ${output}`) === 1;
      if (input >= 0) this.endsOf(subgraph).set(input, { number, output, canStay });
    }
    this.#gpu = gpu;
    this.buffers = new BufferSet(gpu.device);
  }

  /** The numbers of those that the heap does not have. */
  get onGpu(): number[] {
    return [...this.#values.keys()].filter((number) => this.isOnGpu(number));
  }

  /** By the index of the input. */
  endsOf(subgraph: number): Map<number, Ends> {
    return (this.#ends[subgraph] ??= new Map());
  }

  isOnGpu(number: number): boolean {
    return (this.#values.get(number)?.where ?? "heap") !== "heap";
  }

  check(): void {
    for (const { where } of this.#values.values()) {
      if (where === "changing" || (where === "gpu" && this.#gpu.loss))
        throw stateLost(this.#gpu.loss);
    }
  }

  /** A value's size changes only while the heap has it. */
  bufferFor(number: number, bytes: number): GPUBuffer {
    const held = this.#values.get(number);
    if (held?.bytes === bytes) return held.buffer;
    if (held) this.buffers.discard(held.buffer);
    const buffer = this.buffers.create(bytes);
    this.#values.set(number, { buffer, bytes, where: "heap" });
    return buffer;
  }

  mark(numbers: readonly number[], where: Whereabouts): void {
    for (const number of numbers) {
      const held = this.#values.get(number);
      if (held) held.where = where;
    }
  }

  /** Brings the heap's copy up to date. `inHeap` gives its place. */
  async fetch(number: number, inHeap: (bytes: number) => Uint8Array): Promise<void> {
    const held = this.#values.get(number)!;
    held.where = "changing";
    const copy = await download(this.#gpu, held.buffer, held.bytes).catch((error) => {
      throw stateLost(error);
    });
    inHeap(held.bytes).set(new Uint8Array(copy));
    held.where = "heap";
  }
}
