import { cp, writeFile } from "node:fs/promises";
import { checkPage, serve } from "./support/browsers.mjs";
import { ANSWER, MODES, ranOn } from "./support/outcomes.mjs";
import { execute, inProject, startServer, tool } from "./support/project.mjs";

const TWO_THREADS = { backend: "cpu", threads: 2 };

for (const app of ["app", "next"]) {
  for (const name of ["sums.tflite", "rare.tflite", "tiny.litertlm"])
    await cp(inProject(name), inProject(app, "public", name));
}

/** Tests every mode on the isolated page whose address `start` resolves to. */
function testPage(start, { hasOwnWorker = false } = {}) {
  const page = {};
  beforeAll(async () => void (page.url = await start()));
  test.each(MODES)("%s", async (_, options, outcome) => {
    expect(await checkPage("Chromium", page.url, options)).toEqual(outcome);
  });
  test("in Firefox", async () => {
    expect(await checkPage("Firefox", page.url, TWO_THREADS)).toEqual(ranOn(2));
  });
  test("flatrun/text, with worker: true", async () => {
    const options = { ...TWO_THREADS, worker: true };
    expect(await checkPage("Chromium", page.url, options, { talks: true })).toEqual(ANSWER);
  });
  if (hasOwnWorker) {
    test("in a worker of the app's own", async () => {
      const outcome = await checkPage("Chromium", page.url, TWO_THREADS, { inOwnWorker: true });
      expect(outcome).toEqual(ranOn(2));
    });
  }
  return page;
}

/** Serves a bundler's output with a page that loads its main.js. */
async function serveBundle(folder, kind) {
  await writeFile(
    inProject(folder, "index.html"),
    '<!doctype html><script src="main.js"></script>',
  );
  return serve(folder, kind);
}

// Before version 8, Vite's server moves a package's code away from its assets.
describe.each([
  ["Vite 8", tool("vite/bin/vite.js")],
  ["Vite 7", tool("vite7/bin/vite.js")],
])("%s", (_, vite) => {
  const startVite = (...args) => startServer("app", vite, "--host=127.0.0.1", ...args);

  describe("dev", () => {
    test("with no settings", async () => {
      expect(await checkPage("Chromium", await startVite(), TWO_THREADS)).toEqual(ranOn(1));
    });
    describe("isolated", () => {
      testPage(() => startVite("--config=isolated.config.mjs"), { hasOwnWorker: true });
    });
  });

  describe("build", () => {
    const build = async () => {
      // On a busy machine it also warns of its own speed.
      expect((await execute("app", vite, "build")).stderr).not.toMatch(/flatrun|externalized/);
      return serve("app/dist", "strict");
    };
    testPage(build, { hasOwnWorker: true });
  });
});

describe("webpack", () => {
  const build = async () => {
    const script = `require("webpack")({ mode: "production" }, (error, stats) =>
      console.log(error ?? stats.toString({ preset: "errors-warnings", performance: false })))`;
    const { stdout } = await execute("app", process.execPath, "--eval", script);
    // It finds any file over 244 KiB worth a warning.
    expect(stdout).not.toMatch(/ERROR|WARNING in (?!asset size limit|webpack performance)/);
    return serveBundle("app/dist", "strict");
  };
  testPage(build, { hasOwnWorker: true });
});

describe("esbuild", () => {
  const esbuild = (...args) =>
    execute(".", tool(".bin/esbuild"), "--bundle", "--log-level=warning", ...args);

  testPage(async () => {
    expect((await esbuild("app/src/inline.js", "--outfile=inline/main.js")).stderr).toBe("");
    return serveBundle("inline", "isolated");
  });

  test("the plain entry says to import flatrun/inline", async () => {
    await esbuild("app/src/index.js", "--outfile=assetless/main.js");
    const url = await serveBundle("assetless", "plain");
    await expect(checkPage("Chromium", url, {})).rejects.toThrow('import "flatrun/inline"');
  });

  test.each([
    ["import.mjs", "esm", ranOn(2)],
    ["require.cjs", "cjs", ranOn(2)],
    ["talk.mjs", "esm", ANSWER],
  ])("a server's %s becomes one file that runs", async (script, format, outcome) => {
    const output = `one-file/${script}`;
    await esbuild(
      `servers/${script}`,
      "--platform=node",
      `--format=${format}`,
      `--outfile=${output}`,
    );
    const { stdout } = await execute(".", process.execPath, output, JSON.stringify(TWO_THREADS));
    expect(JSON.parse(stdout)).toEqual(outcome);
  });
});

describe("Next.js", () => {
  const page = testPage(async () => {
    await execute("next", tool(".bin/next"), "build");
    return startServer("next", tool(".bin/next"), "start", "--hostname=127.0.0.1", "--port=0");
  });

  test("renders the page that imports it on the server", async () => {
    expect(await (await fetch(page.url)).text()).toContain("<p>load is a function</p>");
  });

  test("runs a model in a route handler", async () => {
    expect(await (await fetch(`${page.url}/sums`)).json()).toEqual(ranOn(2));
  });
});
