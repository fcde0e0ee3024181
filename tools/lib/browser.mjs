// Headless Chromium, and a server on loopback for its pages.
import { once } from "node:events";
import express from "express";
import { chromium } from "playwright-core";
import which from "which";
import { ToolError } from "./process.mjs";

export const CROSS_ORIGIN_ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** WebGPU in software, which is the same on every machine. */
export const WEBGPU_FLAGS = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

/** The path of the browser that $CHROMIUM names, or of one on PATH. */
export function findChromium() {
  const { CHROMIUM } = process.env;
  const names = CHROMIUM ? [CHROMIUM] : ["chromium", "chromium-browser", "google-chrome"];
  const path = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!path) {
    throw new ToolError(
      `Chromium was not found (looked for ${names.join(", ")}). Install it (on Debian: ` +
        "apt-get install chromium), or set CHROMIUM to the path of Chromium or Chrome.",
    );
  }
  return path;
}

/** @param {readonly string[]} [flags] */
export function launchChromium(flags = []) {
  return chromium.launch({ executablePath: findChromium(), args: ["--disable-quic", ...flags] });
}

/**
 * Serves folders to Chromium for as long as `body` runs. Pages are cross-origin isolated.
 * @template T
 * @param {Record<string, string>} folders By the URL path that each is served under.
 * @param {(session: {
 *   newPage(): Promise<import("playwright-core").Page>, version: string, requested: Set<string>,
 * }) => Promise<T>} body `requested` collects the URL paths that pages and workers ask for.
 * @param {readonly string[]} [flags] For Chromium.
 */
export async function withBrowser(folders, body, flags = []) {
  /** @type {Set<string>} */
  const requested = new Set();
  const app = express().use((request, response, next) => {
    requested.add(request.path);
    response.set(CROSS_ORIGIN_ISOLATION);
    next();
  });
  app.get("/", (_, response) => response.send("<!doctype html>"));
  for (const [path, folder] of Object.entries(folders)) app.use(path, express.static(folder));

  const browser = await launchChromium(flags);
  const server = app.listen(0, "127.0.0.1");
  try {
    await once(server, "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const newPage = async () => {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${port}/`);
      return page;
    };
    return await body({ newPage, version: browser.version(), requested });
  } finally {
    await browser.close();
    server.close();
  }
}
