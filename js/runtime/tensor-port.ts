import { readArgument } from "../errors.js";
import {
  countOf,
  type Encoding,
  ENCODINGS,
  MAX_RANK,
  type NumericData,
} from "../tensors/dtypes.js";
import type { Feed } from "../tensors/input.js";
import { packBits, packStrings, unpackBits, unpackStrings } from "../tensors/packing.js";
import { mismatch } from "../tensors/values.js";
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
  write({ shape, data, onGpu }: Feed, isPlanned = false): void {
    const bits = this.#encoding?.packedBits;
    if (this.info.dtype === "string") {
      // A pool's strings are packed already.
      const packed = Array.isArray(data)
        ? readArgument("an input", () => packStrings(data))
        : (data as Uint8Array);
      this.#reserve(shape, packed.length);
      this.#runtime.heap.bytes(this.#view[DATA], packed.length).set(packed);
      return;
    }
    if (isPlanned) this.#runtime.exports.tensor_view(this.address);
    else this.#reserve(shape, 0);
    if (onGpu) return;
    // The shape sizes the copy: the caller's array may have been resized or detached by now.
    const count = countOf(shape) * (this.#encoding!.parts ?? 1);
    const room = this.#elementsAt(this.#view[DATA], bits ? Math.ceil((count * bits) / 8) : count);
    readArgument("an input", () => {
      if (data.length !== count) throw mismatch(this.info, "its array changed its length");
      room.set(bits ? packBits(data as Uint8Array, bits) : (data as Uint8Array));
    });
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

  /** What its values take in the heap. */
  bytes(): number {
    const count = countOf(this.shape());
    if (this.#encoding) {
      const { array, packedBits = array.BYTES_PER_ELEMENT * 8, parts = 1 } = this.#encoding;
      return (count * parts * packedBits) / 8;
    }
    // Strings end at their last offset.
    const isText = this.info.dtype === "string";
    return isText ? this.#runtime.heap.view(Int32Array, this.#view[DATA], count + 2)[count + 1] : 0;
  }

  read(): Tensor {
    const shape = this.shape();
    const data = this.#readData(this.#view[DATA], countOf(shape));
    return { dtype: this.info.dtype, shape, data } as Tensor;
  }

  /** Its values in one array, which may view the heap. Strings stay packed. */
  peek(): NumericData {
    const count = countOf(this.shape()) * (this.#encoding?.parts ?? 1);
    if (this.info.dtype === "string")
      return this.#runtime.heap.bytes(this.#view[DATA], this.bytes());
    const hasArray = this.#encoding && !this.#encoding.packedBits;
    return hasArray ? this.#elementsAt(this.#view[DATA], count) : (this.read().data as NumericData);
  }

  #readData(address: Address, count: number): unknown {
    const { heap } = this.#runtime;
    if (this.info.dtype === "string") return unpackStrings(heap, address, count);
    if (!this.#encoding) throw mismatch(this.info, "no array holds that type", "unsupported");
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
