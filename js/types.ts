// The public types. docs/api.md explains them.
/// <reference lib="esnext.disposable" preserve="true" />

declare global {
  // Empty, so that these types compile with or without those of WebGPU.
  /* eslint-disable @typescript-eslint/no-empty-object-type */
  interface GPUBuffer {}
  interface GPUDevice {}
  /* eslint-enable @typescript-eslint/no-empty-object-type */
}

interface DataOf {
  float32: Float32Array;
  float64: Float64Array;
  /** The bits of each value. */
  float16: Uint16Array;
  /** The bits of each value. */
  bfloat16: Uint16Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  /** 0 and 1. */
  bool: Uint8Array;
  /** Real, imaginary, real, ... */
  complex64: Float32Array;
  complex128: Float64Array;
  /** One value an element, unpacked. */
  int4: Int8Array;
  int2: Int8Array;
  uint4: Uint8Array;
  /** An element that is not UTF-8 is a Uint8Array. */
  string: (string | Uint8Array)[];
}

export type DType = keyof DataOf;
export type TensorData = DataOf[DType];

/** A plain object that owns its data: it survives later runs, `dispose` and `structuredClone`. */
export type Tensor = {
  [D in DType]: { dtype: D; shape: readonly number[]; data: DataOf[D] };
}[DType];

export type TypedArray =
  | Exclude<TensorData, unknown[]>
  | Uint8ClampedArray
  | (ArrayBufferView & { readonly [Symbol.toStringTag]: "Float16Array" });
export type Values =
  TypedArray | readonly (number | bigint | boolean)[] | readonly (string | Uint8Array)[];
export interface Shaped {
  data: Values;
  shape?: readonly number[];
  dtype?: DType;
}
/**
 * Without a shape it takes the model's: one dynamic dimension is worked out from the length, and of
 * two, the batch is 1.
 */
export type Input = Values | Shaped | GpuTensor;

/** Dense and row-major, in a STORAGE | COPY_SRC | COPY_DST buffer of `model.device`. */
export interface GpuTensor extends Disposable {
  dtype: DType;
  shape: readonly number[];
  buffer: GPUBuffer;
}

export interface TensorInfo {
  name: string;
  /** In its subgraph. */
  index: number;
  dtype: DType;
  /** As the file declares it, with -1 where it is dynamic. A resize does not change it. */
  shape: readonly number[];
  /** Of an output that `intermediates` adds: the node that writes it. */
  node?: number;
  /** Then `shape` is [], and an input takes any shape. */
  unknownRank?: true;
  /** real = scale * (value - zeroPoint), for the whole tensor or along `axis`. */
  quantization?: { scales: number[]; zeroPoints: number[]; axis: number };
  /** From the model's metadata. */
  labels?: string[];
  /** From the model's metadata: it takes (value - mean) / std, for all channels or for each. */
  normalization?: { mean: number[]; std: number[] };
  /** The metadata is too damaged to say the tensor's normalisation or sample rate. */
  damagedMetadata?: true;
  /** From the model's metadata, of a waveform: samples a second. */
  sampleRate?: number;
}

export interface ModelMetadata {
  name?: string;
  description?: string;
  version?: string;
  author?: string;
  license?: string;
  /** What is packed with the model, such as labels and vocabularies. */
  files: Readonly<Record<string, Uint8Array>>;
  /** What is damaged or missing, and was left out. */
  warnings: string[];
}

/**
 * A string is a URL. In Node it is a file path unless it starts with http:, https:, file: or data:.
 */
export type Source =
  string | URL | ArrayBuffer | ArrayBufferView | Blob | Response | ReadableStream<Uint8Array>;

/**
 * Called for each node of each fork. `options` is the node's flexbuffer map, decoded, or its raw
 * bytes if it is none. All of it is synchronous; a throw becomes `run_failed`, with `cause`.
 */
export type CustomOp = (node: {
  options: unknown;
  inputs: TensorInfo[];
  outputs: TensorInfo[];
}) => {
  /** Output shapes, where the input shapes decide them. Without it the outputs are dynamic. */
  prepare?(shapes: number[][]): number[][];
  run(inputs: Tensor[]): Tensor[];
  reset?(): void;
};

