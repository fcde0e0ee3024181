import { FlatrunError, quote } from "../errors.js";
import { countOf, type Encoding, ENCODINGS, MAX_RANK } from "../tensors/dtypes.js";
import type { Feed } from "../tensors/input.js";
import { packBits, packStrings, unpackBits, unpackStrings } from "../tensors/packing.js";
import type { Tensor, TensorInfo } from "../types.js";
import type { Address } from "./exports.js";
import type { Runtime } from "./runtime.js";

// The words of wasm/tensor.cc's TensorView.
const DATA = 0;
const RANK = 1;
const DIMS = 2;

/** Copies values into and out of one tensor in the heap. Use it within `Runtime.guard`. */
export class TensorPort {
  readonly info: TensorInfo;
  readonly #runtime: Runtime;
  readonly address: Address;
  readonly #view: Int32Array;
  readonly #encoding: Encoding | undefined;
  #elements = new Uint8Array();
  #elementsAddress = 0;

  constructor(runtime: Runtime, address: Address, info: TensorInfo) {
    this.info = info;
    this.#runtime = runtime;
    this.address = address;
    this.#view = runtime.heap.view(Int32Array, runtime.exports.tensor_view(0), DIMS + MAX_RANK);
    this.#encoding = ENCODINGS[info.dtype];
  }

  /** `isPlanned`: the tensor has this shape already, and its place in the arena. */
  write({ shape, data }: Feed, isPlanned = false): void {
    const { heap, exports } = this.#runtime;
    const bits = this.#encoding?.packedBits;
    if (Array.isArray(data)) {
      const packed = packStrings(data);
      this.#reserve(shape, packed.length);
      heap.bytes(this.#view[DATA], packed.length).set(packed);
      return;
    }
    if (isPlanned) exports.tensor_view(this.address);
    else this.#reserve(shape, 0);
    const elements = bits ? packBits(data as Uint8Array, bits) : (data as Uint8Array);
    this.#elementsAt(this.#view[DATA], elements.length).set(elements);
  }

  setShape(shape: readonly number[]): void {
    this.#describe(shape);
    this.#runtime.check(this.#runtime.exports.tensor_set_shape(this.address), "invalid_input");
  }

  shape(): number[] {
    const view = this.#view;
    this.#runtime.exports.tensor_view(this.address);
    const shape = [];
    for (let axis = 0; axis < view[RANK]; axis++) shape.push(view[DIMS + axis]);
    return shape;
  }

  read(): Tensor {
    const shape = this.shape();
    const data = this.#readData(this.#view[DATA], countOf(shape));
    return { dtype: this.info.dtype, shape, data } as Tensor;
  }

  #readData(address: Address, count: number): unknown {
    const { heap } = this.#runtime;
    const { name, dtype } = this.info;
    if (dtype === "string") return unpackStrings(heap, address, count);
    if (!this.#encoding) {
      throw new FlatrunError("unsupported", `${quote(name)} is ${dtype}, which has no array type`);
    }
    const { array, packedBits, parts = 1 } = this.#encoding;
    if (!packedBits) return this.#elementsAt(address, count * parts).slice();
    const packed = heap.bytes(address, Math.ceil((count * packedBits) / 8));
    return unpackBits(packed, packedBits, new array(count) as Int8Array | Uint8Array);
  }

  #describe(shape: readonly number[]): void {
    const view = this.#view;
    view[RANK] = shape.length;
    for (let axis = 0; axis < shape.length; axis++) view[DIMS + axis] = shape[axis];
  }

  #reserve(shape: readonly number[], stringBytes: number): void {
    const runtime = this.#runtime;
    this.#describe(shape);
    runtime.check(runtime.exports.tensor_reserve(this.address, stringBytes), "invalid_input");
  }

  /** Of the tensor's own array type. From one run to the next it is usually the same view. */
  #elementsAt(address: Address, length: number): Uint8Array {
    if (address !== this.#elementsAddress || length !== this.#elements.length || length === 0) {
      const type = this.#encoding!.array as Uint8ArrayConstructor;
      this.#elements = this.#runtime.heap.view(type, address, length);
      this.#elementsAddress = address;
    }
    return this.#elements;
  }
}
