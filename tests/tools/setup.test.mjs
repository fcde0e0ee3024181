import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { jest } from "@jest/globals";
import { folder, runScript } from "../js/support/scripts.mjs";

describe("the cache", () => {
  let cached;
  beforeAll(async () => {
    jest.spyOn(console, "error").mockImplementation(() => {});
    jest.replaceProperty(process, "env", { ...process.env, FLATRUN_CACHE: folder });
    ({ cached } = await import("../../tools/setup/cache.mjs"));
  });

  test("is filled once when two set-ups run at the same time", async () => {
    const fill = jest.fn(async (path) => {
      await setTimeout(100);
      mkdirSync(path);
    });
    const paths = await Promise.all([cached("shared", fill), cached("shared", fill)]);
    expect(paths).toEqual([join(folder, "shared"), join(folder, "shared")]);
    expect(fill).toHaveBeenCalledTimes(1);
  });

  test("starts again after a set-up that failed half way", async () => {
    const failing = cached("broken", async (path) => {
      mkdirSync(path);
      writeFileSync(join(path, "partial"), "");
      throw new Error("connection lost");
    });
    await expect(failing).rejects.toThrow("connection lost");
    expect(readdirSync(await cached("broken", async (path) => mkdirSync(path)))).toEqual([]);
  });
});

test("a build with no toolchain and no conda says what to install", () => {
  const { status, stderr } = runScript("tools/build.mjs", [], { PATH: "", FLATRUN_CACHE: folder });
  expect(status).toBe(1);
  expect(stderr).toMatch(/install micromamba, mamba or conda\. Or put Emscripten .* on PATH/);
});

test("a missing Chromium is named, with how to get one", () => {
  const { status, stderr } = runScript("tools/check-size.mjs", [], { CHROMIUM: "/no/chromium" });
  expect(status).toBe(1);
  expect(stderr).toMatch(/looked for \/no\/chromium.*apt-get install chromium/);
});
