// Scenarios of tests/stamina, on the addon.
import { jest } from "@jest/globals";
import { inNode, PATIENCE_MS } from "../stamina/support/node.mjs";
import { BUILD_TIME_LIMIT_MS, buildAddon } from "./support/addon.mjs";

jest.setTimeout(PATIENCE_MS);
beforeAll(() => buildAddon(), BUILD_TIME_LIMIT_MS);

const play = (scenario, options) => inNode(scenario, { ...options, onAddon: true });

test("interrupted and overlapping calls all end, each with its own answer", async () => {
  const { outcomes, ...rest } = await play("interruptions/interruptions", { seeds: 4, steps: 300 });
  expect(rest).toEqual({ faults: [], workers: 0 });
  const reached = ["load aborted", "run aborted", "spin disposed", "fork done", "run done"];
  expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(reached));
});

test.each([
  ["500 cycles", "cycles", { threads: 2, rows: 100 }],
  ["100,000 runs", "runs", { threads: 2 }],
  ["1,000 resizes", "resizes", { threads: 2 }],
])("%s leave memory level", async (_, name, options) => {
  const [early, late] = await play(`repetition/${name}`, options);
  expect(late.script - early.script).toBeLessThan(1e6);
  expect(late.resident - early.resident).toBeLessThan(50e6);
});

test("300 models that are dropped without dispose are freed in time", async () => {
  expect((await play("repetition/dropped", { threads: 1 })).resident).toBeLessThan(1e9);
});
