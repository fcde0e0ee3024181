// npm run build:native [-- --arch x64,arm64 | --emscripten]: the libraries for C and C++ programs,
// and the Node addon.
import { parseArgs } from "node:util";
import { ADDON_PACKAGE, addToPackage } from "./lib/addon-package.mjs";
import { buildTargets } from "./lib/cmake.mjs";
import { main, ToolError } from "./lib/process.mjs";

const LIBRARIES = ["flatrun", "flatrun_cpp"];

const { values: flags } = parseArgs({
  options: {
    arch: { type: "string", default: process.arch },
    emscripten: { type: "boolean", default: false },
  },
});

/** @param {string} folder */
const sayHowToInstall = (folder) =>
  console.error(`To install the libraries: cmake --install ${folder} --prefix FOLDER`);

await main(async () => {
  if (flags.emscripten) return sayHowToInstall(await buildTargets("wasm", LIBRARIES));
  for (const arch of flags.arch.split(",")) {
    if (arch !== process.arch && arch !== "arm64") {
      throw new ToolError(`--arch takes this machine's processor or arm64, not ${arch}`);
    }
    const preset = arch === process.arch ? "release" : "arm64";
    const folder = await buildTargets(preset, [...LIBRARIES, "addon"]);
    await addToPackage(folder, arch);
    sayHowToInstall(folder);
  }
  console.error(`The addon's package is in ${ADDON_PACKAGE}`);
});
