// Turns LiteRT's options for compiling into flatrun's for loading.
import { invalidInput } from "../../errors.js";
import type { LoadOptions } from "../../index.js";
import { threadsFrom } from "../threads.js";
import { deviceOf, type Environment } from "./environment.js";

export interface CompileOptions {
  /** By default `webgpu` if the environment has a device. `webnn` runs on the CPU. */
  accelerator?: "wasm" | "webgpu" | "webnn";
  environment?: Environment;
  cpuOptions?: { numThreads?: number };
  gpuOptions?: { precision?: "fp16" | "fp32" };
  /** Ignored. */
  webNNOptions?: {
    devicePreference?: "cpu" | "gpu" | "npu";
    powerPreference?: "default" | "high-performance" | "low-power";
    precision?: "fp16" | "fp32";
  };
}

export function withDefaults(
  options: CompileOptions,
  environment: Environment,
  numThreads: number,
): Required<CompileOptions> {
  return {
    environment,
    accelerator: options.accelerator ?? (environment.webGpuDevice ? "webgpu" : "wasm"),
    cpuOptions: { numThreads, ...options.cpuOptions },
    gpuOptions: { ...options.gpuOptions },
    webNNOptions: { ...options.webNNOptions },
  };
}

export function loadOptionsFor(options: Required<CompileOptions>): LoadOptions {
  const threads = threadsFrom(options.cpuOptions.numThreads);
  const { accelerator } = options;
  if (accelerator === "wasm" || accelerator === "webnn") return { backend: "cpu", threads };
  if (accelerator !== "webgpu") {
    throw invalidInput(`accelerator must be wasm, webgpu or webnn, not ${String(accelerator)}`);
  }
  const precision = options.gpuOptions.precision === "fp16" ? "f16" : "f32";
  const webgpu = { device: deviceOf(options.environment), precision } as const;
  return { backend: "webgpu", threads, webgpu };
}
