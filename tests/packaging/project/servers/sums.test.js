const { load } = require("flatrun");
require("../sums.js");

test.each([{ threads: 2 }, { threads: 2, worker: true }])(
  "runs a model with %j",
  async (options) => {
    const outcome = await runSums(load, "sums.tflite", options);
    expect(outcome).toEqual({ backend: "cpu", threads: 2, right: 1, negated: -1 });
  },
);
