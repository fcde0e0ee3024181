import { type FlatrunError, messageOf, wrapError } from "../errors.js";
import type { Address } from "../runtime/exports.js";
import type { Runtime } from "../runtime/runtime.js";
import { readSubset, type TensorRecord } from "./bridge.js";
import { BufferSet, maxTensorBytes, paddedBytes } from "./buffers.js";
import type { Gpu } from "./device.js";
import { Drawer } from "./draw.js";
import { Lowering } from "./graph/lowering.js";
import { plan, workOf } from "./graph/plan.js";
import { decline, Declined } from "./graph/value.js";
import { Program, type Subset, type Weights } from "./program.js";
import { tensorBytes } from "./tensors.js";
import { bufferSize } from "./wgsl/storage.js";

export interface BackendOptions {
  /** Whether the CPU may take over what is faster there, and everything if the GPU fails. */
  isAuto: boolean;
  allowsHalves: boolean;
  maxMemoryBytes: number;
  /** Of the CPU. */
  threads: number;
}

// As in wasm/gpu.cc.
const REQUESTS = [
  "decline",
  "declineSubset",
  "compile",
  "run",
  "free",
  "release",
  "bytes",
] as const;
const [YES, NO, CANNOT_LOWER] = [0, 1, 2];

// What a thread multiplies in the time of a trip to the GPU and back, and of copying a byte.
const TRIP_WORK = 5e6;
const BYTE_WORK = 5;

/** Answers the interpreters of a model and its forks, and lives as long as any of them. */
export class Backend {
  readonly gpu: Gpu;
  readonly options: BackendOptions;
  readonly drawer: Drawer;
  /** What wasm/gpu.cc knows it by. */
  readonly number: number;
  /** The program that the latest run paused for. */
  paused: Program | undefined;
  readonly #runtime: Runtime;
  readonly #programs = new Map<Address, Program>();
  /** By their first nodes: the subsets that were accepted, and are about to be compiled. */
  readonly #accepted = new Map<number, Subset>();
  readonly #weights: Weights;
  #peeked = new Uint8Array();
  /** Nothing may be thrown through the binary's frames, so it waits here. */
  #error: FlatrunError | undefined;

  constructor(runtime: Runtime, gpu: Gpu, options: BackendOptions) {
    this.gpu = gpu;
    this.options = options;
    this.drawer = new Drawer(gpu);
    this.#runtime = runtime;
    this.#weights = { buffers: new BufferSet(gpu.device), byKey: new Map() };
    this.number = runtime.addGpuBackend((request, subject, detail) => {
      try {
        const refusal = this.#answer(REQUESTS[request], subject, detail);
        if (refusal) runtime.setArgument(refusal);
        return refusal ? NO : YES;
      } catch (error) {
        const isDeclined = error instanceof Declined;
        if (!isDeclined) this.#error ??= wrapError("backend", "WebGPU failed", error);
        runtime.setArgument(messageOf(error));
        return isDeclined ? CANNOT_LOWER : NO;
      }
    });
  }

  get hasPrograms(): boolean {
    return this.#programs.size > 0;
  }

  get bytes(): number {
    return [this.#weights, ...this.#programs.values()].reduce(
      (sum, { buffers }) => sum + buffers.bytes,
      0,
    );
  }

  programAt(kernel: Address): Program | undefined {
    return this.#programs.get(kernel);
  }

  /** What went wrong in an answer since the last call. Its nodes went to the CPU. */
  takeError(): FlatrunError | undefined {
    const error = this.#error;
    this.#error = undefined;
    this.#accepted.clear();
    return error;
  }

  async ready(): Promise<void> {
    await Promise.all([...this.#programs.values()].map(({ ready }) => ready));
    const error = this.gpu.loss ?? this.takeError();
    if (error) throw error;
  }

  /** It gives the reason for a no. */
  #answer(
    request: (typeof REQUESTS)[number],
    subject: Address,
    detail: number,
  ): string | undefined {
    switch (request) {
      case "decline":
        return void this.#lowered(subject);
      case "declineSubset": {
        const subset = this.#planned(subject);
        this.#accepted.set(detail, subset);
        return this.#objection(subset);
      }
      case "compile": {
        const subset = this.#accepted.get(detail)!;
        this.#accepted.delete(detail);
        return void this.#programs.set(subject, new Program(this.gpu, subset, this.#weights));
      }
      case "run":
        return void (this.paused = this.#programs.get(subject));
      case "free":
        this.#programs.get(subject)?.buffers.destroy();
        return void this.#programs.delete(subject);
      case "release":
        this.#weights.buffers.destroy();
        this.drawer.buffers.destroy();
        return void this.#runtime.removeGpuBackend(this.number);
      case "bytes":
        return void (this.#peeked = this.#runtime.heap.bytes(subject, detail >>> 0).slice());
    }
  }

  readonly #peek = (subgraph: Address, tensor: number): Uint8Array<ArrayBuffer> => {
    const runtime = this.#runtime;
    // If a constant cannot be folded, the CPU will meet the same error and report it.
    if (runtime.exports.gpu_peek(this.number, subgraph, tensor) !== 0) decline("a constant failed");
    const bytes = this.#peeked;
    this.#peeked = new Uint8Array();
    return bytes;
  };

  #lowered(description: Address): [Lowering, outputs: TensorRecord[]] {
    const { operations, outputs } = readSubset(this.#runtime, description, this.#peek);
    const { allowsHalves } = this.options;
    const maxBufferBytes = maxTensorBytes(this.gpu.device);
    return [new Lowering(operations, { allowsHalves, maxBufferBytes }), outputs];
  }

  #planned(description: Address): Subset {
    const [lowering, outputs] = this.#lowered(description);
    const wanted = outputs.map((tensor) => lowering.value(tensor).data);
    const { allowsHalves } = this.options;
    const maxBindings = this.gpu.device.limits.maxStorageBuffersPerShaderStage;
    const planned = plan(lowering.results, wanted, { allowsHalves, maxBindings });
    return { plan: planned, inputs: lowering.inputs, outputs };
  }

  #objection({ plan, inputs, outputs }: Subset): string | undefined {
    const total = (sizes: number[]): number => sizes.reduce((sum, size) => sum + size, 0);
    const constants = new Set(
      plan.passes.flatMap((pass) => [...pass.inputs].filter((data) => data.constant)),
    );
    const bytes = total([
      ...plan.bufferSizes,
      ...[...constants].map(({ format, count }) => bufferSize(format, count)),
    ]);
    if (bytes > this.options.maxMemoryBytes) return "its buffers would be past maxMemoryBytes";
    // What is carried in place is never copied.
    const carried = [...inputs].filter(([, { isCarried }]) => isCarried);
    const ends = [...inputs, ...outputs.map((tensor, i) => [plan.exports[i], tensor] as const)];
    const exported = new Set(plan.exports.map((data) => plan.buffers.get(data)));
    const staying = new Set(
      carried.map(([data]) => plan.buffers.get(data)).filter((it) => exported.has(it)),
    );
    const copies = ends.filter(([data]) => !staying.has(plan.buffers.get(data)));
    const copied = total(copies.map(([, tensor]) => paddedBytes(tensorBytes(tensor))));
    if (copied >= this.gpu.device.limits.maxBufferSize) {
      return "its inputs and outputs together are past the device's limit on a buffer";
    }
    const { isAuto, threads } = this.options;
    const pays = total(plan.passes.map(workOf)) / threads >= TRIP_WORK + BYTE_WORK * copied;
    return pays || !isAuto ? undefined : "it is among too little work to pay for the copies";
  }
}
