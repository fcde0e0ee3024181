// The tests are ES modules that import the built package, so nothing is transformed.
/** @type {import("jest").Config} */
export default {
  roots: ["tests"],
  testMatch: ["**/*.test.mjs"],
  // It has a configuration of its own.
  modulePathIgnorePatterns: ["<rootDir>/tests/packaging/"],
  transform: {},
  testTimeout: 60_000,
};
