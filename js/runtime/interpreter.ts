import { FlatrunError } from "../errors.js";
import type { Feed } from "../tensors/input.js";
import type { MemoryUse, NodePlacement, NodeTime, Tensor, TensorInfo } from "../types.js";
import type { Address, ReplyAddress } from "./exports.js";
import type { Lease } from "./lease.js";
import type { EntryPoint, ModelFile } from "./model-file.js";
import type { Runtime } from "./runtime.js";
import { TensorPort } from "./tensor-port.js";

export interface InterpreterSettings {
  backend: "cpu" | "reference";
  threads: number;
  anyShape: boolean;
}

interface Ports {
  inputs: TensorPort[];
  outputs: TensorPort[];
}

/** Owns one interpreter in the heap. Every call is synchronous. */
export class Interpreter {
  readonly settings: InterpreterSettings;
  readonly #address: Address;
  readonly #ports = new Map<EntryPoint, Ports>();
  #lease: Lease | undefined;

  static create(lease: Lease, file: ModelFile, settings: InterpreterSettings): Interpreter {
    const { backend, threads, anyShape } = settings;
    return new Interpreter(lease, settings, ({ exports }) =>
      exports.interpreter_new(file.address, backend === "cpu", threads, anyShape),
    );
  }

  private constructor(
    lease: Lease,
    settings: InterpreterSettings,
    create: (runtime: Runtime) => ReplyAddress,
  ) {
    const { runtime } = lease;
    this.settings = settings;
    this.#address = runtime.guard(() => {
      const reply = runtime.reply(create(runtime));
      runtime.check(reply.int(), "invalid_model");
      return reply.int();
    });
    this.#lease = lease.another();
  }

  fork(): Interpreter {
    return new Interpreter(this.#held(), this.settings, ({ exports }) =>
      exports.interpreter_fork(this.#address),
    );
  }

  run(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number): Tensor[] {
    const { runtime } = this.#held();
    return runtime.guard(() =>
      this.#invoke(runtime, entry, feeds, timeoutMs, 0).outputs.map((port) => port.read()),
    );
  }

  profile(entry: EntryPoint, feeds: readonly Feed[]): NodeTime[] {
    const { runtime } = this.#held();
    return runtime.guard(() => {
      this.#invoke(runtime, entry, feeds, -1, 1);
      const times = this.placement().flatMap(({ subgraph, ...node }) =>
        subgraph === entry.subgraph ? { ...node, ms: 0 } : [],
      );
      const reply = runtime.reply(runtime.exports.profiler_laps());
      reply.list(() => {
        const [subgraph, node, [ms]] = [reply.int(), reply.int(), reply.array(Float64Array)];
        if (subgraph === entry.subgraph) times[node].ms += ms;
      });
      return times;
    });
  }

  reset(): void {
    const { runtime } = this.#held();
    runtime.guard(() => {
      runtime.check(runtime.exports.interpreter_reset(this.#address), "run_failed");
    });
  }

  placement(): NodePlacement[] {
    const { runtime } = this.#held();
    const { backend } = this.settings;
    const reply = runtime.reply(
      runtime.guard(() => runtime.exports.interpreter_placement(this.#address)),
    );
    const readNode = (subgraph: number, node: number): NodePlacement => {
      const [op, isFolded, isTuned, reason] = [
        reply.text(),
        reply.int(),
        reply.int(),
        reply.text(),
      ];
      const place = { subgraph, node, op, backend };
      if (isFolded) return { ...place, backend: "folded" };
      if (backend === "reference") return place;
      if (isTuned) return { ...place, kernel: "tuned" };
      return { ...place, kernel: "plain", ...(reason && { reason }) };
    };
    return reply.list((subgraph) => reply.list((node) => readNode(subgraph, node))).flat();
  }

  memory(): MemoryUse {
    const { runtime } = this.#held();
    const reply = runtime.reply(
      runtime.guard(() => runtime.exports.interpreter_memory(this.#address)),
    );
    const heap = runtime.heap.memory.buffer.byteLength;
    return { file: reply.size(), packed: reply.size(), arena: reply.size(), heap };
  }

  /** Calling it again does nothing. */
  free(): void {
    const lease = this.#lease;
    if (!lease) return;
    this.#lease = undefined;
    // Their views would keep the whole memory alive.
    this.#ports.clear();
    const { runtime } = lease;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.interpreter_free(this.#address));
    lease.release();
  }

  assertUsable(): void {
    this.#held();
  }

  #held(): Lease {
    if (!this.#lease) throw new FlatrunError("disposed", "The model was used after dispose()");
    return this.#lease;
  }

  #invoke(
    runtime: Runtime,
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    profile: 0 | 1,
  ): Ports {
    const { exports } = runtime;
    const ports = this.#ports.get(entry) ?? this.#openPorts(runtime, entry);
    for (let i = 0; i < feeds.length; i++) ports.inputs[i].write(feeds[i]);
    const status = exports.interpreter_run(this.#address, entry.subgraph, timeoutMs, profile);
    if (status !== 0) {
      const shapesFit = exports.interpreter_is_prepared(this.#address, entry.subgraph);
      runtime.check(status, shapesFit ? "run_failed" : "invalid_input");
    }
    return ports;
  }

  #openPorts(runtime: Runtime, entry: EntryPoint): Ports {
    const open = (info: TensorInfo): TensorPort => {
      const tensor = runtime.exports.interpreter_tensor(this.#address, entry.subgraph, info.index);
      return new TensorPort(runtime, tensor, info);
    };
    const ports = { inputs: entry.inputs.map(open), outputs: entry.outputs.map(open) };
    this.#ports.set(entry, ports);
    return ports;
  }
}
