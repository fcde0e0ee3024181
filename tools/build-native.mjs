// npm run build:native [-- --emscripten]: the libraries for C and C++ programs.
import { parseArgs } from "node:util";
import { buildTargets } from "./lib/cmake.mjs";
import { main } from "./lib/process.mjs";

const { values: flags } = parseArgs({
  options: { emscripten: { type: "boolean", default: false } },
});

await main(async () => {
  const preset = flags.emscripten ? "wasm" : "release";
  const folder = await buildTargets(preset, ["flatrun", "flatrun_cpp"]);
  console.error(`To install the libraries: cmake --install ${folder} --prefix FOLDER`);
});
