// Where each tensor at the edge of a program is during one run. What only one program reads goes
// from the caller's array straight into its buffer, and what nothing reads comes straight back.
// All else passes through the heap, where the CPU's nodes find it.
import type { Draw } from "../engine.js";
import type { Address } from "../runtime/exports.js";
import type { Interpreter, Ports } from "../runtime/interpreter.js";
import type { EntryPoint } from "../runtime/model-file.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import type { Feed } from "../tensors/input.js";
import type { GpuTensor, Tensor } from "../types.js";
import type { Backend } from "./backend.js";
import { BufferSet, download, wordBytes } from "./buffers.js";
import type { CarriedValues } from "./carried.js";
import { type Port, type Program, transferOf } from "./program.js";
import type { Transfer } from "./staging.js";
import { gpuTensor, tensorBytes } from "./tensors.js";

export interface Request {
  entry: EntryPoint;
  feeds: readonly Feed[];
  /** Whether the outputs are to be GpuTensors. */
  keepsOutputs?: boolean;
  draw?: Draw;
}

/** The copies of one program's run, in the order of their calls. */
export interface Exchange {
  feed(encoder: GPUCommandEncoder): void;
  /** Gives what is to be read back. */
  drain(encoder: GPUCommandEncoder): Transfer[];
  makeRoom(this: void): void;
  receive(parts: readonly Uint8Array[]): void;
}

const NOBODY = 0;

/** A view of a tensor's bytes, until the heap next grows. */
export const inHeap = (
  interpreter: Interpreter,
  { address }: { address: Address },
  bytes: number,
): Uint8Array =>
  interpreter.inside(({ exports, heap }) =>
    heap.bytes(heap.view(Uint32Array, exports.tensor_view(address), 1)[0], bytes),
  );

export class Places {
  readonly #backend: Backend;
  readonly #interpreter: Interpreter;
  readonly #carried: CarriedValues;
  readonly #request: Request;
  readonly #buffers: BufferSet;
  readonly #outputs: ReadonlySet<number>;
  #ports!: Ports;
  #hasDrawn = false;
  // These are by the tensor's index.
  /** GpuTensors, whose values the heap may not have. */
  readonly #resident = new Map<number, GPUBuffer>();
  /** Inputs that are in their program's buffer already, and whether the heap has them too. */
  readonly #written = new Map<number, boolean>();
  /** Both ends of the carried values that stay on the GPU. */
  readonly #staying = new Map<number, { number: number; wasOnGpu: boolean }>();
  readonly #results = new Map<number, Uint8Array>();

  constructor(
    backend: Backend,
    interpreter: Interpreter,
    carried: CarriedValues,
    request: Request,
  ) {
    this.#backend = backend;
    this.#interpreter = interpreter;
    this.#carried = carried;
    this.#request = request;
    this.#buffers = new BufferSet(backend.gpu.device);
    this.#outputs = new Set(request.entry.outputs.map(({ index }) => index));
  }

