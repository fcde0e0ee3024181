// Chooses between the CPU and WebGPU, and loads the GPU's code only once it is certain to be used.
import { abortable, ignore } from "./abort.js";
import { isSoftware } from "./adapter.js";
import type { ModelHandle } from "./binding/binding.js";
import { LocalEngine, type LocalSettings } from "./binding/local-engine.js";
import type { Engine } from "./engine.js";
import { FlatrunError, wrapError } from "./errors.js";
import { importModule } from "./runtime/assets.js";
import { Interpreter } from "./runtime/interpreter.js";
import type { RuntimeModel } from "./runtime/model-file.js";
import type { LoadOptions } from "./types.js";
import type { Gpu } from "./webgpu/device.js";
import type { WebGpuModule } from "./webgpu/index.js";

/** What a thread multiplies in the 1.5 ms that a small model takes on a GPU. See docs/backends.md. */
const THREAD_WORK = 25e6;

const unavailable = (reason: string): FlatrunError => new FlatrunError("backend", reason);

export const importWebGpu = (): Promise<WebGpuModule> => importModule("webgpu");

/** `work` is each thread's share of the model. It is given only for `auto`, which may refuse. */
async function connect(device: GPUDevice | undefined, work?: number): Promise<[WebGpuModule, Gpu]> {
  const gpu = globalThis.navigator?.gpu;
  if (!device && !gpu)
    throw unavailable("There is no navigator.gpu, and no webgpu.device was given");
  if (work! < THREAD_WORK) throw unavailable("The model is too small to gain from a GPU");
  try {
    const source = device ?? (await gpu.requestAdapter({ powerPreference: "high-performance" }));
    if (!source) throw unavailable("There is no WebGPU adapter");
    if (work && isSoftware(source)) {
      throw unavailable("The WebGPU adapter is software, and slower than the CPU");
    }
    const module = await importWebGpu();
    return [module, await module.connect(source)];
  } catch (error) {
    throw wrapError("backend", "WebGPU did not start", error);
  }
}

/** Starts what need not wait for the model. The result prepares the model once it is read. */
export function startBackend(
  options: LoadOptions,
  signal: AbortSignal,
): (model: ModelHandle, settings: LocalSettings) => Promise<Engine> {
  const { backend = "auto", webgpu } = options;
  const isAuto = backend === "auto";
  const early = backend === "webgpu" ? connect(webgpu?.device) : undefined;
  early?.catch(ignore);

  return async (model, settings) => {
    const onCpu = (whyNotGpu?: string): Engine =>
      new LocalEngine({ ...settings, whyNotGpu }, (make) => model.newInterpreter(settings, make));
    if (!early && !isAuto) return onCpu();
    try {
      // `auto` and `webgpu` load into the wasm binary, which alone has the GPU's delegate.
      const wasm = model as RuntimeModel;
      const { maxMemoryBytes, threads } = settings;
      const connecting = early ?? connect(webgpu?.device, wasm.work() / threads);
      const [module, gpu] = await abortable(connecting, signal);
      const allowsHalves = webgpu?.precision === "f16";
      const choices = { isAuto, allowsHalves, maxMemoryBytes, threads };
      const create = (gpuBackend: number): Interpreter =>
        new Interpreter(settings, (make) => wasm.newInterpreter(settings, make, gpuBackend));
      const opening = module.open(wasm.runtime, gpu, choices, create);
      signal.addEventListener("abort", () => void opening.then((engine) => engine.free(), ignore));
      return await abortable(opening, signal);
    } catch (error) {
      const { code, message } = error as FlatrunError;
      if (isAuto && (code === "backend" || code === "fetch")) return onCpu(message);
      throw error;
    }
  };
}
