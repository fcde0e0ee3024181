// flatrun-worker.js: runs one model and its forks for `worker: true`.
import { platform } from "#platform";
import type { Engine } from "../engine.js";
import { messageOf, overLimit, wrapError } from "../errors.js";
import { openEngine } from "../load.js";
import { given } from "../platform/assets-worker.js";
import { pagedArray } from "../platform/pages.js";
import { withParent } from "../platform/parent.js";
import type { LocalEngine } from "../binding/local-engine.js";
import type { Description, EntryPoint } from "../binding/binding.js";
import type { TensorPort } from "../binding/tensor-port.js";
import type { Tensor } from "../types.js";
import { receiveFile } from "./pipe.js";
import {
  type Answer,
  buffersOf,
  claim,
  type EngineState,
  entriesOf,
  type Opening,
  type PoolGreeting,
  type PoolOffer,
  type PoolTensor,
  type Request,
  type RunInputs,
  type Scripts,
} from "./protocol.js";

const engines = new Map<number, Engine>();
let entries: EntryPoint[] = [];
/** For each engine, the input shapes that each entry point last had. */
const lastShapes = new WeakMap<Engine, string[]>();

async function open(id: number, opening: Opening, forks: number[]): Promise<Description> {
  const { binary, files, options, customOpsUrl } = opening;
  given.binary = binary;
  const [[, model], ...weights] = files.map(
    ([name, file]) => [name, "port" in file ? receiveFile(file) : file] as const,
  );
  const [engine, description] = await openEngine(new AbortController().signal, model, {
    ...options,
    externalWeights: Object.fromEntries(weights),
    customOps: customOpsUrl === undefined ? undefined : new URL(customOpsUrl),
  });
  engines.set(id, engine);
  for (const fork of forks) engines.set(fork, await engine.fork());
  entries = entriesOf(description);
  description.hasState ||= engine.hasCustomState!();
  // A pool's engine is on the CPU.
  if (options.poolPort) servePool(options.poolPort, engine as LocalEngine, description);
  return description;
}

async function perform(request: Request): Promise<unknown> {
  const { id } = request;
  const engine = engines.get(id)!;
  if ("feeds" in request && request.abandonsLastRun) engine.abandonRun!();
  switch (request.method) {
    case "open":
      return open(id, request.opening, request.forks);
    case "run":
      return engine.run(
        entries[request.entry],
        request.feeds,
        request.timeoutMs,
        undefined,
        request.draw,
      );
    case "profile":
      return engine.profile(entries[request.entry], request.feeds);
    case "fork":
      // A worker that was started again for this request has made the fork already.
      return void engines.set(id, engine ?? (await engines.get(request.parent)!.fork()));
    case "reset":
      return engine.reset();
    case "resizeCarried":
      return engine.resizeCarried(request.length);
    case "free":
      engines.delete(id);
      return engine?.free();
  }
}

function isReshaped(engine: Engine, { entry, feeds }: RunInputs): boolean {
  const known = lastShapes.get(engine) ?? [];
  const before = known[entry];
  known[entry] = feeds.map(({ shape }) => shape).join(";");
  lastShapes.set(engine, known);
  return known[entry] !== before;
}

function stateAfter(request: Request): Partial<EngineState> | undefined {
  const engine = engines.get(request.id);
  if (!engine) return undefined;
  const memory = engine.memory();
  const keepsPlacement =
    "feeds" in request ? !isReshaped(engine, request) : request.method === "reset";
  if (keepsPlacement) return { memory };
  const { backend, threads, anyShape } = engine.settings;
  const cancelFlag = platform.canShareMemory() ? engine.cancelFlag?.() : undefined;
  const settings = { backend, threads, anyShape };
  return { memory, settings, placement: engine.placement(), cancelFlag };
}

/** What a custom operator throws may be anything, but a message can only hold some things. */
function cloneable(cause: unknown): unknown {
  try {
    return structuredClone(cause);
  } catch {
    return messageOf(cause);
  }
}

function failure(thrown: unknown): Answer {
  const { code, message, cause } = wrapError("internal", "flatrun's worker failed", thrown);
  return { error: { code, message, cause: cloneable(cause) } };
}

async function answer(request: Request): Promise<[Answer, ArrayBuffer[]]> {
  let hasRun = false;
  try {
    const value = await perform(request);
    hasRun = "feeds" in request;
    const moved = request.method === "run" ? buffersOf(value as Tensor[]) : [];
    return [{ value, state: stateAfter(request) }, moved];
  } catch (thrown) {
    if (hasRun) engines.get(request.id)!.abandonRun!();
    return [failure(thrown), []];
  }
}

function copyOf(output: TensorPort, isPaged?: boolean): PoolTensor {
  const view = output.peek() as Uint8Array;
  const type = view.constructor as Uint8ArrayConstructor;
  const data = isPaged ? pagedArray<Uint8Array>(type, view.length) : new type(view.length);
  data.set(view);
  return { shape: output.shape(), data };
}

function servePool(port: MessagePort, engine: LocalEngine, description: Description): void {
  const { main, signatures, isStreaming } = description;
  const bySignature = new Map<string | undefined, EntryPoint>([[undefined, main], ...signatures]);
  const tickets = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  port.postMessage({
    cancelFlag: engine.cancelFlag(),
    tickets,
    isStreaming,
  } satisfies PoolGreeting);
  port.onmessage = ({ data }: MessageEvent<PoolOffer>) => {
    const { ticket, signature, feeds, timeoutMs, isPaged, maxOutputBytes = Infinity } = data;
    if (!claim(tickets, ticket)) return;
    const entry = bySignature.get(signature)!;
    try {
      engine.reset();
      let outputBytes = 0;
      const value = engine.runWith(entry, feeds, timeoutMs, (output) => {
        if ((outputBytes += output.bytes()) <= maxOutputBytes) return copyOf(output, isPaged);
        throw overLimit(`The outputs would pass their memory cap of ${maxOutputBytes} bytes`);
      });
      port.postMessage({ value, heapBytes: engine.memory().heap }, buffersOf(value));
    } catch (thrown) {
      const answer = failure(thrown);
      // After a crash the engine answers no call, and the pool replaces the worker.
      const heapBytes = answer.error!.code === "internal" ? 0 : engine.memory().heap;
      port.postMessage({ ...answer, heapBytes });
    }
  };
}

withParent((port) => {
  port.onmessage = (greeting: MessageEvent<Scripts>) => {
    given.scripts = greeting.data;
    port.onmessage = async ({ data }: MessageEvent<Request>) =>
      port.postMessage(...(await answer(data)));
    port.postMessage("ready");
  };
});
