import { FlatrunError } from "../../errors.js";

export interface EnvironmentOptions {
  /** Left out, a device is requested. Null means none. */
  webGpuDevice?: GPUDevice | null;
}

export const isWebGPUSupported = (): boolean => Boolean(globalThis.navigator?.gpu);

/** With all that the adapter can give a model, since `getWebGpuDevice` shares it with the program. */
async function requestDevice(): Promise<GPUDevice | null> {
  const adapter = await globalThis.navigator?.gpu?.requestAdapter({
    powerPreference: "high-performance",
  });
  if (!adapter) return null;
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const features: GPUFeatureName[] = ["shader-f16", "subgroups"];
  return adapter.requestDevice({
    requiredFeatures: features.filter((name) => adapter.features.has(name)),
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  });
}

/** Says which device a model or a tensor belongs to. */
export class Environment {
  readonly options: Required<EnvironmentOptions>;

  constructor(options: Required<EnvironmentOptions>) {
    this.options = options;
  }

  static async create(options: EnvironmentOptions = {}): Promise<Environment> {
    const device =
      "webGpuDevice" in options ? options.webGpuDevice : await requestDevice().catch(() => null);
    return new Environment({ webGpuDevice: device ?? null });
  }

  get webGpuDevice(): GPUDevice | null {
    return this.options.webGpuDevice;
  }

  /** It owns nothing: the device may be the program's. */
  delete(): void {}
}

export function deviceOf({ webGpuDevice }: Environment): GPUDevice {
  if (webGpuDevice) return webGpuDevice;
  throw new FlatrunError("backend", 'The environment has no WebGPU device: use "wasm"');
}
