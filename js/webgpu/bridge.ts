// The other side of wasm/gpu_operation.cc: a subset's operations and tensors, which cross in one reply.
import type { Address } from "../runtime/exports.js";
import type { Runtime } from "../runtime/runtime.js";
import type { TensorInfo } from "../types.js";
import { type Described, readDescription } from "./descriptions.js";

const KNOWN = ["atLoad", "inPrepare", "inRun"] as const;

/** Its `shape` is the present one. */
export interface TensorRecord extends TensorInfo {
  address: Address;
  known: (typeof KNOWN)[number];
  /** An input that the interpreter feeds with an earlier run's output. */
  isCarried: boolean;
  /** What all signatures and shapes know its value by, if that never changes. */
  key: string | undefined;
  /** If its scales are a tensor: how many neighbours in a row share one, or 0 for any other grid. */
  blocks: { size: number; scales: TensorRecord } | undefined;
  /** The constant that DEQUANTIZE made it from. */
  narrow: TensorRecord | undefined;
  /** A copy, if it is known before the run. Only while the interpreter waits for an answer. */
  bytes(this: void): Uint8Array<ArrayBuffer>;
}

/** A node of the file, or an internal operator that the optimiser has made of several. */
export interface OperationRecord extends Described {
  isInternal: boolean;
  /** This and the next two are of the node, or of the one that does most of the work. */
  op: string;
  isCustom: boolean;
  /** Its number in the file, which rewrites do not change. */
  fileIndex: number;
  inputs: (TensorRecord | undefined)[];
  outputs: TensorRecord[];
}

export interface SubsetRecord {
  operations: OperationRecord[];
  /** What someone outside reads. */
  outputs: TensorRecord[];
}

/** Copies the bytes of a constant out of the heap. */
export type Peek = (subgraph: Address, tensor: number) => Uint8Array<ArrayBuffer>;

export function readSubset(runtime: Runtime, description: Address, peek: Peek): SubsetRecord {
  const reply = runtime.reply(description);
  const [subgraph, subgraphIndex, outputs] = [reply.size(), reply.int(), reply.array(Int32Array)];
  const tensors = new Map<number, TensorRecord>();

  const readTensor = (): TensorRecord | undefined => {
    if (reply.int() === 0) return undefined;
    const info = { ...reply.tensorInfo(), shape: [...reply.array(Int32Array)] };
    const [address, known, isCarried] = [reply.size(), KNOWN[reply.int()], reply.int() !== 0];
    const [inFile, size] = [reply.size(), reply.int()];
    const [scales, narrow] = [readTensor(), readTensor()];
    const place = inFile ? `${inFile} ${info.dtype}[${String(info.shape)}]` : undefined;
    const tensor: TensorRecord = {
      ...info,
      address,
      known,
      isCarried,
      key: known === "atLoad" ? (place ?? `${subgraphIndex}:${info.index}`) : undefined,
      blocks: size < 0 ? undefined : { size: scales ? size : 0, scales: scales! },
      narrow,
      bytes: () => peek(subgraph, info.index),
    };
    tensors.set(info.index, tensor);
    return tensor;
  };

  const operations: OperationRecord[] = [];
  while (reply.int() !== 0) {
    operations.push({
      isInternal: reply.int() !== 0,
      isCustom: reply.int() !== 0,
      op: reply.text(),
      fileIndex: reply.int(),
      inputs: reply.list(readTensor),
      outputs: reply.list(readTensor) as TensorRecord[],
      ...readDescription(reply, runtime),
    });
  }
  return { operations, outputs: Array.from(outputs, (index) => tensors.get(index)!) };
}
