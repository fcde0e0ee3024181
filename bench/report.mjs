// Prints results as tables.

/** The heap may exceed the file, the packed weights and the arena by this much. */
const HEAP_ALLOWANCE = 8e6;

const rounded = (/** @type {number} */ value) => Number(value.toPrecision(3));
const megabytes = (/** @type {number} */ bytes) => rounded(bytes / 1e6);

/**
 * @param {import("./measure.mjs").Timing} timing
 * @param {"runMs" | "firstResultMs"} figure
 */
const cell = (timing, figure) => (timing.error === undefined ? rounded(timing[figure]) : "fails");

/** @param {import("./measure.mjs").Results} results */
export function describeSetting({ machine, threads }) {
  const { chromium, cpu, cores, adapter } = machine;
  if (adapter) return `Chromium ${chromium}, WebGPU on ${adapter}`;
  return `Chromium ${chromium}, ${cpu} (${cores} cores), ${threads} thread${threads > 1 ? "s" : ""}`;
}

/** @param {import("./measure.mjs").Results} results */
function printSpeed(results) {
  console.log(`\nMilliseconds beside LiteRT.js ${results.machine.litert}`);
  console.table(
    results.models.map(({ name, flatrun, litert, speedup, simd128Speedup }) => ({
      model: name,
      flatrun: cell(flatrun, "runMs"),
      "LiteRT.js": cell(litert, "runMs"),
      "speed-up": speedup ? rounded(speedup) : "none",
      ...(simd128Speedup ? { "with SIMD128": rounded(simd128Speedup) } : {}),
      "flatrun, first result": cell(flatrun, "firstResultMs"),
      "LiteRT.js, first result": cell(litert, "firstResultMs"),
    })),
  );
  for (const { name, flatrun, litert } of results.models) {
    if (flatrun.error) console.log("flatrun fails on %j: %j", name, flatrun.error);
    if (litert.error) console.log("LiteRT.js fails on %j: %j", name, litert.error);
  }
  if (results.speedup) console.log(`Speed-up, geometric mean: ${results.speedup.toFixed(2)}x`);
  if (results.simd128Speedup)
    console.log(`With the SIMD128 binary: ${results.simd128Speedup.toFixed(2)}x`);
}

/** @param {import("./measure.mjs").Results} results */
function printMemory({ models }) {
  console.log("\nMegabytes of flatrun's heap");
  console.table(
    models.flatMap(({ name, memory }) => {
      if (!memory) return [];
      const { file, packed, arena, heap } = memory;
      const rest = heap - file - packed - arena;
      return {
        model: name,
        file: megabytes(file),
        packed: megabytes(packed),
        arena: megabytes(arena),
        "heap at its peak": megabytes(heap),
        "the rest": megabytes(rest),
        [`within ${megabytes(HEAP_ALLOWANCE)} MB`]: rest <= HEAP_ALLOWANCE,
      };
    }),
  );
}

/** @param {import("./measure.mjs").Results} results */
function printScaling({ chains: [smallest, base, ...larger] }) {
  console.log("\nChains of dense layers, on one thread");
  console.table(
    [base, ...larger].map(({ nodes, batch, loadMs, runMs }) => ({
      nodes,
      batch,
      "load ms": rounded(loadMs),
      "run ms": rounded(runMs),
      "load, times the first": rounded(loadMs / base.loadMs),
      "run, times the first": rounded(runMs / base.runMs),
    })),
  );
  console.log(`One runSync of a one-node model: ${rounded(smallest.runMs * 1000)} microseconds`);
}

/** @param {import("./measure.mjs").Results} results */
export function printReport(results) {
  console.log(`\n${describeSetting(results)}`);
  printSpeed(results);
  printMemory(results);
  printScaling(results);
}
