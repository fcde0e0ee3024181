// The playground's controls.
import { readFileSync } from "node:fs";
import { dump, parse } from "npyjs";
import wavefile from "wavefile";
import { colourClassifier } from "../js/support/labelled.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { affine, endlessIfTrue, identity, subtraction, unary } from "../js/support/models.mjs";
import { zip } from "../js/support/zips.mjs";
import { askedIds, bundle } from "../text/support/bundles.mjs";
import { reciting } from "../text/support/graphs.mjs";
import { bytesOf, END } from "../text/support/tokenizer.mjs";
import { drop, outcome, picture, previewsOf, succeed, typeIn } from "./support/playground.mjs";
import { figureOf, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos(["--enable-unsafe-webgpu"]);

const npy = (values, shape) => new Uint8Array(dump(Float32Array.from(values), shape));
const choose = (page, caption, label) => page.getByLabel(caption).selectOption({ label });

test("labels a chosen picture with a chosen model, on each backend", async () => {
  const page = await openDemo("/");
  const file = (name, mimeType, content) => ({ name, mimeType, buffer: Buffer.from(content) });
  await page.getByLabel("choose a model").setInputFiles(file("a.tflite", "", colourClassifier()));
  const lawn = file("lawn.svg", "image/svg+xml", picture("lime"));
  await page.getByLabel("choose a file").setInputFiles(lawn);
  for (const backend of ["CPU", "WebGPU", "Reference"]) {
    await succeed(page, page.locator(".choices label", { hasText: backend }).click());
    expect(await figureOf(page, "Backend").textContent()).toBe(backend);
    // (255 - 127.5) / 127.5
    expect(await page.locator(".score").first().textContent()).toBe("green1.000");
  }

  await succeed(page, drop(page, { "french.txt": "\uFEFFrouge\r\nvert\r\nbleu\r\n" }));
  expect(await page.locator(".score").first().textContent()).toBe("vert1.000");
  await succeed(page, page.getByRole("button", { name: "Remove" }).click());
  expect(await page.locator(".score").first().textContent()).toBe("green1.000");
});

test("fits, scales and sizes a picture as told", async () => {
  const page = await openDemo("/");
  const model = identity({ shape: [1, 16, 16, 3] });
  await succeed(page, drop(page, { "same.tflite": model, "sign.svg": picture("lime", "red") }));
  const firstPixel = async () => (await previewsOf(page))[0].split(", ", 3).join();
  expect(await firstPixel()).toBe("1,0,0");
  await succeed(page, choose(page, "Fit", "Pad"));
  expect(await firstPixel()).toBe("0,0,0");
  await succeed(page, choose(page, "Pixel range", "ImageNet"));
  // (0 - mean) / std
  expect(await firstPixel()).toBe("-2.12,-2.04,-1.8");
  await succeed(page, typeIn(page.getByLabel("Shape"), "1 x 20 x 40 x 3"));
  expect(await page.textContent("#outputs small")).toBe("float32 [1, 20, 40, 3]");
  await typeIn(page.getByLabel("Shape"), "large");
  expect(await outcome(page)).toMatch(/shape of "x" must be whole numbers/);
});

test("offers each model of a bundle and each signature, and says when the input is random", async () => {
  const page = await openDemo("/");
  const graph = (op, key) => ({
    tensors: { x: { shape: [2] }, y: { shape: [2] } },
    nodes: [{ op, inputs: ["x"], outputs: ["y"] }],
    inputs: ["x"],
    outputs: ["y"],
    signature: { key, inputs: { x: "x" }, outputs: { y: "y" } },
  });
  const two = writeModel([graph("NEG", "negate"), graph("SQUARE", "square")]);
  const both = zip({ "colours.tflite": colourClassifier(), "two.tflite": two });
  await succeed(page, drop(page, { "both.task": both }));
  await succeed(page, choose(page, "Model in the bundle", "two.tflite"));
  expect(await page.textContent("#result")).toContain("The input is random");

  await succeed(page, choose(page, "Signature", "square"));
  await choose(page, "Values", "Typed values");
  await succeed(page, typeIn(page.getByLabel("One for all"), "[3, -4]"));
  expect(await previewsOf(page)).toEqual(["9, 16"]);
  expect(await page.textContent("#result")).not.toContain("random");
  await typeIn(page.getByLabel("One for all"), "1 2 3");
  expect(await outcome(page)).toMatch(/takes 2 values, or one for all, but has 3/);
  await succeed(page, choose(page, "Values", "Zeros"));
  expect(await previewsOf(page)).toEqual(["0, 0"]);

  await succeed(page, drop(page, { "byte.tflite": identity({ dtype: "uint8", shape: [1] }) }));
  await choose(page, "Values", "Typed values");
  await typeIn(page.getByLabel("One for all"), "256");
  expect(await outcome(page)).toBe('"x" is uint8, which cannot hold 256.');
});

test("feeds .npy files by name, and shows and saves an output whole", async () => {
  const page = await openDemo("/", PHONE);
  const counts = Array.from({ length: 2500 }, (_, i) => i);
  const files = { "b.npy": npy([0.5], [1]), "a.npy": npy(counts, [2500]) };
  await succeed(page, drop(page, { ...files, "minus.tflite": subtraction() }));
  await page.click("#outputs summary");
  await page.getByLabel("Page").fill("3");
  expect(await page.textContent("#outputs pre")).toMatch(/^\[2000\] +1999\.5 [^]* 2498\.5$/);
  expect(await page.textContent(".values p")).toBe("From -0.5 to 2499, with a mean of 1249.");
  expect(await scrollsSideways(page)).toBe(false);

  const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Save as")]);
  expect(download.suggestedFilename()).toBe("difference.npy");
  const { data } = parse(new Uint8Array(readFileSync(await download.path())).buffer);
  expect([...data]).toEqual(counts.map((it) => it - 0.5));
});

test("gives a sound to a model that takes one, at the chosen rate", async () => {
  const page = await openDemo("/");
  // One second of 44.1 kHz stereo, at 0.5 on the left and 0 on the right.
  const wav = new wavefile.WaveFile();
  wav.fromScratch(2, 44_100, "16", [Array(44_100).fill(2 ** 14), Array(44_100).fill(0)]);
  const mean = writeModel({
    tensors: {
      wave: { shape: [1, 16_000] },
      axis: { dtype: "int32", shape: [1], data: Int32Array.of(1) },
      level: { shape: [1] },
    },
    nodes: [{ op: "MEAN", inputs: ["wave", "axis"], outputs: ["level"] }],
    inputs: ["wave"],
    outputs: ["level"],
  });
  await succeed(page, drop(page, { "mean.tflite": mean }));
  expect(await page.textContent("#result")).toContain("Drop a sound");
  await succeed(page, drop(page, { "hum.wav": wav.toBuffer() }));
  expect(await page.textContent("#name")).toBe("mean.tflite");
  expect(await previewsOf(page)).toEqual(["0.25"]);
  // At half the rate, the second half of the input is padding.
  await succeed(page, typeIn(page.getByLabel("Sample rate"), "8000"));
  expect(await previewsOf(page)).toEqual(["0.125"]);
  expect(await page.textContent("#result")).toContain("hears the first 2 s of hum.wav");

  await succeed(page, drop(page, { "mel.tflite": identity({ shape: [1, 80, 400] }) }));
  expect(await page.textContent("#result")).toContain("hears the first 4 s of hum.wav");
  await succeed(page, drop(page, { "affine.tflite": affine() }));
  expect(await page.textContent("#sound")).toContain("Not given to this model");
});

test("has a language model answer a prompt, or runs one of its signatures", async () => {
  const page = await openDemo("/", PHONE);
  // What it says depends on the position, so a longer prompt skips the start.
  const graph = reciting([...bytesOf("<i>Air"), END], askedIds("Why is the sky blue?").length);
  await succeed(page, drop(page, { "sky.litertlm": bundle({ graph }) }));
  expect(await page.textContent(".answer")).toBe("<i>Air");
  expect(await page.textContent("#result")).toContain("6 tokens.");

  await page.getByLabel("Prompt").fill("Why is the sky so blue?");
  await succeed(page, page.getByRole("button", { name: "Generate" }).click());
  expect(await page.textContent(".answer")).toBe("Air");
  expect(await scrollsSideways(page)).toBe(false);

  await succeed(page, choose(page, "Signature", "decode"));
  const names = (panel) => page.locator(`${panel} summary span`).allTextContents();
  expect((await names("#feeds")).sort()).toEqual(["input_pos", "mask", "tokens"]);
  expect(await names("#outputs")).toEqual(["logits"]);
});

test("names what is wrong with a file, shows its text as text, and keeps the model", async () => {
  const page = await openDemo("/", PHONE);
  const markup = `<img src=x onerror=alert()>${"w".repeat(80)}`;
  await drop(page, { "odd.tflite": unary("Unheard", { name: markup, shape: [1] }) });
  expect(await outcome(page)).toMatch(/odd\.tflite.*Unheard/);
  expect(await page.textContent("#operators")).toBe("Unheard × 1, not supported");
  expect(await page.textContent("#tensors")).toContain(markup);
  expect(await scrollsSideways(page)).toBe(false);
  await drop(page, { "wide.tflite": unary("NEG", { shape: [2 ** 26 + 1] }) });
  expect(await outcome(page)).toMatch(/67108865 values.*67108864/);

  await drop(page, { "colours.tflite": colourClassifier(), "lawn.svg": picture("lime") });
  await drop(page, {
    "page.tflite": "<!doctype html><title>Not found</title>",
    "empty.svg": "",
    "empty.txt": "\n",
    "noise.wav": "RIFF",
    "planar.npy": npy(Array(48).fill(0), [1, 3, 4, 4]),
  });
  expect((await outcome(page)).split("\n")).toEqual([
    expect.stringMatching(/page\.tflite.*HTML/),
    expect.stringMatching(/empty\.svg.*cannot read that picture/),
    expect.stringMatching(/empty\.txt.*no labels/),
    expect.stringMatching(/noise\.wav.*decode/),
    expect.stringMatching(/planar\.npy.*\[1, 3, 4, 4\].*\[1, 4, 4, 3\]/),
  ]);
  expect(await page.locator(".score").first().textContent()).toBe("green1.000");
});

test("a model that never ends gives way to the next", async () => {
  const page = await openDemo("/");
  await drop(page, { "endless.tflite": endlessIfTrue(true) });
  await page.getByText("Running…").waitFor();
  await succeed(page, drop(page, { "colours.tflite": colourClassifier() }));
  expect(await page.locator(".score").count()).toBe(3);
});

test("after Back, the controls say what the result is of", async () => {
  const page = await openDemo("/");
  await choose(page, "take a sample", "Face detection");
  await page.locator(".choices label", { hasText: "Reference" }).click();
  await page.goto("about:blank");
  await succeed(page, page.goBack());
  expect(await page.textContent("#name")).toBe(await page.inputValue("#sample"));
  const backend = await page.textContent(".choices label:has(:checked)");
  expect(await figureOf(page, "Backend").textContent()).toBe(backend.replace("Auto", "CPU"));
});
