// A product proceeds by quads, which are four consecutive k of a row, and blocks, which are those k
// of four columns. Quads of floats meet a mat4x4; quads of bytes meet four words of bytes.
import { constant, divideUp, isScaled, range, type Shader, type Value } from "../../graph/value.js";
import { zeroPointOf } from "../../wgsl/numbers.js";
import { lanes } from "../../wgsl/storage.js";
import { isAligned, offsetFunction, readFour } from "../../wgsl/walk.js";
import type { Layer } from "../layer.js";
import { extentOf, type Geometry, type WeightLayout } from "./geometry.js";
import { type PackedWeights, packWeights, signShift } from "./packing.js";

/** The most products of two bytes that an i32 can sum. */
const MAX_BYTE_PRODUCTS = 2 ** 31 / 255 ** 2;

export interface Operands {
  inputs: Value[];
  sum: "f32" | "i32";
  /** How many vectors a block has. */
  lines: 1 | 4;
  /**
   * Declares the types Quad, Sum, Line, and Block, which is indexed by lines; and:
   *   matrixOf(batch), quadAt(start, k4), blockAt(matrix, tap, k4, n4),
   *   accumulate(sum, quad, block), corrected(sum, matrix, n4).
   */
  code(shader: Shader): string;
}

const isBytes = ({ dtype }: Value): boolean => dtype === "int8" || dtype === "uint8";

const centred = (shader: Shader, stored: string, value: Value): string =>
  isScaled(value) ? `vec4f(${stored} - ${shader.int(zeroPointOf(value))})` : stored;

/** Padding, and k past the depth, read as a real 0. */
function quadCode(shader: Shader, input: Value, geometry: Geometry, inBytes: boolean): string {
  const depth = { extent: geometry.weights.depth.extent, stride: geometry.inputStride };
  const isWhole = geometry.isInputAligned && depth.stride === 1 && depth.extent % 4 === 0;
  const start = geometry.hasPadding ? "max(start, 0)" : "start";
  const stored = (): string =>
    readFour(shader, input, start, "4 * k4", depth, geometry.isInputAligned);
  const inDepth = (quad: string, zero: string): string =>
    depth.extent % 4 === 0
      ? quad
      : `select(${zero}, ${quad}, 4 * k4 + vec4(0, 1, 2, 3) < vec4(${shader.int(depth.extent)}))`;
  const inImage = (quad: string, zero: string): string =>
    geometry.hasPadding ? `select(${zero}, ${quad}, start >= 0)` : quad;
  if (!inBytes) return inImage(inDepth(centred(shader, stored(), input), "vec4f()"), "vec4f()");

  const zeroPoint = shader.int(zeroPointOf(input));
  const word = isWhole
    ? shader.readBytes(input, `${start} + 4 * k4`)
    : `packBytes(${inDepth(stored(), `vec4(${zeroPoint})`)})`;
  return (
    inImage(word, `u32(${zeroPoint} & 255) * 0x01010101`) +
    (signShift(input) ? " ^ 0x80808080" : "")
  );
}

/** Weights that each run computes are read where they are. */
function runTimeBlockCode(shader: Shader, weights: Value, layout: WeightLayout): string {
  const byDepth = layout.depth.stride === 1;
  const [along, across] = byDepth ? [layout.depth, layout.columns] : [layout.columns, layout.depth];
  const [first, line] = byDepth ? ["4 * k4", "4 * n4"] : ["4 * n4", "4 * k4"];
  const isStartAligned = isAligned([...layout.batches, layout.taps, across]);
  const start = `matrix + tap * ${shader.int(layout.taps.stride)}`;
  const [last, stride] = [shader.int(across.extent - 1), shader.int(across.stride)];
  const vectors = range(4).map((j) => {
    const lineStart = `${start} + min(${line} + ${j}, ${last}) * ${stride}`;
    return centred(
      shader,
      readFour(shader, weights, lineStart, first, along, isStartAligned),
      weights,
    );
  });
  return `return ${byDepth ? "transpose" : ""}(mat4x4f(${vectors.join(", ")}));`;
}

