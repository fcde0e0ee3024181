// What flatrun does without the addon's package.
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../tools/lib/process.mjs";
import { affine } from "../js/support/models.mjs";
import { folder, inNewProcess, saved } from "../js/support/scripts.mjs";

const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const model = saved("affine.tflite", affine());
const installed = join(folder, "node_modules/flatrun/dist");
cpSync(join(ROOT, "dist"), installed, { recursive: true, filter: (it) => !it.endsWith("types") });

const outcomesOfLoads = () =>
  inNewProcess(
    async (_, entry, model) => {
      const { load } = await import(entry);
      return Promise.all(
        [{ backend: "native" }, { backend: "native", worker: true }, {}].map((options) =>
          load(model, options).then(
            (it) => it.backend,
            (error) => `${error.code}: ${error.message}`,
          ),
        ),
      );
    },
    [join(installed, "flatrun.node.mjs"), model],
  );

test("the error says what to install, and auto needs nothing", async () => {
  const error = expect.stringMatching(`^backend: .*npm install flatrun-native@${version}$`);
  expect(await outcomesOfLoads()).toEqual([error, error, "cpu"]);
});

test("an addon of another version is refused", async () => {
  mkdirSync(join(folder, "node_modules/flatrun-native"));
  saved("node_modules/flatrun-native/package.json", '{ "version": "0.0.1" }');
  const error = expect.stringMatching(`^backend: .*version 0.0.1, not ${version}`);
  expect(await outcomesOfLoads()).toEqual([error, error, "cpu"]);
});

test.each(["flatrun.min.js", "flatrun.mjs", "flatrun-worker.js", "flatrun.text.mjs"])(
  "a page's %s holds none of the addon's code",
  (name) => {
    const pattern = /flatrun-native|runner_start|totalmem/;
    expect(readFileSync(join(ROOT, "dist/flatrun.node.cjs"), "utf8")).toMatch(pattern);
    expect(readFileSync(join(ROOT, "dist", name), "utf8")).not.toMatch(pattern);
  },
);
