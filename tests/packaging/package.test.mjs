import { readFileSync, statSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { ROOT } from "../../tools/lib/process.mjs";
import { ANSWER, ranOn } from "./support/outcomes.mjs";
import { execute, inProject, tool } from "./support/project.mjs";

test("the tarball is under 4 MB", () => {
  expect(statSync(inProject("flatrun.tgz")).size).toBeLessThan(4e6);
});

test("it has no install script, and brings no package that has", () => {
  const { packages } = JSON.parse(readFileSync(inProject("package-lock.json"), "utf8"));
  expect(Object.keys(packages)).toContain("node_modules/flatrun");
  expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
});

test.each([
  ["flatrun/inline", "load"],
  ["flatrun/litert", "loadAndCompile"],
  ["flatrun/node", "createPool"],
  ["flatrun/text", "loadLanguageModel"],
  ["flatrun/text/inline", "loadLanguageModel"],
])("%s can be imported and required", async (entry, name) => {
  const script = `import("${entry}").then((it) =>
    console.log(typeof it.${name}, typeof require("${entry}").${name}))`;
  expect((await execute(".", process.execPath, "-e", script)).stdout).toBe("function function\n");
});

test("it installs the flatrun command", async () => {
  const { stdout } = await execute(".", "node_modules/.bin/flatrun", "inspect", "sums.tflite");
  expect(stdout).toContain("FULLY_CONNECTED");
});

test("the command finds flatrun/text", async () => {
  const args = ["chat", "tiny.litertlm", "Hi", "--max-tokens=5", "--json"];
  const { stdout } = await execute(".", "node_modules/.bin/flatrun", ...args);
  expect(JSON.parse(stdout).tokens).toEqual(ANSWER);
});

test("readImage finds its decoder, by import and by require", async () => {
  const create = { width: 3, height: 2, channels: 3, background: "#0f3" };
  await sharp({ create }).webp({ lossless: true }).toFile(inProject("green.webp"));
  for (const entry of ['import("flatrun/node")', 'Promise.resolve(require("flatrun/node"))']) {
    const script = `${entry}.then((it) => it.readImage("green.webp"))
      .then(({ width, data }) => console.log([width, ...data.slice(0, 4)].join()))`;
    expect((await execute(".", process.execPath, "-e", script)).stdout).toBe("3,0,255,51,255\n");
  }
  // The tools in the folder above have a sharp of their own.
  expect(statSync(inProject("node_modules/sharp")).isDirectory()).toBe(true);
});

test("publint finds nothing", async () => {
  const { stdout } = await execute(".", tool(".bin/publint"), "flatrun.tgz", "--strict");
  expect(stdout).toContain("All good!");
});

test("arethetypeswrong finds nothing", async () => {
  const { stdout } = await execute(".", tool(".bin/attw"), "flatrun.tgz");
  expect(stdout).toContain("No problems found");
});

test.each([
  ["bundler", "preserve", "ts"],
  ["node16", "node16", "mts"],
  ["node16", "node16", "cts"],
])(
  "under %s resolution and --module %s, it types a .%s file",
  async (resolution, module, extension) => {
    const program = `program.${extension}`;
    await cp(join(ROOT, "tests/js/support/typed-program.mts"), inProject(program));
    const flags = ["--strict", "--noEmit", "--module", module, "--moduleResolution", resolution];
    expect((await execute(".", tool(".bin/tsc"), ...flags, program)).stdout).toBe("");
  },
);

// It builds the last commit from nothing but the caches, so it may take as long as a first build.
test("an install from a git URL builds a package that runs a model", async () => {
  await cp(join(ROOT, "tests/packaging/project"), inProject("from-git"), { recursive: true });
  for (const name of ["sums.tflite", "rare.tflite"])
    await cp(inProject(name), inProject("from-git", name));
  const url = `git+${pathToFileURL(ROOT)}`;
  await execute("from-git", "npm", "install", "--prefer-offline", "--no-audit", url);
  const installed = inProject("from-git/node_modules/flatrun/dist/flatrun-relaxed.wasm");
  expect(statSync(installed).isFile()).toBe(true);
  const { stdout } = await execute(
    "from-git",
    process.execPath,
    "servers/import.mjs",
    '{"threads":2}',
  );
  expect(JSON.parse(stdout)).toEqual(ranOn(2));
}, 1_800_000);
