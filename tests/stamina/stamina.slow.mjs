// The figures of docs/limits.md.
import { jest } from "@jest/globals";
import { HUGE } from "./scenarios/size.mjs";
import { HOSTS, PLAIN_PAGE, report } from "./support/hosts.mjs";
import { PATIENCE_MS } from "./support/node.mjs";

jest.setTimeout(PATIENCE_MS);

describe.each(HOSTS)("in %s", (_, play) => {
  test.each(["cpu", "reference"])(
    "a model of 1.5 GB streams in and runs on %s",
    async (backend) => {
      const figures = await play("size/hugeModel", { backend, threads: 2 });
      report(figures);
      const { right, file, packed, taken, kept } = figures;
      expect(right).toBe(HUGE.width);
      expect(file).toBeGreaterThan(1.5e9);
      // No second copy of the file was made on the way.
      expect(taken).toBeLessThan(1.5 * file + packed);
      expect(kept).toBeLessThan(300e6);
    },
  );

  test("addresses above 2 GiB work", async () => {
    const { numbers, texts } = await play("size/highAddresses");
    expect([numbers.threads, ...numbers.values, ...texts.values]).toEqual([3, 4, "É", "AB"]);
  });

  test.each([
    ["500 cycles beside another model", "cycles", { threads: 2, rows: 100, beside: true }],
    ["100 cycles that each take a new heap", "cycles", { times: 100, threads: 2, rows: 33_000 }],
    ["500 cycles in workers", "cycles", { threads: 1, rows: 100, worker: true }],
    ["100,000 runs", "runs", { threads: 2 }],
    ["100,000 runs in a worker", "runs", { threads: 1, worker: true }],
    ["1,000 resizes", "resizes", { threads: 2 }],
  ])("%s leave memory and workers level", async (_, name, options) => {
    const [early, late] = await play(`repetition/${name}`, options);
    report({ early, late });
    expect(late.workers).toBe(early.workers);
    expect(late.heap).toBe(early.heap);
    expect(late.script - early.script).toBeLessThan(1e6);
    expect(late.resident - early.resident).toBeLessThan(50e6);
    // A program has no collections forced on it.
    expect(late.uncollected).toBeLessThan(early.resident + 500e6);
  });

  test.each([
    ["models", {}],
    ["forks", { forks: true }],
    ["models in workers", { worker: true }],
    ["forks in a worker", { forks: true, worker: true }],
  ])("300 %s that are dropped without dispose are freed in time", async (_, options) => {
    const figures = await play("repetition/dropped", { threads: 1, ...options });
    report(figures);
    expect(figures.heap).toBeLessThan(500e6);
    expect(figures.resident).toBeLessThan(1e9);
  });

  test("the heaps of workers that were disposed do not pile up", async () => {
    const figures = await play("repetition/disposedWorkers");
    report(figures);
    expect(figures.resident).toBeLessThan(1e9);
  });

  test.each(["faces", "selfie", "hands"])(
    "%s gives the same bits for the same input",
    async (name) => {
      const digests = await play("same-bits/digests", { name });
      expect(digests.map((digest) => digest[0])).toEqual(["a", "b"]);
      expect(digests[0].slice(1)).not.toBe(digests[1].slice(1));
    },
  );
});

test.each([...HOSTS, PLAIN_PAGE])("in %s, calls survive any interruption", async (_, play) => {
  const { outcomes, ...rest } = await play("interruptions/interruptions", { seeds: 8, steps: 300 });
  report(outcomes);
  expect(rest).toEqual({ faults: [], workers: 0 });
  const reached = ["load aborted", "run aborted", "run disposed", "spin aborted", "spin disposed"];
  expect(Object.keys(outcomes)).toEqual(
    expect.arrayContaining([...reached, "fork done", "run done"]),
  );
});
