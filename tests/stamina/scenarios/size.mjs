// A model of 1.5 GB, and addresses that do not fit a signed integer.

/** Fully connected layers of float32, whose weights follow a head of this size. */
export const HUGE = { layers: 6, width: 8000, headBytes: 4096 };

const ROWS_PER_CHUNK = 40;

/**
 * Layer n's weights are all 1, but for a 2 in column (row + n + 1) of each row. So it rotates
 * values that add up to 0 by n + 1 places.
 */
function* hugeChunks(head) {
  const { layers, width, headBytes } = HUGE;
  yield Uint8Array.from({ length: headBytes }, (_, i) => head[i]);
  for (let layer = 0; layer < layers; layer++) {
    for (let first = 0; first < width; first += ROWS_PER_CHUNK) {
      const rows = new Float32Array(ROWS_PER_CHUNK * width).fill(1);
      for (let i = 0; i < ROWS_PER_CHUNK; i++)
        rows[i * width + ((first + i + layer + 1) % width)] = 2;
      yield new Uint8Array(rows.buffer);
    }
  }
}

export async function hugeModel({ flatrun, read, measure }, options) {
  const { layers, width, headBytes } = HUGE;
  const chunks = hugeChunks(await read("hugeHead"));
  const body = new ReadableStream({
    pull(stream) {
      const { done, value } = chunks.next();
      if (done) stream.close();
      else stream.enqueue(value);
    },
  });
  const headers = { "content-length": headBytes + layers * width * width * 4 };
  const before = await measure();
  const model = await flatrun.load(new Response(body, { headers }), options);
  const x = Float32Array.from({ length: width }, (_, i) => (i % 125) - 62);
  const [y] = await model.run(x);
  const turn = (layers * (layers + 1)) / 2;
  const right = y.data.filter((value, i) => value === x[(i + turn) % width]).length;
  const { memory } = model;
  const taken = (await measure()).uncollected - before.resident;
  model.dispose();
  // The engine takes a moment to give back this much.
  let kept = Infinity;
  for (let tries = 0; kept > 100e6 && tries < 20; tries++) {
    kept = (await measure()).resident - before.resident;
  }
  return { right, ...memory, taken, kept };
}

/** Notes the latest address that the binary gives for a model, a file, a tensor and its data. */
function watchAddresses() {
  const latest = {};
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (module, imports) => {
    const { exports } = await instantiate(module, imports);
    const noting = (name, kind) => ({
      [name]: (...args) => (latest[kind] = exports[name](...args)),
    });
    const tensor_view = (tensor) => {
      const view = exports.tensor_view(tensor);
      latest.data = new Int32Array(imports.env.memory.buffer, view, 1)[0];
      return view;
    };
    const watched = [
      noting("model_new", "model"),
      noting("model_reserve_file", "file"),
      noting("interpreter_tensor", "tensor"),
    ];
    return { exports: Object.assign({ ...exports, tensor_view }, ...watched) };
  };
  return latest;
}

export async function highAddresses({ flatrun: { load }, read }) {
  const latest = watchAddresses();
  // A download that stalls holds the room it announced, without touching it.
  await new Promise((onProgress) => {
    const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)) });
    load(new Response(body, { headers: { "content-length": 2 ** 31 } }), {
      threads: 1,
      onProgress,
    });
  });
  const held = [];
  /** Each try fills gaps below it, until nothing of the model finds one. */
  async function runHigh(name, options, input) {
    const file = await read(name);
    while (held.length < 1000) {
      const model = await load(file, options);
      held.push(model);
      const [{ data }] = await model.run([input]);
      const addresses = Object.values(latest);
      if (addresses.length < 4 || addresses.some((address) => address >= 0)) continue;
      return { threads: model.threads, name: model.inputs[0].name, values: [...new Set(data)] };
    }
    throw new Error(`${name} never lay wholly above 2 GiB: ${JSON.stringify(latest)}`);
  }
  const Shout = () => ({ run: ([x]) => [x.data.map((text) => text.toUpperCase())] });
  const texts = await runHigh("shout", { threads: 1, customOps: { Shout } }, ["é", "ab"]);
  const numbers = await runHigh("sums", { threads: 3 }, new Float32Array(128 * 1024).fill(2));
  held.forEach((model) => model.dispose());
  return { numbers, texts };
}
