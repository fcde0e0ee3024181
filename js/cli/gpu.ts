// Node has no WebGPU. The package `webgpu` has a native binary, so it is the user's to install.
import { wrapError } from "../errors.js";

let isStarted = false;

export async function startWebGpu(): Promise<void> {
  try {
    const { create } = await import("webgpu");
    Object.assign((globalThis.navigator ??= {} as Navigator), { gpu: create([]) });
    isStarted = true;
  } catch (error) {
    throw wrapError("backend", "The webgpu backend needs `npm install webgpu`", error);
  }
}

/** Its threads would keep the process alive. */
export function exitIfWebGpuIsStarted(): void {
  if (isStarted) process.stdout.write("", () => process.exit());
}
