// A page of Chromium that has WebGPU on its software adapter, for the length of a test file.
import { join } from "node:path";
import { WEBGPU_FLAGS, withBrowser } from "../../../tools/lib/browser.mjs";
import { ROOT } from "../../../tools/lib/process.mjs";

const FOLDERS = { "/dist": join(ROOT, "dist"), "/support": join(ROOT, "tests/webgpu/support") };

const session = await new Promise((resolve, reject) => {
  const finished = new Promise((finish) => afterAll(() => (finish(), closed)));
  const closed = withBrowser(FOLDERS, (opened) => (resolve(opened), finished), WEBGPU_FLAGS).catch(
    reject,
  );
});

export const { requested } = session;

/** JSON has no bytes, NaN, infinity or -0. */
function pack(_, value) {
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString("base64") };
  if (Object.is(value, -0)) return { number: "-0" };
  return typeof value === "number" && !Number.isFinite(value) ? { number: String(value) } : value;
}

/**
 * Gives a function that runs `body(tools, ...args)` in a new page. `tools` are flatrun's exports and
 * those of in-page.mjs. A `graph` among the arguments arrives with its `bytes`.
 */
export async function newPage() {
  const page = await session.newPage();
  await page.addScriptTag({ url: "/dist/flatrun.min.js" });
  return (body, ...args) =>
    page.evaluate(`import("/support/in-page.mjs").then((tools) =>
      (${body})({ ...flatrun, ...tools }, ...tools.unpack(${JSON.stringify(JSON.stringify(args, pack))})))`);
}

export const inPage = await newPage();

/** Every node runs on the GPU, and no output differs from the plain kernels' by more than `tolerance`. */
export async function expectAgreement(model, tolerance = 1e-5, webgpu = {}, run = inPage) {
  const { onCpu, errors, usedCpu, dispatches } = await run(
    ({ agreement }, ...args) => agreement(...args),
    model,
    webgpu,
  );
  expect({ onCpu, usedCpu }).toEqual({ onCpu: [], usedCpu: false });
  expect(errors.length).toBeGreaterThan(0);
  for (const error of errors) expect(error).toBeLessThanOrEqual(tolerance);
  return { errors, dispatches };
}
