function addScript(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

async function activate(url, options) {
  await navigator.serviceWorker.register(url, options);
  return (await navigator.serviceWorker.ready).active;
}

const WAYS = {
  async "a script tag"(options, dist) {
    await addScript(`${dist}/flatrun.min.js`);
    return runSums(flatrun.load, "/sums.tflite", options);
  },
  async "an ES module"(options, dist) {
    return runSums((await import(`${dist}/flatrun.mjs`)).load, "/sums.tflite", options);
  },
  async "three models at once"(options, dist) {
    const { load } = await import(`${dist}/flatrun.mjs`);
    return Promise.all(
      [2, 3, 4].map((threads) => runSums(load, "/sums.tflite", { ...options, threads })),
    );
  },
  "a classic worker": (options) => askForSums(new Worker("classic-worker.js"), options),
  "a module worker": (options) =>
    askForSums(new Worker("module-worker.mjs", { type: "module" }), options),
  "a classic service worker": async (options) =>
    askForSums(await activate("classic-worker.js"), options),
  "a module service worker": async (options) =>
    askForSums(await activate("module-worker.mjs", { type: "module" }), options),
};

globalThis.check = (way, options, origin = "") =>
  WAYS[way](options, `${origin}/node_modules/flatrun/dist`);
