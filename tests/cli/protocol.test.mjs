import { gzipSync } from "node:zlib";
import { writeModel } from "../js/support/model-writer.mjs";
import { accumulator, affine, subtraction } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { askAffine, bytesOf, infer, send } from "./support/client.mjs";
import { startServer } from "./support/command.mjs";

/** dtype, datatype, values in JSON, and the same in binary. */
const TYPES = [
  ["bool", "BOOL", "[true,false]", Uint8Array.of(1, 0)],
  ["int8", "INT8", "[-128,127]", Int8Array.of(-128, 127)],
  ["int16", "INT16", "[-32768,1]", Int16Array.of(-32768, 1)],
  ["int32", "INT32", "[-2147483648,1]", Int32Array.of(-(2 ** 31), 1)],
  ["int64", "INT64", "[-9223372036854775807,1]", BigInt64Array.of(1n - 2n ** 63n, 1n)],
  ["uint8", "UINT8", "[255,0]", Uint8Array.of(255, 0)],
  ["uint16", "UINT16", "[65535,0]", Uint16Array.of(65535, 0)],
  ["uint32", "UINT32", "[4294967295,0]", Uint32Array.of(2 ** 32 - 1, 0)],
  ["uint64", "UINT64", "[18446744073709551615,0]", BigUint64Array.of(2n ** 64n - 1n, 0n)],
  ["int4", "INT8", "[-8,7]", Int8Array.of(-8, 7)],
  ["float16", "FP16", "[1.5,-2]", Uint16Array.of(0x3e00, 0xc000)],
  ["bfloat16", "BF16", "[1.5,-2]", Uint16Array.of(0x3fc0, 0xc000)],
  ["float32", "FP32", '[0.25,"-Infinity"]', Float32Array.of(0.25, -Infinity)],
  ["float64", "FP64", "[0.1,100000000000000000000]", Float64Array.of(0.1, 1e20)],
  ["complex64", "FP32", "[1,2,3,4]", Float32Array.of(1, 2, 3, 4)],
  ["string", "BYTES", '["é",""]', Uint8Array.of(2, 0, 0, 0, 0xc3, 0xa9, 0, 0, 0, 0)],
];
const dtypes = TYPES.map(([dtype]) => dtype);
const echo = writeModel({
  tensors: Object.fromEntries(dtypes.map((dtype) => [dtype, { dtype, shape: [2] }])),
  inputs: dtypes,
  outputs: dtypes,
});
const headOf = ([name, datatype]) => ({
  name,
  datatype,
  shape: name === "complex64" ? [2, 2] : [2],
});

const models = { affine: affine(), echo, total: accumulator(), "a b": subtraction("x", "x", "") };
const paths = Object.entries(models).map(([name, bytes]) => saved(`${name}.tflite`, bytes));
const { url } = await startServer(
  ...paths,
  "--workers",
  "1",
  "--max-body-bytes",
  "10000",
  "--independent-runs",
);
const get = (path) => send(`${url}${path}`);
const x = { name: "x", datatype: "FP32", shape: [1, 3], data: [1, 1, 2] };

test.each([
  ["/v2/health/live", { live: true }],
  ["/v2/health/ready", { live: true, ready: true }],
  ["/v2/", { name: "flatrun", version: expect.any(String), extensions: ["binary_tensor_data"] }],
  ["/v2/models/affine/ready", { name: "affine", ready: true }],
  ["/v2/models/a%20b/versions/1/ready", { name: "a b", ready: true }],
  [
    "/v2/models/affine",
    {
      name: "affine",
      versions: ["1"],
      platform: "tensorflow_lite",
      inputs: [{ name: "x", datatype: "FP32", shape: [-1, 3] }],
      outputs: [{ name: "y", datatype: "FP32", shape: [-1, 3] }],
    },
  ],
])("GET %s", async (path, expected) => {
  const { status, json } = await get(path);
  expect([status, json]).toEqual([200, expected]);
});

test("answers JSON, flat or nested, plain or compressed, and returns the id", async () => {
  const request = {
    id: "7",
    inputs: [
      {
        ...x,
        shape: [2, 3],
        data: [
          [1, 1, 2],
          [0, 0, 0],
        ],
      },
    ],
  };
  const zipped = {
    body: gzipSync(JSON.stringify(request)),
    headers: { "content-encoding": "gzip" },
  };
  for (const options of [{}, zipped]) {
    expect((await infer(url, "affine/versions/1", request, options)).json).toEqual({
      model_name: "affine",
      model_version: "1",
      id: "7",
      outputs: [{ name: "y", datatype: "FP32", shape: [2, 3], data: [11, 12, 16, 10, 10, 10] }],
    });
  }
});

