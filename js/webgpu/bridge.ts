// The other side of wasm/gpu.cc: what the interpreter knows of a subgraph's nodes and tensors.
import type { Address } from "../runtime/exports.js";
import type { Reply } from "../runtime/reply.js";
import type { Runtime } from "../runtime/runtime.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import { unpackBits } from "../tensors/packing.js";
import type { TensorInfo } from "../types.js";
import { type Described, readDescription } from "./descriptions.js";
import type { Constant } from "./graph/value.js";

export const REQUESTS = [
  "decline",
  "declineSubset",
  "compile",
  "run",
  "free",
  "release",
  "bytes",
] as const;
const KNOWN = ["atLoad", "inPrepare", "inRun"] as const;

/** A node of the file, or an internal operator that the optimiser has made of several. */
export interface OperationRecord extends Described {
  isInternal: boolean;
  /** This and the next two are of the node, or of the one that does most of the work. */
  op: string;
  isCustom: boolean;
  /** Its number in the file, which rewrites do not change. */
  fileIndex: number;
  /** -1 for one that is left out. */
  inputs: number[];
  outputs: number[];
}

export function readOperation(reply: Reply, runtime: Runtime): OperationRecord {
  return {
    isInternal: reply.int() !== 0,
    isCustom: reply.int() !== 0,
    op: reply.text(),
    fileIndex: reply.int(),
    inputs: reply.list(() => reply.int()),
    outputs: reply.list(() => reply.int()),
    ...readDescription(reply, runtime),
  };
}

/** Its `shape` is the present one. */
export interface TensorRecord extends TensorInfo {
  subgraph: number;
  address: Address;
  hasScaleTensors: boolean;
  known: (typeof KNOWN)[number];
  /** -1 if no node writes it. */
  producer: number;
}

/** Copies the bytes of a constant out of the heap. */
export type Peek = (subgraph: Address, tensor: number) => Uint8Array<ArrayBuffer>;

/** Valid only while the interpreter waits for the answer to a request. */
export class SubgraphReader {
  readonly #runtime: Runtime;
  readonly #address: Address;
  readonly #peek: Peek;

  constructor(runtime: Runtime, address: Address, peek: Peek) {
    this.#runtime = runtime;
    this.#address = address;
    this.#peek = peek;
  }

  node(index: number): OperationRecord {
    const runtime = this.#runtime;
    const reply = runtime.reply(runtime.exports.gpu_describe_node(this.#address, index));
    return readOperation(reply, runtime);
  }

  tensor(index: number): TensorRecord {
    const runtime = this.#runtime;
    const reply = runtime.reply(runtime.exports.gpu_describe_tensor(this.#address, index));
    return {
      ...reply.tensorInfo(),
      shape: [...reply.array(Int32Array)],
      subgraph: reply.int(),
      address: reply.size(),
      hasScaleTensors: reply.int() !== 0,
      known: KNOWN[reply.int()],
      producer: reply.int(),
    };
  }

  /** Of a tensor that is known before the run. Types narrower than a byte come unpacked. */
  elements(index: number): ReturnType<Constant["elements"]> {
    const { dtype, shape } = this.tensor(index);
    const { array, packedBits } = ENCODINGS[dtype]!;
    const bytes = this.#peek(this.#address, index);
    return packedBits
      ? unpackBits(bytes, packedBits, new Int8Array(countOf(shape)))
      : new array(bytes.buffer, 0, countOf(shape));
  }
}
