import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findChromium } from "../../tools/lib/browser.mjs";
import { affine } from "../js/support/models.mjs";
import { inNewProcess, runScript, saved } from "../js/support/scripts.mjs";

// Chromium brings a Vulkan driver that needs no GPU. Debian's command is a script, far from it.
const DRIVER = "vk_swiftshader_icd.json";
const folder = [dirname(realpathSync(findChromium())), "/usr/lib/chromium"].find((it) =>
  existsSync(join(it, DRIVER)),
);
const VULKAN = {
  LD_LIBRARY_PATH: folder,
  VK_ICD_FILENAMES: join(folder, DRIVER),
  XDG_RUNTIME_DIR: tmpdir(),
};

test.each(["flatrun", "flatrun/inline"])(
  "%s runs in Node on a device of the package webgpu",
  async (entry) => {
    const result = await inNewProcess(
      async (_, entry, path) => {
        const [{ load }, { create }] = await Promise.all([import(entry), import("webgpu")]);
        // Its devices stop working once it is collected.
        globalThis.gpu = create([]);
        const device = await (await globalThis.gpu.requestAdapter()).requestDevice();
        const model = await load(path, { backend: "webgpu", threads: 1, webgpu: { device } });
        const [y] = await model.run(await model.run([[1, 1, 2]], { outputs: "gpu" }));
        const backends = model.placement.map(({ backend }) => backend);
        model.dispose();
        device.destroy();
        return { backends, y: [...y.data] };
      },
      [entry, saved("affine.tflite", affine())],
      [],
      VULKAN,
    );
    expect(result).toEqual({ backends: ["webgpu", "webgpu"], y: [21, 34, 58] });
  },
);

test("the command runs on WebGPU, and exits", () => {
  const files = [saved("affine.tflite", affine()), saved("x.json", "[1, 1, 2]")];
  const args = ["run", ...files, "--backend", "webgpu", "--json"];
  const { status, stdout } = runScript("dist/flatrun-cli.cjs", args, VULKAN);
  expect([status, JSON.parse(stdout).outputs[0].data]).toEqual([0, [11, 12, 16]]);
});
