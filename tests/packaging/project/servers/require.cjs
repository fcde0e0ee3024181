const { load } = require("flatrun");
require("../sums.js");

runSums(load, "sums.tflite", JSON.parse(process.argv[2])).then((outcome) =>
  console.log(JSON.stringify(outcome)),
);
