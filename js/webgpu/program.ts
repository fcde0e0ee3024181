import { ignore } from "../abort.js";
import { BufferSet, wordBytes } from "./buffers.js";
import type { TensorRecord } from "./bridge.js";
import { bindGroupOf, type Command, commandOf, uploadUniforms } from "./commands.js";
import type { Gpu } from "./device.js";
import { dispatchOf, type Plan } from "./graph/plan.js";
import type { Data } from "./graph/value.js";
import { ReadBack, type Transfer, Upload } from "./staging.js";
import { tensorBytes } from "./tensors.js";
import { timeCommands } from "./timing.js";
import { bufferSize } from "./wgsl/storage.js";

/** A subset of nodes, lowered and planned. */
export interface Subset {
  plan: Plan;
  inputs: ReadonlyMap<Data, TensorRecord>;
  /** In the order of the plan's exports. */
  outputs: readonly TensorRecord[];
}

/** Constants that outlive a program, by their keys. */
export interface Weights {
  buffers: BufferSet;
  byKey: Map<string, GPUBuffer>;
}

interface Port extends Transfer {
  tensor: TensorRecord;
}

/** Where one run finds a program's inputs, and leaves its outputs. */
export interface Exchange {
  inHeap(tensor: TensorRecord, bytes: number): Uint8Array;
  /** The buffer that holds an input, if the heap does not. */
  sourceOf(tensor: TensorRecord): GPUBuffer | undefined;
  /** The buffer that is to get an output, if the heap is not. */
  targetOf(tensor: TensorRecord): GPUBuffer | undefined;
  /** Only for a profile. */
  addTime?(node: number, ms: number): void;
}

const FLAG_BYTES = 4;

/** The buffers, bind groups and pipelines of one subset at one set of shapes. A run creates none. */
export class Program {
  readonly inputs: Port[] = [];
  readonly outputs: Port[] = [];
  /** Resolves once the pipelines are compiled. */
  readonly ready: Promise<void>;
  readonly buffers: BufferSet;
  readonly #gpu: Gpu;
  readonly #commands: Command[] = [];
  /** One word that a shader sets on a fault, if any shader can. */
  readonly #flags: Transfer[] = [];
  #upload!: Upload;
  #readBack!: ReadBack;
  #isReady = false;

