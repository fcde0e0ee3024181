// A classic script has no `import.meta`, so the bundler puts this in its place.

/** In a worker, only a stack names the script that `importScripts` is running. */
const scriptUrl =
  (globalThis.document?.currentScript as HTMLScriptElement | null)?.src ||
  /[\w-]+:\/\/\S+?(?=:\d+:\d+)/.exec(new Error().stack!)?.[0] ||
  location.href;

export { scriptUrl as "import.meta.url" };
