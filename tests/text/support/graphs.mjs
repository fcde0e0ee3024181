// Tiny decoders that take what exported ones take, and whose answers are plain arithmetic. Each of
// two layers caches a number for each token, and sums those that its mask lets it see.
import { writeModel } from "../../js/support/model-writer.mjs";
import { VOCABULARY } from "./tokenizer.mjs";

/** Sums are kept below this prime, which also fits an int8 cache. */
const MODULUS = 251;
/** What a sum stands for: a lowercase letter. */
const LETTERS = Array.from({ length: MODULUS }, (_, sum) => 97 + (sum % 26));

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The `count` tokens that a `decoder` gives after a prompt, computed with no cache. */
export function expectedAnswer(prompt, count, { ring, isRecurrent } = {}) {
  const tokens = [...prompt];
  while (tokens.length < prompt.length + count) {
    const first = tokens.map((token) => token % MODULUS);
    const second = first.map(
      (_, at) =>
        sum(first.slice(Math.max(at + 1 - (ring?.window ?? Infinity), 0), at + 1)) % MODULUS,
    );
    tokens.push(LETTERS[(sum(second) + (isRecurrent ? sum(first) : 0)) % MODULUS]);
  }
  return tokens.slice(prompt.length);
}

/** Builds a subgraph. A tensor is known by its key. */
class Builder {
  graph = { tensors: {}, nodes: [], inputs: [], outputs: [] };

  constructor(key) {
    this.graph.signature = { key, inputs: {}, outputs: {} };
  }

  tensor(spec) {
    const key = `t${Object.keys(this.graph.tensors).length}`;
    this.graph.tensors[key] = spec;
    return key;
  }

  input(name, shape, type = {}) {
    const key = (this.graph.signature.inputs[name] = this.tensor({ shape, ...type }));
    this.graph.inputs.push(key);
    return key;
  }

  output(name, key, shape) {
    this.graph.tensors[key].shape = shape;
    this.graph.outputs.push((this.graph.signature.outputs[name] = key));
  }

  ints = (values, shape = [values.length]) =>
    this.tensor({ dtype: "int32", shape, data: Int32Array.from(values) });
  floats = (values, shape = [values.length]) =>
    this.tensor({ shape, data: Float32Array.from(values) });

  /** The result is float32, unless `type` says otherwise. */
  op(op, inputs, type = {}, options = undefined) {
    const output = this.tensor({ ...type });
    this.graph.nodes.push({ op, inputs, outputs: [output], options });
    return output;
  }

  reshape = (x, shape, type) => this.op("RESHAPE", [x, this.ints(shape)], type);
  join = (parts, axis, type) =>
    this.op("CONCATENATION", parts, type, ["ConcatenationOptions", { axis }]);
  product = (a, b, adj_x = false) =>
    this.op("BATCH_MATMUL", [a, b], {}, ["BatchMatMulOptions", { adj_x }]);
  modulo = (x) => this.op("FLOOR_MOD", [x, this.floats([MODULUS])]);
  oneHot = (indices, depth, on = 1) =>
    this.op(
      "ONE_HOT",
      [indices, this.ints([depth], []), this.floats([on], []), this.floats([0], [])],
      {},
      ["OneHotOptions", { axis: -1 }],
    );
}

const INT = { dtype: "int32" };
const CACHES = {
  float32: { type: {} },
  float16: { type: { dtype: "float16" }, store: "CAST", fetch: "CAST" },
  int8: {
    type: { dtype: "int8", fields: { quantization: { scale: [1], zero_point: [-128] } } },
    store: "QUANTIZE",
    fetch: "DEQUANTIZE",
  },
};

/** 1 where a mask is open, and else 0. */
function maskInput(g, name, shape, dtype) {
  const mask = g.input(name, shape, { dtype });
  const floats = dtype === "float32" ? mask : g.op("CAST", [mask]);
  return dtype === "bool" ? floats : g.op("EXP", [floats]);
}

