import base from "../../jest.config.mjs";

/** @type {import("jest").Config} */
export default {
  ...base,
  roots: ["."],
  modulePathIgnorePatterns: ["<rootDir>/project/"],
  globalSetup: "./support/install.mjs",
  globalTeardown: "./support/uninstall.mjs",
  testTimeout: 300_000,
};
