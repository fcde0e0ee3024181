// Chromium, and a loopback server whose headers differ by the first segment of the path.
import { once } from "node:events";
import { join } from "node:path";
import express from "express";
import { CROSS_ORIGIN_ISOLATION as ISOLATION } from "../../../tools/lib/browser.mjs";
import { ROOT } from "../../../tools/lib/process.mjs";
import { startBrowser } from "./browser.mjs";

const STRICT = "script-src 'self' 'wasm-unsafe-eval'";
export const HEADERS = {
  plain: {},
  isolated: ISOLATION,
  strict: { ...ISOLATION, "Content-Security-Policy": STRICT },
  workerless: { ...ISOLATION, "Content-Security-Policy": `${STRICT}; worker-src 'none'` },
  cdn: { "Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin" },
  untyped: { "Content-Type": "application/octet-stream" },
};

async function listen(files) {
  const app = express();
  for (const [kind, headers] of Object.entries(HEADERS)) {
    const folder = express.Router().use((_, response, next) => {
      response.set(headers);
      next();
    });
    folder.get("/", (_, response) => response.send("<!doctype html>"));
    for (const [name, bytes] of Object.entries(files)) {
      folder.get(`/${name}`, (_, response) => response.type(name).end(bytes));
    }
    app.use(`/${kind}`, folder.use(express.static(join(ROOT, "dist"))));
  }
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  afterAll(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves dist/ and `files` on two origins, for the length of a test file. */
export async function startSite(files, browserFlags) {
  const newPage = await startBrowser(browserFlags);
  const [origin, otherOrigin] = [await listen(files), await listen(files)];

  /** Opens a page of one kind, and makes `flatrun` its global from a script or a module. */
  async function openPage(kind, script) {
    const page = await newPage();
    await page.goto(`${origin}/${kind}/`);
    if (script.endsWith(".mjs"))
      await page.evaluate(`import("${script}").then((it) => { globalThis.flatrun = it; })`);
    else await page.addScriptTag({ url: script });
    return page;
  }
  return { openPage, otherOrigin };
}
