/** Gives the distinct digests of a model's outputs, over runs, forks, resets, threads and workers. */
export async function digests({ flatrun, read, seedrandom }, { name }) {
  const file = await read(name);
  const found = new Set();
  async function note(model, seed) {
    const random = seedrandom(seed);
    const length = model.inputs[0].shape.reduce((product, dim) => product * dim);
    const outputs = await model.run(Float32Array.from({ length }, () => random()));
    const bytes = await new Blob(outputs.map(({ data }) => data)).arrayBuffer();
    found.add(`${seed}: ${new BigUint64Array(await crypto.subtle.digest("SHA-256", bytes))}`);
  }
  for (const options of [...[1, 2, 3, 4, 7].map((threads) => ({ threads })), { worker: true }]) {
    const model = await flatrun.load(file, { backend: "cpu", ...options });
    const fork = await model.fork();
    // What another input leaves in the arena must not show.
    for (const seed of ["a", "b", "a", "a"]) await note(model, seed);
    await note(fork, "b");
    await model.reset();
    await note(model, "b");
    [model, fork].forEach((it) => it.dispose());
  }
  return [...found];
}
