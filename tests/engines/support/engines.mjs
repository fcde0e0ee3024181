// Engines and drivers that are unlike Chromium's on x64, each as a function that plays jobs.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../../tools/lib/process.mjs";
import { condaEnvironment } from "../../../tools/setup/conda.mjs";
import { saved } from "../../js/support/scripts.mjs";
import { toJson } from "./play.mjs";

export const PATIENCE_MS = 600_000;

const IN_SERVER = join(ROOT, "tests/engines/support/in-server.mjs");
const DENO_RUN = ["run", "--allow-all", "--no-lock", "--no-config"];

/** Gives `host`, which names the CPU or the GPU, and a result for each job. */
async function playIn([program, ...args], request, env = {}) {
  const file = saved(`${randomUUID()}.json`, toJson(request));
  const { stdout } = await promisify(execFile)(program, [...args, file], {
    env: { ...process.env, DENO_NO_UPDATE_CHECK: "1", ...env },
    timeout: PATIENCE_MS,
    maxBuffer: Infinity,
  });
  const { host, results } = JSON.parse(stdout);
  const parse = (answer) => JSON.parse(answer).map((output) => output.map(Number));
  return { host, results: results.map((it) => ({ ...it, answers: it.answers.map(parse) })) };
}

const fromConda = (name, version, ...more) =>
  condaEnvironment(
    `${name}-${version}`,
    [`${name}=${version}`, ...more],
    "leave out tests/engines",
  );

export const inNode = (jobs) => playIn([process.execPath, IN_SERVER], { jobs });

/** Lavapipe runs on the CPU, but simplifies shaders as the drivers of hardware do. */
export async function onMesa(runtime, jobs) {
  const mesa = await fromConda("mesa-lavapipe", "26.2.3", "libvulkan-loader=1");
  const command =
    runtime === "Deno"
      ? [join(await fromConda("deno", "2.8.0"), "bin/deno"), ...DENO_RUN, "--unstable-webgpu"]
      : [process.execPath];
  const env = {
    LD_LIBRARY_PATH: join(mesa, "lib"),
    VK_ICD_FILENAMES: join(mesa, "share/vulkan/icd.d/lvp_icd.x86_64.json"),
    XDG_RUNTIME_DIR: tmpdir(),
  };
  const onGpu = jobs.map((job) => ({ ...job, options: { backend: "webgpu" } }));
  return playIn([...command, IN_SERVER], { jobs: onGpu, usesGpu: true }, env);
}
