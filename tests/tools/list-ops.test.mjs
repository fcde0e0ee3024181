import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../tools/lib/process.mjs";
import { findToolchain } from "../../tools/setup/toolchain.mjs";
import { folder, saved } from "../js/support/scripts.mjs";

const { cmake } = await findToolchain();

const source = saved(
  "kernels.cc",
  `// FLATRUN_OP(COMMENTED, Kernel{});
FLATRUN_OP(SUB, Binary{kLoops<kSub>});
FLATRUN_OP(
    ADD, Binary{[](int a, int b) { return a + b; }});
FLATRUN_CUSTOM_OP(MaxUnpooling2D, Unpool{});
`,
);

const rare = saved("rare.txt", "# A comment\nMax.*\n");
const SUB = 'FLATRUN_LISTED_OP(SUB, "SUB", COMMON)\n';

function listOps(omit) {
  const script = join(ROOT, "tools/cmake/list_ops.cmake");
  const args = [
    `-DSOURCES=${source}`,
    `-DOMIT=${omit}`,
    `-DRARE=${rare}`,
    "-DOUTPUT=list.inc",
    "-P",
    script,
  ];
  const { status, stderr } = spawnSync(cmake, args, { cwd: folder, encoding: "utf8" });
  return status === 0 ? readFileSync(join(folder, "list.inc"), "utf8") : stderr;
}

test("lists the registered operators in order, and marks the rare ones", () => {
  expect(listOps("")).toBe(
    'FLATRUN_LISTED_CUSTOM_OP(MaxUnpooling2D, "MaxUnpooling2D", RARE)\n' +
      'FLATRUN_LISTED_OP(ADD, "ADD", COMMON)\n' +
      SUB,
  );
});

test("leaves out the operators that it is told to", () => {
  expect(listOps("ADD;MaxUnpooling2D")).toBe(SUB);
});

test("refuses to leave out an operator that does not exist", () => {
  expect(listOps("SUB;ADDD")).toMatch(/no kernel registers:\s+ADDD\s/);
});
