// Node and pages, each as a function that plays a scenario.
/* global flatrun */
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startSite } from "../../browser/support/site.mjs";
import { MODELS } from "./models.mjs";
import { inNode } from "./node.mjs";

const FOLDER = "tests/stamina/scenarios";
const scripts = readdirSync(FOLDER).map((name) => [name, readFileSync(`${FOLDER}/${name}`)]);
const files = { ...MODELS, ...Object.fromEntries(scripts) };
const { openPage } = await startSite(files, ["--js-flags=--expose-gc"]);

/** Of all of the browser's renderers, as Linux counts it. */
async function residentBytes(browser) {
  const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
  return processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1] * 1024)
    .reduce((sum, bytes) => sum + bytes);
}

const inPage =
  (kind) =>
  async (scenario, options = {}) => {
    const page = await openPage(kind, "./flatrun.min.js");
    const tab = await page.context().newCDPSession(page);
    const browser = await page.context().browser().newBrowserCDPSession();
    await page.addScriptTag({ path: "node_modules/seedrandom/seedrandom.js" });
    await page.exposeFunction("measure", async () => {
      const uncollected = await residentBytes(browser);
      // Chromium gives a worker that is inside wasm two seconds before it ends it.
      for (let i = 0; i < 3; i++) {
        await sleep(900);
        await tab.send("HeapProfiler.collectGarbage");
        // That collection may just have ended the worker of a model that was dropped.
        if (options.worker)
          await Promise.allSettled(page.workers().map((it) => it.evaluate("gc()")));
      }
      const { usedSize } = await tab.send("Runtime.getHeapUsage");
      const resident = await residentBytes(browser);
      return { workers: page.workers().length, script: usedSize, resident, uncollected };
    });
    return page.evaluate(
      async ([file, name, options]) => {
        const scenarios = await import(`./${file}.mjs`);
        const read = async (model) => new Uint8Array(await (await fetch(model)).arrayBuffer());
        const seedrandom = (seed) => new Math.seedrandom(seed);
        return scenarios[name]({ flatrun, seedrandom, read, measure: globalThis.measure }, options);
      },
      [...scenario.split("/"), options],
    );
  };

export const HOSTS = [
  ["Node", inNode],
  ["an isolated page", inPage("isolated")],
];

/** It has no shared memory, and so no threads. */
export const PLAIN_PAGE = ["a plain page", inPage("plain")];

/** Prints what the manual gives as figures. */
export function report(figures) {
  const inMegabytes = (_, value) => (value > 1e5 ? `${(value / 1e6).toFixed(1)} MB` : value);
  process.stderr.write(
    `${expect.getState().currentTestName}: ${JSON.stringify(figures, inMegabytes)}\n`,
  );
}
