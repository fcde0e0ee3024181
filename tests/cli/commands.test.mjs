import { readFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { constantSsd } from "../js/support/detectors.mjs";
import { colourClassifier, colourModel } from "../js/support/labelled.mjs";
import { appendZip, zip } from "../js/support/zips.mjs";
import {
  accumulator,
  affine,
  endlessIfTrue,
  identity,
  subtraction,
  unary,
} from "../js/support/models.mjs";
import { folder, saved } from "../js/support/scripts.mjs";
import { bytesOf } from "./support/client.mjs";
import { flatrun, flatrunJson } from "./support/command.mjs";
import { json, npy } from "./support/files.mjs";

const colours = saved("colours.tflite", colourClassifier());
const line = saved("affine.tflite", affine());
const alien = saved("alien.tflite", unary("Alien", { shape: [1] }));
const green = saved(
  "green.png",
  await sharp({ create: { width: 1, height: 1, channels: 3, background: "#0f3" } })
    .png()
    .toBuffer(),
);
const x = json("[1, 1, 2]");

describe("inspect", () => {
  test("describes a model", async () => {
    const { stdout } = await flatrun("inspect", colours);
    for (const part of [
      /in +image +float32\[1,4,4,3\] +mean 127.5, std 127.5/,
      /Signature classify\n.*photo.*\n.*colours +float32\[1,3\] +3 labels/,
      /name +Colours/,
      /labels.txt +0.015 KB/,
      /MEAN +1/,
      /arena/,
    ]) {
      expect(stdout).toMatch(part);
    }
  });

  test("says what flatrun cannot run", async () => {
    expect(await flatrunJson(["inspect", alien, "--strict"], 4)).toMatchObject({
      unsupported: [expect.stringContaining("Alien")],
      problem: expect.stringContaining("Alien"),
    });
  });

  test("lists a bundle's models", async () => {
    const bundle = saved("two.task", zip({ "a.tflite": affine(), "b.tflite": accumulator() }));
    expect((await flatrunJson(["inspect", bundle])).entries).toEqual(["a.tflite", "b.tflite"]);
  });
});

describe("run", () => {
  test("prints the labels of a picture", async () => {
    const { stdout } = await flatrun("run", colours, green, "--top", "2");
    expect(stdout).toMatch(
      /^scores +float32\[1,3\]\n +1.0000 +green +\(1\)\n +-0.6000 +blue +\(2\)\n$/,
    );
  });

  test("takes labels from a file, and a signature", async () => {
    const labels = saved("labels.txt", "\uFEFFrot\r\ngrün\r\nblau\r\n");
    const flags = ["--labels", labels, "--signature", "classify", "--range", "0,1", "--top", "1"];
    const { outputs } = await flatrunJson(["run", colours, `photo=${green}`, ...flags]);
    expect(outputs).toMatchObject([
      { name: "colours", top: [{ index: 1, score: 1, label: "grün" }] },
    ]);
  });

  test("prints a detector's objects, and its arrays with --json", async () => {
    const ssd = saved("ssd.tflite", constantSsd());
    const labels = saved("animals.txt", "cat\ndog\nbird\n");
    const create = { width: 200, height: 100, channels: 3, background: "#fff" };
    const photo = saved("wide.png", await sharp({ create }).png().toBuffer());
    const args = ["run", ssd, photo, "--labels", labels];
    expect((await flatrun(...args, "--threshold", "0.2")).stdout.split("\n")).toEqual([
      "2 objects, in the picture's pixels",
      "  0.7500  bird  (2)  left 50  top 0   right 200  bottom 50",
      "  0.2500  cat   (0)  left 0   top 50  right 100  bottom 100",
      "",
    ]);
    expect((await flatrunJson(args)).outputs.map(({ shape }) => shape.length)).toEqual([
      3, 2, 2, 1,
    ]);
  });

  test("writes .npy", async () => {
    await flatrun("run", line, x, "--output", "out/y.npy");
    const file = readFileSync(join(folder, "out/y.npy"));
    const start = 10 + file.readUInt16LE(8);
    expect(file.toString("latin1", 0, start)).toMatch(/^\x93NUMPY.*'<f4'.*False.*\(1, ?3\)/s);
    expect(file.subarray(start)).toEqual(bytesOf(Float32Array.of(11, 12, 16)));
  });
});

test("bench gives percentiles and the slowest nodes", async () => {
  const { loadMs, firstRunMs, runs, runMs, slowestNodes } = await flatrunJson([
    "bench",
    line,
    "--runs",
    "50",
    "--backend",
    "reference",
  ]);
  expect([loadMs > 0, firstRunMs > 0, runs]).toEqual([true, true, 50]);
  const times = ["min", "p50", "p90", "p99", "max"].map((name) => runMs[name]);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(slowestNodes.map(({ op }) => op).sort()).toEqual(["ADD", "MUL"]);
  expect(slowestNodes[0].ms).toBeGreaterThanOrEqual(slowestNodes[1].ms);
});

describe("compare", () => {
  test("two backends", async () => {
    expect(await flatrunJson(["compare", line, x])).toEqual({
      agrees: true,
      outputs: [{ name: "y", maxAbs: 0, maxRel: 0 }],
    });
  });

  test("a saved output", async () => {
    const expected = npy("<f8", "(3,)", Float64Array.of(11, 12, 20));
    expect(await flatrunJson(["compare", line, x, "--expected", expected], 1)).toEqual({
      agrees: false,
      outputs: [{ name: "y", maxAbs: 4, maxRel: 0.2 }],
      firstDeparture: { subgraph: 0, node: 1, op: "ADD" },
    });
  });

  test("a folder with every node's results", async () => {
    await flatrun("run", line, x, "--intermediates", "--output", "trace");
    expect((await flatrun("compare", line, x, "--expected", "trace")).status).toBe(0);
    const { status, stdout } = await flatrun(
      "compare",
      line,
      json("[1, 1, 3]"),
      "--expected",
      "trace",
    );
    expect([status, stdout]).toEqual([1, expect.stringContaining("first at node 0 (MUL)")]);
  });
});

test("a model's text cannot drive the terminal", async () => {
  const text = "a\x1b[2J\x9b\x07\u202eb";
  const named = saved("named.tflite", subtraction(text, "b", text));
  const labelled = saved(
    "labelled.tflite",
    appendZip(colourModel(), zip({ "labels.txt": `r\n${text}\nb` })),
  );
  const commands = [
    ["inspect", named],
    ["inspect", named, "--json"],
    ["run", labelled, green],
    ["run", named, x, x, x],
  ];
  for (const { stdout, stderr } of await Promise.all(commands.map((args) => flatrun(...args)))) {
    expect(stdout + stderr).toContain("\\u202eb");
    expect(stdout + stderr).toMatch(/^[ -~\n]+$/);
  }
});

test.each([
  [0, ["run", "--help"], /^$/],
  [2, ["run", line, "--top", "0"], /whole number from 1/],
  [2, ["run", saved("bare.tflite", unary("ABS", { shape: [1, 4, 4, 3] })), green], /give --range/],
  [2, ["run", saved("both.task", zip({ "a.tflite": affine(), "b.tflite": affine() }))], /--entry/],
  [
    5,
    ["run", saved("open.tflite", identity({ shape: [-1] })), "--dynamic-size", "99999999"],
    /the most/,
  ],
  [3, ["run", line, "missing.npy"], /missing.npy.*ENOENT/],
  [4, ["run", x], /Could not load/],
  [
    5,
    ["run", saved("loop.tflite", endlessIfTrue()), json("true"), "--timeout-ms", "10"],
    /more than 10 ms/,
  ],
])("exits with %i", async (status, args, cause) => {
  expect(await flatrun(...args)).toMatchObject({ status, stderr: expect.stringMatching(cause) });
});

test("with --json a failure is JSON too", async () => {
  expect(await flatrunJson(["run", alien], 4)).toMatchObject({ error: { code: "unsupported" } });
});
