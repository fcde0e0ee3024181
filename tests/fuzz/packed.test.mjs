import { runScript } from "../js/support/scripts.mjs";

test("a short seeded pass of the fuzzer for metadata and bundles finds nothing", () => {
  const { status, stdout, stderr } = runScript("tests/fuzz/packed.mjs", ["--runs=500"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/^500 runs, no finding; [1-9]\d+ inputs added coverage/);
});
