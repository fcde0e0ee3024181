// Each program runs against the package that it was written for, and then against ours.
import { join } from "node:path";
import { build } from "esbuild";
import { WEBGPU_FLAGS, withBrowser } from "../../tools/lib/browser.mjs";
import { ROOT } from "../../tools/lib/process.mjs";
import { folder, inNewProcess, saved } from "../js/support/scripts.mjs";
import "./models.mjs";

import.meta.jest.setTimeout(180_000);

const FOLDERS = {
  "/dist": join(ROOT, "dist"),
  "/modules": join(ROOT, "node_modules"),
  "/programs": join(ROOT, "tests/compat/programs"),
  "/models": folder,
};

/** Resolves to what `use` gives for each variant, on a page of its own. */
const onPages = (variants, use, flags) =>
  withBrowser(
    FOLDERS,
    async ({ newPage }) => {
      const results = [];
      for (const variant of variants) results.push(await use(await newPage(), variant));
      return results;
    },
    flags,
  );

function runLiteRtProgram(name, flags) {
  const packages = ["/modules/@litertjs/core/dist/index.js", "/dist/flatrun.litert.mjs"];
  return onPages(
    packages,
    async (page, url) => {
      const utils = "/modules/@litertjs/wasm-utils/dist/index.js";
      const imports = { "@litertjs/core": url, "@litertjs/wasm-utils": utils };
      await page.addScriptTag({ type: "importmap", content: JSON.stringify({ imports }) });
      return page.evaluate(`import("/programs/litert.mjs").then((it) => it.${name}())`);
    },
    flags,
  );
}

test("a program for @litertjs/core sees the same on the CPU", async () => {
  const [theirs, ours] = await runLiteRtProgram("onCpu");
  expect(Object.fromEntries(theirs.byKey).more.data).toEqual([10, 60]);
  expect(ours).toEqual(theirs);
});

test("a program for @litertjs/core sees the same on WebGPU", async () => {
  const [theirs, ours] = await runLiteRtProgram("onGpu", WEBGPU_FLAGS);
  expect(Object.fromEntries(theirs.second).more).toMatchObject({
    accelerator: "webgpu",
    data: [12, 33],
  });
  expect(ours).toEqual(theirs);
});

/** With the alias that the manual gives, or without it. */
async function bundleInterop(name, alias) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["tests/compat/programs/interop.mjs"],
    bundle: true,
    format: "esm",
    write: false,
    alias,
    define: { "import.meta.url": "flatrunUrl" },
    banner: { js: 'const flatrunUrl = new URL("/dist/flatrun.mjs", location).href;' },
  });
  saved(name, outputFiles[0].contents);
  return `/models/${name}`;
}

test.each([
  ["cpu", "wasm"],
  ["webgpu", "wasm"],
  ["webgpu", "webgpu"],
])("@litertjs/tfjs-interop sees the same, from tfjs on %s to %s", async (backend, accelerator) => {
  const scripts = [
    await bundleInterop("theirs.mjs"),
    await bundleInterop("ours.mjs", { "@litertjs/core": "flatrun/litert" }),
  ];
  const [theirs, ours] = await onPages(
    scripts,
    (page, url) =>
      page.evaluate(`import("${url}").then((it) => it.run("${backend}", "${accelerator}"))`),
    WEBGPU_FLAGS,
  );
  expect(theirs).toMatchObject({
    place: backend === "cpu" ? "wasm" : "webgpu",
    byKey: { more: { values: [[20, 120]] } },
  });
  expect(ours).toEqual(theirs);
});

test("a program for tfjs-tflite sees the same, in a page and in Node", async () => {
  const scripts = [
    "/modules/@tensorflow/tfjs-tflite/dist/tf-tflite.min.js",
    "/dist/flatrun.tfjs.min.js",
  ];
  const [theirs, ours] = await onPages(scripts, async (page, script) => {
    for (const url of [
      "/modules/@tensorflow/tfjs-core/dist/tf-core.min.js",
      "/modules/@tensorflow/tfjs-backend-cpu/dist/tf-backend-cpu.min.js",
      script,
    ]) {
      await page.addScriptTag({ url });
    }
    return page.evaluate(
      `import("/programs/tfjs.mjs").then((it) => it.run(tf, tflite, "/models/"))`,
    );
  });
  expect(theirs.affine.results[0]).toBe('{"dtype":"float32","values":[[11,12,16]]}');
  expect(ours).toEqual(theirs);

  const inNode = await inNewProcess(
    async (_, place) => {
      const tf = await import("@tensorflow/tfjs-core");
      await import("@tensorflow/tfjs-backend-cpu");
      tf.env().set("IS_TEST", true);
      const { run } = await import("./tests/compat/programs/tfjs.mjs");
      return run(tf, await import("flatrun/tfjs"), place);
    },
    [`${folder}/`],
  );
  expect(inNode).toEqual(theirs);
});
