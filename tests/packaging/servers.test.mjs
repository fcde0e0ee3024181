import { ANSWER, MODES } from "./support/outcomes.mjs";
import { execute, tool } from "./support/project.mjs";
import { RUNTIMES } from "./support/runtimes.mjs";

const CPU_MODES = MODES.filter(([, { backend }]) => backend === "cpu");

describe.each(RUNTIMES)("%s", (_, command) => {
  describe.each(["import.mjs", "require.cjs"])("%s", (script) => {
    test.each(CPU_MODES)("%s, and then ends", async (_, options, outcome) => {
      const args = [`servers/${script}`, JSON.stringify(options)];
      const { stdout, stderr } = await execute(".", ...command, ...args);
      expect(stderr).toBe("");
      expect(JSON.parse(stdout)).toEqual(outcome);
    });
  });

  test.each(CPU_MODES)("flatrun/text talks %s", async (_, options) => {
    const { stdout } = await execute(".", ...command, "servers/talk.mjs", JSON.stringify(options));
    expect(JSON.parse(stdout)).toEqual(ANSWER);
  });
});

test.each(["node", "jsdom"])("inside Jest, with its %s environment", async (environment) => {
  const { stderr } = await execute(
    ".",
    tool(".bin/jest"),
    "--roots=servers",
    `--env=${environment}`,
  );
  expect(stderr).toMatch(/Tests: +(\d+) passed, \1 total/);
});
