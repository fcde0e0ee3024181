// Finds and loads the addon, and declares the other side of native/*.cc.
import { existsSync } from "node:fs";
import Module from "node:module";
import { dirname, join, resolve } from "node:path";
import { version } from "../../package.json";
import { FlatrunError, wrapError } from "../errors.js";
import { given } from "../platform/assets-worker.js";
import type { Address, Exports, KernelImports, ReplyAddress, Status } from "../runtime/exports.js";

/** Set by the bundler: the file that this code is in, unless that is meant to be bundled again. */
declare const BUNDLE_PATH: string | undefined;

const PACKAGE = "flatrun-native";
const SYSTEMS = ["linux-x64", "linux-arm64"];

export interface NativeImports extends KernelImports {
  wake(runner: Address): void;
}

/** Of `Exports`, it lacks those for the GPU and for wasm's threads. */
export interface NativeExports extends Exports {
  /** Nothing keeps the memory alive: a view must not be read once that is freed. */
  view(address: Address, bytes: number): ArrayBuffer;
  detach(view: ArrayBufferLike): void;
  session_stay_alive(stays: boolean): void;

  file_map(offset: number, size: number): ReplyAddress;
  file_release(file: Address): void;
  file_check(file: Address): Status;
  model_add_mapped(model: Address, file: Address, offset: number, size: number): Status;

  runner_new(): Address;
  runner_free(runner: Address): void;
  runner_start(
    runner: Address,
    interpreter: Address,
    subgraph: number,
    timeoutMs: number,
    isTimed: boolean,
  ): void;
  runner_attend(runner: Address, ms: number): number;
  runner_sleep(runner: Address): number;
  runner_result(runner: Address): number;
}

interface Addon {
  connect(imports: NativeImports): NativeExports;
}

const unavailable = (reason: string): FlatrunError =>
  new FlatrunError("backend", `The native backend ${reason}`);

/** Called in a way that a bundler does not follow, since it cannot hold an addon. */
const requireFrom = (location: string): NodeJS.Require =>
  Reflect.get(Module, "createRequire")(location);

function findManifest(): string {
  // In a checkout, `npm run build:native` leaves the package here.
  const built = BUNDLE_PATH && join(BUNDLE_PATH, "../../build", PACKAGE, "package.json");
  if (built && existsSync(built)) return built;
  try {
    const script = BUNDLE_PATH ?? resolve(process.argv[1] ?? "[eval]");
    return requireFrom(script).resolve(`${PACKAGE}/package.json`);
  } catch {
    throw unavailable(`is a package of its own: npm install ${PACKAGE}@${version}`);
  }
}

/** The path of this system's binary. */
export function findAddon(): string {
  const system = `${process.platform}-${process.arch}`;
  if (!SYSTEMS.includes(system)) {
    throw unavailable(`is built for ${SYSTEMS.join(" and ")}, not ${system}: use "cpu"`);
  }
  const manifest = findManifest();
  const found = (requireFrom(manifest)(manifest) as { version: string }).version;
  // The two halves pass each other addresses, so neither may differ from the other by a word.
  if (found !== version) {
    throw unavailable(`is of version ${found}, not ${version}: npm install ${PACKAGE}@${version}`);
  }
  return join(dirname(manifest), `flatrun-${system}.node`);
}

export function loadAddon(): Addon {
  // A model's worker looks for no files.
  const path = typeof given.binary === "string" ? given.binary : findAddon();
  try {
    return requireFrom(path)(path) as Addon;
  } catch (error) {
    throw wrapError("backend", `${PACKAGE} did not load; it needs glibc 2.28 or later`, error);
  }
}
