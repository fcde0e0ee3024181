// The tuned kernels of the release build on Arm and in Safari's engine. Relaxed SIMD lets each CPU, and
// each of an engine's compilers, give its own results.
import { jest } from "@jest/globals";
import { BUILD_TIME_LIMIT_MS, buildAddon } from "../native/support/addon.mjs";
import { inJavaScriptCore, inNode, onArm, PATIENCE_MS } from "./support/engines.mjs";
import { LEAST_BYTES, TUNED } from "./support/tuned-models.mjs";

jest.setTimeout(PATIENCE_MS);

const plain = await inNode(
  TUNED.map(([, model]) => ({ ...model, options: { backend: "reference" } })),
);

const JOBS = [
  ...TUNED.map(([, model]) => ({ ...model, options: { backend: "cpu", threads: 2 } })),
  ...LEAST_BYTES.map(([, model]) => ({ ...model, options: { backend: "cpu" } })),
];

const NATIVE_JOBS = JOBS.map((job) => ({ ...job, options: { ...job.options, backend: "native" } }));
beforeAll(() => buildAddon("arm64"), BUILD_TIME_LIMIT_MS);

/** Long enough for an engine to replace its first code with optimised code on the way. */
const WARMING = JOBS.map((job, i) => (i < TUNED.length ? job : { ...job, runs: 50, leastMs: 200 }));

const V8_TIERS = [
  ["as it warms up", "--wasm-tiering-budget=100000", WARMING],
  ["with only Liftoff", "--liftoff-only", JOBS],
  ["with only TurboFan", "--no-liftoff", JOBS],
];
const ARMS = { "without the dot product extension": "cortex-a72", "with it": "neoverse-n1" };

const JSC_MODES = [
  ["as it warms up", [], WARMING],
  [
    "optimised at once",
    ["--thresholdForOMGOptimizeAfterWarmUp=1", "--useConcurrentJIT=0"],
    WARMING,
  ],
  ["with as much of relaxed SIMD as it has", ["--useWasmRelaxedSIMD=1"], JOBS],
];

const ENGINES = [
  ...Object.entries(ARMS).flatMap(([arm, cpu]) =>
    V8_TIERS.map(([tier, flags, jobs]) => [
      `V8 on Arm ${arm}, ${tier}`,
      () => onArm(cpu, flags, jobs),
      "arm64 flatrun-relaxed.wasm",
    ]),
  ),
  ...Object.entries(ARMS).map(([arm, cpu]) => [
    `the addon on Arm ${arm}`,
    () => onArm(cpu, "--liftoff-only", NATIVE_JOBS),
    "arm64 no wasm",
  ]),
  ...JSC_MODES.map(([mode, flags, jobs]) => [
    `JavaScriptCore, ${mode}`,
    () => inJavaScriptCore(flags, jobs),
  ]),
];

/** The first value that is off: by more than a step if all are whole, and else by `tolerance`. */
function firstMistake(got, wanted, tolerance) {
  const largest = wanted.filter(Number.isFinite).reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  const allowed = wanted.every(Number.isInteger) ? 1 : tolerance * largest;
  const at = wanted.findIndex(
    (it, i) => !Object.is(it, got[i]) && !(Math.abs(it - got[i]) <= allowed),
  );
  return at < 0 ? undefined : { at, got: got[at], wanted: wanted[at] };
}

function expectTuned({ placement }) {
  const running = placement.filter(({ backend }) => backend !== "folded");
  expect(running.filter(({ kernel }) => kernel !== "tuned")).toEqual([]);
}

describe.each(ENGINES)("%s", (_, play, host) => {
  let played;
  beforeAll(async () => (played = await play()));

  if (host) test("is the CPU and the binary that are meant", () => expect(played.host).toBe(host));

  test.each(TUNED.map(([name, , tolerance = 1e-4], i) => [name, tolerance, i]))(
    "%s agrees with the plain kernels",
    (_, tolerance, i) => {
      const [[got], [wanted]] = [played.results[i].answers, plain.results[i].answers];
      expectTuned(played.results[i]);
      expect(got.map((output) => output.length)).toEqual(wanted.map((output) => output.length));
      expect(wanted.map((it, n) => firstMistake(got[n], it, tolerance))).toEqual(
        wanted.map(() => undefined),
      );
    },
  );

  test.each(LEAST_BYTES.map(([name, , wanted], i) => [name, wanted, TUNED.length + i]))(
    "%s of the least bytes gives %d in every run",
    (_, wanted, i) => {
      expectTuned(played.results[i]);
      const values = new Set(played.results[i].answers.flat(2).map(Math.round));
      expect([...values]).toEqual([wanted]);
    },
  );
});
