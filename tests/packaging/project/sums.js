// It defines a global, so that scripts, modules and workers can all load this one file.

/**
 * Runs the model that adds neighbours, and says on what, and what share of its sums is right. Then
 * it negates 1 with a rare operator, for which a page takes another binary.
 */
globalThis.runSums = async (load, source, options) => {
  const model = await load(source, options);
  const [y] = await model.run(Float32Array.from({ length: 128 * 999 }, (_, i) => i));
  const right = y.data.filter((sum, i) => sum === 2 * i + (i % 128 === 127 ? -127 : 1));
  const { backend, threads } = model;
  model.dispose();
  const rare = await load(source.replace("sums.", "rare."), options);
  const [negated] = (await rare.run(Float32Array.of(1)))[0].data;
  rare.dispose();
  return { backend, threads, right: right.length / (128 * 999), negated };
};

/** In a worker: answers each message, which holds options, with the outcome of `runSums`. */
globalThis.answerWithSums = (load) => {
  self.onmessage = ({ data, ports: [port] }) =>
    globalThis
      .runSums(load, `${location.origin}/sums.tflite`, data)
      .catch(String)
      .then((outcome) => port.postMessage(outcome));
};

globalThis.askForSums = (worker, options) =>
  new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`The worker failed: ${message}`));
    worker.postMessage(options, [port2]);
  });
