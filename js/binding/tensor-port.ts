import { readArgument } from "../errors.js";
import { countOf, type Encoding, ENCODINGS, type NumericData } from "../tensors/dtypes.js";
import type { Feed } from "../tensors/input.js";
import { packBits, packStrings, unpackBits, unpackStrings } from "../tensors/packing.js";
import { mismatch } from "../tensors/values.js";
import type { Tensor, TensorInfo } from "../types.js";
import type { TensorHandle } from "./binding.js";

/** Copies values into and out of one tensor. Use it within its interpreter's `guard`. */
export class TensorPort {
  readonly handle: TensorHandle;
  readonly info: TensorInfo;
  readonly #encoding: Encoding | undefined;

  constructor(handle: TensorHandle, info: TensorInfo) {
    this.handle = handle;
    this.info = info;
    this.#encoding = ENCODINGS[info.dtype];
  }

  /** `isPlanned`: the tensor has this shape already, and its place in the arena. */
  write({ shape, data }: Feed, isPlanned = false): void {
    const bits = this.#encoding?.packedBits;
    if (this.info.dtype === "string") {
      // A pool's strings are packed already.
      const packed = Array.isArray(data)
        ? readArgument("an input", () => packStrings(data))
        : (data as Uint8Array);
      this.handle.reserve(shape, packed.length);
      this.handle.view(Uint8Array, packed.length).set(packed);
      return;
    }
    if (isPlanned) this.handle.shape();
    else this.handle.reserve(shape, 0);
    // The shape sizes the copy: the caller's array may have been resized or detached by now.
    const count = countOf(shape) * (this.#encoding!.parts ?? 1);
    const room = this.#elements(bits ? Math.ceil((count * bits) / 8) : count);
    readArgument("an input", () => {
      if (data.length !== count) throw mismatch(this.info, "its array changed its length");
      room.set(bits ? packBits(data as Uint8Array, bits) : (data as Uint8Array));
    });
  }

  shape(): number[] {
    return this.handle.shape();
  }

  /** What its values take in the interpreter. */
  bytes(): number {
    const count = countOf(this.shape());
    if (this.#encoding) {
      const { array, packedBits = array.BYTES_PER_ELEMENT * 8, parts = 1 } = this.#encoding;
      return (count * parts * packedBits) / 8;
    }
    // Strings end at their last offset.
    return this.info.dtype === "string" ? this.handle.view(Int32Array, count + 2)[count + 1] : 0;
  }

  read(): Tensor {
    const shape = this.shape();
    return { dtype: this.info.dtype, shape, data: this.#readData(countOf(shape)) } as Tensor;
  }

  /** Its values in one array, which may view the interpreter's memory. Strings stay packed. */
  peek(): NumericData {
    if (this.info.dtype === "string") return this.handle.view(Uint8Array, this.bytes());
    const count = countOf(this.shape()) * (this.#encoding?.parts ?? 1);
    const hasArray = this.#encoding && !this.#encoding.packedBits;
    return hasArray ? this.#elements(count) : (this.read().data as NumericData);
  }

  #readData(count: number): unknown {
    if (this.info.dtype === "string") return unpackStrings(this.peek() as Uint8Array, count);
    if (!this.#encoding) throw mismatch(this.info, "no array holds that type", "unsupported");
    const { array, packedBits, parts = 1 } = this.#encoding;
    if (!packedBits) return this.#elements(count * parts).slice();
    const packed = this.handle.view(Uint8Array, Math.ceil((count * packedBits) / 8));
    return unpackBits(packed, packedBits, new array(count) as Int8Array | Uint8Array);
  }

  /** Of the tensor's own array type. */
  #elements(length: number): Uint8Array {
    return this.handle.view(this.#encoding!.array as Uint8ArrayConstructor, length);
  }
}
