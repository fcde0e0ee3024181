import { ignore } from "../abort.js";
import type { Draw, Engine, EngineSettings } from "../engine.js";
import { type FlatrunError, messageOf } from "../errors.js";
import type { Interpreter, Lap } from "../runtime/interpreter.js";
import type { EntryPoint } from "../runtime/model-file.js";
import type { Feed } from "../tensors/input.js";
import { mismatch } from "../tensors/values.js";
import type {
  GpuTensor,
  MemoryUse,
  NodePlacement,
  NodeTime,
  Tensor,
  TensorInfo,
} from "../types.js";
import type { Backend } from "./backend.js";
import { BufferSet } from "./buffers.js";
import { CarriedValues } from "./carried.js";
import { inHeap, type Places } from "./places.js";
import { type Job, Run } from "./run.js";
import { checkGpuInput, tensorBytes } from "./tensors.js";

/** An interpreter whose runs pause for the GPU. */
export class GpuEngine implements Engine {
  readonly settings: EngineSettings;
  readonly device: GPUDevice;
  readonly #backend: Backend;
  readonly #interpreter: Interpreter;
  readonly #carried: CarriedValues;
  /** Copies of GpuTensors that were given as inputs, oldest first. */
  readonly #copies: { buffer: GPUBuffer; buffers: BufferSet }[] = [];
  /** Why `auto` has gone over to the CPU. */
  #failure: FlatrunError | undefined;

  /** Takes ownership of `interpreter`, and resolves when its shaders are compiled. */
  static async open(backend: Backend, interpreter: Interpreter): Promise<GpuEngine> {
    try {
      await backend.ready();
      return new GpuEngine(backend, interpreter);
    } catch (error) {
      interpreter.free();
      throw error;
    }
  }

  private constructor(backend: Backend, interpreter: Interpreter) {
    this.#backend = backend;
    this.#interpreter = interpreter;
    this.#carried = new CarriedValues(backend.gpu, interpreter.settings.carried);
    this.device = backend.gpu.device;
    const isUsed = backend.hasPrograms || !backend.options.isAuto;
    this.settings = { ...interpreter.settings, backend: isUsed ? "webgpu" : "cpu" };
  }

  run(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    signal?: AbortSignal,
    draw?: Draw,
  ): Promise<Tensor[]> {
    return this.#start({ entry, feeds, timeoutMs, signal, draw }, (places) => places.arrays());
  }

  runToGpu(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number): Promise<GpuTensor[]> {
    const job = { entry, feeds, timeoutMs, keepsOutputs: true };
    return this.#start(job, (places) => places.gpuTensors());
  }

  async profile(entry: EntryPoint, feeds: readonly Feed[]): Promise<NodeTime[]> {
    const laps: Lap[] = [];
    await this.#start({ entry, feeds, timeoutMs: -1, laps }, ignore);
    return this.#interpreter.timesOf(entry, laps);
  }

  /** It is copied at once, so that the caller may refill or dispose of it. */
  takeInput(input: GpuTensor, info: TensorInfo): Feed {
    checkGpuInput(input, info, this.settings.anyShape);
    const { gpu } = this.#backend;
    const buffers = new BufferSet(this.device);
    let buffer!: GPUBuffer;
    const copied = gpu
      .checked(() => void (buffer = buffers.copy(input.buffer, tensorBytes(input))))
      .catch((error) => {
        throw gpu.loss ?? mismatch(info, `its buffer could not be read. ${messageOf(error)}`);
      });
    copied.catch(ignore);
    this.#copies.push({ buffer, buffers });
    return { shape: [...input.shape], data: new Uint8Array(), onGpu: { buffer, copied } };
  }

  reset(): void {
    this.#interpreter.reset();
    this.#carried.mark(this.#carried.onGpu, "heap");
  }

  async resizeCarried(length: number): Promise<void> {
    const [interpreter, carried] = [this.#interpreter, this.#carried];
    carried.check();
    const fetch = (number: number): Promise<void> =>
      carried.fetch(number, (bytes) =>
        inHeap(interpreter, interpreter.locateCarried(number), bytes),
      );
    await Promise.all(carried.onGpu.map(fetch));
    interpreter.resizeCarried(length);
  }

  abandonRun(): void {
    this.#interpreter.abandonRun();
  }

  hasCustomState(): boolean {
    return this.#interpreter.hasCustomState();
  }

  async fork(): Promise<Engine> {
    const interpreter = this.#interpreter.fork();
    // A fork of a model that has left the GPU leaves it at its first run.
    const hasLeft = this.#backend.options.isAuto && (this.#failure ?? this.#backend.gpu.loss);
    return hasLeft
      ? new GpuEngine(this.#backend, interpreter)
      : GpuEngine.open(this.#backend, interpreter);
  }

  placement(): NodePlacement[] {
    const reason = this.#failure?.message;
    return this.#interpreter
      .placement()
      .map((node) =>
        reason && node.backend !== "folded" ? { ...node, backend: "cpu", reason } : node,
      );
  }

  memory(): MemoryUse {
    return {
      ...this.#interpreter.memory(),
      gpu: this.#backend.bytes + this.#carried.buffers.bytes,
    };
  }

  cancelFlag(): Int32Array {
    return this.#interpreter.cancelFlag();
  }

  assertUsable(): void {
    this.#interpreter.assertUsable();
  }

  free(): void {
    for (const { buffers } of this.#copies.splice(0)) buffers.destroy();
    this.#carried.buffers.destroy();
    this.#interpreter.free();
  }

  readonly #onFailure = (error: FlatrunError): void => {
    if (!this.#backend.options.isAuto) throw error;
    if (!this.#failure)
      this.#interpreter.inside(({ exports }, address) => exports.gpu_drop(address));
    this.#failure ??= error;
  };

  async #start<T>(
    job: Omit<Job, "onFailure">,
    deliver: (places: Places) => T | Promise<T>,
  ): Promise<T> {
    try {
      const { loss } = this.#backend.gpu;
      if (loss) this.#onFailure(loss);
      const whole = { ...job, onFailure: this.#onFailure };
      return await new Run(this.#backend, this.#interpreter, this.#carried, whole).outputs(deliver);
    } finally {
      this.#destroyCopies(job.feeds);
    }
  }

  /** Runs are in order, so copies that are older than these belong to refused or aborted calls. */
  #destroyCopies(feeds: readonly Feed[]): void {
    const newest = feeds.filter(({ onGpu }) => onGpu).at(-1)?.onGpu;
    const count = this.#copies.findIndex(({ buffer }) => buffer === newest?.buffer) + 1;
    for (const { buffers } of this.#copies.splice(0, count)) buffers.destroy();
  }
}
