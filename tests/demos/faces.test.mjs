import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { samplePhoto } from "../../tools/setup/photo.mjs";
import { runScript, saved } from "../js/support/scripts.mjs";
import { FACE_WIDTH, NOSE } from "./support/sample.mjs";

const vips = await createRequire(import.meta.url)("wasm-vips")({ dynamicLibraries: [] });
afterAll(() => vips.shutdown());

const sampleBytes = readFileSync(await samplePhoto());
const sample = vips.Image.newFromBuffer(new Uint8Array(sampleBytes));

const start = (...args) => runScript("demos/faces/main.mjs", args);

function facesIn({ status, stdout, stderr }) {
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return [...stdout.matchAll(/^Face from \((\d+), (\d+)\) to \((\d+), (\d+)\)/gm)]
    .map((match) => match.slice(1).map(Number))
    .sort(([a], [b]) => a - b);
}

function expectFace([left, top, right, bottom], [x, y] = [0, 0]) {
  const offCentre = Math.hypot((left + right) / 2 - x - NOSE[0], (top + bottom) / 2 - y - NOSE[1]);
  expect(offCentre).toBeLessThan(FACE_WIDTH / 6);
  expect(Math.abs(right - left - FACE_WIDTH)).toBeLessThan(FACE_WIDTH / 4);
  expect(Math.abs(bottom - top - FACE_WIDTH)).toBeLessThan(FACE_WIDTH / 4);
}

function savedSideways() {
  const turned = sample.crop(0, 0, 512, 360).rot270().copy();
  turned.setInt("orientation", 6);
  return turned.writeToBuffer(".jpg");
}

test("finds the face in the sample, and names the score, backend and time", () => {
  const result = start();
  const faces = facesIn(result);
  expect(faces).toHaveLength(1);
  expectFace(faces[0]);
  expect(result.stdout).toMatch(/backend cpu, threads \d+, [\d.]+ ms a run/);
  expect(result.stdout).toMatch(/score 0\.[6-9]\d/);
});

test.each([
  ["a JPEG with EXIF rotation", savedSideways],
  ["a progressive JPEG", () => sample.writeToBuffer(".jpg[interlace]")],
  ["a grey JPEG", () => sample.colourspace("b-w").writeToBuffer(".jpg")],
  ["a PNG with a palette", () => sample.writeToBuffer(".png[palette]")],
  [
    "a 16-bit PNG with alpha",
    () => sample.bandjoin(255).colourspace("rgb16").writeToBuffer(".png"),
  ],
  ["a tall photo", () => sample.crop(0, 0, 320, 512).writeToBuffer(".png")],
])("finds the same face in %s", (_, save) => {
  const faces = facesIn(start(saved("my photo", save())));
  expect(faces).toHaveLength(1);
  expectFace(faces[0]);
});

test("finds two faces", () => {
  const half = sample.crop(0, 0, 320, 400);
  const faces = facesIn(
    start(saved("two.png", half.join(half, "horizontal").writeToBuffer(".png"))),
  );
  expect(faces).toHaveLength(2);
  expectFace(faces[0]);
  expectFace(faces[1], [320, 0]);
});

test("finds a distant face with the full-range model", () => {
  const distant = sample.embed(650, 250, 1200, 800, { extend: "white" });
  const result = start(saved("distant.jpg", distant.writeToBuffer(".jpg")));
  expect(result.stdout).toContain("full_range");
  expectFace(facesIn(result)[0], [650, 250]);
});

test("says so when there is no face", () => {
  const result = start(saved("shuttle.png", sample.crop(330, 0, 182, 300).writeToBuffer(".png")));
  expect(facesIn(result)).toEqual([]);
  expect(result.stdout).toContain("No face found");
});

test.each([
  ["a missing file", () => "missing.jpg", "no such file"],
  ["an empty file", () => saved("empty.jpg", ""), "not a JPEG, PNG or WebP picture"],
  ["a web page", () => saved("page.jpg", "<!doctype html>"), "not a JPEG, PNG or WebP picture"],
  ["half a file", () => saved("cut.png", sampleBytes.subarray(0, 200_000)), "cut short"],
])("refuses %s", (_, prepare, reason) => {
  const name = basename(prepare());
  const { status, stderr } = start(name);
  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`Could not read .*${name}": .*${reason}`));
});
