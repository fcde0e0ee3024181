// Frees models that are dropped without `dispose`. To the garbage collector a model is a few small
// objects, so it may never run. Once enough memory may be garbage, a load brings a collection about.
import type { Engine } from "./engine.js";

/** How much may be taken between two collections. */
const BUDGET_BYTES = 128 << 20;
/** An estimate of the lists and small objects that `memory` leaves out. */
const BOOKKEEPING_BYTES = 256 << 10;
/** A heap reserves gigabytes of addresses however small it is, and a page has room for about 100. */
const LEAST_HEAP_BYTES = 4 << 20;

// Engines do count ArrayBuffers. One of this size comes straight from the system, so it takes no
// physical memory as long as nothing is written to it.
const BALLAST_BYTES = 64 << 20;
const MOST_BALLAST = 16;

const EMPTY_WASM_MODULE = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);

interface Origin {
  /** Any object that a model shares with its forks, and with no other. */
  family: object;
  /** The size of the heap and the GPU's buffers at the time. */
  total: number;
}

/** The engines that were made since the last collection, and are not disposed. */
const recent = new Map<Engine, Origin>();
/** The families whose weights an earlier collection was for. */
const counted = new WeakSet<object>();
let retiredBytes = 0;
let collection: Promise<void> | undefined;

const finalizers = new FinalizationRegistry((finalize: () => void) => finalize());

/** Calls `free` once `owner` is garbage. It must not refer to `owner`. */
export function watch(owner: { engine: Engine }, family: object, free: () => void): void {
  const { engine } = owner;
  const { heap, gpu = 0 } = engine.memory();
  recent.set(engine, { family, total: heap + gpu });
  finalizers.register(owner, finalizerOf(engine, free), owner);
}

/** A function of its own, so that its closure cannot reach the owner. */
const finalizerOf = (engine: Engine, free: () => void) => (): void => {
  recent.delete(engine);
  free();
};

export function unwatch(owner: { engine: Engine }): void {
  recent.delete(owner.engine);
  finalizers.unregister(owner);
}

/** A heap that no model uses any more goes back to the system only with a collection. */
export function noteRetiredHeap(bytes: number): void {
  if (bytes > 0) retiredBytes += Math.max(bytes, LEAST_HEAP_BYTES);
}

/** An estimate of what has been taken since the last collection, and not given back. */
function recentBytes(): number {
  const families = new Set<object>();
  let [bytes, growth] = [0, 0];
  for (const [engine, { family, total }] of recent) {
    try {
      const { file, packed, arena, heap, gpu = 0 } = engine.memory();
      bytes += arena + BOOKKEEPING_BYTES;
      if (!counted.has(family) && !families.has(family)) {
        bytes += file + packed + gpu + (engine.workerBytes ?? 0);
      }
      families.add(family);
      growth = Math.max(growth, heap + gpu - total);
    } catch {
      // Its runtime has crashed, which its own calls report.
    }
  }
  return retiredBytes + Math.max(bytes, growth);
}

async function collect(): Promise<void> {
  for (const { family } of recent.values()) counted.add(family);
  recent.clear();
  retiredBytes = 0;

  let isDone = false;
  finalizers.register({}, () => (isDone = true));
  const ballast: ArrayBuffer[] = [];
  while (!isDone && ballast.length < MOST_BALLAST) {
    ballast.push(new ArrayBuffer(BALLAST_BYTES));
    // Finalizers run between tasks. Unlike a timer, this is neither throttled nor faked by tests.
    await WebAssembly.compile(EMPTY_WASM_MODULE);
  }
}

/** Resolves once dropped models have had their chance to be freed. As a rule that is at once. */
export function makeRoom(): Promise<void> | undefined {
  if (!collection && recentBytes() >= BUDGET_BYTES) {
    // An engine that has no room for the ballast has collected already, in trying to find some.
    const end = (): undefined => (collection = undefined);
    collection = collect().then(end, end);
  }
  return collection;
}
