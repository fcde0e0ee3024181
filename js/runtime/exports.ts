// The other side of binding/*.cc and wasm/*.cc. In wasm an address may arrive negative: `>>> 0`
// makes it an offset.

export type Address = number;
/** 0, or a `Code` of core/base/status.h. */
export type Status = number;
export const LIMIT: Status = 3;
export const FAILED: Status = 6;
export const PAUSED: Status = 7;
/** The address of the words that a `Reply` reads. */
export type ReplyAddress = number;

export interface Exports {
  _initialize(): void;
  _emscripten_stack_restore(top: Address): void;
  argument_reserve(bytes: number): Address;
  last_error(): ReplyAddress;

  pool_grow(threads: number): Status;
  pool_stop(): void;
  thread_main(start: Address): void;
  thread_trapped(): void;

  model_new(maxMemoryBytes: number): Address;
  model_free(model: Address): void;
  model_reserve_file(model: Address, bytes: number): Address;
  model_drop_file(model: Address): void;
  model_close_file(model: Address, bytes: number): Status;
  model_add_custom_op(model: Address): void;
  model_read(model: Address): Status;
  model_describe(model: Address): ReplyAddress;
  model_nodes(model: Address): ReplyAddress;
  model_open_axes(model: Address, wanted: number): ReplyAddress;
  model_expose_intermediates(model: Address, isolate: boolean): ReplyAddress;

  interpreter_new(
    model: Address,
    tuned: boolean,
    threads: number,
    anyShape: boolean,
    gpuBackend: number,
  ): ReplyAddress;
  interpreter_fork(interpreter: Address): ReplyAddress;
  interpreter_free(interpreter: Address): void;
  interpreter_tensor(interpreter: Address, subgraph: number, index: number): Address;
  interpreter_carried(interpreter: Address, value: number): Address;
  interpreter_resize_carried(interpreter: Address, length: number): Status;
  interpreter_run(
    interpreter: Address,
    subgraph: number,
    timeoutMs: number,
    resumes: boolean,
  ): Status;
  interpreter_profile(interpreter: Address, subgraph: number, resumes: boolean): ReplyAddress;
  interpreter_is_prepared(interpreter: Address, subgraph: number): number;
  interpreter_cancel_flag(interpreter: Address): Address;
  interpreter_abandon_run(interpreter: Address): void;
  interpreter_reset(interpreter: Address): Status;
  interpreter_memory(interpreter: Address): ReplyAddress;
  interpreter_placement(interpreter: Address): ReplyAddress;

  gpu_model_work(model: Address): number;
  gpu_resize_source(axis: Address, blends: number, output: number): number;
  gpu_peek(backend: number, subgraph: Address, index: number): Status;
  gpu_pause_once_prepared(interpreter: Address, subgraph: number): void;
  gpu_reader(interpreter: Address, subgraph: number, tensor: number): Address;
  gpu_poll(interpreter: Address): Status;
  gpu_run_on_cpu(interpreter: Address, subgraph: number): Status;
  gpu_drop(interpreter: Address): void;

  tensor_view(tensor: Address): Address;
  tensor_set_shape(tensor: Address): Status;
  tensor_reserve(tensor: Address, stringBytes: number): Status;
}

export type GpuBackend = (request: number, subject: Address, detail: number) => number;

export interface KernelImports {
  op_create(description: ReplyAddress): number;
  op_call(index: number, isRun: number, tensors: ReplyAddress): Status;
}

export interface HostImports extends KernelImports {
  spawn(stackTop: Address, start: Address): void;
  gpu_call(backend: number, ...request: Parameters<GpuBackend>): number;
}
