import type { TensorHandle } from "../binding/binding.js";
import { type ArrayType, MAX_RANK } from "../tensors/dtypes.js";
import type { Address } from "./exports.js";
import type { Runtime } from "./runtime.js";

// The words of binding/tensor.cc's TensorView that follow the address of the data.
const RANK = 0;
const DIMS = 1;

export class RuntimeTensor implements TensorHandle {
  readonly address: Address;
  readonly #runtime: Runtime;
  readonly #addressWords: Uint32Array;
  readonly #words: Int32Array;
  #data: Address = 0;
  /** The latest view, which the next run can usually have again. */
  #latest: { type: unknown; data: Address; length: number; view: unknown } | undefined;

  constructor(runtime: Runtime, address: Address) {
    this.address = address;
    this.#runtime = runtime;
    const { exports, heap } = runtime;
    const record = exports.tensor_view(0);
    this.#addressWords = heap.view(Uint32Array, record, heap.addressBytes / 4);
    this.#words = heap.view(Int32Array, record + heap.addressBytes, DIMS + MAX_RANK);
  }

  shape(): number[] {
    const words = this.#words;
    this.#runtime.exports.tensor_view(this.address);
    this.#locate();
    const shape = [];
    for (let axis = 0; axis < words[RANK]; axis++) shape.push(words[DIMS + axis]);
    return shape;
  }

  setShape(shape: readonly number[]): void {
    this.#describe(shape);
    this.#runtime.check(this.#runtime.exports.tensor_set_shape(this.address), "invalid_input");
  }

  reserve(shape: readonly number[], stringBytes: number): void {
    const runtime = this.#runtime;
    this.#describe(shape);
    runtime.check(runtime.exports.tensor_reserve(this.address, stringBytes), "invalid_input");
    this.#locate();
  }

  view<T>(type: ArrayType<T>, length: number): T {
    const data = this.#data;
    let latest = this.#latest;
    if (latest?.data !== data || latest.length !== length || latest.type !== type) {
      const view = this.#runtime.heap.view(type, data, length);
      latest = this.#latest = { type, data, length, view };
    }
    return latest.view as T;
  }

  #locate(): void {
    const words = this.#addressWords;
    this.#data = IS_NODE && words.length > 1 ? words[0] + words[1] * 2 ** 32 : words[0];
  }

  #describe(shape: readonly number[]): void {
    const words = this.#words;
    words[RANK] = shape.length;
    for (let axis = 0; axis < shape.length; axis++) words[DIMS + axis] = shape[axis];
  }
}