  /** Before the plan is made. A string's room depends on its value. */
  shapeInputs(): void {
    const { entry, feeds } = this.#request;
    this.#carried.check();
    this.#interpreter.inside(() => {
      this.#ports = this.#interpreter.feed(entry, []);
      feeds.forEach((feed, i) => {
        const port = this.#ports.inputs[i];
        if (port.info.dtype === "string") port.write(feed);
        else port.handle.reserve(feed.shape, 0);
      });
    });
  }

  /** Reads the caller's arrays at once. It gives a promise if anything has to come from the GPU. */
  placeInputs(): Promise<unknown> | undefined {
    const waits = this.#request.feeds.flatMap((feed, i) => {
      const port = this.#ports.inputs[i];
      if (feed.onGpu) return () => this.#takeGpuInput(port, feed);
      if (port.info.dtype !== "string") this.#takeArray(port, feed);
      return [];
    });
    waits.push(...this.#placeCarried());
    return waits.length > 0 ? Promise.all(waits.map((wait) => wait())) : undefined;
  }

  exchangeWith(program: Program): Exchange {
    const carried = this.#carried;
    const staying: number[] = [];
    let returning: Port[] = [];
    const arrays = new Map<Port, Uint8Array>();
    return {
      feed: (encoder) => {
        for (const port of program.updates.keys()) {
          const { index } = port.tensor;
          const { number } = carried.endsOf(this.#request.entry.subgraph).get(index)!;
          program.lend(port, carried.bufferFor(number, port.size));
          if (this.#staying.has(index)) staying.push(number);
        }
        for (const [index, port] of program.inputs) {
          const source = this.#resident.get(index);
          const isThere = this.#written.has(index) || this.#staying.get(index)?.wasOnGpu;
          if (source)
            encoder.copyBufferToBuffer(source, 0, port.slot.buffer, 0, wordBytes(port.size));
          else if (!isThere)
            program.uploads.write(port.slot.buffer, this.#inHeap(port.tensor, port.size));
        }
        program.bind();
        carried.mark(staying, "changing");
      },
      drain: (encoder) => {
        returning = program.outputs.filter((port) => {
          const { index } = port.tensor;
          if (!this.#request.keepsOutputs || !this.#isOnlyOutput(index))
            return !this.#staying.has(index);
          const target = this.#buffers.create(port.size);
          encoder.copyBufferToBuffer(port.slot.buffer, 0, target, 0, wordBytes(port.size));
          this.#resident.set(index, target);
          return false;
        });
        returning = returning.map((port) => this.#drawn(encoder, program, port));
        return returning.map(transferOf);
      },
      // A new array costs most when its pages are first written.
      makeRoom: () => {
        for (const port of returning.filter(({ tensor }) => this.#isOnlyOutput(tensor.index))) {
          arrays.set(
            port,
            this.#interpreter.inside(() => new Uint8Array(port.size).fill(0)),
          );
        }
      },
      receive: (parts) => {
        returning.forEach((port, i) => {
          const array = arrays.get(port);
          if (array) this.#results.set(port.tensor.index, array);
          (array ?? this.#inHeap(port.tensor, port.size)).set(parts[i].subarray(0, port.size));
        });
        carried.mark(staying, "gpu");
      },
    };
  }

  /** For the CPU to run a program's nodes. An update that was made already is made again. */
  async moveToHeap(program: Program): Promise<void> {
    for (const { tensor } of program.outputs) this.#resident.delete(tensor.index);
    for (const [index, { tensor, size, slot }] of program.inputs) {
      const { number, wasOnGpu } = this.#staying.get(index) ?? {};
      const buffer = this.#written.get(index) === false ? slot.buffer : this.#resident.get(index);
      if (buffer) await this.#download(tensor, size, buffer);
      if (wasOnGpu) await this.#fetch(number!, tensor);
      else if (number !== undefined) this.#carried.mark([number], "heap");
    }
  }

  arrays(): Tensor[] {
    const given = new Set<Uint8Array>();
    return this.#interpreter.inside(() =>
      this.#interpreter.read(this.#ports.outputs, (port) => {
        const { index, dtype } = port.info;
        const bytes = this.#results.get(index);
        if (!bytes) return port.read();
        // An output may be listed twice.
        const { buffer } = given.has(bytes) ? bytes.slice() : bytes;
        given.add(bytes);
        if (this.#hasDrawn && index === this.#request.draw!.logits) {
          return { dtype: "int32", shape: [], data: new Int32Array(buffer) };
        }
        const shape = port.shape();
        return {
          dtype,
          shape,
          data: new ENCODINGS[dtype]!.array(buffer, 0, countOf(shape)),
        } as Tensor;
      }),
    );
  }

  async gpuTensors(): Promise<GpuTensor[]> {
    const [buffers, { gpu }] = [this.#buffers, this.#backend];
    const tensors: GpuTensor[] = [];
    const hand = (port: Ports["outputs"][number], shape: number[]): GPUBuffer => {
      const bytes = tensorBytes({ dtype: port.info.dtype, shape });
      const buffer = this.#resident.get(port.info.index);
      if (!buffer) return buffers.upload(this.#inHeap(port, bytes));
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

  destroy(): void {
    this.#buffers.destroy();
  }

  #inHeap(tensor: { address: Address }, bytes: number): Uint8Array {
    return inHeap(this.#interpreter, tensor, bytes);
  }

  #fetch(number: number, tensor: { address: Address }): Promise<void> {
    return this.#carried.fetch(number, (bytes) => this.#inHeap(tensor, bytes));
  }

  async #download(tensor: { address: Address }, bytes: number, buffer: GPUBuffer): Promise<void> {
    const copy = await download(this.#backend.gpu, buffer, bytes);
    this.#inHeap(tensor, bytes).set(new Uint8Array(copy));
  }

  /** NOBODY, or else a program if that alone reads the tensor, or else undefined. */
  #readerOf(index: number): Program | typeof NOBODY | undefined {
    const reader = this.#interpreter.inside(({ exports }, address) =>
      exports.gpu_reader(address, this.#request.entry.subgraph, index),
    );
    return reader === 0 ? NOBODY : this.#backend.programAt(reader);
  }

  #isCarriedOn(index: number): boolean {
    return this.#request.entry.carriedOutputs?.has(index) ?? false;
  }

  #isOnlyOutput(index: number): boolean {
    return (
      this.#outputs.has(index) && !this.#isCarriedOn(index) && this.#readerOf(index) === NOBODY
    );
  }

  /** The port itself, or if it has the logits to draw from, the token that takes their place. */
  #drawn(encoder: GPUCommandEncoder, program: Program, port: Port): Port {
    const { draw } = this.#request;
    const isAlone = (): boolean =>
      !program.outputs.some((it) => it !== port && it.slot === port.slot);
    if (draw?.logits !== port.tensor.index || !this.#isOnlyOutput(draw.logits) || !isAlone())
      return port;
    this.#backend.drawer.encode(encoder, port.slot.buffer, port.size / 4, draw);
    this.#hasDrawn = true;
    return { ...port, size: 4 };
  }

  #takeArray(port: Ports["inputs"][number], feed: Feed): void {
    const { index } = port.info;
    const data = feed.data as ArrayBufferView;
    const program = this.#readerOf(index) || undefined;
    const target = program?.inputs.get(index);
    const isDirect = target?.size === data.byteLength;
    // Under `auto` the CPU must be able to go on, even if the device is lost with its copy.
    const isInHeap =
      !isDirect ||
      this.#backend.options.isAuto ||
      this.#outputs.has(index) ||
      this.#isCarriedOn(index);
    if (isDirect) {
      program!.uploads.write(target.slot.buffer, data);
      this.#written.set(index, isInHeap);
    }
    if (isInHeap) this.#interpreter.inside(() => port.write(feed, true));
  }

  async #takeGpuInput(port: Ports["inputs"][number], { shape, onGpu }: Feed): Promise<void> {
    const { index, dtype } = port.info;
    await onGpu!.copied;
    this.#resident.set(index, onGpu!.buffer);
    const isPassedOn =
      this.#isCarriedOn(index) || (!this.#request.keepsOutputs && this.#outputs.has(index));
    if (isPassedOn || this.#readerOf(index) === undefined) {
      await this.#download(port, tensorBytes({ dtype, shape }), onGpu!.buffer);
    }
  }

  /** Finds the carried values that can stay on the GPU, and gives what brings back the others. */
  #placeCarried(): (() => Promise<void>)[] {
    const { subgraph } = this.#request.entry;
    return [...this.#carried.endsOf(subgraph)].flatMap(([input, { number, output, canStay }]) => {
      const program = this.#readerOf(input) || undefined;
      const updated = program?.updates.get(program.inputs.get(input)!)?.tensor.index;
      const isSeen = this.#outputs.has(input) || this.#outputs.has(output);
      const wasOnGpu = this.#carried.isOnGpu(number);
      if (
        updated !== output ||
        !canStay ||
        isSeen ||
        this.#isCarriedOn(input) ||
        this.#readerOf(output) !== NOBODY
      ) {
        return wasOnGpu ? () => this.#fetch(number, this.#interpreter.locate(subgraph, input)) : [];
      }
      this.#staying.set(input, { number, wasOnGpu }).set(output, { number, wasOnGpu });
      return [];
    });
  }
}
