// Engines and drivers that are unlike Chromium's on x64, each as a function that plays jobs.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { ROOT, run } from "../../../tools/lib/process.mjs";
import { cached } from "../../../tools/setup/cache.mjs";
import { condaEnvironment } from "../../../tools/setup/conda.mjs";
import { saved } from "../../js/support/scripts.mjs";
import { toJson } from "./play.mjs";

export const PATIENCE_MS = 600_000;

const IN_SERVER = join(ROOT, "tests/engines/support/in-server.mjs");
const DENO_RUN = ["run", "--allow-all", "--no-lock", "--no-config"];

/** Gives a result for each job. Node and Deno also name their `host`: the GPU, or the CPU and binary. */
async function playIn([program, ...args], request, env = {}) {
  const file = saved(`${randomUUID()}.json`, toJson(request));
  const { stdout } = await promisify(execFile)(program, [...args, file], {
    cwd: ROOT,
    env: { ...process.env, DENO_NO_UPDATE_CHECK: "1", ...env },
    timeout: PATIENCE_MS,
    maxBuffer: Infinity,
  });
  if (!stdout.startsWith("{")) throw new Error(stdout);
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

function fromDebian(program, packages) {
  const path = which.sync(program, { nothrow: true });
  if (!path) throw new Error(`${program} was not found. On Debian: apt-get install ${packages}`);
  return path;
}

const ARM_DENO = { name: "@deno/linux-arm64-glibc", version: "2.9.10" };

/** V8 on an emulated 64-bit Arm. `cpu` is one of `qemu-aarch64 -cpu help`. */
export async function onArm(cpu, v8Flags, jobs) {
  const qemu = fromDebian("qemu-aarch64", "qemu-user libc6-arm64-cross libstdc++6-arm64-cross");
  const { name, version } = ARM_DENO;
  const folder = await cached(`deno-arm64-${version}`, (folder) =>
    // Forced, since it is for another CPU.
    run("npm", [
      ...["install", "--prefix", folder, `${name}@${version}`],
      ...["--force", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"],
    ]),
  );
  const emulator = [qemu, "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu"];
  const deno = [join(folder, "node_modules", name, "deno"), ...DENO_RUN, `--v8-flags=${v8Flags}`];
  return playIn([...emulator, ...deno, IN_SERVER], { jobs });
}

/** Safari's engine. */
export function inJavaScriptCore(flags, jobs) {
  const jsc = fromDebian("jsc", "libjavascriptcoregtk-4.0-bin");
  return playIn([jsc, ...flags, join(ROOT, "tests/engines/support/in-jsc.js"), "--"], { jobs });
}
