import { type FlatrunError, messageOf, wrapError } from "../errors.js";
import type { Address } from "../runtime/exports.js";
import type { Runtime } from "../runtime/runtime.js";
import { type OperationRecord, readOperation, REQUESTS, SubgraphReader } from "./bridge.js";
import { BufferSet, maxTensorBytes, paddedBytes } from "./buffers.js";
import type { Gpu } from "./device.js";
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
}

// What the CPU could multiply in the time of a trip to the GPU and back, and of copying a byte.
const TRIP_WORK = 20e6;
const BYTE_WORK = 5;

/** Answers the interpreters of a model and its forks, and lives as long as any of them. */
export class Backend {
  readonly gpu: Gpu;
  readonly options: BackendOptions;
  /** What wasm/gpu.cc knows it by. */
  readonly number: number;
  /** The program that the latest run paused for. */
  paused: Program | undefined;
  readonly #runtime: Runtime;
  readonly #programs = new Map<Address, Program>();
  readonly #weights: Weights;
  #peeked = new Uint8Array();
  /** Nothing may be thrown through the binary's frames, so it waits here. */
  #error: FlatrunError | undefined;

  constructor(runtime: Runtime, gpu: Gpu, options: BackendOptions) {
    this.gpu = gpu;
    this.options = options;
    this.#runtime = runtime;
    this.#weights = { buffers: new BufferSet(gpu.device), byKey: new Map() };
    this.number = runtime.addGpuBackend((request, subject, detail) => {
      try {
        this.#answer(REQUESTS[request], subject, detail);
        return 0;
      } catch (error) {
        if (!(error instanceof Declined))
          this.#error ??= wrapError("backend", "WebGPU failed", error);
        runtime.setArgument(messageOf(error));
        return 1;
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

  /** What went wrong in an answer since the last call. Its nodes went to the CPU. */
  takeError(): FlatrunError | undefined {
    const error = this.#error;
    this.#error = undefined;
    return error;
  }

  async ready(): Promise<void> {
    await Promise.all([...this.#programs.values()].map(({ ready }) => ready));
    const error = this.gpu.loss ?? this.takeError();
    if (error) throw error;
  }

  #answer(request: (typeof REQUESTS)[number], subject: Address, detail: number): void {
    switch (request) {
      case "decline":
        return void this.#lowered(subject, [this.#reader(subject).node(detail)]);
      case "declineSubset":
        return this.#weigh(this.#subset(subject, detail)[1]);
      case "compile": {
        const [kernel, subset] = this.#subset(subject, detail);
        return void this.#programs.set(kernel, new Program(this.gpu, subset, this.#weights));
      }
      case "run":
        return void (this.paused = this.#programs.get(subject));
      case "free":
        this.#programs.get(subject)?.buffers.destroy();
        return void this.#programs.delete(subject);
      case "release":
        this.#weights.buffers.destroy();
        return this.#runtime.removeGpuBackend(this.number);
      case "bytes":
        this.#peeked = this.#runtime.heap.bytes(subject, detail >>> 0).slice();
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

  #reader(subgraph: Address): SubgraphReader {
    return new SubgraphReader(this.#runtime, subgraph, this.#peek);
  }

  #lowered(subgraph: Address, operations: readonly OperationRecord[]): Lowering {
    const lowering = new Lowering(this.#reader(subgraph), {
      allowsHalves: this.options.allowsHalves,
      maxBufferBytes: maxTensorBytes(this.gpu.device),
    });
    for (const operation of operations) lowering.add(operation);
    return lowering;
  }

  #subset(subgraph: Address, description: Address): [kernel: Address, Subset] {
    const reply = this.#runtime.reply(description);
    const [kernel, nodes, outputs] = [
      reply.int(),
      reply.array(Int32Array),
      [...reply.array(Int32Array)],
    ];
    const optimized: OperationRecord[] = [];
    while (reply.int() !== 0) optimized.push(readOperation(reply, this.#runtime));
    const reader = this.#reader(subgraph);
    let lowering: Lowering;
    try {
      lowering = this.#lowered(subgraph, optimized);
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
      // An internal operator is past a limit, which none of the nodes that it stands for is.
      lowering = this.#lowered(
        subgraph,
        Array.from(nodes, (node) => reader.node(node)),
      );
    }
    const wanted = outputs.map((index) => lowering.value(index).data);
    const { allowsHalves } = this.options;
    const maxBindings = this.gpu.device.limits.maxStorageBuffersPerShaderStage;
    const planned = plan(lowering.results, wanted, { allowsHalves, maxBindings });
    return [
      kernel,
      {
        plan: planned,
        inputs: lowering.inputs,
        outputs: outputs.map((index) => reader.tensor(index)),
      },
    ];
  }

  #weigh({ plan, inputs, outputs }: Subset): void {
    const total = (sizes: number[]): number => sizes.reduce((sum, size) => sum + size, 0);
    const constants = new Set(
      plan.passes.flatMap((pass) => [...pass.inputs].filter((data) => data.constant)),
    );
    const bytes = total([
      ...plan.bufferSizes,
      ...[...constants].map(({ format, count }) => bufferSize(format, count)),
    ]);
    if (bytes > this.options.maxMemoryBytes) decline("its buffers would be past maxMemoryBytes");
    const copied = total([...inputs.values(), ...outputs].map(tensorBytes).map(paddedBytes));
    if (copied >= this.gpu.device.limits.maxBufferSize) {
      decline("its inputs and outputs together are past the device's limit on a buffer");
    }
    if (this.options.isAuto && workOf(plan) < TRIP_WORK + BYTE_WORK * copied) {
      decline("it is among too little work to pay for the copies");
    }
  }
}
