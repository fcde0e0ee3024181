import { ignore } from "../abort.js";
import { BufferSet, wordBytes, write } from "./buffers.js";
import type { TensorRecord } from "./bridge.js";
import { type Gpu, MAP_READ, USAGE } from "./device.js";
import { dispatchOf, type Plan } from "./graph/plan.js";
import type { Data } from "./graph/value.js";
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

export interface Command {
  /** The node of the file that its time goes to. */
  node: number;
  encode(pass: GPUComputePassEncoder): void;
}

interface Port {
  tensor: TensorRecord;
  buffer: GPUBuffer;
  /** Rounded up to whole words. */
  bytes: number;
}

/** Where one run finds a program's inputs, and leaves its outputs. */
export interface Exchange {
  /** The tensor's bytes in the heap, with room up to a whole word. */
  inHeap(tensor: TensorRecord, bytes: number): Uint8Array;
  /** The buffer that holds an input, if the heap does not. */
  sourceOf(tensor: TensorRecord): GPUBuffer | undefined;
  /** The buffer that is to get an output, if the heap is not. */
  targetOf(tensor: TensorRecord): GPUBuffer | undefined;
  /** Only for a profile. */
  addTime?(node: number, ms: number): void;
}

/** In the read-back buffer, the fault flag comes first. */
const FLAG_BYTES = 4;

/** The buffers, bind groups and pipelines of one subset at one set of shapes. A run creates none. */
export class Program {
  readonly inputs: Port[];
  readonly outputs: Port[];
  /** Resolves once the pipelines are compiled. */
  readonly ready: Promise<void>;
  readonly buffers: BufferSet;
  readonly #gpu: Gpu;
  readonly #commands: Command[] = [];
  #flag: GPUBuffer | undefined;
  #readBack!: GPUBuffer;
  #isReady = false;

