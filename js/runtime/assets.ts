// The package's own files: which binary this engine runs, and where it is.
import { findAsset } from "#assets";
import { platform } from "#platform";
import { invalidInput, messageOf, quote, readArgument, wrapError } from "../errors.js";
import { wrongKind } from "../file-kind.js";
import type { AssetName } from "../platform/platform.js";
import { fetchOk, isLocation } from "../source.js";
import type { Configuration } from "../types.js";
import { hasRelaxedSimd } from "./relaxed-simd.js";

/** Set by the bundler: a development build links only one of the two. */
declare const BINARIES: readonly AssetName[];

let configuration: Configuration | undefined;
let compiled: Promise<WebAssembly.Module> | undefined;

/** Only for unusual hosting: says where each of the package's own files is, or supplies it. */
export function configure(options: Configuration): void {
  const given = readArgument("the configuration", () => typeof options?.locate);
  if (given !== "function") throw invalidInput("`locate` must be a function");
  configuration = options;
  compiled = undefined;
}

export function locate(name: AssetName): ReturnType<Configuration["locate"]> {
  return configuration?.locate(name) ?? findAsset(name);
}

/** Gives a script's bytes, or a place that any thread can find. */
export function findScript(name: AssetName): string | BufferSource {
  const found = locate(name);
  return isLocation(found) ? platform.absolute(found) : (found as BufferSource);
}

function pickBinary(): AssetName {
  if (BINARIES.length === 1) return BINARIES[0];
  return !platform.prefersSimd128 && hasRelaxedSimd()
    ? "flatrun-relaxed.wasm"
    : "flatrun-simd.wasm";
}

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

/** Compiles once. After a failure, the next call tries again. */
export function compiledBinary(): Promise<WebAssembly.Module> {
  const name = compiled ? undefined : pickBinary();
  return (compiled ??= compile(name!).catch((error: unknown) => {
    compiled = undefined;
    const advice =
      'With a bundler that emits no assets, such as esbuild, import "flatrun/inline". ' +
      "Else serve the file beside the script, or say where it is with configure()";
    throw wrapError("fetch", `flatrun could not load its ${name}. ${advice}`, error);
  }));
}
