// Checks the options of `load`, and fills in their defaults.
import { platform } from "#platform";
import { FlatrunError, invalidInput, kindOf, quote, wrapError } from "./errors.js";
import { HEAP_BYTES } from "./runtime/heap.js";
import type { InterpreterSettings } from "./runtime/interpreter.js";
import type { CustomOp, LoadOptions } from "./types.js";

export const MAX_THREADS = 64;
const MAX_DEFAULT_THREADS = 4;

export interface Settings extends Omit<InterpreterSettings, "customOps"> {
  maxMemoryBytes: number;
}

function oneOf<T extends string>(name: string, value: T | undefined, choices: readonly T[]): T {
  if (value === undefined || choices.includes(value)) return value ?? choices[0];
  throw invalidInput(`${name} must be one of ${choices.join(", ")}, not ${String(value)}`);
}

function threadsFor(threads = -1): number {
  if (threads !== -1 && !(Number.isInteger(threads) && threads >= 1)) {
    throw invalidInput(`threads must be -1 or a whole number from 1, not ${String(threads)}`);
  }
  if (threads > MAX_THREADS) {
    throw new FlatrunError("limit", `${threads} threads; the most is ${MAX_THREADS}`);
  }
  if (!platform.canShareMemory()) return 1;
  return threads === -1 ? Math.min(platform.cores() || 1, MAX_DEFAULT_THREADS) : threads;
}

export function settingsOf(options: LoadOptions): Settings {
  const backend = oneOf("backend", options.backend, ["auto", "cpu", "reference", "webgpu"]);
  const { precision, device } = options.webgpu ?? {};
  oneOf("webgpu.precision", precision, ["f32", "f16"]);
  if (device !== undefined && !device?.queue) {
    throw invalidInput(`webgpu.device must be a GPUDevice, not ${kindOf(device)}`);
  }
  const { maxMemoryBytes = HEAP_BYTES } = options;
  if (typeof maxMemoryBytes !== "number" || !(maxMemoryBytes >= 0)) {
    throw invalidInput("maxMemoryBytes must be a number, 0 or more");
  }
  const threads = threadsFor(options.threads);
  return {
    backend: backend === "reference" ? backend : "cpu",
    threads: backend === "reference" ? 1 : threads,
    anyShape: oneOf("resize", options.resize, ["dynamic", "any"]) === "any",
    maxMemoryBytes: Math.min(maxMemoryBytes, HEAP_BYTES),
  };
}

/** `runSync` has to work on every machine or on none. */
export function allowsSync({ backend, worker }: LoadOptions): boolean {
  return !worker && (backend === "cpu" || backend === "reference");
}

async function importDefault(url: string): Promise<unknown> {
  try {
    const module = (await import(/* webpackIgnore: true */ /* @vite-ignore */ url)) as object;
    return "default" in module ? module.default : undefined;
  } catch (error) {
    throw wrapError("fetch", `Could not import customOps from ${quote(url)}`, error);
  }
}

export async function customOpsOf({ customOps = {} }: LoadOptions): Promise<Map<string, CustomOp>> {
  const record =
    kindOf(customOps) === "URL" ? await importDefault((customOps as URL).href) : customOps;
  const isRecord = ["Object", "Module"].includes(kindOf(record));
  if (!isRecord || Object.values(record as object).some((op) => typeof op !== "function")) {
    throw invalidInput(
      "customOps must be a record of functions, or the URL of a module that default-exports one",
    );
  }
  return new Map(Object.entries(record as Record<string, CustomOp>));
}