test("every data type goes in as JSON and comes out in binary", async () => {
  const inputs = TYPES.map((type) =>
    JSON.stringify(headOf(type)).replace("}", `,"data":${type[2]}}`),
  );
  const request = `{"parameters":{"binary_data_output":true},"inputs":[${inputs}]}`;
  const { json, binary } = await infer(url, "echo", request);
  expect(json.outputs).toEqual(
    TYPES.map((type) => ({
      ...headOf(type),
      parameters: { binary_data_size: type[3].byteLength },
    })),
  );
  expect(binary).toEqual(Buffer.concat(TYPES.map((type) => bytesOf(type[3]))));
});

function echoInBinary(types, outputs) {
  const inputs = types.map((type) => ({
    ...headOf(type),
    parameters: { binary_data_size: type[3].byteLength },
  }));
  return infer(
    url,
    "echo",
    { inputs, outputs },
    { binary: Buffer.concat(types.map((type) => bytesOf(type[3]))) },
  );
}
const withStrings = (...bytes) => TYPES.with(-1, ["string", "BYTES", "", Uint8Array.from(bytes)]);

test("every data type goes in in binary, in any order, and comes out as JSON", async () => {
  const { text } = await echoInBinary(TYPES.toReversed());
  for (const type of TYPES)
    expect(text).toContain(JSON.stringify(headOf(type)).replace("}", `,"data":${type[2]}}`));
});

test("gives the outputs that are asked for, each in its own form", async () => {
  const outputs = [{ name: "uint8" }, { name: "int8", parameters: { binary_data: true } }];
  const { json, binary } = await echoInBinary(TYPES, outputs);
  expect(json.outputs).toMatchObject([{ name: "uint8", data: [255, 0] }, { name: "int8" }]);
  expect([...binary]).toEqual([128, 127]);
});

test("bytes that are not text travel in binary only, and must be whole", async () => {
  const bytes = [1, 0, 0, 0, 0xff, 0, 0, 0, 0];
  const inBinary = [{ name: "string", parameters: { binary_data: true } }];
  expect([...(await echoInBinary(withStrings(...bytes), inBinary)).binary]).toEqual(bytes);
  expect((await echoInBinary(withStrings(...bytes))).json.error).toMatch(/not UTF-8/);
  expect((await echoInBinary(withStrings(9, 0, 0, 0, 1))).json.error).toMatch(/ends in element 0/);
});

test("runs the only signature if the inputs have its names", async () => {
  const inputs = [{ name: "amount", datatype: "FP32", shape: [1], data: [2] }];
  const { json } = await infer(url, "total", { inputs });
  expect(json.outputs).toMatchObject([{ name: "total", data: [102] }]);
});

test("runs a signature, and keeps no state", async () => {
  expect((await get("/v2/models/total?signature=add")).json.inputs[0].name).toBe("amount");
  const inputs = [{ ...x, name: "amount", shape: [1], data: [5] }];
  for (let turn = 0; turn < 2; turn++) {
    const { json } = await infer(url, "total", { parameters: { signature: "add" }, inputs });
    expect(json.outputs).toMatchObject([{ name: "total", data: [105] }]);
  }
});

test("tells apart tensors whose names are shared or empty", async () => {
  const inputs = [
    ["x#1", 2],
    ["x#0", 7],
  ].map(([name, value]) => ({ ...x, name, shape: [1], data: [value] }));
  expect((await infer(url, "a%20b", { inputs })).json.outputs).toMatchObject([
    { name: "#0", data: [5] },
  ]);
});

const withInput = (changes) => ({ inputs: [{ ...x, ...changes }] });
const inBinary = (size) => withInput({ data: undefined, parameters: { binary_data_size: size } });

