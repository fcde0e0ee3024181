// Prints results as tables.

const rounded = (/** @type {number} */ value) => Number(value.toPrecision(3));
const times = (/** @type {number} */ ratio) => `${ratio.toFixed(2)}x`;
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
  const speedups = results.models.flatMap(({ speedup }) => speedup ?? []);
  if (results.speedup) {
    const worst = times(Math.min(...speedups));
    console.log(`Speed-up: ${times(results.speedup)} by geometric mean, and ${worst} at worst`);
  }
  if (results.simd128Speedup) {
    console.log(`With the SIMD128 binary, geometric mean: ${times(results.simd128Speedup)}`);
  }
  if (results.firstResultSpeedup) {
    console.log(`To a first result, geometric mean: ${times(results.firstResultSpeedup)}`);
  }
}

/** @param {import("./measure.mjs").Results} results */
function printMemory({ models }) {
  console.log("\nMegabytes of flatrun's heap");
  console.table(
    models.flatMap(({ name, bytes, memory }) => {
      if (!memory) return [];
      const { file, packed, arena, heap } = memory;
      return {
        model: name,
        "file on disk": megabytes(bytes),
        "file in the heap": megabytes(file),
        packed: megabytes(packed),
        arena: megabytes(arena),
        "heap at its peak": megabytes(heap),
        "(heap - arena) / file on disk": rounded((heap - arena) / bytes),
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
function printLstm({ lstm }) {
  console.log("\nA Keras LSTM, on one thread");
  console.table(
    lstm.map(({ steps, stepMs }) => ({
      steps,
      "microseconds a step": rounded(stepMs * 1000),
      "times the first": rounded(stepMs / lstm[0].stepMs),
    })),
  );
}

/** @param {import("./measure.mjs").Results} results */
export function printReport(results) {
  console.log(`\n${describeSetting(results)}`);
  printSpeed(results);
  printMemory(results);
  printScaling(results);
  printLstm(results);
}
