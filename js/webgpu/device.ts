import { ignore } from "../abort.js";
import { isSoftware } from "../adapter.js";
import { FlatrunError, wrapError } from "../errors.js";
import type { Features } from "./graph/value.js";
import type { Dispatch } from "./wgsl/shader.js";

// Node has no GPUBufferUsage or the like unless a program installs them.
export const USAGE = {
  mapRead: 1,
  mapWrite: 2,
  copySource: 4,
  copyTarget: 8,
  uniform: 64,
  storage: 128,
  queryResolve: 512,
} as const;
export const TENSOR_USAGE = USAGE.storage | USAGE.copySource | USAGE.copyTarget;
export const [MAP_READ, MAP_WRITE] = [1, 2];
const COMPUTE_STAGE = 4;

const WANTED_FEATURES: GPUFeatureName[] = ["subgroups", "timestamp-query"];
const WANTED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxComputeWorkgroupStorageSize",
  "maxStorageBuffersPerShaderStage",
] as const;
const ERROR_FILTERS = ["validation", "out-of-memory", "internal"] as const;

/** Shapes are not in a shader's text, so few programs come near this. */
const MAX_CACHED_PIPELINES = 512;

const PACKED_DOT_PROBE = "fn probe(word: u32) -> i32 { return dot4I8Packed(word, word); }";

const byDevice = new WeakMap<GPUDevice, Promise<Gpu>>();
let shared: Promise<Gpu> | undefined;

/** A device, with what all the models on it share. */
export class Gpu {
  readonly device: GPUDevice;
  readonly features: Features;
  /** Set once the device is lost. */
  loss: FlatrunError | undefined;
  readonly #layouts = new Map<string, GPUBindGroupLayout>();
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();

  static of(device: GPUDevice): Promise<Gpu> {
    if (!byDevice.has(device)) byDevice.set(device, new Gpu(device).#probe());
    return byDevice.get(device)!;
  }

  /** One device serves all models that bring none, so that tensors can pass between them. */
  static async shared(adapter: GPUAdapter): Promise<Gpu> {
    const earlier = shared;
    const gpu = await earlier?.catch(() => undefined);
    if (gpu && (await gpu.isAlive())) return gpu;
    if (shared === earlier) {
      const requiredFeatures = WANTED_FEATURES.filter((name) => adapter.features.has(name));
      const requiredLimits = Object.fromEntries(
        WANTED_LIMITS.map((name) => [name, adapter.limits[name]]),
      );
      shared = adapter
        .requestDevice({ label: "flatrun", requiredFeatures, requiredLimits })
        .then((device) => Gpu.of(device));
    }
    return shared!;
  }

  private constructor(device: GPUDevice) {
    this.device = device;
    this.features = {
      isSoftware: isSoftware(device),
      subgroups: device.features.has("subgroups"),
      packedDot: false,
      groupBytes: device.limits.maxComputeWorkgroupStorageSize,
    };
    void device.lost.then(({ reason, message }) => {
      this.loss = new FlatrunError("backend", `The WebGPU device was lost (${message || reason})`);
    });
  }

  /** The news of a loss takes a moment, and has come by the time that the device has answered. */
  async isAlive(): Promise<boolean> {
    await this.checked(() => {}).catch(() => {});
    return !this.loss;
  }

  /** Does `work` at once. Resolves to its result when the device has found no fault with its calls. */
  checked<T>(work: () => T): Promise<T> {
    const { device } = this;
    for (const filter of ERROR_FILTERS) device.pushErrorScope(filter);
    let result: T;
    let errors: Promise<GPUError | null>[];
    try {
      result = work();
    } finally {
      errors = ERROR_FILTERS.map(() => device.popErrorScope());
    }
    return Promise.all(errors).then((found) => {
      const error = found.find(Boolean);
      if (error) throw this.failure(error);
      return result;
    });
  }

  failure(cause: unknown): FlatrunError {
    return this.loss ?? wrapError("backend", "WebGPU failed", cause);
  }

  layoutFor({ inputs, canFault }: Dispatch): GPUBindGroupLayout {
    const types: GPUBufferBindingType[] = [
      "uniform",
      "storage",
      ...inputs.map(() => "read-only-storage" as const),
    ];
    if (canFault) types.push("storage");
    const key = String(types);
    if (!this.#layouts.has(key)) {
      const entries = types.map((type, binding) => ({
        binding,
        visibility: COMPUTE_STAGE,
        buffer: { type },
      }));
      this.#layouts.set(key, this.device.createBindGroupLayout({ entries }));
    }
    return this.#layouts.get(key)!;
  }

  pipelineFor(code: string, layout: GPUBindGroupLayout | "auto"): Promise<GPUComputePipeline> {
    const pipeline = this.#pipelines.get(code) ?? this.#compile(code, layout);
    // Its caller may stop at the error of its shader, which says more.
    pipeline.catch(ignore);
    // A Map keeps its order, so the first key is the one that was used longest ago.
    this.#pipelines.delete(code);
    this.#pipelines.set(code, pipeline);
    if (this.#pipelines.size > MAX_CACHED_PIPELINES)
      this.#pipelines.delete(this.#pipelines.keys().next().value!);
    return pipeline;
  }

  async #compile(code: string, given: GPUBindGroupLayout | "auto"): Promise<GPUComputePipeline> {
    const { device } = this;
    const layout =
      given === "auto" ? given : device.createPipelineLayout({ bindGroupLayouts: [given] });
    const module = device.createShaderModule({ code });
    return device.createComputePipelineAsync({ layout, compute: { module } }).catch((error) => {
      this.#pipelines.delete(code);
      throw this.failure(error);
    });
  }

  /** A device does not say which features its WGSL has, and in Node there may be no one else to ask. */
  async #probe(): Promise<this> {
    const probing = this.checked(() => this.device.createShaderModule({ code: PACKED_DOT_PROBE }));
    this.features.packedDot = await probing.then(
      () => true,
      () => false,
    );
    return this;
  }
}
