// The tests are ES modules that import the built package, so nothing is transformed.
/** @type {import("jest").Config} */
export default {
  roots: ["tests"],
  testMatch: ["**/*.test.mjs"],
  transform: {},
  testTimeout: 60_000,
};
