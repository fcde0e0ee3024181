import { FlatrunError, invalidInput, kindOf } from "../../errors.js";
import { countOf, ENCODINGS } from "../../tensors/dtypes.js";
import { giveUp, ownCopy, recycle } from "./arrays.js";
import { getDefaultEnvironment } from "./current.js";
import { deviceOf, Environment } from "./environment.js";
import { copyFromGpu, copyToGpu } from "./gpu-copies.js";

export const TensorBufferType = {
  HOST_MEMORY: 1,
  WEB_GPU_BUFFER: 20,
  WEB_GPU_BUFFER_FP16: 21,
  WEB_GPU_BUFFER_PACKED: 26,
} as const;
export type TensorBufferType = (typeof TensorBufferType)[keyof typeof TensorBufferType];

export const BUFFER_TYPES = {
  wasm: TensorBufferType.HOST_MEMORY,
  webgpu: TensorBufferType.WEB_GPU_BUFFER_PACKED,
};

export type Accelerator = keyof typeof BUFFER_TYPES;
export type DType = "float32" | "int32" | "uint8";
export type TypedArray =
  Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;
export type Dimensions = Int32Array | number[];
export interface TensorType {
  dtype: DType;
  layout: { dimensions: Dimensions };
}
export interface CopyOptions {
  environment?: Environment;
}
export type TensorCopyFn = (tensor: Tensor, options?: CopyOptions) => Tensor | Promise<Tensor>;

type AnyTypedArray = Float32Array | Int32Array | Uint8Array;

const DTYPES: readonly DType[] = ["float32", "int32", "uint8"];
const arrayOf = (dtype: DType) => ENCODINGS[dtype]!.array as Uint8ArrayConstructor;

export function checkDType(dtype: unknown, given = String(dtype)): DType {
  if (DTYPES.includes(dtype as DType)) return dtype as DType;
  const advice = 'import "flatrun" itself for the other types';
  throw new FlatrunError("unsupported", `${given} is not one of ${DTYPES.join(", ")}: ${advice}`);
}

/** A tensor's own array, which must be read before the program goes on. */
export let peek: (tensor: Tensor) => TypedArray;

/** Holds a copy of a typed array, or borrows a GPUBuffer. */
export class Tensor {
  readonly type: TensorType;
  readonly environment: Environment;
  readonly accelerator: Accelerator;
  readonly #onDelete: (() => void) | undefined;
  #content: TypedArray | GPUBuffer | undefined;

  constructor(
    data: AnyTypedArray,
    shape?: Dimensions,
    environment?: Environment,
    onDelete?: () => void,
  );
  constructor(
    buffer: GPUBuffer,
    shape: Dimensions,
    dtype: DType,
    environment?: Environment,
    onDelete?: () => void,
  );
  constructor(source: AnyTypedArray | GPUBuffer, shape?: Dimensions, ...rest: unknown[]) {
    this.environment = rest.find((it) => it instanceof Environment) ?? getDefaultEnvironment();
    this.#onDelete = rest.find((it) => typeof it === "function") as () => void;
    const kind = kindOf(source);
    const isArray = ArrayBuffer.isView(source);
    if (!isArray && !(typeof source?.mapAsync === "function" && shape)) {
      throw invalidInput(`A Tensor takes a typed array, or a GPUBuffer and its shape, not ${kind}`);
    }
    const dtype = isArray
      ? checkDType(
          DTYPES.find((dtype) => arrayOf(dtype).name === kind),
          kind,
        )
      : checkDType(rest[0]);
    const room = isArray ? source.length : source.size / arrayOf(dtype).BYTES_PER_ELEMENT;
    const dimensions = Array.from(shape ?? [room]);
    const isShape = dimensions.every((extent) => Number.isInteger(extent) && extent >= 0);
    if (!isShape || (isArray ? countOf(dimensions) !== room : countOf(dimensions) > room)) {
      throw invalidInput(`${room} values do not fit the shape [${String(dimensions)}]`);
    }
    this.type = { dtype, layout: { dimensions } };
    this.accelerator = isArray ? "wasm" : "webgpu";
    this.#content = isArray ? (ownCopy(source, arrayOf(dtype)) as TypedArray) : source;
  }

  static {
    peek = (tensor) => tensor.#held("wasm") as TypedArray;
  }

  static fromTypedArray(
    data: AnyTypedArray,
    shape?: Dimensions,
    environment?: Environment,
  ): Tensor {
    return new Tensor(data, shape, environment);
  }

  get deleted(): boolean {
    return this.#content === undefined;
  }

  get bufferType(): TensorBufferType {
    return BUFFER_TYPES[this.accelerator];
  }

  /** Of LiteRT's own object, only what @litertjs/tfjs-interop reads: the bytes that the values take. */
  get liteRtTensorBuffer(): { size(): number } {
    this.#held();
    return { size: () => this.#byteLength() };
  }

  getBufferType(): TensorBufferType {
    this.#held();
    return this.bufferType;
  }

  toTypedArray(): TypedArray {
    return (this.#held("wasm") as TypedArray).slice();
  }

  toGpuBuffer(): GPUBuffer {
    return this.#held("webgpu") as GPUBuffer;
  }

  async data(): Promise<TypedArray> {
    if (this.accelerator === "wasm") return this.toTypedArray();
    const array = arrayOf(this.type.dtype);
    const bytes = this.#byteLength();
    return new array(await copyFromGpu(deviceOf(this.environment), this.toGpuBuffer(), bytes));
  }

  async copyTo(place: Accelerator | TensorBufferType, options?: CopyOptions): Promise<Tensor> {
    const environment = options?.environment ?? this.environment;
    const { dtype, layout } = this.type;
    if (place === "wasm" || place === BUFFER_TYPES.wasm) {
      return new Tensor(giveUp(await this.data()), layout.dimensions, environment);
    }
    if (place !== "webgpu" && place !== BUFFER_TYPES.webgpu) {
      throw invalidInput(`A tensor is copied to "wasm" or "webgpu", not to ${String(place)}`);
    }
    const buffer = await copyToGpu(deviceOf(environment), await this.data());
    return new Tensor(buffer, layout.dimensions, dtype, environment, () => buffer.destroy());
  }

  async moveTo(place: Accelerator | TensorBufferType, options?: CopyOptions): Promise<Tensor> {
    if (this.accelerator === "wasm" && (place === "wasm" || place === BUFFER_TYPES.wasm)) {
      const environment = options?.environment ?? this.environment;
      const heir = new Tensor(giveUp(peek(this)), this.type.layout.dimensions, environment);
      this.#release();
      return heir;
    }
    const moved = await this.copyTo(place, options);
    this.delete();
    return moved;
  }

  delete(): void {
    if (this.deleted) return;
    if (this.accelerator === "wasm") recycle(peek(this));
    this.#release();
  }

  #release(): void {
    this.#content = undefined;
    this.#onDelete?.();
  }

  #byteLength(): number {
    const { dtype, layout } = this.type;
    return countOf([...layout.dimensions]) * arrayOf(dtype).BYTES_PER_ELEMENT;
  }

  #held(place = this.accelerator): TypedArray | GPUBuffer {
    if (!this.#content) throw new FlatrunError("disposed", "The tensor was used after delete()");
    if (place === this.accelerator) return this.#content;
    throw invalidInput(`The tensor is on ${this.accelerator}: await its moveTo("${place}") first`);
  }
}
