// The other side of wasm/gpu.cc: what the interpreter knows of a subgraph's nodes and tensors.
import type { Address } from "../runtime/exports.js";
import type { Runtime } from "../runtime/runtime.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import { unpackBits } from "../tensors/packing.js";
import type { TensorInfo } from "../types.js";
import type { Op } from "./graph/op.js";
import { readTable } from "./graph/options.js";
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

export interface NodeRecord extends Pick<Op, "options" | "customWord"> {
  op: string;
  isCustom: boolean;
  /** Its number in the file, which rewrites do not change. */
  fileIndex: number;
  /** -1 for one that is left out. */
  inputs: number[];
  outputs: number[];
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

  node(index: number): NodeRecord {
    const runtime = this.#runtime;
    const reply = runtime.reply(runtime.exports.gpu_describe_node(this.#address, index));
    const [isCustom, op, fileIndex] = [reply.int() !== 0, reply.text(), reply.int()];
    const [inputs, outputs] = [[...reply.array(Int32Array)], [...reply.array(Int32Array)]];
    const [tag, options, customOptions] = [reply.int(), reply.size(), reply.size()];
    const heap = (): DataView => new DataView(runtime.heap.memory.buffer);
    return {
      op,
      isCustom,
      fileIndex,
      inputs,
      outputs,
      options: (table) => readTable(heap(), table.tag === tag ? options : 0, table),
      customWord: (word) => heap().getInt32(customOptions + 4 * word, true),
    };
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
