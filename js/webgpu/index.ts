// flatrun-webgpu.js. js/backend.ts loads it, and only for a model that is to run on a GPU.
import type { Engine } from "../engine.js";
import type { Interpreter } from "../runtime/interpreter.js";
import type { Runtime } from "../runtime/runtime.js";
import { Backend, type BackendOptions } from "./backend.js";
import { Gpu } from "./device.js";
import { GpuEngine } from "./engine.js";
import { imageToGpu } from "./image.js";

const webGpuModule = {
  imageToGpu,

  connect: (source: GPUAdapter | GPUDevice): Promise<Gpu> =>
    "requestDevice" in source ? Gpu.shared(source) : Gpu.of(source),

  /** `create` makes an interpreter that asks the backend of that number. */
  open(
    runtime: Runtime,
    gpu: Gpu,
    options: BackendOptions,
    create: (backend: number) => Interpreter,
  ): Promise<Engine> {
    const backend = new Backend(runtime, gpu, options);
    return GpuEngine.open(backend, create(backend.number));
  },
};

export type WebGpuModule = typeof webGpuModule;

// With no `export`, one file is a module, a CommonJS file and an asset that any bundler can copy.
Object.assign(globalThis, { [Symbol.for("flatrun.webgpu")]: webGpuModule });
