// WebGPU is a delegate of the wasm binary alone, and works on the heap itself. This is the engine
// that js/webgpu drives: one that also gives the addresses behind its handles.
import type { EntryPoint } from "../binding/binding.js";
import { LocalEngine, type Ports as PortsOf } from "../binding/local-engine.js";
import type { TensorPort } from "../binding/tensor-port.js";
import type { Feed } from "../tensors/input.js";
import type { Address } from "./exports.js";
import type { RuntimeInterpreter } from "./interpreter-handle.js";
import type { Runtime } from "./runtime.js";
import type { RuntimeTensor } from "./tensor.js";

export type { Lap } from "../binding/binding.js";
export type Ports = PortsOf<TensorPort & { address: Address }>;

const located = (port: TensorPort): Ports["inputs"][number] =>
  Object.assign(port, { address: (port.handle as RuntimeTensor).address });

export class Interpreter extends LocalEngine {
  override fork(): Interpreter {
    return new Interpreter(this.settings, (makeKernel) => this.held().fork(makeKernel));
  }

  override feed(entry: EntryPoint, feeds: readonly Feed[]): Ports {
    const { inputs, outputs } = super.feed(entry, feeds);
    return { inputs: inputs.map(located), outputs: outputs.map(located) };
  }

  locate(subgraph: number, index: number): { address: Address } {
    return this.inside(() => this.held().tensor(subgraph, index) as RuntimeTensor);
  }

  locateCarried(value: number): { address: Address } {
    return this.inside(() => this.held().carried(value) as RuntimeTensor);
  }

  /** For calls into the binary that concern this interpreter. */
  inside<T>(call: (runtime: Runtime, address: Address) => T): T {
    const handle = this.held() as RuntimeInterpreter;
    return handle.guard(() => call(handle.runtime, handle.address));
  }
}
