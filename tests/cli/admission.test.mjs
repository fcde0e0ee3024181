// The server's budgets, and what it does about clients and readers of its log that stop.
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { affine, endlessIfTrue } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { askAffine, bytesOf, infer, send } from "./support/client.mjs";
import { startServer } from "./support/command.mjs";
import {
  filler,
  fillRequest,
  headOf,
  metric,
  rawClient,
  requestOf,
  statusOf,
  until,
} from "./support/overload.mjs";

const models = { affine: affine(), fill: filler(), loop: endlessIfTrue() };
const paths = Object.fromEntries(
  Object.entries(models).map(([name, bytes]) => [name, saved(`${name}.tflite`, bytes)]),
);
const start = (name, ...flags) =>
  startServer(paths[name], "--workers", "1", "--max-pending-bytes", "1000000", ...flags);
const used = (url, budget) => metric(url, `flatrun_budget_used{budget="${budget}"}`);
const waiting = (url, budget) => metric(url, `flatrun_budget_waiting{budget="${budget}"}`);

test("a request waits unread for room, is refused unread past the queue, and small ones pass", async () => {
  const { url } = await start("affine", "--max-queue", "1");
  const body = requestOf([1, 3], "[1,1,1]").padEnd(2e6);
  const first = rawClient(url, headOf("affine", body.length));
  await until(async () => (await used(url, "requests")) > 2e6);
  const second = rawClient(url, headOf("affine", body.length), body);
  await until(async () => (await waiting(url, "requests")) === 1);
  expect(await statusOf(rawClient(url, headOf("affine", body.length)))).toBe(503);
  expect(await askAffine(url, 1)).toBe(true);
  first.write(body);
  expect(await Promise.all([first, second].map(statusOf))).toEqual([200, 200]);
  await until(async () => (await used(url, "requests")) === 0);
});

test("a client that sends all of its body before it reads gets its refusal", async () => {
  const { url } = await start("affine", "--max-body-bytes", "1000");
  const head = headOf("affine", 30e6).replace("Host", "Connection: close\r\nHost");
  const socket = rawClient(url, head);
  expect(await new Promise((resolve) => socket.write(Buffer.alloc(30e6), resolve))).toBeFalsy();
  expect(await text(socket)).toMatch(/^HTTP\/1.1 413.*over the limit/s);
});

test("uploads of unknown length that outgrow the budget together all end", async () => {
  const { url } = await start("affine");
  const options = { rows: 50_000, headers: { "transfer-encoding": "chunked" } };
  const answers = Array.from({ length: 12 }, (_, i) => askAffine(url, i, options));
  expect(await Promise.all(answers)).toEqual(Array(12).fill(true));
});

test("a damaged gzip that is waiting for room takes none afterwards", async () => {
  const { url } = await start("affine");
  const holder = rawClient(url, headOf("affine", 2e6));
  await until(async () => (await used(url, "requests")) > 2e6);
  // Its first 128 KiB fit. It must wait for more just as its checksum turns out to be wrong.
  const body = gzipSync(Buffer.alloc(2 ** 17 + 2 ** 16 + 1, " "));
  body[body.length - 5] ^= 1;
  const { status } = await infer(
    url,
    "affine",
    {},
    { body, headers: { "content-encoding": "gzip" } },
  );
  expect([status, await waiting(url, "requests")]).toEqual([400, 0]);
  holder.destroy();
  await until(async () => (await used(url, "requests")) === 0);
});

test("a stalled upload gets 408, and a client that does not read makes way for the next", async () => {
  const { url, log } = await start("fill");
  const stalled = rawClient(url, headOf("fill", 100), "{");
  const body = fillRequest(8e6, 1, true);
  const deaf = rawClient(url, headOf("fill", body.length), body);
  await until(async () => (await used(url, "answers")) >= 32e6);
  const next = infer(url, "fill", fillRequest(1e6, 2, true));
  await until(async () => (await waiting(url, "answers")) === 1);
  expect((await infer(url, "fill", fillRequest(2, 3, false))).json.outputs[0].data).toEqual([3, 3]);

  expect(await text(stalled)).toMatch(/^HTTP\/1.1 408.*stalled after 1 bytes/s);
  expect((await next).binary.equals(bytesOf(new Float32Array(1e6).fill(2)))).toBe(true);
  await until(() => log.some(({ status, error }) => status === 499 && /stalled/.test(error)));
  deaf.destroy();
});

test("requests that are pipelined on a connection that closes give their room back", async () => {
  const { url } = await start("loop");
  const body = JSON.stringify({
    inputs: [{ name: "again", datatype: "BOOL", shape: [], data: [true] }],
  });
  const socket = rawClient(url, (headOf("loop", body.length) + body).repeat(3));
  await until(async () => (await metric(url, "flatrun_pending_runs")) === 3);
  socket.destroy();
  await until(async () => (await used(url, "requests")) === 0);
  expect(await metric(url, "flatrun_pending_runs")).toBe(0);
});

test("a log that nobody reads is cut short, and does not keep SIGTERM from ending the server", async () => {
  const { url, child, lines } = await start("affine", "--grace-ms", "3000");
  lines.pause();
  for (let i = 0; i < 400; i++) await send(`${url}/${"a".repeat(15_000)}`);
  expect(await metric(url, "flatrun_log_lines_dropped_total")).toBeGreaterThan(0);
  const signalled = performance.now();
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(performance.now() - signalled).toBeLessThan(3000);
});
