// `npm run demo`'s server, and Chromium on its pages.
import { ROOT } from "../../../tools/lib/process.mjs";
import { startBrowser } from "../../browser/support/browser.mjs";
import { spawnServer } from "../../browser/support/server.mjs";

export const PHONE = { viewport: { width: 360, height: 740 } };

/** Gives a function that opens a demo. `flags` are Chromium's. */
export async function startDemos(flags = []) {
  const [origin, newPage] = await Promise.all([
    spawnServer(process.execPath, ["demos/serve.mjs", "--port=0"], { cwd: ROOT }),
    startBrowser(flags),
  ]);

  return async function openDemo(path, options) {
    const page = await newPage(options);
    page.setDefaultTimeout(55_000);
    await page.goto(origin + path);
    return page;
  };
}

export const figureOf = (page, caption) => page.locator(`dt:text-is("${caption}") + dd`);

export const scrollsSideways = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** The RGBA of a canvas at each point, where x and y go from 0 to 1. */
export const coloursAt = (locator, points) =>
  locator.evaluate(
    (canvas, points) =>
      points.map(([x, y]) => [
        ...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data,
      ]),
    points,
  );
