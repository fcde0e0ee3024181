// Plays a file of jobs in JavaScriptCore's shell, and prints the results.
/* global arguments, readFile */

// The shell is only the engine. These stand in for what a page has, as far as a load uses it.
Object.assign(globalThis, {
  TextDecoder: class {
    decode = (bytes) => decodeURIComponent(escape(String.fromCharCode(...bytes)));
  },
  TextEncoder: class {
    encode = (text) => Uint8Array.from(unescape(encodeURIComponent(text)), (it) => it.charCodeAt());
  },
  AbortController: class {
    signal = { addEventListener() {}, throwIfAborted() {} };
    abort() {}
  },
  setTimeout: () => 0,
  clearTimeout() {},
});
performance.timeOrigin = Date.now();

async function main(file) {
  const { jobs } = JSON.parse(readFile(file));
  const { configure, load } = await import("../../../dist/flatrun.mjs");
  const { play } = await import("./play.mjs");
  configure({ locate: (name) => readFile(`dist/${name}`, "binary") });
  return JSON.stringify({ results: await play(load, jobs) });
}

main(arguments[0]).then(print, (error) => print(`${error}\n${error.cause?.stack ?? error.stack}`));
