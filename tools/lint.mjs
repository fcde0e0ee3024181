// npm run lint [-- --fix] [FILE_OR_FOLDER...]: formatters, linters and the type checker.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import which from "which";
import { clangTidy } from "./lib/clang-tidy.mjs";
import { main, outputOf, ROOT, run, runPackage, ToolError, userPath } from "./lib/process.mjs";
import { condaEnvironment } from "./setup/conda.mjs";

// Formatting changes between major versions.
const LLVM = 22;
const RUFF = "0.16.9";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { fix: { type: "boolean", default: false } },
});

/** @param {string} name */
function llvmTool(name) {
  const path = [`${name}-${LLVM}`, name]
    .map((it) => which.sync(it, { nothrow: true }))
    .find((it) => it && outputOf(it, ["--version"])?.includes(`version ${LLVM}.`));
  if (!path) throw new ToolError(`Install ${name} ${LLVM}: on Debian, ${name}-${LLVM}`);
  return path;
}

/** @param {string[]} args */
async function ruff(args) {
  const otherwise = "lint only folders that have no Python";
  const folder = await condaEnvironment(`ruff-${RUFF}`, ["--no-deps", `ruff=${RUFF}`], otherwise);
  await run(join(folder, "bin/ruff"), args);
}

/** @type {{ name: string, pattern: RegExp, check(files: string[]): Promise<void> }[]} */
const CHECKS = [
  {
    name: "clang-format",
    pattern: /\.(cc?|h)$/,
    check: (files) =>
      run(llvmTool("clang-format"), [flags.fix ? "-i" : "--dry-run", "--Werror", ...files]),
  },
  {
    name: "prettier",
    pattern: /\.([cm]?[jt]s|json|html|css)$/,
    check: (files) =>
      runPackage("prettier", [flags.fix ? "--write" : "--check", "--log-level=warn", ...files]),
  },
  {
    name: "eslint",
    pattern: /\.[cm]?[jt]s$/,
    check: (files) =>
      runPackage("eslint", [...(flags.fix ? ["--fix"] : []), "--max-warnings=0", ...files]),
  },
  {
    name: "ruff check",
    pattern: /\.py$/,
    check: (files) => ruff(["check", "--quiet", ...(flags.fix ? ["--fix"] : []), ...files]),
  },
  {
    name: "ruff format",
    pattern: /\.py$/,
    check: (files) => ruff(["format", "--quiet", ...(flags.fix ? [] : ["--diff"]), ...files]),
  },
  {
    name: "dependency-cruiser",
    pattern: /^js\//,
    check: () => runPackage("depcruise", ["js"]),
  },
  {
    name: "tsc on the library",
    pattern: /^js\//,
    check: () => runPackage("tsc", ["--project", "tsconfig.json", "--strict", "--noEmit"]),
  },
  {
    name: "tsc on the scripts",
    pattern: /^(tools|bench|demos)\/.*\.m?js$/,
    check: () => runPackage("tsc", ["--project", "tsconfig.scripts.json"]),
  },
  {
    // A header is checked through the files that include it.
    name: "clang-tidy",
    pattern: /\.cc?$/,
    check: (files) => clangTidy(llvmTool("clang-tidy"), files),
  },
];

/** The files under the given paths that git tracks or would track. */
function listFiles() {
  const paths = positionals.map(userPath);
  const query = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...paths];
  const listed = outputOf("git", query)?.split("\0") ?? [];
  const files = listed.filter((file) => file && existsSync(join(ROOT, file)));
  if (files.length === 0) throw new ToolError(`git lists no file in ${paths.join(" ") || ROOT}`);
  return files;
}

await main(async () => {
  const files = listFiles();
  for (const { name, pattern, check } of CHECKS) {
    const matching = files.filter((file) => pattern.test(file));
    if (matching.length === 0) continue;
    console.error(`Running ${name}`);
    // A failure is reported, and the other checks still run.
    await main(() => check(matching));
  }
});
