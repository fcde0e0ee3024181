import { runScript } from "../js/support/scripts.mjs";

test.each(["packed", "text"])("a short seeded pass of the fuzzer on %s finds nothing", (target) => {
  const { status, stdout, stderr } = runScript("tests/fuzz/packed.mjs", [
    "--runs=500",
    `--target=${target}`,
  ]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/^500 runs, no finding; [1-9]\d+ inputs added coverage/);
});
