// Both tarballs, in a project of their own.
import { cp, readFile, writeFile } from "node:fs/promises";
import { outputOf, run } from "../../tools/lib/process.mjs";
import { ranOn } from "./support/outcomes.mjs";
import { execute, inProject, tool } from "./support/project.mjs";
import { RUNTIMES } from "./support/runtimes.mjs";

const BUILD_TIME_LIMIT_MS = 30 * 60_000;
const NATIVE = { backend: "native", threads: 2 };

beforeAll(async () => {
  for (const name of ["servers", "sums.js", "sums.tflite", "rare.tflite"]) {
    await cp(inProject(name), inProject("native", name), { recursive: true });
  }
  await writeFile(inProject("native/package.json"), "{}");
  const destination = ["--pack-destination", inProject("native")];
  await run("npm", ["run", "--silent", "pack:native", "--", ...destination], { stdio: "ignore" });
  const tarball = `./flatrun-native-${JSON.parse(outputOf("npm", ["pkg", "get", "version"]))}.tgz`;
  const flags = ["--prefer-offline", "--no-audit", "--no-fund"];
  await execute("native", "npm", "install", ...flags, "../flatrun.tgz", tarball);
}, BUILD_TIME_LIMIT_MS);

async function outcomeOf(command, script, options) {
  const { stdout, stderr } = await execute("native", ...command, script, JSON.stringify(options));
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("it has no install script", async () => {
  const { packages } = JSON.parse(await readFile(inProject("native/package-lock.json"), "utf8"));
  expect(packages["node_modules/flatrun-native"]).not.toHaveProperty("hasInstallScript");
});

test.each(["x64", "arm64"])("the binary for %s needs only glibc 2.28", async (arch) => {
  const binary = `node_modules/flatrun-native/flatrun-linux-${arch}.node`;
  const { stdout } = await execute("native", "readelf", "--dynamic", "--version-info", binary);
  const minors = [...stdout.matchAll(/GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor));
  expect(Math.max(...minors)).toBeGreaterThan(0);
  expect(Math.max(...minors)).toBeLessThanOrEqual(28);
  expect(stdout).not.toMatch(/libstdc|libgcc|RUNPATH|RPATH/);
});

describe.each(RUNTIMES)("%s", (name, command) => {
  const permissions = name === "Deno" ? ["--allow-ffi", "--allow-sys"] : [];
  test.each([NATIVE, { ...NATIVE, worker: true }])("runs with %j, and ends", async (options) => {
    const outcome = outcomeOf([...command, ...permissions], "servers/import.mjs", options);
    expect(await outcome).toEqual(ranOn(2, "native"));
  });
});

test.each([
  ["import.mjs", "esm"],
  ["require.cjs", "cjs"],
])("a server's %s, bundled into one file, finds the addon", async (script, format) => {
  const output = `one-file/${script}`;
  const flags = ["--bundle", "--platform=node", `--format=${format}`, `--outfile=${output}`];
  const build = [tool(".bin/esbuild"), `servers/${script}`, "--log-level=warning", ...flags];
  expect((await execute("native", ...build)).stderr).toBe("");
  expect(await outcomeOf([process.execPath], output, NATIVE)).toEqual(ranOn(2, "native"));
});
