// Each model gives back its input, so `run` shows what a file became.
import { join } from "node:path";
import sharp from "sharp";
import { ROOT } from "../../tools/lib/process.mjs";
import { compile, writeModel } from "../js/support/model-writer.mjs";
import { saved } from "../js/support/scripts.mjs";
import { zip } from "../js/support/zips.mjs";
import { flatrun, flatrunJson } from "./support/command.mjs";
import { json, npy, wav } from "./support/files.mjs";

const quantization = { scale: [0.5], zero_point: [1] };
const TENSORS = {
  grid: { shape: [-1, 2, 3] },
  ids: { dtype: "int32", shape: [2] },
  big: { dtype: "int64", shape: [1] },
  steps: { dtype: "int8", shape: [2], fields: { quantization } },
  words: { dtype: "string", shape: [-1] },
  clip: { shape: [1, 4] },
  sound: { shape: [-1] },
};
const names = Object.keys(TENSORS);
const audio = { content: { properties_type: "Audio", properties: { sample_rate: 16_000 } } };
const metadata = compile(
  { subgraphs: [{ inputs: names.map((name) => (name === "sound" ? audio : {})) }] },
  join(ROOT, "tests/js/support/metadata.fbs"),
  "tflitemeta",
);
const graph = { tensors: TENSORS, inputs: names, outputs: names };
const echo = saved("echo.tflite", writeModel(graph, {}, metadata));
const argsFor = (files) => names.map((name) => `${name}=${files[name] ?? "random"}`);

async function echoed(files, ...flags) {
  const { outputs } = await flatrunJson([
    "run",
    echo,
    ...argsFor(files),
    "--threads",
    "1",
    ...flags,
  ]);
  return Object.fromEntries(outputs.map(({ name, shape, data }) => [name, { shape, data }]));
}

const grid = { shape: [1, 2, 3], data: [1, 2, 3, 4, 5, 6] };

test("reads .npy in Fortran order, as float64 and int64, and with no batch", async () => {
  const files = {
    grid: npy("<f8", "(2, 3)", Float64Array.of(1, 4, 2, 5, 3, 6), true),
    ids: npy("<i8", "(2,)", BigInt64Array.of(7n, -8n)),
    steps: npy("<f4", "(2,)", Float32Array.of(1.5, -1000)),
    clip: npy("<f2", "(1, 4)", Uint16Array.of(0x3c00, 0xc000, 0, 0x7c00)),
  };
  expect(await echoed(files, "--values", "real")).toMatchObject({
    grid,
    ids: { data: [7, -8] },
    steps: { data: [4, -128] },
    clip: { data: [1, -2, 0, "Infinity"] },
  });
});

test("reads JSON with a BOM and Python's NaN: nested, flat, or with a shape", async () => {
  const files = {
    grid: json("\uFEFF[[[1, 2, 3],\r\n [4, 5, 6]]]\r\n"),
    steps: json('{ "data": [3, 4], "shape": [2] }'),
    words: json('["é", "\\" NaN"]'),
    clip: json("[1, 2, NaN, -Infinity]"),
  };
  expect(await echoed(files)).toMatchObject({
    grid,
    steps: { data: [3, 4] },
    words: { data: ["é", '" NaN'] },
    clip: { shape: [1, 4], data: [1, 2, "NaN", "-Infinity"] },
  });
});

test("one JSON file may name several inputs, and keeps all 64 bits", async () => {
  const record = json('{ "big": [9007199254740993], "grid": [1, 2, 3, 4, 5, 6] }');
  const { stdout } = await flatrun("run", echo, record, ...names.slice(2).map(() => "random"));
  expect(stdout).toMatch(/grid {2}float32\[1,2,3\]\n {2}1 2 3 4 5 6\n.*\n {2}9007199254740993\n/s);
});

test("1.0 is a float only for the input that it is written for, and --values settles it", async () => {
  const others = names.filter((name) => !["steps", "clip"].includes(name)).map(() => "random");
  const record = json(
    '{ "steps": [1, 2], "clip": { "data": [1.0, 2e0, 3, 4], "shape": [1.0, 4] } }',
  );
  const { outputs } = await flatrunJson(["run", echo, record, ...others]);
  expect(Object.fromEntries(outputs.map(({ name, data }) => [name, data]))).toMatchObject({
    steps: [1, 2],
    clip: [1, 2, 3, 4],
  });
  const steps = json("[1.0, 2.0]");
  expect((await echoed({ steps }, "--values", "real")).steps.data).toEqual([3, 5]);
  expect((await echoed({ steps }, "--values", "stored")).steps.data).toEqual([1, 2]);
});

test("compare --expected does not take 1.0 for a stored integer either", async () => {
  const tensors = { x: TENSORS.steps };
  const model = saved("steps.tflite", writeModel({ tensors, inputs: ["x"], outputs: ["x"] }));
  const expected = saved("expected.json", "[1.0, 2.0]");
  const { status, stderr } = await flatrun(
    "compare",
    model,
    json("[1, 2]"),
    "--expected",
    expected,
  );
  expect([status, stderr]).toEqual([2, expect.stringContaining("--values real")]);
});

test("a picture takes --background, and --mean and --std after --range", async () => {
  const tensors = { x: { shape: [1, 1, 1, 3] } };
  const model = saved("pixel.tflite", writeModel({ tensors, inputs: ["x"], outputs: ["x"] }));
  const create = { width: 2, height: 2, channels: 4, background: "#0000" };
  const blank = saved("blank.webp", await sharp({ create }).webp().toBuffer());
  const args = ["run", model, blank, "--background", "255,0,51", "--mean", "0.5", "--std", "0.25"];
  expect((await flatrun(...args)).stderr).toContain("give --range 0,1 with --mean and --std");
  const { outputs } = await flatrunJson([...args, "--range", "0,1"]);
  expect(outputs[0].data).toEqual([2, -2, expect.closeTo(-1.2, 5)]);
});

