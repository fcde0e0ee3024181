// How the server behaves under load, when it is watched, and when it is stopped.
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { accumulator, affine, endlessIfTrue } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { askAffine, infer, send } from "./support/client.mjs";
import { flatrun, startServer } from "./support/command.mjs";
import { until } from "./support/overload.mjs";

const paths = [saved("affine.tflite", affine()), saved("loop.tflite", endlessIfTrue())];
const start = (...flags) => startServer(...paths, "--workers", "1", ...flags);
const loop = (url, isEndless, options) =>
  infer(
    url,
    "loop",
    { inputs: [{ name: "again", datatype: "BOOL", shape: [], data: [isEndless] }] },
    options,
  );

const untilPending = (url, count) =>
  until(async () =>
    (await send(`${url}/metrics`)).text.includes(`flatrun_pending_runs{model="loop"} ${count}`),
  );

test("a full queue gets 503, a client that leaves frees its worker, and all of it is on record", async () => {
  const { url, log } = await start("--max-queue", "1");
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const leaving = new AbortController();
  const abandoned = loop(url, true, { signal: leaving.signal }).catch(({ name }) => name);
  await untilPending(url, 1);
  const waiting = loop(url, false);
  await untilPending(url, 2);
  expect(await loop(url, false)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  expect(await askAffine(url, 1)).toBe(true);
  leaving.abort();
  expect([await abandoned, (await waiting).status]).toEqual(["AbortError", 200]);
  await infer(url, "unknown", {});

  const entries = () => log.filter(({ method }) => method === "POST");
  await until(() => entries().length === 5);
  expect(entries()).toMatchObject([
    { model: "loop", status: 503, error: expect.stringMatching(/queue of 1 is full/) },
    { model: "affine", status: 200, id: "1", path: "/v2/models/affine/infer" },
    { model: "loop", status: 499 },
    { model: "loop", status: 200 },
    { status: 404 },
  ]);
  const metrics = (await send(`${url}/metrics`)).text;
  for (const status of [200, 499, 503]) {
    expect(metrics).toContain(`flatrun_requests_total{model="loop",status="${status}"} 1\n`);
  }
  expect(metrics).toContain('flatrun_request_duration_seconds_count{model="loop"} 1\n');
  expect(metrics).not.toContain("unknown");
});

test("on SIGTERM it answers what runs, what waits and what is still arriving", async () => {
  const { url, child, exited } = await start("--timeout-ms", "1500");
  const { port } = new URL(url);
  const body = JSON.stringify({
    inputs: [{ name: "x", datatype: "FP32", shape: [1, 3], data: [1, 1, 1] }],
  });
  const slow = connect(port, "127.0.0.1");
  slow.write(
    `POST /v2/models/affine/infer HTTP/1.1\r\nHost: a\r\nContent-Length: ${body.length}\r\n\r\n`,
  );
  const running = loop(url, true);
  await untilPending(url, 1);
  const waiting = loop(url, false);
  await untilPending(url, 2);

  child.kill("SIGTERM");
  expect([(await running).status, (await waiting).status]).toEqual([504, 200]);
  const [refusal] = await once(connect(port, "127.0.0.1"), "error");
  expect(refusal.code).toBe("ECONNREFUSED");
  slow.write(body);
  expect(await text(slow)).toMatch(/200 OK.*Connection: close.*\[11,12,13\]/s);
  expect(await exited).toBe(0);
});

test("it says so if the grace period is too short", async () => {
  const { url, child, exited } = await start("--grace-ms", "0");
  const dropped = loop(url, true).catch(({ code }) => code);
  await untilPending(url, 1);
  child.kill("SIGTERM");
  expect([await dropped, await exited]).toEqual(["ECONNRESET", 5]);
});

test("it does not start with a streaming model, and names the cures", async () => {
  expect(await flatrun("serve", saved("total.tflite", accumulator()), "--port", "0")).toMatchObject(
    {
      status: 4,
      stderr: expect.stringMatching(/total.tflite.*`load` for each stream.*--independent-runs/),
    },
  );
});

test("it does not start with two models of one name, or on a port that is taken", async () => {
  expect(await flatrun("serve", paths[0], "other/affine.task")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Two models would be named "affine"/),
  });
  const { port } = new URL((await start()).url);
  expect(await flatrun("serve", paths[0], "--workers", "1", "--port", port)).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/EADDRINUSE/),
  });
});