/** Writes all rows of `x` from the position `at`, and gives the whole cache as floats. */
function updateCache(g, name, x, at, { cacheLength, cache }) {
  const { type, store, fetch } = CACHES[cache];
  const shape = [1, 1, cacheLength, 1];
  const start = g.join([g.ints([0, 0]), at, g.ints([0])], 0, INT);
  const update = store ? g.op(store, [x], type) : x;
  const updated = g.op("DYNAMIC_UPDATE_SLICE", [g.input(name, shape, type), update, start], type);
  g.output(name, updated, shape);
  return fetch ? g.op(fetch, [updated]) : updated;
}

/** As the exporter's: decode sees the ring after its update, and prefill before it. */
function ringLayer(g, x, positions, isReal, rows, { ring: { length }, mask }) {
  const shape = [1, 1, length, 1];
  const ring = g.input("kv_cache_k_0", shape);
  const slots = g.oneHot(g.op("FLOOR_MOD", [positions, g.ints([length])], INT), length);
  // Of more rows than the ring has, only the last are written.
  const fits = Array.from({ length: rows }, (_, row) => Number(row >= rows - length));
  const isWritten = g.op("MUL", [isReal, g.floats(fits, [1, 1, rows, 1])]);
  const routes = g.op("MUL", [g.reshape(slots, [1, 1, rows, length]), isWritten]);
  const isKept = g.op("SUB", [g.floats([1]), g.product(routes, isReal, true)]);
  const updated = g.op("ADD", [g.op("MUL", [ring, isKept]), g.product(routes, x, true)]);
  g.output("kv_cache_k_0", updated, shape);
  const [seen, columns] = rows === 1 ? [updated, length] : [g.join([ring, x], 2), length + rows];
  return g.product(maskInput(g, "local_mask", [1, 1, rows, columns], mask), seen);
}

/** A column of each token's number, and one of whether it is no padding. */
function tokenInputs(g, rows, { names, embedders, pad }) {
  const column = (x) => g.reshape(x, [1, 1, rows, 1]);
  const withOnes = (x) => [x, g.op("EXP", [g.op("SUB", [x, x])])];
  if (embedders) {
    const parts = [
      g.input("embeddings", [1, rows, 1]),
      g.input("per_layer_embeddings", [1, rows, 1, 1]),
    ];
    return withOnes(g.modulo(g.op("SUB", parts.map(column))));
  }
  const tokens = column(g.op("CAST", [g.input(names.tokens, [1, rows], INT)]));
  if (pad === undefined || rows === 1) return withOnes(g.modulo(tokens));
  const isReal = g.op("NOT_EQUAL", [tokens, g.floats([pad])], { dtype: "bool" });
  return [g.modulo(tokens), g.op("CAST", [isReal])];
}