  constructor(gpu: Gpu, subset: Subset, weights: Weights) {
    this.#gpu = gpu;
    this.buffers = new BufferSet(gpu.device);
    [this.inputs, this.outputs] = [[], []];
    let pipelines!: Promise<unknown>;
    try {
      const built = gpu.checked(() => (pipelines = this.#build(subset, weights)));
      pipelines.catch(ignore);
      // In this order, since a pipeline's error says less than its shader's.
      this.ready = built.then(() => pipelines).then(() => void (this.#isReady = true));
      this.ready.catch(ignore);
    } catch (error) {
      this.buffers.destroy();
      throw error;
    }
  }

  /** Resolves to false after a fault: the inputs hold something that only the CPU gets right. */
  async run(exchange: Exchange): Promise<boolean> {
    if (!this.#isReady) await this.ready;
    const gpu = this.#gpu;
    const { device } = gpu;
    const submit = (...parts: ((encoder: GPUCommandEncoder) => void)[]): Promise<void> =>
      gpu.checked(() => {
        const encoder = device.createCommandEncoder();
        for (const encode of parts) encode(encoder);
        device.queue.submit([encoder.finish()]);
      });
    const readBack: Port[] = [];
    const feed = (encoder: GPUCommandEncoder): void => this.#encodeInputs(encoder, exchange);
    const drain = (encoder: GPUCommandEncoder): void =>
      this.#encodeOutputs(encoder, exchange, readBack);
    if (exchange.addTime) {
      await submit(feed);
      const times = await timeCommands(gpu, this.#commands);
      this.#commands.forEach(({ node }, i) => exchange.addTime!(node, times[i]));
    }
    const submitted = exchange.addTime
      ? submit(drain)
      : submit(feed, (encoder) => this.#encodePass(encoder), drain);
    if (readBack.length === 0 && !this.#flag) return submitted.then(() => true);

    // Both are waited for, so that no mapping is left pending after an error.
    const outcomes = await Promise.allSettled([
      submitted,
      this.#readBack.mapAsync(
        MAP_READ,
        0,
        readBack.reduce((sum, { bytes }) => sum + bytes, FLAG_BYTES),
      ),
    ]);
    try {
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
      return this.#deliver(readBack, exchange);
    } finally {
      if (outcomes[1].status === "fulfilled") this.#readBack.unmap();
    }
  }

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
    for (const [data, tensor] of inputs)
      if (plan.buffers.has(data)) this.inputs.push(portOf(tensor, data));
    outputs.forEach((tensor, i) => this.outputs.push(portOf(tensor, plan.exports[i])));
    this.#readBack = own.create(
      this.outputs.reduce((sum, { bytes }) => sum + bytes, FLAG_BYTES),
      USAGE.mapRead | USAGE.copyTarget,
    );

    const dispatches = plan.passes.map((pass) => dispatchOf(pass, gpu.features));
    // The device compiles while the weights are packed.
    const pipelines = dispatches.map((dispatch) => gpu.pipelineFor(dispatch));
    const compiled = Promise.all(pipelines);
    compiled.catch(ignore);
    const alignment = device.limits.minUniformBufferOffsetAlignment;
    const stride =
      Math.ceil(
        dispatches.reduce((most, { uniforms }) => Math.max(most, uniforms.byteLength), 1) /
          alignment,
      ) * alignment;
    const words = new Int32Array((dispatches.length * stride) / 4);
    dispatches.forEach(({ uniforms }, i) => words.set(uniforms, (i * stride) / 4));
    const uniforms = own.create(words.byteLength, USAGE.uniform | USAGE.copyTarget);
    device.queue.writeBuffer(uniforms, 0, words);

    const bindGroups = dispatches.map((dispatch, i) => {
      const stored = [dispatch.output, ...dispatch.inputs].map(bufferOf);
      if (dispatch.canFault) stored.push((this.#flag ??= own.create(FLAG_BYTES)));
      const resources = [
        { buffer: uniforms, offset: i * stride, size: stride },
        ...stored.map((buffer) => ({ buffer })),
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return device.createBindGroup({ layout: gpu.layoutFor(dispatch), entries });
    });
    return compiled.then((all) =>
      all.forEach((pipeline, i) => {
        const { kernel, output } = plan.passes[i];
        this.#commands.push(
          commandOf((kernel ?? output).node!, pipeline, bindGroups[i], dispatches[i].grid),
        );
      }),
    );
  }

  #encodeInputs(encoder: GPUCommandEncoder, exchange: Exchange): void {
    for (const { tensor, buffer, bytes } of this.inputs) {
      const source = exchange.sourceOf(tensor);
      if (source) encoder.copyBufferToBuffer(source, 0, buffer, 0, bytes);
      else write(this.#gpu.device, buffer, exchange.inHeap(tensor, bytes));
    }
    if (this.#flag) encoder.clearBuffer(this.#flag);
  }

  #encodePass(encoder: GPUCommandEncoder): void {
    const pass = encoder.beginComputePass();
    for (const command of this.#commands) command.encode(pass);
    pass.end();
  }

  #encodeOutputs(encoder: GPUCommandEncoder, exchange: Exchange, readBack: Port[]): void {
    if (this.#flag) encoder.copyBufferToBuffer(this.#flag, 0, this.#readBack, 0, FLAG_BYTES);
    let offset = FLAG_BYTES;
    for (const port of this.outputs) {
      const target = exchange.targetOf(port.tensor);
      encoder.copyBufferToBuffer(
        port.buffer,
        0,
        target ?? this.#readBack,
        target ? 0 : offset,
        port.bytes,
      );
      if (target) continue;
      readBack.push(port);
      offset += port.bytes;
    }
  }

  #deliver(ports: readonly Port[], exchange: Exchange): boolean {
    const mapped = this.#readBack.getMappedRange(
      0,
      ports.reduce((sum, { bytes }) => sum + bytes, FLAG_BYTES),
    );
    if (new Uint32Array(mapped, 0, 1)[0] !== 0) return false;
    let offset = FLAG_BYTES;
    for (const { tensor, bytes } of ports) {
      const exact = tensorBytes(tensor);
      exchange.inHeap(tensor, exact).set(new Uint8Array(mapped, offset, exact));
      offset += bytes;
    }
    return true;
  }
}

/** Apart from `#build`, so that it keeps nothing of the plan alive. */
function commandOf(
  node: number,
  pipeline: GPUComputePipeline,
  bindGroup: GPUBindGroup,
  [x, y]: readonly number[],
): Command {
  return {
    node,
    encode(pass) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(x, y);
    },
  };
}
