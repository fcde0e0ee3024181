import type { FlatrunError } from "../errors.js";
import type { Interpreter, Lap, Ports } from "../runtime/interpreter.js";
import type { EntryPoint } from "../runtime/model-file.js";
import type { Feed } from "../tensors/input.js";
import type { GpuTensor, Tensor } from "../types.js";
import type { Backend } from "./backend.js";
import type { TensorRecord } from "./bridge.js";
import { BufferSet, download } from "./buffers.js";
import type { Exchange, Program } from "./program.js";
import { checkFitsBuffer, gpuTensor, tensorBytes } from "./tensors.js";

export interface Job {
  entry: EntryPoint;
  feeds: readonly Feed[];
  timeoutMs: number;
  keepsOutputs?: boolean;
  /** Only for a profile. */
  laps?: Lap[];
  /** Returns if the CPU may go on without the GPU, and else throws. */
  onFailure(error: FlatrunError): void;
}

/**
 * One run. The interpreter does the CPU's nodes and pauses at each program. Between programs every
 * tensor is in the heap, so the CPU can always take over, but for a caller's own GpuTensors.
 */
export class Run implements Exchange {
  readonly addTime: Exchange["addTime"];
  readonly #backend: Backend;
  readonly #interpreter: Interpreter;
  readonly #job: Job;
  readonly #buffers: BufferSet;
  /** By index: the tensors whose value is in a buffer, and perhaps not in the heap. */
  readonly #resident = new Map<number, GPUBuffer>();
  #ports!: Ports;
  #hasFailed = false;

  constructor(backend: Backend, interpreter: Interpreter, job: Job) {
    this.#backend = backend;
    this.#interpreter = interpreter;
    this.#job = job;
    this.#buffers = new BufferSet(backend.gpu.device);
    const { laps, entry } = job;
    this.addTime = laps && ((node, ms) => laps.push({ subgraph: entry.subgraph, node, ms }));
  }

  async outputs(): Promise<(Tensor | GpuTensor)[]> {
    const [interpreter, { entry, feeds, timeoutMs, laps, keepsOutputs }] = [
      this.#interpreter,
      this.#job,
    ];
    if (keepsOutputs) entry.outputs.forEach(checkFitsBuffer);
    try {
      this.#ports = interpreter.inside(() => interpreter.feed(entry, feeds));
      if (feeds.some(({ onGpu }) => onGpu)) await this.#takeGpuInputs();
      for (
        let resumes = false;
        !interpreter.advance(entry, timeoutMs, resumes, laps);
        resumes = true
      ) {
        await this.#serve(this.#backend.paused!);
      }
      return await this.#deliver();
    } finally {
      this.#buffers.destroy();
    }
  }

  inHeap({ address }: Pick<TensorRecord, "address">, bytes: number): Uint8Array {
    return this.#interpreter.inside(({ exports, heap }) =>
      heap.bytes(heap.view(Uint32Array, exports.tensor_view(address), 1)[0], bytes),
    );
  }

  sourceOf({ index }: TensorRecord): GPUBuffer | undefined {
    return this.#resident.get(index);
  }

  targetOf(tensor: TensorRecord): GPUBuffer | undefined {
    if (
      !this.#job.keepsOutputs ||
      !this.#isOutput(tensor.index) ||
      this.#cpuReads(tensor.index, false)
    )
      return undefined;
    const buffer = this.#buffers.create(tensorBytes(tensor));
    this.#resident.set(tensor.index, buffer);
    return buffer;
  }

  /** After a run that has ended. The interpreter itself abandons one that is left paused. */
  async #deliver(): Promise<(Tensor | GpuTensor)[]> {
    const interpreter = this.#interpreter;
    try {
      const error = this.#backend.takeError();
      if (error) this.#job.onFailure(error);
      if (this.#job.keepsOutputs) return await this.#gpuOutputs();
      return interpreter.inside(() => interpreter.read(this.#ports.outputs));
    } catch (error) {
      interpreter.abandonRun();
      throw error;
    }
  }

  #isOutput(index: number): boolean {
    return this.#job.entry.outputs.some((output) => output.index === index);
  }

  #cpuReads(index: number, prepares: boolean): boolean {
    const { subgraph } = this.#job.entry;
    return this.#interpreter.inside(
      ({ exports }, address) => exports.gpu_cpu_reads(address, subgraph, index, prepares) !== 0,
    );
  }

  async #download(address: number, bytes: number, buffer: GPUBuffer): Promise<void> {
    const copy = await download(this.#backend.gpu, buffer, bytes);
    this.inHeap({ address }, bytes).set(new Uint8Array(copy));
  }

  async #takeGpuInputs(): Promise<void> {
    const { feeds, keepsOutputs } = this.#job;
    for (const [i, { shape, onGpu }] of feeds.entries()) {
      if (!onGpu) continue;
      await onGpu.copied;
      const { info, address } = this.#ports.inputs[i];
      this.#resident.set(info.index, onGpu.buffer);
      if (this.#cpuReads(info.index, true) || (!keepsOutputs && this.#isOutput(info.index))) {
        await this.#download(address, tensorBytes({ dtype: info.dtype, shape }), onGpu.buffer);
      }
    }
  }

  async #serve(program: Program): Promise<void> {
    const { gpu } = this.#backend;
    try {
      if (!this.#hasFailed && (await program.run(this))) return;
    } catch (error) {
      // The news of a loss may be a moment behind the failure that it caused.
      await gpu.isAlive();
      this.#job.onFailure(gpu.failure(error));
      this.#hasFailed = true;
    }
    for (const { tensor } of program.outputs) this.#resident.delete(tensor.index);
    for (const { tensor } of program.inputs) {
      const buffer = this.sourceOf(tensor);
      if (buffer) await this.#download(tensor.address, tensorBytes(tensor), buffer);
    }
    this.#interpreter.inside((runtime, address) =>
      runtime.check(runtime.exports.gpu_run_on_cpu(address), "run_failed"),
    );
  }

  async #gpuOutputs(): Promise<GpuTensor[]> {
    const [buffers, { gpu }] = [this.#buffers, this.#backend];
    const tensors: GpuTensor[] = [];
    const hand = ({ info, address }: Ports["outputs"][number], shape: number[]): GPUBuffer => {
      const bytes = tensorBytes({ dtype: info.dtype, shape });
      const buffer = this.#resident.get(info.index);
      // A copy, since Node's binding of WebGPU crashes on shared memory.
      if (!buffer) return buffers.upload(this.inHeap({ address }, bytes).slice());
      // An input, or an output that is listed twice, needs a buffer of its own.
      const isTaken = !buffers.has(buffer) || tensors.some((tensor) => tensor.buffer === buffer);
      return isTaken ? buffers.copy(buffer, bytes) : buffer;
    };
    await gpu.checked(() => {
      for (const port of this.#ports.outputs) {
        const shape = this.#interpreter.inside(() => port.shape());
        tensors.push(gpuTensor({ dtype: port.info.dtype, shape }, hand(port, shape)));
      }
    });
    if (gpu.loss) throw gpu.loss;
    for (const { buffer } of tensors) buffers.release(buffer);
    return tensors;
  }
}
