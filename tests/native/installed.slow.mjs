// Programs of other projects, built against what `cmake --install` leaves.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildTargets } from "../../tools/lib/cmake.mjs";
import { ROOT } from "../../tools/lib/process.mjs";
import { findToolchain } from "../../tools/setup/toolchain.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { unary } from "../js/support/models.mjs";
import { folder, saved } from "../js/support/scripts.mjs";

const BUILD_TIME_LIMIT_MS = 30 * 60_000;

const toolchain = await findToolchain();
const env = { ...toolchain.env, EM_BINARYEN_ROOT: join(ROOT, "node_modules/binaryen") };
const cmake = (...args) => execFileSync(toolchain.cmake, args, { env, encoding: "utf8" });
const read = (path) => readFileSync(join(ROOT, path), "utf8");

/** softmax([a + b, 2 * b, a - b]) */
const classifier = saved(
  "classifier.tflite",
  writeModel({
    tensors: {
      x: { shape: [1, 2] },
      weights: { shape: [3, 2], data: Float32Array.of(1, 1, 0, 2, 1, -1) },
      logits: { shape: [1, 3] },
      scores: { shape: [1, 3] },
    },
    nodes: [
      { op: "FULLY_CONNECTED", inputs: ["x", "weights"], outputs: ["logits"] },
      {
        op: "SOFTMAX",
        inputs: ["logits"],
        outputs: ["scores"],
        options: ["SoftmaxOptions", { beta: 1 }],
      },
    ],
    inputs: ["x"],
    outputs: ["scores"],
  }),
);

/** A project whose program prints what the manual's CheckNegator says of a model. */
function writeManualProject() {
  const example = /```cpp\n([^`]*)```/.exec(read("docs/delegates.md"))[1];
  const model = unary("NEG", { shape: [2] });
  saved(
    "manual.cc",
    `${example}
    #include <cstdio>
    int main() {
      const unsigned char file[] = {${model}};
      const auto x = flatrun::checker::OwnedTensor::Of<float>({2}, {1, -2});
      std::puts(CheckNegator(std::as_bytes(std::span(file)), {x}).c_str());
    }`,
  );
  saved(
    "CMakeLists.txt",
    `cmake_minimum_required(VERSION 3.25)
    project(manual LANGUAGES CXX)
    set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
    find_package(flatrun REQUIRED)
    add_executable(manual manual.cc)
    target_link_libraries(manual PRIVATE flatrun::cpp)`,
  );
  return folder;
}

describe.each([
  { preset: "release", variables: toolchain.nativeVariables, launcher: [], suffix: "" },
  {
    preset: "wasm",
    variables: {
      CMAKE_TOOLCHAIN_FILE: `${env.EMSCRIPTEN}/cmake/Modules/Platform/Emscripten.cmake`,
    },
    launcher: [process.execPath],
    suffix: ".cjs",
  },
])("the package of the $preset build", ({ preset, variables, launcher, suffix }) => {
  const prefix = join(folder, preset);

  /** Gives a function that runs the project's program. */
  function buildProject(source, name) {
    const tree = join(folder, `${preset}-${name}`);
    const definitions = Object.entries({
      ...variables,
      CMAKE_MAKE_PROGRAM: toolchain.variables.CMAKE_MAKE_PROGRAM,
      CMAKE_PREFIX_PATH: prefix,
      CMAKE_FIND_ROOT_PATH: prefix,
    }).map(([key, value]) => `-D${key}=${value}`);
    cmake("-S", source, "-B", tree, "-G", "Ninja", ...definitions);
    cmake("--build", tree);
    const [program, ...first] = [...launcher, join(tree, name + suffix)];
    return (...args) => spawnSync(program, [...first, ...args], { encoding: "utf8" });
  }

  let classify;
  beforeAll(async () => {
    cmake("--install", await buildTargets(preset, ["flatrun", "flatrun_cpp"]), "--prefix", prefix);
    classify = buildProject(join(ROOT, "demos/c"), "classify");
  }, BUILD_TIME_LIMIT_MS);

  test("the C demo classifies an input", () => {
    // The logits are [3, 4, -1], and 1 / (1 + e^-1 + e^-5) = 0.727.
    expect(classify(classifier, saved("input", Float32Array.of(1, 2)))).toMatchObject({
      status: 0,
      stdout: "class 1, score 0.727\n",
    });
  });

  test("the C demo says what is wrong with its files", () => {
    const short = saved("short", Float32Array.of(1));
    for (const [model, cause] of [
      [classifier, "exactly 8 bytes"],
      [short, "not a .tflite file"],
      [join(folder, "missing"), "No such file"],
    ]) {
      expect(classify(model, short)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining(cause),
      });
    }
  });

  if (preset !== "release") return;

  test("the shared library exports the headers' functions and nothing else", () => {
    const headers = ["", "_early", "_kernels"]
      .map((part) => read(`core/capi/c_api${part}.h`))
      .join("");
    const library = join(ROOT, "build/native/libflatrun.so");
    const symbols = execFileSync("nm", ["--dynamic", "--defined-only", "-j", library]);
    expect(String(symbols).trim().split("\n").sort()).toEqual(
      headers.match(/\b(TfLite|TFL_)\w+(?=\()/g).sort(),
    );
  });

  test("the manual's delegate builds against flatrun::cpp", () => {
    expect(buildProject(writeManualProject(), "manual")().stdout).toBe("it agrees\n");
  });
});
