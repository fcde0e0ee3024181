// Checks the options of `load`, and fills in their defaults.
import { platform } from "#platform";
import { checkSignal } from "./abort.js";
import { invalidInput, kindOf, overLimit, quote, readArgument, wrapError } from "./errors.js";
import { HEAP_BYTES } from "./binding/binding.js";
import type { LocalSettings } from "./binding/local-engine.js";
import { machineBytes } from "./native/machine.js";
import type { CustomOp, LoadOptions } from "./types.js";
import type { WorkerOptions } from "./worker/protocol.js";

export const MAX_THREADS = 64;
const MAX_DEFAULT_THREADS = 4;

function oneOf<T extends string>(name: string, value: T | undefined, choices: T[]): T | undefined {
  if (value === undefined || choices.includes(value)) return value;
  throw invalidInput(`${name} must be one of ${choices.join(", ")}, not ${String(value)}`);
}

/** For a size, a time or a tolerance that may be left out. */
export function checkAmount(name: string, value: number | undefined): number | undefined {
  if (value === undefined || (typeof value === "number" && value >= 0)) return value;
  throw invalidInput(`${name} must be a number, 0 or more`);
}

function checkThreads(threads = -1): number {
  if (threads !== -1 && !(Number.isInteger(threads) && threads >= 1)) {
    throw invalidInput(`threads must be -1 or a whole number from 1, not ${String(threads)}`);
  }
  if (threads > MAX_THREADS) throw overLimit(`${threads} threads; the most is ${MAX_THREADS}`);
  return threads;
}

function checkKind<T>(name: string, value: T, kind: "string" | "function" | "object"): T {
  if (value === undefined || typeof value === kind) return value;
  throw invalidInput(
    `${name} must be ${kind === "object" ? "an" : "a"} ${kind}, not ${kindOf(value)}`,
  );
}

function checkWebGpu({ precision, device }: LoadOptions["webgpu"] = {}): LoadOptions["webgpu"] {
  if (device !== undefined && !device?.queue) {
    throw invalidInput(`webgpu.device must be a GPUDevice, not ${kindOf(device)}`);
  }
  return { device, precision: oneOf("webgpu.precision", precision, ["f32", "f16"]) };
}

function checkCustomOps(record: unknown): Record<string, CustomOp> {
  const ops = ["Object", "Module"].includes(kindOf(record)) && { ...(record as object) };
  if (ops && Object.values(ops).every((op) => typeof op === "function")) return ops;
  throw invalidInput(
    "customOps must be a record of functions, or the URL of a module that default-exports one",
  );
}

function checkCarry(carry: unknown): LoadOptions["carry"] {
  if (carry === undefined || carry === "matching") return carry;
  const names = kindOf(carry) === "Object" && { ...(carry as object) };
  if (names && Object.values(names).every((name) => typeof name === "string")) return names;
  throw invalidInput('carry must be "matching", or a record from input names to output names');
}

/** Reads each option once, and gives a plain copy that can be trusted. */
export function checkLoadOptions(given: WorkerOptions | undefined): WorkerOptions {
  return readArgument("the options", () => {
    const options = given ?? {};
    const { customOps = {}, intermediates, onProgress } = options;
    return {
      backend: oneOf(
        "backend",
        options.backend,
        IS_NODE
          ? ["auto", "cpu", "native", "reference", "webgpu"]
          : ["auto", "cpu", "reference", "webgpu"],
      ),
      webgpu: checkWebGpu(options.webgpu ?? {}),
      threads: checkThreads(options.threads),
      resize: oneOf("resize", options.resize, ["dynamic", "any"]),
      carry: checkCarry(options.carry),
      maxMemoryBytes: checkAmount("maxMemoryBytes", options.maxMemoryBytes),
      entry: checkKind("entry", options.entry, "string"),
      externalWeights: { ...checkKind("externalWeights", options.externalWeights, "object") },
      customOps: kindOf(customOps) === "URL" ? customOps : checkCustomOps(customOps),
      intermediates: intermediates === "isolated" ? intermediates : Boolean(intermediates),
      cache: Boolean(options.cache),
      worker: Boolean(options.worker),
      poolPort: options.poolPort,
      openAxes: options.openAxes,
      signal: checkSignal(options.signal),
      onProgress: checkKind("onProgress", onProgress ?? undefined, "function")?.bind(options),
    };
  });
}

function threadsFor({ backend, threads = -1 }: LoadOptions): number {
  if (backend === "reference" || !platform.canShareMemory()) return 1;
  return threads === -1 ? Math.min(platform.cores() || 1, MAX_DEFAULT_THREADS) : threads;
}

export function settingsOf(options: LoadOptions): Omit<LocalSettings, "customOps" | "carried"> {
  return {
    backend:
      IS_NODE && options.backend === "native"
        ? "native"
        : options.backend === "reference"
          ? "reference"
          : "cpu",
    threads: threadsFor(options),
    anyShape: options.resize === "any",
    maxMemoryBytes: Math.min(
      options.maxMemoryBytes ?? Infinity,
      IS_NODE && options.backend === "native" ? machineBytes() : HEAP_BYTES,
    ),
  };
}

/** `runSync` has to work on every machine or on none. The addon's engine sees to its own. */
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
  const isUrl = kindOf(customOps) === "URL";
  const record = isUrl ? await importDefault((customOps as URL).href) : customOps;
  return new Map(Object.entries(checkCustomOps(record)));
}
