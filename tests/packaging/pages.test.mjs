// With no bundler: the installed files, served as they are.
import { checkPage, serve } from "./support/browsers.mjs";
import { MODES, ranOn } from "./support/outcomes.mjs";

const origins = {};
for (const kind of ["plain", "isolated", "strict", "cdn"]) origins[kind] = await serve(".", kind);

const TWO_THREADS = { backend: "cpu", threads: 2 };

describe.each(["Chromium", "Firefox"])("%s", (browser) => {
  const check = (kind, ...args) => checkPage(browser, `${origins[kind]}/pages/`, ...args);
  const modes = MODES.filter(([, { backend }]) => backend === "cpu" || browser === "Chromium");

  describe.each(["a script tag", "an ES module"])("%s", (way) => {
    describe.each(modes)("%s", (_, options, outcome) => {
      test.each([
        ["isolated", "its own origin"],
        ["isolated", "a CDN"],
        ["strict", "its own origin"],
      ])("on a page that is %s, from %s", async (kind, host) => {
        const origin = host === "a CDN" ? origins.cdn : "";
        expect(await check(kind, way, options, origin)).toEqual(outcome);
      });

      test.each(["its own origin", "a CDN"])(
        "on a page that is not isolated, from %s",
        async (host) => {
          const origin = host === "a CDN" ? origins.cdn : "";
          expect(await check("plain", way, options, origin)).toEqual({ ...outcome, threads: 1 });
        },
      );
    });
  });

  describe.each(["a classic worker", "a module worker"])("%s", (way) => {
    test.each(modes)("%s", async (_, options, outcome) => {
      expect(await check("strict", way, options)).toEqual(outcome);
    });

    test("of a page that is not isolated", async () => {
      expect(await check("plain", way, TWO_THREADS)).toEqual(ranOn(1));
    });
  });

  describe.each(["a classic service worker", "a module service worker"])("%s", (way) => {
    test.each(["plain", "strict"])("of a %s page runs on one thread of the CPU", async (kind) => {
      expect(await check(kind, way, { threads: 2 })).toEqual(ranOn(1));
    });
  });

  test("three threaded models load at once", async () => {
    const outcomes = await check("isolated", "three models at once", { backend: "cpu" });
    expect(outcomes).toEqual([ranOn(2), ranOn(3), ranOn(4)]);
  });
});