export interface LoadOptions {
  /**
   * `auto` (the default): WebGPU on a hardware adapter if the model is large enough, else `cpu`,
   * the tuned SIMD path. `webgpu`: any adapter. `reference`: plain kernels.
   */
  backend?: "auto" | "cpu" | "webgpu" | "reference" | "native";
  /** Default -1: a sensible number for the machine. 1 where threads cannot run. */
  threads?: number;
  /** Runs it in a worker. Without it, CPU work blocks the calling thread, in `run` too. */
  worker?: boolean;
  /** Which dimensions an input may change: those the file marks dynamic (default), or any. */
  resize?: "dynamic" | "any";
  /**
   * Inputs that the model feeds itself: for each input's name, the output whose value it has in the
   * next run. `matching` pairs all that have the same name. They start as zeros, and leave `inputs`
   * and `outputs`. Signatures share one of the same name, and a fork has its own.
   */
  carry?: Record<string, string> | "matching";
  /**
   * For debugging: the outputs are followed by the results of every node. If `isolated`, the inputs
   * are followed by a value for each of those, which later nodes read in its place.
   */
  intermediates?: boolean | "isolated";
  /** By name; they take precedence over ours. A URL names a module that default-exports them. */
  customOps?: Record<string, CustomOp> | URL;
  /** Which model of a .task or .litertlm bundle. It may be left out when the bundle holds one. */
  entry?: string;
  /** The files that hold a model's external weights, by the names it gives them. */
  externalWeights?: Record<string, Source>;
  signal?: AbortSignal;
  /**
   * In a page: keeps what is downloaded from a URL, and uses it next time if the server says that it
   * is still current, or cannot be reached.
   */
  cache?: boolean;
  /** `loadedBytes` reaches `totalBytes` when the model is ready, and no sooner. */
  onProgress?: (loadedBytes: number, totalBytes: number | undefined) => void;
  /** Cap on the memory that this model and its forks may take. Past it: code `limit`. */
  maxMemoryBytes?: number;
  /** With a `device`, WebGPU works in Node too. `f16` stores halves, and sums in 32 bits. */
  webgpu?: { device?: GPUDevice; precision?: "f32" | "f16" };
}

export interface RunOptions {
  /**
   * Stops a run that waits, and a started one with `worker: true`. Without shared memory that
   * restarts the worker, and resets state.
   */
  signal?: AbortSignal;
  /** Checked between layers and loop turns. */
  timeoutMs?: number;
  outputs?: "cpu";
}

export interface GpuRunOptions extends Omit<RunOptions, "outputs"> {
  /** The outputs stay on the model's device, and are the caller's to dispose of. */
  outputs: "gpu";
}

export interface NodePlacement {
  subgraph: number;
  node: number;
  op: string;
  /** `folded`: computed at load, or as part of another node. */
  backend: "cpu" | "webgpu" | "reference" | "native" | "folded";
  /** On `cpu`: whether a tuned kernel runs the node. */
  kernel?: "tuned" | "plain";
  /** Why not on the GPU, if that was wanted, and else why not on a tuned kernel. */
  reason?: string;
}

export interface NodeTime extends Omit<NodePlacement, "subgraph"> {
  ms: number;
}

/** An Array is always the list of inputs. A typed array or a tensor alone is the only input. */
export type InputList = TypedArray | Shaped | GpuTensor | readonly Input[];
export type InputRecord = Readonly<Record<string, Input>>;

export interface Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** Which subgraph it runs. */
  readonly subgraph: number;
  /** The `index` of each in its subgraph's own order, which need not be a signature's. */
  readonly subgraphOrder: { inputs: Int32Array; outputs: Int32Array };
  run(inputs: InputList, options?: RunOptions): Promise<Tensor[]>;
  /** By name in, by name out. */
  run(inputs: InputRecord, options?: RunOptions): Promise<Record<string, Tensor>>;
  run(inputs: InputList, options: GpuRunOptions): Promise<GpuTensor[]>;
  run(inputs: InputRecord, options: GpuRunOptions): Promise<Record<string, GpuTensor>>;
  /** Needs an explicit backend other than `webgpu`, so that it works on every machine or none. */
  runSync(inputs: InputList, options?: RunOptions): Tensor[];
  runSync(inputs: InputRecord, options?: RunOptions): Record<string, Tensor>;
  /** One run, timed by node. */
  profile(inputs: InputList | InputRecord): Promise<NodeTime[]>;
  /** Needs what `runSync` needs. */
  profileSync(inputs: InputList | InputRecord): NodeTime[];
}

/** In bytes. `heap` is the whole wasm memory, which all models share. */
export interface MemoryUse {
  file: number;
  packed: number;
  /** The tensors that this model holds now. A signature takes none until it runs. */
  arena: number;
  /** About what inputs and arenas take once every signature has run, at the latest shapes. */
  planned: number;
  heap: number;
  /** On WebGPU: the buffers of the model and its forks. */
  gpu?: number;
}

/**
 * As a Runner, a model is its first subgraph, with inputs and outputs under their tensor names. With
 * one signature, a record under that signature's names runs it.
 */
