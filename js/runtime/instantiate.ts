import type { Exports, HostImports } from "./exports.js";

/** Gives the binary what Emscripten's libc asks of its host. Every thread does so for itself. */
export async function instantiate(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  host: Partial<HostImports>,
): Promise<Exports> {
  const { timeOrigin } = performance;
  const supplied: Record<string, unknown> = {
    ...host,
    memory,
    emscripten_notify_memory_growth() {},
    write_real(value: number, result: number): number {
      const text = new TextEncoder().encode(String(Number(value.toPrecision(6))));
      new Uint8Array(memory.buffer).set(text, result >>> 0);
      return text.length;
    },
    // Counted from the same origin on every thread, since any of them may check a deadline.
    now_ms: () => timeOrigin + performance.now(),
  };
  const imports: WebAssembly.Imports = {};
  for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
    // The rest serves an abort, or a thread that exits or has another make a call. None of ours does.
    const trap = (): never => {
      throw new WebAssembly.RuntimeError(name);
    };
    (imports[namespace] ??= {})[name] = (supplied[name] ?? trap) as WebAssembly.ImportValue;
  }
  return (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
}
