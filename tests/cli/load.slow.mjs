// The server under long load. `npm run test:full` runs these.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import which from "which";
import { ROOT } from "../../tools/lib/process.mjs";
import { affine } from "../js/support/models.mjs";
import { folder, saved } from "../js/support/scripts.mjs";
import { askAffine, infer, send } from "./support/client.mjs";
import { startServer } from "./support/command.mjs";
import { metric } from "./support/overload.mjs";

const CLIENTS = 16;
const TIME_LIMIT_MS = 900_000;
const model = saved("affine.tflite", affine());

/** Calls `ask` with each number of the range, from several clients, and lists what went wrong. */
async function wrongAnswers(from, to, ask) {
  const wrong = [];
  let next = from;
  const client = async () => {
    for (let n = next++; n < to; n = next++) {
      const outcome = await ask(n).catch((error) => inspect(error));
      if (outcome !== true) wrong.push([n, outcome]);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return wrong;
}

/** Sends a request, whole or in part, and leaves without its answer. */
async function abandon(url, isWhole) {
  const body = JSON.stringify({
    inputs: [{ name: "x", datatype: "FP32", shape: [1, 3], data: [-1, -1, -1] }],
  });
  const head = `POST /v2/models/affine/infer HTTP/1.1\r\nHost: a\r\nContent-Length: ${body.length}\r\n\r\n`;
  const socket = connect(new URL(url).port, "127.0.0.1");
  socket.write(head + (isWhole ? body : body.slice(0, 20)), () => socket.destroy());
  await once(socket, "close");
  return true;
}

test(
  "50,000 requests, some bad and some abandoned, get no wrong answer, and memory levels off",
  async () => {
    const { url, log, child, exited } = await startServer(model, "--workers", "2");
    const refuses = async (wanted, ...request) => {
      const { status, text } = await infer(url, ...request);
      return status === wanted || `${status} ${text}`;
    };
    const short = { inputs: [{ name: "x", datatype: "FP32", shape: [2, 3], data: [1] }] };
    const TROUBLE = [
      () => refuses(400, "affine", "{"),
      () => refuses(400, "affine", short),
      () => refuses(404, "missing", short),
      () => abandon(url, true),
      () => abandon(url, false),
    ];
    const ask = (n) =>
      TROUBLE[n % 25]?.() ?? askAffine(url, n, { rows: 1 + (n % 97), isBinary: n % 2 === 0 });

    const megabytes = [];
    for (let from = 0; from < 50_000; from += 5000) {
      expect(await wrongAnswers(from, from + 5000, ask)).toEqual([]);
      megabytes.push(Math.round((await metric(url, "process_resident_memory_bytes")) / 1e6));
    }
    console.log(`Resident MB after each 5,000 requests: ${megabytes.join(" ")}`);
    // A leak of 1 KB a request would add 25 MB.
    expect(Math.max(...megabytes.slice(5)) - Math.max(...megabytes.slice(0, 5))).toBeLessThan(20);
    expect(await metric(url, "flatrun_pending_runs")).toBe(0);
    child.kill("SIGTERM");
    expect(await exited).toBe(0);
    expect(log.filter(({ method }) => method === "POST").length).toBe(50_000);
  },
  TIME_LIMIT_MS,
);

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** With the configuration that the project ships, on other ports. */
async function startNginx(program, replicas) {
  const ports = [await freePort(), ...replicas.map(({ url }) => new URL(url).port)];
  const site = readFileSync(join(ROOT, "demos/service/nginx.conf"), "utf8").replace(
    /:800(\d)/g,
    (_, i) => `:${ports[i]}`,
  );
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const main = "daemon off; master_process off; pid nginx.pid; events {}";
  const configuration = saved(
    "nginx.conf",
    `${main} http { access_log off; ${folders.join(" ")} ${site} }`,
  );
  const child = spawn(program, ["-p", folder, "-c", configuration, "-e", "nginx.log"], {
    stdio: "inherit",
  });
  const url = `http://127.0.0.1:${ports[0]}`;
  while (child.exitCode === null && !(await send(`${url}/v2`).catch(() => false)))
    await setTimeout(50);
  return { url, child };
}

const nginx = which.sync("nginx", { nothrow: true });

(nginx ? test : test.skip)(
  "behind nginx, stopping one of two replicas loses no request",
  async () => {
    const replicas = [
      await startServer(model, "--workers", "1"),
      await startServer(model, "--workers", "1"),
    ];
    const proxy = await startNginx(nginx, replicas);
    try {
      const ask = (n) => {
        if (n === 2000) replicas[0].child.kill("SIGTERM");
        return askAffine(proxy.url, n, { isBinary: n % 2 === 0 });
      };
      expect(await wrongAnswers(0, 5000, ask)).toEqual([]);
    } finally {
      proxy.child.kill();
    }
    replicas[1].child.kill("SIGTERM");
    expect(await Promise.all(replicas.map(({ exited }) => exited))).toEqual([0, 0]);
    const [stopped, kept] = replicas.map(
      ({ log }) => log.filter(({ id, status }) => id && status === 200).length,
    );
    expect([stopped > 200, kept > 2500, stopped + kept]).toEqual([true, true, 5000]);
  },
  TIME_LIMIT_MS,
);