function packedBlockCode(
  shader: Shader,
  weights: Value,
  packed: PackedWeights,
  layout: WeightLayout,
  inBytes: boolean,
): string {
  const parts = Math.max(packed.bits / 8, 1);
  const [taps, quads] = [layout.taps.extent, divideUp(layout.depth.extent, 4)].map((n) =>
    shader.int(n),
  );
  const line = shader.int(divideUp(layout.columns.extent, 4) * 4);
  const loads = range(parts).map(
    (part) => `let w${part} = ${shader.read(packed.words, `at + ${part} * ${line}`, 4)};`,
  );
  const pairsOf = (part: number): string => {
    const columns = range(4).map((j) => `unpack2x16float(u32(w${part}[${j}]))`);
    return `let pairs${part} = transpose(mat4x2f(${columns.join(", ")}));`;
  };
  const zeroPoint = zeroPointOf(weights) - signShift(weights);
  if (packed.blockScales) {
    const block = `i32(u32(k4) / ${weights.blocks!.size / 4})`;
    loads.push(
      `let scales = ${shader.read(packed.blockScales, `${block} * ${line} + 4 * n4`, 4)};`,
    );
  }
  const rowOf = (k: number): string => {
    const { bits } = packed;
    const stored = `((w0 << vec4u(${32 - bits * (k + 1)})) >> vec4u(${32 - bits}))`;
    if (packed.blockScales) return `vec4f(${stored}) * scales`;
    if (bits <= 8) return `vec4f(${stored}${zeroPoint === 0 ? "" : ` - ${shader.int(zeroPoint)}`})`;
    if (bits === 16) return `pairs${k >> 1}[${k & 1}]`;
    return isScaled(weights)
      ? `bitcast<vec4f>(w${k}) - f32(${shader.int(zeroPoint)})`
      : `bitcast<vec4f>(w${k})`;
  };
  return `
    let at = ((matrix * ${taps} + tap) * ${quads} + k4) * ${parts} * ${line} + 4 * n4;
    ${loads.join("\n")}
    ${packed.bits === 16 ? pairsOf(0) + pairsOf(1) : ""}
    return ${inBytes ? "Block(vec4u(w0))" : `mat4x4f(${range(4).map(rowOf).join(", ")})`};`;
}

function floatOperands(
  { input, weights }: Layer,
  geometry: Geometry,
  packed?: PackedWeights,
): Operands {
  const layout = geometry.weights;
  return {
    inputs: [input, packed?.words ?? weights, packed?.blockScales ?? []].flat(),
    sum: "f32",
    lines: 4,
    code: (shader) => `
      alias Quad = vec4f;
      alias Line = vec4f;
      alias Block = mat4x4f;
      alias Sum = vec4f;
      fn matrixOf(batch: i32) -> i32 { return ${offsetFunction(shader, packed?.matrices ?? layout.batches)}(batch); }
      fn quadAt(start: i32, k4: i32) -> Quad { return ${quadCode(shader, input, geometry, false)}; }
      fn blockAt(matrix: i32, tap: i32, k4: i32, n4: i32) -> Block {
        ${packed ? packedBlockCode(shader, weights, packed, layout, false) : runTimeBlockCode(shader, weights, layout)}
      }
      fn accumulate(sum: Sum, x: Quad, w: Block) -> Sum {
        return sum + w[0] * x.x + w[1] * x.y + w[2] * x.z + w[3] * x.w;
      }
      fn corrected(sum: Sum, matrix: i32, n4: i32) -> Sum { return sum; }`,
  };
}

/** sum (x - p)(w - q) = sum x w - q sum x - p (sum w - count q), and the last term is constant. */
function byteOperands(
  { input, weights }: Layer,
  geometry: Geometry,
  packed: PackedWeights,
): Operands {
  const layout = geometry.weights;
  const [p, q] = [input, weights].map((value) => zeroPointOf(value) - signShift(value));
  const columns = divideUp(layout.columns.extent, 4) * 4;
  const count = layout.taps.extent * divideUp(layout.depth.extent, 4) * 4;
  const { constant: source, count: words } = packed.words.data;
  const corrections = constant(
    { dtype: "int32", shape: [(words * 4) / count] },
    source!.key && `${source!.key} ${p}`,
    () => packed.columnSums().map((sum) => -p * (sum - count * q)),
  );
  return {
    inputs: [input, packed.words, corrections],
    sum: "i32",
    lines: 1,
    code(shader) {
      const dot = shader.features.packedDot ? "dot4I8Packed" : "dotBytes";
      return `
        alias Quad = u32;
        alias Line = vec4u;
        alias Block = array<Line, 1>;
        alias Sum = vec4i;
        fn matrixOf(batch: i32) -> i32 { return ${offsetFunction(shader, packed.matrices)}(batch); }
        fn quadAt(start: i32, k4: i32) -> Quad { return ${quadCode(shader, input, geometry, true)}; }
        fn blockAt(matrix: i32, tap: i32, k4: i32, n4: i32) -> Block { ${packedBlockCode(shader, weights, packed, layout, true)} }
        fn accumulate(sum: Sum, x: Quad, w: Block) -> Sum {
          return sum + ${lanes(4, (j) => `${dot}(x, w[0][${j}])`)}${q === 0 ? "" : ` - ${shader.int(q)} * ${dot}(x, 0x01010101)`};
        }
        fn corrected(sum: Sum, matrix: i32, n4: i32) -> Sum {
          return sum + ${shader.read(corrections, `matrix * ${shader.int(columns)} + 4 * n4`, 4)};
        }`;
    },
  };
}

export function operandsOf(layer: Layer, geometry: Geometry): Operands {
  if (!layer.weights.data.constant) return floatOperands(layer, geometry);
  const { taps, depth } = geometry.weights;
  const fitsBytes =
    isBytes(layer.input) && isBytes(layer.weights) && extentOf([taps, depth]) <= MAX_BYTE_PRODUCTS;
  // The correction counts on every tap having been summed.
  const inBytes = fitsBytes && !geometry.skipsTaps;
  const packed = packWeights(layer, geometry.weights, inBytes);
  return (inBytes ? byteOperands : floatOperands)(layer, geometry, packed);
}