function signature(key, rows, options) {
  const {
    names,
    cacheLength,
    ring,
    isRecurrent,
    script,
    logits,
    vocabulary = VOCABULARY,
  } = options;
  const g = new Builder(key);
  const [x, isReal] = tokenInputs(g, rows, options);
  const positions = g.input(names.positions, [rows], INT);
  const item = (list, index) => g.op("GATHER", [list, g.ints([index])], INT);
  let at = item(positions, 0);
  if (options.hasParameters) {
    // They are start, end and end. Only then is this the start.
    const parameters = g.reshape(g.input("param_tensor", [1, 1, 1, 7], INT), [7], INT);
    const last = g.op("REDUCE_MAX", [positions, g.ints([0], [])], INT);
    const ends = g.op("ADD", [item(parameters, 1), item(parameters, 2)], INT);
    const excess = g.op("SUB", [ends, g.op("MUL", [last, g.ints([2])], INT)], INT);
    at = g.op("ADD", [item(parameters, 0), g.op("SUB", [excess, g.ints([2])], INT)], INT);
  }
  let mask;
  if (options.mask) {
    mask = maskInput(g, names.mask, [1, 1, rows, cacheLength], options.mask);
  } else {
    const columns = g.ints([...Array(cacheLength).keys()]);
    const isSeen = g.op("LESS_EQUAL", [columns, g.reshape(positions, [1, 1, rows, 1], INT)], {
      dtype: "bool",
    });
    mask = g.op("CAST", [isSeen]);
  }
  const first = ring
    ? ringLayer(g, x, positions, isReal, rows, options)
    : g.product(mask, updateCache(g, "kv_cache_k_0", x, at, options));
  let total = g.product(mask, updateCache(g, "kv_cache_k_1", g.modulo(first), at, options));
  if (isRecurrent) {
    const state = g.op("ADD", [g.input("kv_cache_c_2", [1, 1, 1, 1]), g.product(isReal, x, true)]);
    g.output("kv_cache_c_2", state, [1, 1, 1, 1]);
    total = g.op("ADD", [total, state]);
  }
  if (!key.startsWith("decode")) return g.graph;
  if (options.ballast) {
    const shape = [options.ballast, options.ballast];
    const zero = g.reshape(g.op("SUB", [total, total]), [1, 1]);
    const zeros = g.op("TILE", [zero, g.ints(shape)], { shape });
    const product = g.op("FULLY_CONNECTED", [zeros, zeros], { shape });
    total = g.op("ADD", [total, g.op("SUM", [product, g.ints([0, 1])])]);
  }

  const index = script ? positions : g.reshape(g.op("CAST", [g.modulo(total)], INT), [1], INT);
  const next = g.op("GATHER", [g.ints(script ?? LETTERS), index], INT);
  const peak = g.reshape(g.oneHot(next, vocabulary, logits ? 0 : 100), [1, 1, vocabulary]);
  const base = Array.from({ length: vocabulary }, (_, id) => (logits ? (logits[id] ?? -100) : 0));
  g.output("logits", g.op("ADD", [peak, g.floats(base)]), [1, 1, vocabulary]);
  return g.graph;
}

/**
 * @param {object} [options]
 * @param {number[]} [options.prefills] Their rows. These and `cacheLength` are -1 if they are dynamic.
 * @param {string | null} [options.mask] Its type. With none, the graph masks by position.
 * @param {{ length: number, window: number }} [options.ring] Makes the first layer's cache a ring.
 * @param {boolean} [options.isRecurrent] Adds the sum of all tokens, which is kept as state.
 * @param {number} [options.pad] The token that prefill keeps out of a ring and of that state.
 * @param {number} [options.ballast] The side of two matrices that decode multiplies, to no effect.
 * @param {number[]} [options.script] In place of the sums: the token that follows each position.
 * @param {Record<number, number>} [options.logits] In place of them: the same logits, by id.
 */
export function decoder({ prefills = [4, 8], cacheLengths, ...options } = {}) {
  const names = { tokens: "tokens", positions: "input_pos", mask: "mask" };
  const all = { cacheLength: 64, cache: "float32", mask: "float32", names, ...options };
  const signatures = (cacheLengths ?? [all.cacheLength]).flatMap((cacheLength) => {
    const suffix = cacheLengths ? `_cache_${cacheLength}` : "";
    return [
      ...prefills.map((rows) =>
        signature(rows < 0 ? "prefill" : `prefill_${rows}${suffix}`, rows, { ...all, cacheLength }),
      ),
      signature(`decode${suffix}`, 1, { ...all, cacheLength }),
    ];
  });
  return writeModel(signatures);
}

/** A decoder that answers any prompt of `promptLength` tokens with these, and then the last again. */
export function reciting(answer, promptLength = 1, { cacheLength = 64, ...options } = {}) {
  const script = Array.from(
    { length: cacheLength },
    (_, at) => answer[at + 1 - promptLength] ?? answer.at(-1),
  );
  return decoder({ script, cacheLength, prefills: [8], ...options });
}

/** Gives a token's id times `factor`. With `embedders`, a decoder subtracts one's from the other's. */
export function embedder(key, factor, shape) {
  const g = new Builder(key);
  const id = g.op("CAST", [g.input("token_ids", [1, 1], INT)]);
  g.output("embeddings", g.reshape(g.op("MUL", [id, g.floats([factor])]), shape), shape);
  return writeModel(g.graph);
}
