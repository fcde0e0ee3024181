// The scenarios that are short enough for every change.
import { inNode } from "./support/node.mjs";

test("models, tensors, strings, custom operators and threads work above 2 GiB", async () => {
  expect(await inNode("size/highAddresses")).toEqual({
    numbers: { threads: 3, name: "x", values: [4] },
    texts: { threads: 1, name: "x", values: ["É", "AB"] },
  });
});

test("300 models that are dropped without dispose are freed in time", async () => {
  const { heap, resident } = await inNode("repetition/dropped", { threads: 1 });
  expect(heap).toBeLessThan(500e6);
  expect(resident).toBeLessThan(1e9);
});

test("interrupted and overlapping calls all end, each with its own answer", async () => {
  const result = await inNode("interruptions/interruptions", { seeds: 1, steps: 250 });
  expect(result).toMatchObject({ faults: [], workers: 0 });
  expect(result.outcomes["run done"]).toBeGreaterThan(0);
});
