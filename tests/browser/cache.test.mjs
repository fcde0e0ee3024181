/* global flatrun */
import { once } from "node:events";
import { join } from "node:path";
import express from "express";
import { ROOT } from "../../tools/lib/process.mjs";
import { identity } from "../js/support/models.mjs";
import { startBrowser } from "./support/browser.mjs";

const newPage = await startBrowser();
/** Version n has an input of n values. */
const VERSIONS = [1, 2].map((length) => Buffer.from(identity({ shape: [length] })));

/** What the server does with the next request, and how it has answered. */
let serving, statuses;

const app = express()
  .set("etag", false)
  .get("/", (_, response) => response.send('<!doctype html><script src="flatrun.min.js"></script>'))
  .get("/model.tflite", (request, response) => {
    const { version, validator, fault } = serving;
    if (fault === "down") return request.socket.destroy();
    response.set({ "Access-Control-Allow-Origin": "*", "Cache-Control": "max-age=1000" });
    if (typeof fault === "number") return response.sendStatus(fault);
    if (validator === "ETag") response.set(validator, `"${version}"`);
    else if (validator) response.set(validator, new Date(version * 1e12).toUTCString());
    const file = VERSIONS[version - 1];
    if (fault === "cut") {
      return response
        .set("Content-Length", file.length)
        .write(file.subarray(0, 50), () => request.socket.destroy());
    }
    const isCurrent = request.get("If-None-Match") === `"${version}"`;
    statuses.push(isCurrent ? 304 : 200);
    response.status(statuses.at(-1)).end(isCurrent ? undefined : file);
  })
  .use(express.static(join(ROOT, "dist")));

const [origin, otherOrigin] = await Promise.all(
  [0, 1].map(async () => {
    const server = app.listen(0, "127.0.0.1");
    await once(server, "listening");
    afterAll(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }),
);

/** Loads the model once for each state of the server, and gives its version or the error's code. */
async function versionsLoaded(url, states, options = { cache: true }) {
  const page = await newPage();
  const outcomes = [];
  statuses = [];
  for (serving of states) {
    await page.goto(origin);
    const load = ([url, options]) =>
      flatrun.load(url, options).then(
        ({ inputs }) => inputs[0].shape[0],
        ({ code }) => code,
      );
    outcomes.push(await page.evaluate(load, [url, options]));
  }
  return outcomes;
}

const tagged = (version, fault) => ({ version, validator: "ETag", fault });

test.each([false, true])("downloads once, until the file changes (worker: %s)", async (worker) => {
  const states = [1, 1, 2, 2].map((version) => tagged(version));
  expect(await versionsLoaded("model.tflite", states, { cache: true, worker })).toEqual([
    1, 1, 2, 2,
  ]);
  expect(statuses).toEqual([200, 304, 200, 304]);
});

test("uses the kept file while the server is down, but not once the file is gone", async () => {
  const states = [tagged(1, "down"), tagged(1), tagged(2, "down"), tagged(2, 503), tagged(2, 404)];
  expect(await versionsLoaded("model.tflite", states)).toEqual(["fetch", 1, 1, 1, "fetch"]);
});

test("a download that breaks off does not replace the kept file", async () => {
  const states = [tagged(1), tagged(2, "cut"), tagged(2, "down"), tagged(2)];
  expect(await versionsLoaded("model.tflite", states)).toEqual([1, "fetch", 1, 2]);
});

test("another origin's file is checked by its date, and its body is not read", async () => {
  const dated = (version, fault) => ({ version, validator: "Last-Modified", fault });
  const states = [dated(1), dated(1, "cut"), dated(2)];
  expect(await versionsLoaded(`${otherOrigin}/model.tflite`, states)).toEqual([1, 1, 2]);
});

test("a file with no validator is never taken for current", async () => {
  const states = [{ version: 1 }, { version: 2 }, { fault: "down" }];
  expect(await versionsLoaded("model.tflite", states)).toEqual([1, 2, 2]);
});
