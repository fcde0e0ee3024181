import { inspect } from "flatrun";
import { expectAffineWorks, expectError, open } from "./support/expectations.mjs";
import { colourClassifier } from "./support/labelled.mjs";
import { appendZip, asZip64, concat, restate, zip } from "./support/zips.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { accumulator, affine } from "./support/models.mjs";
import { saved } from "./support/scripts.mjs";

const [plain, colours] = [affine(), colourClassifier()];
const assets = { "geometry.binarypb": "x".repeat(50_000), "__MACOSX/._affine.tflite": "fork" };
const single = zip({ ...assets, "affine.tflite": plain });
const several = zip({ "colours.tflite": colours, "inner.task": single, ...assets });

describe("load", () => {
  test.each([
    ["bytes", single],
    ["a path", saved("single.task", single)],
    ["a stream", new Blob([single]).stream()],
    ["a padded bundle", appendZip(new Uint8Array(2), single)],
    ["a bundle in ZIP64", asZip64(single)],
    ["a bundle in ZIP64 after other bytes", concat("#!launcher\n", asZip64(single))],
    ["a bundle with a comment", concat(single.with(-2, 5), "hello")],
    ["a compressed bundle", zip({ "folder/affine.tflite": plain }, 9)],
  ])("takes the only model of %s, and keeps nothing else", async (_, source) => {
    const model = await open(source);
    await expectAffineWorks(model);
    expect(model.memory.file).toBe((await open(plain)).memory.file);
  });

  test("takes the entry that is asked for, with its own labels", async () => {
    const model = await open(several, { entry: "colours.tflite" });
    expect(model.outputs[0].labels).toEqual(["red", "green", "blue"]);
    await expectAffineWorks(await open(several, { entry: "inner.task/affine.tflite" }));
  });

  test("reads a name in UTF-8 that the zip does not mark as such", async () => {
    const unmarked = restate(zip({ "modèle.tflite": plain }), { flags: 0 });
    await expectAffineWorks(await open(unmarked, { entry: "modèle.tflite" }));
  });

  const choices = /one of "colours.tflite", "inner.task\/affine.tflite"$/;
  const flipped = single.with(Buffer.from(single).indexOf("offset"), 0);

  test.each([
    ["no entry among several", several, undefined, "invalid_input", choices],
    ["an unknown entry", several, "constructor", "invalid_input", choices],
    ["an entry that is no model", several, "geometry.binarypb", "invalid_input", choices],
    ["an entry that is no string", several, 1, "invalid_input", /must be a string/],
    ["an entry of a plain model", plain, "a", "invalid_input", /not a bundle/],
    ["a zip of other files", zip(assets), undefined, "invalid_model", /no \.tflite model/],
    ["a cut bundle", single.slice(0, 9000), undefined, "invalid_model", /bundle is cut short/],
    [
      "a gap",
      concat(single.slice(0, 99), single.slice(-300)),
      undefined,
      "invalid_model",
      /damaged/,
    ],
    ["a changed byte", flipped, undefined, "invalid_model", /damaged.*CRC32/],
    ["bzip2", restate(single, { method: 12 }), undefined, "invalid_model", /compression method 12/],
  ])("refuses %s", (_, file, entry, code, message) =>
    expectError(open(file, { entry }), code, message),
  );
});

describe("inspect", () => {
  test("gives a model's tensors and signatures, and counts every subgraph's nodes", async () => {
    const end = { dtype: "float32", shape: [1] };
    expect(await inspect(accumulator())).toEqual({
      entries: [],
      inputs: [{ name: "x", index: 0, ...end }],
      outputs: [{ name: "after", index: 3, ...end }],
      signatures: {
        add: {
          inputs: [{ name: "amount", index: 0, ...end }],
          outputs: [{ name: "total", index: 3, ...end }],
        },
      },
      operators: { CALL_ONCE: 1, VAR_HANDLE: 2, READ_VARIABLE: 1, ADD: 1, ASSIGN_VARIABLE: 2 },
      unsupported: [],
      metadata: undefined,
    });
  });

  test("describes a model that load refuses", async () => {
    const ops = ["__proto__", "RELU", "constructor", "__proto__"];
    const file = writeModel({
      tensors: Object.fromEntries([0, 1, 2, 3, 4].map((i) => [`t${i}`, { shape: [1] }])),
      nodes: ops.map((op, i) => ({ op, inputs: [`t${i}`], outputs: [`t${i + 1}`] })),
      inputs: ["t0"],
      outputs: ["t4"],
    });
    await expectError(open(file), "unsupported", /__proto__, constructor/);
    const { operators, unsupported } = await inspect(file);
    expect(Object.entries(operators).join(" ")).toBe("__proto__,2 RELU,1 constructor,1");
    expect(unsupported).toEqual(["__proto__", "constructor"]);
  });

  test("lists a bundle's models, and describes the one that is asked for", async () => {
    const entries = ["colours.tflite", "inner.task/affine.tflite"];
    expect(await inspect(several)).toMatchObject({ entries, inputs: [], metadata: undefined });
    expect(await inspect(new Response(several), { entry: entries[0] })).toMatchObject({
      entries,
      outputs: [{ labels: ["red", "green", "blue"] }],
      operators: { MEAN: 1 },
      metadata: { name: "Colours" },
    });
  });

  test("fails as load does", async () => {
    await expectError(
      inspect(saved("page.tflite", "<html>")),
      "invalid_model",
      /page\.tflite.*HTML/,
    );
    await expectError(inspect("missing.tflite"), "fetch", /missing\.tflite/);
    await expectError(inspect(several, { entry: "a" }), "invalid_input", /no model "a"/);
    await expectError(inspect(plain, { signal: AbortSignal.abort() }), "aborted", /Aborted/);
  });
});