test("averages a stereo WAV, pads it, reads floats, and ignores cues", async () => {
  const files = {
    clip: wav(Int16Array.of(16384, 0, -32768, -32768, 8192, -8192), { channels: 2 }),
    sound: wav(Float32Array.of(0.5, -0.25), { cues: 2 ** 32 - 1 }),
  };
  expect(await echoed(files)).toMatchObject({
    clip: { data: [0.25, -1, 0, 0] },
    sound: { data: [0.5, -0.25] },
  });
});

test("expands µ-law and A-law", async () => {
  const files = {
    clip: wav(Uint8Array.of(0x80, 0, 0xff, 0xfe), { encoding: 7 }),
    sound: wav(Uint8Array.of(0xaa, 0x55), { encoding: 6 }),
  };
  const { clip, sound } = await echoed(files);
  expect([...clip.data, ...sound.data].map((sample) => sample * 32768)).toEqual([
    32124, -32124, 0, 8, 32256, -8,
  ]);
});

test("resamples a WAV to the metadata's rate, and filters out what the new rate cannot hold", async () => {
  const tone = (hertz, rate, i) => 0.4 * Math.sin((2 * Math.PI * hertz * i) / rate);
  const samples = Float32Array.from(
    { length: 4800 },
    (_, i) => tone(200, 48_000, i) + tone(15_000, 48_000, i),
  );
  const { sound } = await echoed({ sound: wav(samples, { rate: 48_000 }) });
  expect(sound.shape).toEqual([1600]);
  const errors = sound.data.map((sample, i) => Math.abs(sample - tone(200, 16_000, i)));
  expect(Math.max(...errors.slice(50, -50))).toBeLessThan(0.03);
});

test("--log-mel gives a spectrogram, and is advised where a waveform does not fit", async () => {
  const tensors = { mel: { shape: [1, 80, 2] } };
  const model = saved("mel.tflite", writeModel({ tensors, inputs: ["mel"], outputs: ["mel"] }));
  const args = ["run", model, wav(new Int16Array(6))];
  expect((await flatrun(...args)).stderr).toContain("give --log-mel");
  // Silence is (log10(1e-10) + 4) / 4.
  expect((await flatrunJson([...args, "--log-mel"])).outputs[0].data).toEqual(
    Array(160).fill(-1.5),
  );
});

test("does not guess the rate that damaged metadata would have said", async () => {
  const path = saved("damaged.tflite", writeModel(graph, {}, metadata.slice(0, 40)));
  const args = ["run", path, ...argsFor({ sound: wav(new Int16Array(6)) })];
  expect((await flatrun(...args)).stderr).toContain("damaged: give --sample-rate");
  expect((await flatrun(...args, "--sample-rate", "16000")).status).toBe(0);
});

test("random inputs follow the seed", async () => {
  const [first, again, other] = await Promise.all(
    ["1", "1", "2"].map((seed) => echoed({}, "--seed", seed)),
  );
  expect(again).toEqual(first);
  expect(other.grid).not.toEqual(first.grid);
});

test.each([
  [
    "another layout",
    "grid",
    npy("<f4", "(1, 3, 2)", new Float32Array(6)),
    /the shape \[1,3,2\].*--resize any/,
  ],
  ["raw pixels", "grid", npy("|u1", "(2, 3)", new Uint8Array(6)), /raw pixels.*--values real/],
  ["a cut .npy", "grid", npy("<f4", "(2, 3)", new Float32Array(5)), /says \[2,3\], but it has 5/],
  ["floats for a quantised input", "steps", json("[0.5, 1]"), /--values real.*--values stored/],
  ["whole floats for a quantised input", "steps", json("[[1.0, 2]]"), /--values real/],
  ["exponents for a quantised input", "steps", json("[1, 2E1]"), /--values real/],
  [
    "a saved float output",
    "steps",
    json('{ "dtype": "float32", "data": [1, 2] }'),
    /--values real/,
  ],
  ["a .npy of whole floats", "steps", npy("<f4", "(2,)", Float32Array.of(1, 2)), /--values real/],
  [
    "a Git LFS pointer",
    "grid",
    saved("a.png", "version https://git-lfs.github.com/spec/v1"),
    /LFS/,
  ],
  ["an .npz", "grid", saved("a.npz", zip({ "x.npy": "" })), /but a NumPy .npz/],
  ["a fraction for an integer", "ids", json("[0.5, 1]"), /element 0 is 0.5/],
  ["ragged JSON", "grid", json("[[1, 2, 3], [4]]"), /rows of different lengths/],
  ["an unknown format", "grid", saved("a.csv", "1;2;3"), /not a JPEG, PNG, WebP, WAV or .npy file/],
  ["sound for what is no waveform", "grid", wav(new Int16Array(6)), /waveform/],
  ["a .npy of empty strings", "words", npy("<U0", "(1,)", Uint32Array.of(1)), /type is "<U0"/],
  ["a WAV of 16-bit floats", "sound", wav(new Int16Array(6), { encoding: 3 }), /have 16 bits/],
  ["a WAV at 1 Hz", "sound", wav(new Int16Array(6), { rate: 1 }), /its rate is 1 Hz/],
])("refuses %s", async (_, name, file, cause) => {
  const { status, stdout, stderr } = await flatrun("run", echo, `${name}=${file}`);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(cause);
  expect(stderr).toContain(file);
});
