import { join } from "node:path";
import { condaEnvironment } from "../../tools/setup/conda.mjs";
import { ANSWER, MODES } from "./support/outcomes.mjs";
import { execute, tool } from "./support/project.mjs";

const CPU_MODES = MODES.filter(([, { backend }]) => backend === "cpu");

// Its makers' build. That of conda-forge crashes soon after any worker ends.
const BUN = tool(
  `@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}/bin/bun`,
);

async function fromConda(name, version, program) {
  const otherwise = "leave out the packaging tests";
  const folder = await condaEnvironment(`${name}-${version}`, [`${name}=${version}`], otherwise);
  return join(folder, "bin", program);
}

describe.each([
  [`Node ${process.versions.node}`, [process.execPath]],
  ["Node 26", [await fromConda("nodejs", "26.10.0", "node")]],
  ["Bun", [BUN]],
  ["Deno", [await fromConda("deno", "2.8.0", "deno"), "run", "--allow-read"]],
])("%s", (_, command) => {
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