export interface Model extends Runner, Disposable {
  /** Under each signature's own input and output names. */
  readonly signatures: Readonly<Record<string, Runner>>;
  /** What `auto` chose. */
  readonly backend: "cpu" | "webgpu" | "reference" | "native";
  readonly threads: number;
  /** Undefined on the CPU, and with `worker`. */
  readonly device: GPUDevice | undefined;
  /** For each node in the file, where it runs with the latest input shapes. */
  readonly placement: readonly NodePlacement[];
  readonly memory: MemoryUse;
  readonly metadata: ModelMetadata | undefined;
  /** The inputs that `carry` feeds. */
  readonly carried: readonly TensorInfo[];
  /** The same weights, with state of its own. */
  fork(): Promise<Model>;
  /** As just loaded: carried inputs, variables, tables, random streams, CALL_ONCE. */
  reset(): Promise<void>;
  /** Frees the memory at once. A forgotten model is freed after garbage collection. */
  dispose(): void;
}

export type InspectOptions = Pick<LoadOptions, "entry" | "cache" | "signal">;

export interface Inspection {
  /** The models of a bundle. Of a .tflite file, none. */
  entries: string[];
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  signatures: Record<string, { inputs: TensorInfo[]; outputs: TensorInfo[] }>;
  /** How many nodes each operator has, in all subgraphs. */
  operators: Record<string, number>;
  /** The operators that flatrun does not have. */
  unsupported: string[];
  /** If it has external weights: the name of a file that `load` needs in `externalWeights`. */
  weightsFile?: string;
  metadata: ModelMetadata | undefined;
}

export interface RankedScore {
  /** In the tensor's data. */
  index: number;
  score: number;
  label?: string;
}

/** Rows from the top, of RGBA, RGB or grey values from 0 to 255. An ImageData is one. */
export interface Pixels {
  data: ArrayLike<number>;
  width: number;
  height: number;
  /** Whether a fourth value is alpha. By default it is, unless it is 0 in every pixel. */
  hasAlpha?: boolean;
}

export type ImageSource = CanvasImageSource | Blob | Pixels;

export interface ImageOptions {
  /** `fill` (default) stretches the picture, `contain` pads it, `cover` crops it. */
  fit?: "fill" | "contain" | "cover";
  /** What 0 and 255 become. */
  range?: [number, number];
  /**
   * (value - mean) / std: one for all channels, or one for each. They apply after `range`, and
   * without it to pixels from 0 to 255.
   */
  mean?: number[];
  std?: number[];
  /** What shows through a transparent picture, and pads a `contain`. Black by default. */
  background?: [number, number, number];
  /** Makes the result a GpuTensor on this device, and keeps the pixels off the CPU. */
  device?: GPUDevice;
}

export interface ImageTensor<T = Tensor> {
  tensor: T;
  /** Maps a point of the tensor, from 0 to 1, back to the picture's pixels. */
  toImage: (x: number, y: number) => [number, number];
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Detection {
  /** Of its class. */
  index: number;
  label?: string;
  score: number;
  box: Box;
}

/** A model, a signature or a pool. */
export type Detector = Pick<Runner, "inputs" | "outputs"> & Partial<Pick<Model, "metadata">>;

export interface DetectionOptions {
  /** An object's score must be above it. By default 0.25 for YOLO, and 0.5 for SSD. */
  threshold?: number;
  /** Of two boxes of one class whose intersection over union is above it, the worse goes. Default 0.7. */
  overlap?: number;
  /** By class. By default the model's own. */
  labels?: readonly string[];
  /** From `imageToTensor`. With it, boxes are in the picture's pixels. */
  toImage?: ImageTensor["toImage"];
}

/** Mono, from -1 to 1. */
export interface Sound {
  samples: Float32Array;
  /** Samples a second. */
  sampleRate: number;
}

export type SoundSource = Sound | Blob | AudioBuffer;

export interface AudioOptions {
  /** The rate that the model takes. By default its metadata's. */
  sampleRate?: number;
}

export interface LogMelOptions {
  /** The rate that the model takes. By default its metadata's, or else 16,000. */
  sampleRate?: number;
  /** Samples in a frame. Default 400. */
  windowLength?: number;
  /** Samples from one frame to the next. Default 160. */
  hopLength?: number;
}

/** How far apart the results of a node may be before they depart. */
export interface Tolerance {
  /** Floats may differ by `absolute + relative * largest`, of the tensor's sizes. Default 1e-5. */
  absolute?: number;
  /** Default 1e-3. */
  relative?: number;
  /** For quantised values. Default 3. Values of any other type may not differ at all. */
  steps?: number;
}

export interface Comparison {
  /** The largest |a - b|, and the largest |a - b| / max(|a|, |b|), of each output. */
  outputs: { name: string; maxAbs: number; maxRel: number }[];
  /** The first node whose results are further apart than the tolerance, if there is one. */
  firstDeparture?: { subgraph: number; node: number; op: string };
}

export interface Configuration {
  /** Says where one of the package's own files is, or supplies it. */
  locate(fileName: string): string | URL | BufferSource | WebAssembly.Module;
}
