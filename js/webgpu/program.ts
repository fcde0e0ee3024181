import { ignore } from "../abort.js";
import type { TensorRecord } from "./bridge.js";
import { BufferSet, wordBytes } from "./buffers.js";
import { bindGroupOf, type Command, uploadUniforms } from "./commands.js";
import type { Gpu } from "./device.js";
import { dispatchOf, type Plan, workOf } from "./graph/plan.js";
import type { Data } from "./graph/value.js";
import { type Transfer, Uploads } from "./staging.js";
import { Submitter } from "./submitter.js";
import { tensorBytes } from "./tensors.js";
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

/** A buffer that shaders bind. That of a carried value is the model's, and is lent for a run. */
interface Slot {
  buffer: GPUBuffer;
}

export interface Port {
  tensor: Pick<TensorRecord, "index" | "address">;
  /** Of the tensor, exactly. */
  size: number;
  slot: Slot;
}

export const transferOf = ({ slot, size }: Port): Transfer => ({
  buffer: slot.buffer,
  bytes: wordBytes(size),
});

const FLAG_BYTES = 4;

/** The buffers, bind groups and pipelines of one subset at one set of shapes. */
export class Program {
  /** By the index of their tensors. */
  readonly inputs = new Map<number, Port>();
  readonly outputs: Port[] = [];
  /** The carried inputs that it changes in place, and the output that each becomes. */
  readonly updates = new Map<Port, Port>();
  /** One word that a shader sets on a fault, if any shader can. */
  flag: Transfer | undefined;
  /** Resolves once the pipelines are compiled. */
  readonly ready: Promise<void>;
  isReady = false;
  readonly buffers: BufferSet;
  readonly uploads: Uploads;
  readonly submitter: Submitter;
  readonly #gpu: Gpu;
  readonly #commands: Command[] = [];
  /** For each slot that is lent: what makes the bind groups that have it. */
  readonly #binders = new Map<Slot, (() => void)[]>();
  readonly #unbound = new Set<() => void>();

  constructor(gpu: Gpu, subset: Subset, weights: Weights) {
    this.#gpu = gpu;
    this.buffers = new BufferSet(gpu.device);
    this.uploads = new Uploads(gpu.device, this.buffers);
    this.submitter = new Submitter(gpu, this.buffers, this.#commands);
    try {
      const built = gpu.checked(() => this.#build(subset, weights));
      this.ready = built.then(() => void (this.isReady = true));
      this.ready.catch(ignore);
    } catch (error) {
      this.buffers.destroy();
      throw error;
    }
  }

  /** Gives one of `updates` its buffer. `bind` must follow, before the next submit. */
  lend({ slot }: Port, buffer: GPUBuffer): void {
    if (slot.buffer === buffer) return;
    slot.buffer = buffer;
    for (const bind of this.#binders.get(slot)!) this.#unbound.add(bind);
  }

  bind(): void {
    if (this.#unbound.size > 0) this.submitter.forget();
    for (const bind of this.#unbound) bind();
    this.#unbound.clear();
  }

  /** Resolves once the pipelines are compiled. */
  #build({ plan, inputs, outputs }: Subset, weights: Weights): Promise<unknown> {
    const [gpu, own] = [this.#gpu, this.buffers];
    const planned = plan.bufferSizes.map(() => ({}) as Slot);
    const constants = new Map<Data, GPUBuffer>();
    const slotOf = (data: Data): Slot => {
      if (!data.constant) return planned[plan.buffers.get(data)!];
      const { key, elements } = data.constant;
      const upload = (set: BufferSet): GPUBuffer =>
        set.upload(elements(), bufferSize(data.format, data.count));
      if (key && !weights.byKey.has(key)) weights.byKey.set(key, upload(weights.buffers));
      if (!key && !constants.has(data)) constants.set(data, upload(own));
      return { buffer: key ? weights.byKey.get(key)! : constants.get(data)! };
    };
    const portOf = (tensor: TensorRecord, data: Data): Port => {
      const { index, address } = tensor;
      return { tensor: { index, address }, size: tensorBytes(tensor), slot: slotOf(data) };
    };
    outputs.forEach((tensor, i) => this.outputs.push(portOf(tensor, plan.exports[i])));
    const inPlace = new Map(
      this.outputs.filter((_, i) => plan.exports[i].step).map((port) => [port.slot, port]),
    );
    for (const [data, tensor] of inputs) {
      if (!plan.buffers.has(data)) continue;
      const port = portOf(tensor, data);
      this.inputs.set(tensor.index, port);
      if (!tensor.isCarried || !inPlace.has(port.slot)) continue;
      this.updates.set(port, inPlace.get(port.slot)!);
      this.#binders.set(port.slot, []);
    }
    planned.forEach((slot, i) => {
      if (!this.#binders.has(slot)) slot.buffer = own.create(plan.bufferSizes[i]);
    });

    const dispatches = plan.passes.map((pass) => dispatchOf(pass, gpu.features));
    // The device compiles while the weights are packed.
    const pipelines = dispatches.map((dispatch) =>
      gpu.pipelineFor(dispatch.code, gpu.layoutFor(dispatch)),
    );
    const uniforms = uploadUniforms(gpu.device, own, dispatches);
    if (dispatches.some(({ canFault }) => canFault)) {
      this.flag = { buffer: own.create(FLAG_BYTES), bytes: FLAG_BYTES };
    }
    for (const port of this.inputs.values()) {
      if (!this.updates.has(port)) this.uploads.reserve(transferOf(port));
    }
    const results = this.outputs.filter(({ slot }) => slot.buffer).map(transferOf);
    this.submitter.readBack.reserve([this.flag ?? [], results].flat());

    dispatches.forEach((dispatch, i) => {
      const pass = plan.passes[i];
      const slots = [dispatch.output, ...dispatch.inputs].map(slotOf);
      if (dispatch.canFault) slots.push(this.flag!);
      const node = (pass.kernel ?? pass.output).node!;
      const command = { node, work: workOf(pass), grid: dispatch.grid } as Command;
      this.#add(command, gpu.layoutFor(dispatch), uniforms[i], slots);
    });
    return this.#install(pipelines);
  }

  // These two are functions of their own, so that they keep nothing of the plan alive.
  #add(
    command: Command,
    layout: GPUBindGroupLayout,
    uniforms: GPUBufferBinding,
    slots: readonly Slot[],
  ): void {
    const bind = (): void => {
      const resources = [uniforms, ...slots.map(({ buffer }) => ({ buffer }))];
      command.bindGroup = bindGroupOf(this.#gpu.device, layout, resources);
    };
    const lent = slots.filter((slot) => this.#binders.has(slot));
    for (const slot of lent) this.#binders.get(slot)!.push(bind);
    if (lent.length === 0) bind();
    this.#commands.push(command);
  }

  #install(pipelines: readonly Promise<GPUComputePipeline>[]): Promise<void> {
    const installed = Promise.all(pipelines).then((all) =>
      all.forEach((pipeline, i) => (this.#commands[i].pipeline = pipeline)),
    );
    installed.catch(ignore);
    return installed;
  }
}
