// The package's own files: which binary this engine runs, and where it is.
import { findAsset } from "#assets";
import { platform } from "#platform";
import { invalidInput, messageOf, quote, readArgument, wrapError } from "../errors.js";
import { wrongKind } from "../file-kind.js";
import type { AssetName } from "../platform/platform.js";
import { fetchOk, isLocation } from "../source.js";
import type { Configuration } from "../types.js";
import { hasRelaxedSimd } from "./relaxed-simd.js";

/** Set by the bundler: Node, flatrun/inline and a development build have only some of them. */
declare const BINARIES: readonly AssetName[];

let configuration: Configuration | undefined;
let compiled: Promise<WebAssembly.Module> | undefined;
let complete: Promise<WebAssembly.Module> | undefined;

/** Only for unusual hosting: says where each of the package's own files is, or supplies it. */
export function configure(options: Configuration): void {
  const given = readArgument("the configuration", () => typeof options?.locate);
  if (given !== "function") throw invalidInput("`locate` must be a function");
  configuration = options;
  compiled = complete = undefined;
}

export function locate(name: AssetName): ReturnType<Configuration["locate"]> {
  return configuration?.locate(name) ?? findAsset(name);
}

/** Gives a script's bytes, or a place that any thread can find. */
export function findScript(name: AssetName): string | BufferSource {
  const found = locate(name);
  return isLocation(found) ? platform.absolute(found) : (found as BufferSource);
}

const imported: Record<string, unknown> = {};

/** Runs a script that is loaded on demand, once. Gives what the script has left under its symbol. */
export async function importModule<T>(stem: "sound" | "webgpu"): Promise<T> {
  const name = `flatrun-${stem}.js` as const;
  try {
    if (!imported[stem]) await platform.importScript(findScript(name));
    return (imported[stem] ??= Reflect.get(globalThis, Symbol.for(`flatrun.${stem}`))) as T;
  } catch (error) {
    throw wrapError("fetch", `flatrun could not load its ${name}`, error);
  }
}

/** The binary that has every operator. */
function pickBinary(): AssetName {
  if (BINARIES.length === 1) return BINARIES[0];
  return !platform.prefersSimd128 && hasRelaxedSimd()
    ? "flatrun-relaxed.wasm"
    : "flatrun-simd.wasm";
}

/** The smaller one that lacks the operators of kernels/ops/rare_ops.txt, if this build has it. */
function pickCommonBinary(): AssetName | undefined {
  const common = pickBinary().replace(".", "-common.");
  return BINARIES.find((name) => name === common);
}

/** The binaries that a load may go on to need, after the one of `compiledBinary`. */
export const laterBinaries = (): AssetName[] => (pickCommonBinary() ? [pickBinary()] : []);

async function compileFile(file: ArrayBuffer | Uint8Array): Promise<WebAssembly.Module> {
  const bytes = new Uint8Array(file);
  const mistake = wrongKind(bytes, "WebAssembly");
  if (mistake) throw new Error(`it is ${mistake}`);
  return WebAssembly.compile(bytes);
}

async function compileFrom(location: string | URL): Promise<WebAssembly.Module> {
  const file = platform.readFile?.(location);
  if (file) return compileFile(await file);
  let response = await fetchOk(location);
  // Only a response of this type may be compiled while it downloads, and cached as machine code.
  if (response.headers.get("content-type") === "application/wasm") {
    try {
      return await WebAssembly.compileStreaming(response);
    } catch {
      // The type comes from the file's name, so only its bytes can say what is wrong.
      response = await fetchOk(location);
    }
  }
  return compileFile(await response.arrayBuffer());
}

async function compile(name: AssetName): Promise<WebAssembly.Module> {
  const found = locate(name);
  if (found instanceof WebAssembly.Module) return found;
  if (!isLocation(found)) return WebAssembly.compile(found);
  return compileFrom(found).catch((cause: unknown) => {
    throw new Error(`${quote(platform.absolute(found))}: ${messageOf(cause)}`, { cause });
  });
}

/** Compiles once, and then serves every load. After a failure, the next call tries again. */
export function completeBinary(): Promise<WebAssembly.Module> {
  const name = complete ? undefined : pickBinary();
  return (complete ??= compile(name!).then(
    (module) => {
      compiled = complete;
      return module;
    },
    (error: unknown) => {
      complete = undefined;
      const advice =
        'With a bundler that emits no assets, such as esbuild, import "flatrun/inline". ' +
        "Else serve the file beside the script, or say where it is with configure()";
      throw wrapError("fetch", `flatrun could not load its ${name}. ${advice}`, error);
    },
  ));
}

/** The binary that a load starts on. A site need not serve the common one. */
export function compiledBinary(): Promise<WebAssembly.Module> {
  if (compiled) return compiled;
  const common = pickCommonBinary();
  if (!common) return completeBinary();
  return (compiled = compile(common).catch(() => {
    compiled = undefined;
    return completeBinary();
  }));
}
