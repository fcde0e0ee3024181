// All that JavaScript asks of the C++, as handles and typed arrays. js/runtime implements it on the
// wasm binary, and js/native adapts that to the addon. A call that fails throws a FlatrunError, and none
// but `startThreads` waits.
import type { ArrayType } from "../tensors/dtypes.js";
import type { MemoryUse, ModelMetadata, Runner, TensorInfo } from "../types.js";

/** The most memory that a model can have. */
export const HEAP_BYTES = 2 ** 32;

export interface Binding {
  /** Resolves to how many of these threads can run, the caller's included. */
  startThreads(wanted: number): Promise<number>;
  newModel(maxMemoryBytes: number): ModelHandle;
}

/** A way into a model: its first subgraph, or a signature. */
export interface EntryPoint {
  subgraph: number;
  inputs: readonly TensorInfo[];
  outputs: readonly TensorInfo[];
  subgraphOrder: Runner["subgraphOrder"];
  /** Why a signature cannot run, if it names a tensor that is not there. Else empty. */
  fault?: string;
  /** By index, the tensors whose values `carry` keeps for the next run. */
  carriedOutputs?: ReadonlySet<number>;
}

export interface Description {
  main: EntryPoint;
  signatures: [key: string, EntryPoint][];
  /** Whether a run may read a resource variable or a carried input that an earlier run set. */
  isStreaming: boolean;
  /** Whether it is streaming, or keeps anything else between runs, as a fused LSTM does. */
  hasState: boolean;
  missingFile: string | undefined;
  /** A binding leaves it out: JavaScript reads it from the metadata block. */
  metadata?: ModelMetadata;
  /** A binding leaves it out too: the inputs that `carry` took, by the number of their value. */
  carried?: TensorInfo[];
}

/** It takes the .tflite file, then any of external weights, and then it is read. */
export interface ModelHandle {
  /** Makes the open file this long, keeping what it holds, and gives its bytes for writing. */
  reserveFile(size: number): Uint8Array;
  /** Empties the open file. */
  dropFile(): void;
  /** The bytes that `reserveFile` last gave stay readable until the first interpreter is made. */
  closeFile(name: string, size: number): void;
  /** Its nodes get their kernels from each interpreter's `KernelFactory`. */
  addCustomOp(name: string): void;
  /** Verifies the files. The metadata block is empty if there is none. */
  read(): [Description, metadataBlock: Uint8Array];
  /** Those of every subgraph. */
  nodes(): { op: string; isSupported: boolean }[];
  /** Gives the tensors that the first subgraph gains. See core/graph/intermediates.h. */
  exposeIntermediates(isolate: boolean): Pick<EntryPoint, "inputs" | "outputs">;
  /** Gives the axes that are open in later interpreters. See core/plan/trace_axes.h. */
  openAxes(wanted: readonly WantedAxis[], carried: readonly CarriedEnds[]): InputAxis[];
  newInterpreter(options: InterpreterOptions, makeKernel: KernelFactory): InterpreterHandle;
  /** Interpreters keep what they need of it. */
  free(): void;
}

/** As `CarriedEnds` of core/runtime/interpreter.h, with -1 for an end that the subgraph lacks. */
export type CarriedEnds = [value: number, subgraph: number, input: number, output: number];

export type InputAxis = [subgraph: number, tensor: number, axis: number];
/** Its length at first, or 0 for the file's. */
export type WantedAxis = [...InputAxis, length: number];

export interface InterpreterOptions {
  backend: "cpu" | "native" | "reference";
  threads: number;
  anyShape: boolean;
  /** The ends of one value are listed together, and those with an input first. */
  carried: readonly CarriedEnds[];
}

export interface Lap {
  subgraph: number;
  node: number;
  ms: number;
}

/** As `Placement` of core/runtime/placement.h. Text that does not apply is empty. */
export interface Placement {
  op: string;
  isFolded: boolean;
  delegate: string;
  reason: string;
}

export interface InterpreterHandle {
  /**
   * `tensor`, `run` and the methods of tensors are called in here, which makes a FlatrunError of
   * anything that is thrown. One guard around a whole run costs less than one for each call.
   */
  guard<T>(calls: () => T): T;
  tensor(subgraph: number, index: number): TensorHandle;
  /** A value of `CarriedEnds`, between runs. It has no data until the first. */
  carried(value: number): TensorHandle;
  /** As `Interpreter::ResizeCarried` of core/runtime/interpreter.h. */
  resizeCarried(length: number): void;
  /**
   * Starts or resumes a run, and times it if given `laps`. A negative time-out is none. False if a
   * delegate has paused it.
   */
  run(subgraph: number, timeoutMs: number, resumes: boolean, laps?: Lap[]): boolean;
  /** Undoes the latest run, or else makes later ones give `state_lost`. */
  abandonRun(): void;
  reset(): void;
  fork(makeKernel: KernelFactory): InterpreterHandle;
  /** By subgraph and node of the file. */
  placement(): Placement[][];
  memory(): MemoryUse;
  /** A word of shared memory. Another thread stops the run that is under way by setting it. */
  cancelFlag(): Int32Array;
  /** Nothing may be called afterwards, on its tensors either. */
  free(): void;
}

export interface TensorHandle {
  shape(): number[];
  /** Changes the shape alone, and leaves finding room to the planner. */
  setShape(shape: readonly number[]): void;
  /** Changes the shape, and makes room: for strings, as many bytes as `packStrings` gave. */
  reserve(shape: readonly number[], stringBytes: number): void;
  /** The start of its data, in place. A run may move the data, so call `shape` or `reserve` first. */
  view<T>(type: ArrayType<T>, length: number): T;
}

export interface CustomNode {
  name: string;
  /** Undefined where an optional input is left out. */
  inputs: (TensorInfo | undefined)[];
  outputs: TensorInfo[];
  /** Decodes its options. It works once, and only until the factory returns. */
  readOptions(this: void): unknown;
}

/** What it throws fails the run, and is the error's `cause`. */
export type KernelCall = (inputs: (TensorHandle | undefined)[], outputs: TensorHandle[]) => void;

export interface CustomKernel {
  /** Sets the outputs' shapes. Without it they are dynamic, and `run` reserves them. */
  prepare?: KernelCall;
  run: KernelCall;
  hasState?: boolean;
}

/** Called for each custom node of an interpreter. It must not throw. */
export type KernelFactory = (node: CustomNode) => CustomKernel;
