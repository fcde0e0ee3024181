// npm run docs:operators [-- --check]: writes docs/operators.md from the backends' own tables.
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { buildTargets } from "../lib/cmake.mjs";
import { main, ROOT, ToolError } from "../lib/process.mjs";

/**
 * @typedef {{ name: string, types: string }} Operand
 * @typedef {{ name: string, isCustom: boolean, isTuned: boolean, inputs: Operand[] }} Kernel
 */

const PAGE = join(ROOT, "docs/operators.md");

// Its kernel only says why it cannot run.
const REFUSED = "CONCAT_EMBEDDINGS";

/** Names for sets of types. A later one may stand for earlier ones. */
const GROUPS = {
  floats: ["float16", "bfloat16", "float32", "float64"],
  integers: ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"],
  complex: ["complex64", "complex128"],
  float8: ["float8_e4m3fn", "float8_e5m2"],
  packed: ["int4", "uint4", "int2"],
  unpacked: ["floats", "integers", "complex", "float8", "uint64", "bool"],
  values: ["unpacked", "packed", "string"],
  any: ["values", "resource", "variant"],
};

/** @type {Record<string, (kernel: Kernel) => boolean>} */
const SECTIONS = {
  Builtin: ({ name, isCustom }) => !isCustom && !name.startsWith("STABLEHLO_"),
  StableHLO: ({ name }) => name.startsWith("STABLEHLO_"),
  Custom: ({ name, isCustom }) => isCustom && !name.startsWith("Flex"),
  Flex: ({ name }) => name.startsWith("Flex"),
};

const INTRODUCTION = `# Operators

<!-- Written by \`npm run docs:operators\`. -->

Every operator here has a plain kernel, which is what the \`reference\` backend runs. The \`cpu\` and
\`webgpu\` columns mark those that also have a tuned kernel or a shader. Those take the common types
only; a node that they decline falls back to the next kernel, as \`model.placement\` shows.
A page [fetches a larger binary](hosting.md#the-packages-files) for an operator that is marked rare.
The [operator notes](operator-notes.md) have the edge cases, the refusals and the differences from LiteRT.

Integer types include their quantised forms. These words stand for sets of types:

| word | types |
| --- | --- |
${Object.entries(GROUPS)
  .map(([word, types]) => `| ${word} | ${types.join(", ")} |`)
  .join("\n")}
`;

/** @returns {Promise<Kernel[]>} */
async function listKernels() {
  const folder = await buildTargets("wasm", ["operator_list"], { FLATRUN_OMIT_OPS: "" });
  const lines = execFileSync(process.execPath, [join(folder, "operator_list.cjs")]).toString();
  const kernels = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return kernels.filter(({ name }) => name !== REFUSED);
}

const RARE = (await readFile(join(ROOT, "kernels/ops/rare_ops.txt"), "utf8"))
  .split("\n")
  .filter((line) => /^[^#]/.test(line))
  .map((pattern) => new RegExp(`^(${pattern})$`));

async function listShaders() {
  const entryPoints = [join(ROOT, "js/webgpu/ops/table.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  const table = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return new Set(Object.keys({ ...table.BUILTIN_OPS, ...table.CUSTOM_OPS }));
}

/** @param {string} list */
function abbreviate(list) {
  let types = list.split(", ");
  for (const [word, members] of Object.entries(GROUPS)) {
    if (!members.every((member) => types.includes(member))) continue;
    types = [word, ...types.filter((type) => !members.includes(type))];
  }
  return types.sort(new Intl.Collator("en", { numeric: true }).compare).join(", ");
}

/**
 * Neighbours of the same types share one list of them.
 * @param {Operand[]} inputs
 */
function describeInputs(inputs) {
  const parts = inputs.map(({ name, types }, i) =>
    types === inputs[i + 1]?.types ? `*${name}*,` : `*${name}*: ${abbreviate(types)};`,
  );
  return parts.join(" ").slice(0, -1);
}

/**
 * @param {Kernel[]} kernels
 * @param {Set<string>} shaders
 */
function tableOf(kernels, shaders) {
  const rows = kernels.map(({ name, inputs, isTuned }) => {
    const isRare = RARE.some((pattern) => pattern.test(name.replaceAll(".", "_DOT_")));
    const marks = [isTuned, shaders.has(name), isRare].map((has) => (has ? "yes" : ""));
    return `| ${[name, describeInputs(inputs), ...marks].join(" | ")} |\n`;
  });
  const header =
    "| operator | inputs and their types | cpu | webgpu | rare |\n| --- | --- | --- | --- | --- |\n";
  return header + rows.join("");
}

const { values: flags } = parseArgs({ options: { check: { type: "boolean", default: false } } });

await main(async () => {
  const [kernels, shaders] = [await listKernels(), await listShaders()];
  const sections = Object.entries(SECTIONS).map(
    ([title, holds]) => `\n## ${title}\n\n${tableOf(kernels.filter(holds), shaders)}`,
  );
  const page = INTRODUCTION + sections.join("");
  if (!flags.check) return writeFile(PAGE, page);
  if (page !== (await readFile(PAGE, "utf8"))) {
    throw new ToolError("docs/operators.md is out of date: run `npm run docs:operators`");
  }
});