  constructor(gpu: Gpu, subset: Subset, weights: Weights) {
    this.#gpu = gpu;
    this.buffers = new BufferSet(gpu.device);
    try {
      const built = gpu.checked(() => this.#build(subset, weights));
      this.ready = built.then(() => void (this.#isReady = true));
      this.ready.catch(ignore);
    } catch (error) {
      this.buffers.destroy();
      throw error;
    }
  }

  /** Resolves to false after a fault: the inputs hold something that only the CPU gets right. */
  async run(exchange: Exchange): Promise<boolean> {
    if (!this.#isReady) await this.ready;
    if (!this.#upload.isReady && this.inputs.some(({ tensor }) => !exchange.sourceOf(tensor))) {
      await this.#upload.prepare();
    }
    let forHeap: Port[] = [];
    const feed = (encoder: GPUCommandEncoder): void => this.#encodeInputs(encoder, exchange);
    const drain = (encoder: GPUCommandEncoder): unknown =>
      (forHeap = this.#encodeOutputs(encoder, exchange));
    if (exchange.addTime) {
      await this.#submit(feed);
      const times = await timeCommands(this.#gpu, this.#commands);
      this.#commands.forEach(({ node }, i) => exchange.addTime!(node, times[i]));
    }
    const checked = exchange.addTime
      ? this.#submit(drain)
      : this.#submit(feed, (encoder) => this.#encodePass(encoder), drain);
    this.#upload.prepare().catch(ignore);
    const transfers = [...this.#flags, ...forHeap];
    if (transfers.length === 0) return checked.then(() => true);

    return this.#readBack.read(transfers, checked, (parts) => {
      if (parts.splice(0, this.#flags.length).some((flag) => flag[0] !== 0)) return false;
      forHeap.forEach(({ tensor }, i) => {
        const bytes = tensorBytes(tensor);
        exchange.inHeap(tensor, bytes).set(parts[i].subarray(0, bytes));
      });
      return true;
    });
  }

  #submit(...parts: ((encoder: GPUCommandEncoder) => unknown)[]): Promise<void> {
    const { device } = this.#gpu;
    return this.#gpu.checked(() => {
      const encoder = device.createCommandEncoder();
      for (const encode of parts) encode(encoder);
      device.queue.submit([encoder.finish()]);
    });
  }

  /** Resolves once the pipelines are compiled. */
  #build({ plan, inputs, outputs }: Subset, weights: Weights): Promise<unknown> {
    const [gpu, own] = [this.#gpu, this.buffers];
    const { device } = gpu;
    const planned = plan.bufferSizes.map((size) => own.create(size));
    const constants = new Map<Data, GPUBuffer>();
    const bufferOf = (data: Data): GPUBuffer => {
      if (!data.constant) return planned[plan.buffers.get(data)!];
      const { key, elements } = data.constant;
      const upload = (set: BufferSet): GPUBuffer =>
        set.upload(elements(), bufferSize(data.format, data.count));
      if (key && !weights.byKey.has(key)) weights.byKey.set(key, upload(weights.buffers));
      if (!key && !constants.has(data)) constants.set(data, upload(own));
      return key ? weights.byKey.get(key)! : constants.get(data)!;
    };
    const portOf = (tensor: TensorRecord, data: Data): Port => ({
      tensor,
      buffer: bufferOf(data),
      bytes: wordBytes(tensorBytes(tensor)),
    });
    for (const [data, tensor] of inputs) {
      if (plan.buffers.has(data)) this.inputs.push(portOf(tensor, data));
    }
    outputs.forEach((tensor, i) => this.outputs.push(portOf(tensor, plan.exports[i])));

    const dispatches = plan.passes.map((pass) => dispatchOf(pass, gpu.features));
    // The device compiles while the weights are packed.
    const pipelines = dispatches.map((dispatch) => gpu.pipelineFor(dispatch));
    const uniforms = uploadUniforms(device, own, dispatches);

    if (dispatches.some(({ canFault }) => canFault)) {
      this.#flags.push({ buffer: own.create(FLAG_BYTES), bytes: FLAG_BYTES });
    }
    this.#upload = new Upload(own, this.inputs);
    this.#readBack = new ReadBack(own, [...this.#flags, ...this.outputs]);

    const bindGroups = dispatches.map((dispatch, i) => {
      const stored = [dispatch.output, ...dispatch.inputs].map(bufferOf);
      if (dispatch.canFault) stored.push(this.#flags[0].buffer);
      const resources = [uniforms[i], ...stored.map((buffer) => ({ buffer }))];
      return bindGroupOf(device, gpu.layoutFor(dispatch), resources);
    });
    const encodable = Promise.all(pipelines).then((all) =>
      all.forEach((pipeline, i) => {
        const { kernel, output } = plan.passes[i];
        this.#commands.push(
          commandOf((kernel ?? output).node!, pipeline, bindGroups[i], dispatches[i].grid),
        );
      }),
    );
    encodable.catch(ignore);
    return encodable;
  }

  #encodeInputs(encoder: GPUCommandEncoder, exchange: Exchange): void {
    const fromHeap = this.inputs.filter(({ tensor, buffer, bytes }) => {
      const source = exchange.sourceOf(tensor);
      if (source) encoder.copyBufferToBuffer(source, 0, buffer, 0, bytes);
      return !source;
    });
    this.#upload.encode(encoder, fromHeap, ({ tensor }) =>
      exchange.inHeap(tensor, tensorBytes(tensor)),
    );
    for (const { buffer } of this.#flags) encoder.clearBuffer(buffer);
  }

  #encodePass(encoder: GPUCommandEncoder): void {
    const pass = encoder.beginComputePass();
    for (const command of this.#commands) command.encode(pass);
    pass.end();
  }

  /** Gives the outputs that go to the heap. */
  #encodeOutputs(encoder: GPUCommandEncoder, exchange: Exchange): Port[] {
    const forHeap = this.outputs.filter(({ tensor, buffer, bytes }) => {
      const target = exchange.targetOf(tensor);
      if (target) encoder.copyBufferToBuffer(buffer, 0, target, 0, bytes);
      return !target;
    });
    this.#readBack.encode(encoder, [...this.#flags, ...forHeap]);
    return forHeap;
  }
}
