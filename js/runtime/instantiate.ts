import type { Exports, HostImports } from "./exports.js";

/** Gives the binary what Emscripten's libc asks of its host. Every thread does so for itself. */
export async function instantiate(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  host: Partial<HostImports>,
): Promise<Exports> {
  // Counted from the same origin on every thread, since any of them may check a deadline.
  const now = (): number => performance.timeOrigin + performance.now();
  const supplied: Record<string, unknown> = {
    ...host,
    memory,
    emscripten_get_now: now,
    emscripten_notify_memory_growth() {},
    clock_time_get(_clock: number, _precision: bigint, nanoseconds: number): number {
      const time = BigInt(Math.round(now() * 1e6));
      new DataView(memory.buffer).setBigUint64(nanoseconds >>> 0, time, true);
      return 0;
    },
  };
  const imports: WebAssembly.Imports = {};
  for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
    // The rest is only reached on the way to an abort.
    const trap = (): never => {
      throw new WebAssembly.RuntimeError(name);
    };
    (imports[namespace] ??= {})[name] = (supplied[name] ?? trap) as WebAssembly.ImportValue;
  }
  return (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
}
