import { colourClassifier } from "../js/support/labelled.mjs";
import { zip } from "../js/support/zips.mjs";
import { affine, endlessIfTrue, unary } from "../js/support/models.mjs";
import { ON_PERSON, ON_WALL } from "./support/sample.mjs";
import { coloursAt, figureOf, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos(["--enable-unsafe-webgpu"]);

/** Drops files, given as bytes by name, on the page. */
async function drop(page, files) {
  const entries = Object.entries(files).map(([name, bytes]) => [name, [...bytes]]);
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of entries) {
      const type = name.endsWith(".svg") ? "image/svg+xml" : "";
      transfer.items.add(new File([Uint8Array.from(bytes)], name, { type }));
    }
    return transfer;
  }, entries);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

/** Waits for the trial to end, and gives its error, or "". */
async function outcome(page) {
  await page
    .getByRole("status")
    .getByText(/Done|Failed/)
    .waitFor();
  return page.textContent("#error");
}

const GREEN = Buffer.from(
  '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><rect width="8" height="8" fill="lime"/></svg>',
);

test("opens on a sample, with its mask, time chart, agreement and description", async () => {
  const page = await openDemo("/", PHONE);
  expect(await outcome(page)).toBe("");
  const [[person], [wall]] = await coloursAt(page.locator("#result canvas"), [ON_PERSON, ON_WALL]);
  expect(person).toBeGreaterThan(200);
  expect(wall).toBeLessThan(50);
  expect(await figureOf(page, "One run").textContent()).toMatch(/^[\d.]+ ms$/);
  expect(await page.locator(".bars > *").count()).toBeGreaterThan(10);
  expect(await page.textContent("#timeline table")).toContain("CONV_2D");
  expect(await page.textContent("#agreement")).toContain("CPU and Reference agree at every node");
  expect(await page.textContent("#tensors")).toContain("float32 [1, 256, 256, 3]");
  expect(await page.textContent("#operators")).toContain("Convolution2DTransposeBias × 1");
  expect(await scrollsSideways(page)).toBe(false);
});

test("labels a dropped picture with a dropped model, on each backend", async () => {
  const page = await openDemo("/");
  await drop(page, { "colours.tflite": colourClassifier(), "lawn.svg": GREEN });
  for (const backend of ["CPU", "WebGPU", "Reference"]) {
    await page.locator("label", { hasText: backend }).click();
    expect(await outcome(page)).toBe("");
    expect(await figureOf(page, "Backend").textContent()).toBe(backend);
    // (255 - 127.5) / 127.5
    expect(await page.locator(".score").first().textContent()).toBe("green1.000");
  }
});

test("offers each model of a bundle, and feeds random data to one that takes no picture", async () => {
  const page = await openDemo("/");
  const bundle = zip({ "colours.tflite": colourClassifier(), "affine.tflite": affine() });
  await drop(page, { "both.task": bundle });
  await page.selectOption("#entry", "affine.tflite");
  expect(await outcome(page)).toBe("");
  expect(await page.isVisible("#no-picture")).toBe(true);
  // x * [1, 2, 3] + 10, where x is from 0 to 1.
  expect(await page.textContent("#result code")).toMatch(
    /^1[01][.\d]*, 1[0-2][.\d]*, 1[0-3][.\d]*$/,
  );
});

test("names what is wrong with a file, shows its text as text, and goes on", async () => {
  const page = await openDemo("/", PHONE);
  const markup = `<img src=x onerror=alert()>${"w".repeat(80)}`;
  await drop(page, { "odd.tflite": unary("Unheard", { name: markup, shape: [1] }) });
  expect(await outcome(page)).toMatch(/odd\.tflite.*Unheard/);
  expect(await page.textContent("#operators")).toBe("Unheard × 1, not supported");
  expect(await page.textContent("#tensors")).toContain(markup);
  expect(await scrollsSideways(page)).toBe(false);

  await drop(page, { "page.tflite": Buffer.from("<!doctype html><title>Not found</title>") });
  expect(await outcome(page)).toMatch(/page\.tflite.*HTML/);
  await drop(page, { "wide.tflite": unary("NEG", { shape: [2 ** 24 + 1] }) });
  expect(await outcome(page)).toMatch(/more than 16777216 random values/);
  await drop(page, { "colours.tflite": colourClassifier(), "empty.svg": [] });
  expect(await outcome(page)).toMatch(/picture/);
  await drop(page, { "lawn.svg": GREEN });
  expect(await outcome(page)).toBe("");
});

test("a model that never ends gives way to the next", async () => {
  const page = await openDemo("/");
  await page.evaluate(() => void (Math.random = () => 0));
  await drop(page, { "endless.tflite": endlessIfTrue() });
  await page.getByText("Running…").waitFor();
  await drop(page, { "affine.tflite": affine() });
  expect(await outcome(page)).toBe("");
  expect(await page.textContent("#result code")).toBe("10, 10, 10");
});
