import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../tools/lib/process.mjs";
import { inNewProcess } from "./support/scripts.mjs";

test("import and require give the same package, and errors cross every entry point", async () => {
  const result = await inNewProcess(async (required) => {
    const imported = await import("flatrun");
    const forPages = await import("./dist/flatrun.mjs");
    class Special extends required.FlatrunError {}
    const error = await required.load(new Uint8Array()).catch((thrown) => thrown);
    return {
      names: [required, imported, forPages].map((entry) => Object.keys(entry).sort().join()),
      sharesRuntime: imported.load === required.load,
      holds: [error instanceof forPages.FlatrunError, error instanceof Error],
      doesNotHold: [new Error() instanceof forPages.FlatrunError, error instanceof Special],
    };
  });
  expect(result).toEqual({
    names: Array(3).fill(
      "FlatrunError,audioToTensor,compare,configure,dequantize,detections,imageToTensor,inspect,load,logMel,quantize,topK",
    ),
    sharesRuntime: true,
    holds: [true, true],
    doesNotHold: [false, false],
  });
});

test("the entry for bundlers names its assets, and nothing of Node's", () => {
  const code = readFileSync(join(ROOT, "dist/flatrun.mjs"), "utf8");
  const binaries = ["simd", "relaxed", "simd-common", "relaxed-common"];
  for (const name of [...binaries.map((kind) => `flatrun-${kind}.wasm`), "flatrun-thread.js"]) {
    expect(code).toContain(`new URL("./${name}`);
  }
  expect(code).not.toMatch(/"node:|\brequire\(|\bprocess\./);
});

test.each(["node16", "preserve"])("the declarations type a program under --module %s", (module) => {
  const flags = [
    "--ignoreConfig",
    "--strict",
    "--noEmit",
    "--target",
    "es2022",
    "--module",
    module,
  ];
  const tsc = join(ROOT, "node_modules/.bin/tsc");
  const { stdout, status } = spawnSync(tsc, [...flags, "tests/js/support/typed-program.mts"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