test.each(
  [
    ["", /not JSON/],
    ['{"inputs": [', /not JSON/],
    ["null", /Expected Object/],
    ...["[1,,2]", "[1,2,]", "[[1][2]]", "[1[2]]", "[1 2,3,4]", "[1,2,x]"].map((data) => [
      JSON.stringify(withInput({ data: 0 })).replace('"data":0', `"data":${data}`),
      /not JSON/,
    ]),
    [withInput({ data: [1, 2, 3, 4] }), /4 values where \[1,3\] has 3/],
    [withInput({ data: [1, {}, 3] }), /an object as element 1/],
    [withInput({ data: [[1], 2, 3] }), /rows of different lengths/],
    [withInput({ data: [[[[[[[[[[1]]]]]]]]]] }), /nested too deeply/],
    [`{"parameters":${"[".repeat(65)}`, /nested too deeply/],
    [{}, /inputs: it is missing/],
    [{ inputs: [] }, /"x" is missing/],
    [{ inputs: [x, x] }, /given twice/],
    [withInput({ name: "z" }), /no input "z"; the inputs are "x"/],
    [withInput({ datatype: "FP64" }), /is FP32, not "FP64"/],
    [withInput({ shape: [-1, 3] }), /inputs.0.shape.0/],
    [withInput({ shape: [3, 1] }), /the shape \[3,1\]/],
    [withInput({ shape: [2e9, 3] }), /3 values where/],
    [withInput({ data: [1, "2", 3] }), /element 1 is String/],
    [withInput({ data: [[1, 2], [3]] }), /rows of different lengths/],
    [withInput({ data: [[1], [2], [3]] }), /nested as \[3,1\]/],
    [withInput({ data: undefined }), /must be an array/],
    [inBinary(12), /adds up to 12, but 0 bytes/],
    [inBinary(11), /not a multiple of 4/, { binary: Buffer.alloc(11) }],
    [inBinary(12), /the body has/, { headers: { "inference-header-content-length": "9999" } }],
    [{ inputs: [x], outputs: [{ name: "z" }] }, /no output "z"/],
    [
      { inputs: [x], outputs: [{ name: "y", parameters: { classification: 3 } }] },
      /classification/,
    ],
    [{ inputs: [x], parameters: { signature: "constructor" } }, /no signature "constructor"/],
    ["{}", /cannot be read/, { headers: { "content-encoding": "gzip" } }],
  ].map(([request, cause, options = {}]) => [request, cause, options]),
)("400 for %j", async (request, cause, options) => {
  const { status, json } = await infer(url, "affine", request, options);
  expect([status, json]).toEqual([400, { error: expect.stringMatching(cause) }]);
  expect(await askAffine(url, 3)).toBe(true);
});

test("finds the data however the JSON is spelled, and only there", async () => {
  const request = `\ufeff { "id": "\\"data\\":[1]", "parameters": { "a": { "data": [{}] } }, "inputs" :
    [ { "d\\u0061ta" : [ [ 1e0 ,\t1.0,\r\n20000000000000000e-16 ] ], "shape": [1, 3], "name": "x", "datatype": "FP32" } ] }`;
  expect((await infer(url, "affine", request)).json).toMatchObject({
    id: '"data":[1]',
    outputs: [{ data: [11, 12, 16] }],
  });
});

test("415 for a compression that it does not undo", async () => {
  const { status, json } = await infer(
    url,
    "affine",
    {},
    { headers: { "content-encoding": "br" } },
  );
  expect([status, json.error]).toEqual([415, expect.stringMatching(/"br".*gzip/)]);
});

test("404 for an unknown model, version or path", async () => {
  const paths = [
    "/v2/models/__proto__",
    "/v2/models/z/ready",
    "/v2/models/affine/versions/2",
    "/v1",
  ];
  for (const { status, json } of await Promise.all([...paths.map(get), infer(url, "z", {})])) {
    expect([status, json.error]).toEqual([404, expect.stringMatching(/no (model|version|GET)/)]);
  }
});

test.each([
  ["declared, before it is sent", { body: "", headers: { "content-length": 1e9 }, agent: false }],
  ["chunked", { body: " ".repeat(10_001), headers: { "transfer-encoding": "chunked" } }],
  ["compressed", { body: gzipSync(" ".repeat(1e6)), headers: { "content-encoding": "gzip" } }],
])("413 for a body past the limit: %s", async (_, options) => {
  const { status, json } = await infer(url, "affine", {}, options);
  expect([status, json.error]).toEqual([413, "The body is over the limit of 10000 bytes"]);
});
