// A short way to write a model, with repeatable random weights and inputs.
import { writeModel } from "../../js/support/model-writer.mjs";

const ARRAYS = {
  float32: Float32Array,
  float16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
};

const SPANS = { int8: [-128, 128], uint8: [0, 256], bool: [0, 2], float16: [0x2c00, 0x3c00] };

export const quantized = (dtype, scale, zeroPoint = 0, axis = 0) => ({
  dtype,
  fields: {
    quantization: {
      scale: [scale].flat(),
      zero_point: [scale].flat().map(() => zeroPoint),
      quantized_dimension: axis,
    },
  },
});

/**
 * `build` gets the functions below, and returns the outputs. A tensor's `spec` may have `dtype` and
 * `fields` as for `writeModel`, and `values`, or a `span` to draw them from.
 */
export function graph(build) {
  const [tensors, nodes, inputs, feeds] = [{}, [], [], []];
  let [seed, count] = [1, 0];
  const draw = (shape, { dtype = "float32", span = SPANS[dtype] ?? [-1, 1], values }) =>
    values ??
    Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => {
      seed = (seed * 48271) % 2147483647;
      const value = span[0] + (seed / 2147483647) * (span[1] - span[0]);
      return dtype === "float32" ? value : Math.floor(value);
    });
  const add = (spec) => {
    const key = `t${count++}`;
    tensors[key] = spec;
    return key;
  };
  const constant = (shape, spec = {}) => {
    const convert = spec.dtype === "int64" ? BigInt : Number;
    return add({
      ...spec,
      shape,
      data: ARRAYS[spec.dtype ?? "float32"].from(draw(shape, spec), convert),
    });
  };
  const outputs = build({
    constant,
    scalar: (value) => constant([], { values: [value] }),
    ints: (values, shape = [values.length]) => constant(shape, { dtype: "int32", values }),
    input(shape, spec = {}) {
      feeds.push({ shape, data: draw(shape, spec) });
      inputs.push(add({ ...spec, shape }));
      return inputs.at(-1);
    },
    /** `options` is `{ TableName: fields }`. Gives a list if `spec` has a `count`. */
    op(op, operands, options = {}, spec = {}) {
      const results = Array.from({ length: spec.count ?? 1 }, () => add({ shape: [], ...spec }));
      const [table] = Object.entries(options);
      nodes.push({
        op,
        inputs: operands,
        outputs: results,
        options: table && [`${table[0]}Options`, table[1]],
      });
      return spec.count ? results : results[0];
    },
  });
  return { bytes: writeModel({ tensors, nodes, inputs, outputs: [outputs].flat() }), feeds };
}

export const strided = (stride = 1, more = {}) => ({ stride_w: stride, stride_h: stride, ...more });
export const RELU6 = { fused_activation_function: "RELU6" };

/** A convolution with a bias, from `from` channels to `to`. */
export function conv({ op, constant }, x, [from, to], taps = 1, options = strided(), spec = {}) {
  const span = [-1, 1].map((sign) => sign / (taps * Math.sqrt(from)));
  const operands = [x, constant([to, taps, taps, from], { span }), constant([to])];
  return op("CONV_2D", operands, { Conv2D: options }, spec);
}

export function depthwise({ op, constant }, x, channels, taps = 3, options = strided()) {
  const operands = [x, constant([1, taps, taps, channels]), constant([channels])];
  return op("DEPTHWISE_CONV_2D", operands, { DepthwiseConv2D: options });
}

/** Layer norm, or RMS norm, of the rows of `x`. */
export function norm({ op, constant, ints, scalar }, x, width, subtractsMean) {
  const mean = (it) => op("MEAN", [it, ints([-1])], { Reducer: { keep_dims: true } });
  const centred = subtractsMean ? op("SUB", [x, mean(x)]) : x;
  const variance = op("ADD", [mean(op("MUL", [centred, centred])), scalar(1e-5)]);
  const gained = op("MUL", [op("MUL", [centred, op("RSQRT", [variance])]), constant([width])]);
  return subtractsMean ? op("ADD", [gained, constant([width])]) : gained;
}

/** Its operands and its result are [positions, heads, depth], as they are between linear layers. */
export function attention({ op, ints }, [query, key, value], { scores = (x) => x, beta = 1 } = {}) {
  const swapped = (x) => op("TRANSPOSE", [x, ints([1, 0, 2])]);
  const products = op("BATCH_MATMUL", [swapped(query), swapped(key)], {
    BatchMatMul: { adj_y: true },
  });
  const weights = op("SOFTMAX", [scores(products)], { Softmax: { beta } });
  return swapped(op("BATCH_MATMUL", [weights, swapped(value)]));
}
