// The same work again and again, measured after a fifth of it and at its end.

/** Runs the model "sums" on `rows` rows of one value, and throws unless it doubles them. */
async function runSums(model, rows, value) {
  const [{ data }] = await model.run(new Float32Array(128 * rows).fill(value));
  if (data.length !== 128 * rows || data[0] !== 2 * value || data.at(-1) !== 2 * value) {
    throw new Error(`${rows} rows of ${value} gave ${data.length} values from ${data[0]}`);
  }
}

/** `step` gives the size of the heap. */
async function repeat({ measure }, times, step) {
  const samples = [];
  for (let i = 1; i <= times; i++) {
    const { heap } = await step(i);
    if (i === times / 5 || i === times) samples.push({ heap, ...(await measure()) });
  }
  return samples;
}

/** With `beside`, another model keeps one heap in use throughout. */
export async function cycles(host, { times = 500, rows, beside, ...options }) {
  const file = await host.read("sums");
  const keeper = beside && (await host.flatrun.load(file, options));
  const samples = await repeat(host, times, async (i) => {
    const model = await host.flatrun.load(file, options);
    await runSums(model, rows, i);
    const { memory } = model;
    model.dispose();
    return memory;
  });
  keeper?.dispose();
  return samples;
}

/** Makes 300 models or forks, disposes of none, and lets no task run between them. */
export async function dropped({ flatrun, read, measure }, { forks, ...options }) {
  const file = await read("heavy");
  const parent = forks && (await flatrun.load(file, options));
  const x = new Float32Array(1024 * (forks ? 500 : 1));
  let heap = 0;
  for (let i = 1; i <= 300; i++) {
    const model = await (parent ? parent.fork() : flatrun.load(file, options));
    const [y] = await model.run(x.fill(i));
    if (y.data[0] !== 2 * i) throw new Error(`${i} gave ${y.data[0]}`);
    heap = Math.max(heap, model.memory.heap);
  }
  return { heap, resident: (await measure()).uncollected };
}

/** Each worker's heap grows to 100 MB, for an input and an output of a few bytes. */
export async function disposedWorkers({ flatrun, read, measure }) {
  const file = await read("swell");
  for (let i = 1; i <= 20; i++) {
    const model = await flatrun.load(file, { worker: true, backend: "reference" });
    const [y] = await model.run([[i]]);
    if (y.data[0] !== i) throw new Error(`${i} gave ${y.data[0]}`);
    model.dispose();
  }
  return { resident: (await measure()).uncollected };
}

export async function runs(host, options) {
  const model = await host.flatrun.load(await host.read("sums"), options);
  return repeat(host, 100_000, async (i) => {
    await runSums(model, 16, i);
    return model.memory;
  });
}

export async function resizes(host, options) {
  const model = await host.flatrun.load(await host.read("sums"), options);
  const random = host.seedrandom("resizes");
  return repeat(host, 1000, async (i) => {
    await runSums(model, i === 1 ? 2000 : 1 + Math.floor(random() * 2000), i);
    return model.memory;
  });
}
