// npm run build [-- --dev [--relaxed]] [--omit OP,OP]: the wasm binaries, then all of dist/.
import { parseArgs } from "node:util";
import { buildTargets } from "./lib/cmake.mjs";
import { main, run } from "./lib/process.mjs";

const { values: flags } = parseArgs({
  options: {
    dev: { type: "boolean", default: false },
    relaxed: { type: "boolean", default: false },
    omit: { type: "string", default: "" },
  },
});

const RELEASED = ["simd", "relaxed", "simd-common", "relaxed-common"];
const variants = flags.dev ? [flags.relaxed ? "relaxed" : "simd"] : RELEASED;
const targets = ["helper_modules", ...variants.map((variant) => `binary_${variant}`)];

await main(async () => {
  console.error(`Building the wasm binaries${flags.dev ? ", with a quick link" : ""}`);
  await buildTargets("wasm", targets, {
    FLATRUN_QUICK_LINK: flags.dev ? "ON" : "OFF",
    FLATRUN_OMIT_OPS: flags.omit.replaceAll(",", ";"),
  });
  await run(process.execPath, [
    "tools/bundle.mjs",
    ...(flags.dev ? ["--no-types"] : []),
    ...variants,
  ]);
});
