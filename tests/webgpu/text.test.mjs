// A language model whose cache is on the GPU.
import { bundle } from "../text/support/bundles.mjs";
import { decoder, expectedAnswer } from "../text/support/graphs.mjs";
import { inPage } from "./support/page.mjs";

test("with auto, a talk goes on after its device is lost", async () => {
  // With less work, `auto` would not take the GPU.
  const file = bundle({ graph: decoder({ prefills: [], ballast: 320 }) });
  const seen = await inPage(async ({ passForHardware }, file) => {
    passForHardware();
    const { loadLanguageModel } = await import("/dist/flatrun.text.mjs");
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const model = await loadLanguageModel(file, { threads: 1, webgpu: { device } });
    const tokens = [];
    for await (const { token } of model.generate(Int32Array.of(7), { maxTokens: 5 })) {
      if (tokens.push(token) === 2) device.destroy();
    }
    return [model.backend, ...tokens];
  }, file);
  expect(seen).toEqual(["webgpu", ...expectedAnswer([7], 5)]);
});
