// Opens the benchmark's pages in Chromium.
import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";
import { withBrowser } from "../tools/lib/browser.mjs";
import { ROOT } from "../tools/lib/process.mjs";
import { writeChains } from "./chains.mjs";
import { LSTM_STEPS, lstmModel } from "./lstm.mjs";

/** @typedef {typeof import("./page/index.mjs")} PageExports */

/**
 * @typedef {object} BenchPage
 * @property {<Name extends keyof PageExports>(name: Name, ...args: Parameters<PageExports[Name]>)
 *   => Promise<Awaited<ReturnType<PageExports[Name]>>>} call Calls an export of page/index.mjs.
 * @property {() => Promise<void>} close
 */

/**
 * @typedef {object} Session
 * @property {() => Promise<BenchPage>} open A new page, which shares nothing with the others.
 * @property {readonly { name: string, url: string, bytes: number }[]} models
 * @property {string} version Chromium's.
 * @property {string} [adapter] Which one WebGPU gives, if that is wanted.
 */

/**
 * @template T
 * @param {readonly string[]} modelPaths
 * @param {boolean} webgpu
 * @param {(session: Session) => Promise<T>} body
 */
export async function withSession(modelPaths, webgpu, body) {
  const outdir = join(ROOT, "build/bench");
  const entryPoints = [join(ROOT, "bench/page/index.mjs")];
  await build({ entryPoints, outdir, bundle: true, format: "esm" });
  await writeChains(outdir);
  for (const steps of LSTM_STEPS) {
    await writeFile(join(outdir, `lstm-${steps}.tflite`), lstmModel(steps));
  }

  const folders = {
    "/bench": outdir,
    "/dist": join(ROOT, "dist"),
    "/litert": join(ROOT, "node_modules/@litertjs/core/wasm"),
    ...Object.fromEntries(modelPaths.map((path, i) => [`/models/${i}`, dirname(path)])),
  };
  const models = modelPaths.map((path, i) => ({
    name: basename(path, ".tflite"),
    url: `/models/${i}/${encodeURIComponent(basename(path))}`,
    bytes: statSync(path).size,
  }));

  // Without a GPU, Chromium then gives its software adapter.
  const flags = webgpu
    ? ["--enable-unsafe-webgpu", "--enable-gpu", "--enable-features=Vulkan"]
    : [];
  return withBrowser(
    folders,
    async ({ newPage, version }) => {
      /** @type {Session["open"]} */
      async function open() {
        const page = await newPage();
        await page.addScriptTag({ url: "/dist/flatrun.min.js" });
        return {
          call: (name, ...args) =>
            page.evaluate(
              `import("/bench/index.js").then((it) => it.${name}(...${JSON.stringify(args)}))`,
            ),
          close: () => page.close(),
        };
      }
      const adapter = webgpu ? await (await open()).call("describeAdapter") : undefined;
      return body({ open, models, version, adapter });
    },
    flags,
  );
}
