import { once } from "node:events";
import { createRequire } from "node:module";
import express from "express";
import which from "which";
import { findChromium } from "../../../tools/lib/browser.mjs";
import { HEADERS } from "../../browser/support/site.mjs";
import { inProject, tool } from "./project.mjs";

function findFirefox() {
  const names = process.env.FIREFOX ? [process.env.FIREFOX] : ["firefox-esr", "firefox"];
  const path = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!path)
    throw new Error("Install Firefox (on Debian: firefox-esr), or set FIREFOX to its path");
  return path;
}

// Playwright, which the other tests use, cannot drive a stock Firefox.
const puppeteer = createRequire(import.meta.url)(tool("puppeteer-core"));

const isRoot = process.getuid?.() === 0;
const LAUNCHERS = {
  Chromium: () =>
    puppeteer.launch({
      executablePath: findChromium(),
      args: ["--disable-quic", "--enable-unsafe-webgpu", ...(isRoot ? ["--no-sandbox"] : [])],
      timeout: 0,
    }),
  Firefox: () =>
    puppeteer.launch({ browser: "firefox", executablePath: findFirefox(), timeout: 0 }),
};

const browsers = {};
const servers = [];
afterAll(async () => {
  for (const browser of Object.values(browsers)) await (await browser).close();
  for (const server of servers) server.close().closeAllConnections();
});

/** Serves a folder of the project, and its model, with one of the kinds of `HEADERS`. */
export async function serve(folder, kind) {
  const server = express()
    .use((_, response, next) => {
      response.set(HEADERS[kind]);
      next();
    })
    .use(express.static(inProject(folder)))
    .get(["/sums.tflite", "/rare.tflite", "/tiny.litertlm"], ({ path }, response) =>
      response.sendFile(path, { root: inProject() }),
    )
    .listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function checkOnce(browserName, url, args) {
  const browser = await (browsers[browserName] ??= LAUNCHERS[browserName]());
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error.message));
  try {
    await page.goto(url, { timeout: 0 });
    const result = await page.evaluate(async (args) => {
      for (let tries = 0; !globalThis.check && tries < 600; tries++) {
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      return globalThis.check(...args);
    }, args);
    expect(uncaught).toEqual([]);
    return result;
  } finally {
    await context.close();
  }
}

/** Opens a page, and resolves to what its global `check` makes of the arguments. */
export function checkPage(browserName, url, ...args) {
  return checkOnce(browserName, url, args).catch((error) => {
    // Under remote control, and only then, Firefox now and then hangs any worker that starts another.
    if (browserName !== "Firefox" || !/callFunction timed out/.test(error.message)) throw error;
    return checkOnce(browserName, url, args);
  });
}
