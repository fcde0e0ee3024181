// Stands in for @tensorflow/tfjs-core where a script tag has loaded it.
module.exports = globalThis.tf;
