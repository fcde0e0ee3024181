// Every convolution and matrix product is one sum:
//   output[batch, row, column] = sum over tap and k of input[batch, row, tap, k] * weights[batch, tap, k, column]
// They differ in where those elements are.
import { countOf } from "../../../tensors/dtypes.js";
import { type Axis, divideUp, range, type Shader } from "../../graph/value.js";
import { coordinates, isAligned, offsetFunction } from "../../wgsl/walk.js";
import { overhangs, type Window } from "../window.js";

export interface WeightLayout {
  /** The walk from a batch to its matrix. */
  batches: readonly Axis[];
  taps: Axis;
  depth: Axis;
  columns: Axis;
}

/** Bodies of WGSL functions. */
interface Addressing {
  /** (batch, row) -> vec4i: whatever `start` needs, worked out once. */
  origin: string;
  /** (origin, tap) -> the offset of the input's k = 0, or -1 in the padding. */
  start: string;
  /** (batch, row, column) -> its offset in the output, or -1 if there is no such row. */
  destination: string;
  /** (batch, tap) -> whether the tap has any part in the batch. */
  isLive?: string;
}

export interface Geometry {
  rows: number;
  weights: WeightLayout;
  /** Between the input's k and k + 1. */
  inputStride: number;
  /** Whether every `start` is a multiple of four. */
  isInputAligned: boolean;
  hasPadding: boolean;
  /** Then `address` gives `isLive`. */
  skipsTaps?: true;
  /** How far each batch moves along the output's channels, which select a bias and a scale. */
  channelsPerBatch: number;
  address(shader: Shader): Addressing;
}

export const extentOf = (axes: readonly Axis[]): number =>
  countOf(axes.map(({ extent }) => extent));

/**
 * `input` has the axes of the batch, then the rows, then the depth. The output is one matrix after
 * another, each with as many of the columns as `parts` says.
 */
export function matrices(
  input: readonly Axis[],
  weights: WeightLayout,
  parts: readonly number[] = [weights.columns.extent],
): Geometry {
  const [outer, rows] = [input.slice(0, -1), input.at(-2)!.extent];
  return {
    rows,
    weights,
    inputStride: input.at(-1)!.stride,
    isInputAligned: isAligned(outer),
    hasPadding: false,
    channelsPerBatch: 0,
    address(shader) {
      const place = `batch * ${shader.int(rows)} + row`;
      let end = 0;
      const destinations = parts.map((columns, n) => {
        const start = shader.int(end * (extentOf(outer) - 1));
        const result = `return ${start} + (${place}) * ${shader.int(columns)} + column;`;
        end += columns;
        return n + 1 < parts.length ? `if (column < ${shader.int(end)}) { ${result} }` : result;
      });
      return {
        origin: `return vec4i(${offsetFunction(shader, outer)}(${place}));`,
        start: "return origin.x;",
        destination: destinations.join("\n"),
      };
    },
  };
}

const ORIGIN_LANES = ["origin.y", "origin.z", "origin.w"];

const named = (prefix: string, windows: readonly Window[]): string[] =>
  windows.map((_, axis) => `${prefix}${axis}`);

/** The filter's size is in the text, so that these divisions are by constants. */
function tapAlong(windows: readonly Window[], axis: number): string {
  const inner = countOf(windows.slice(axis + 1).map(({ taps }) => taps));
  return `(tap / ${inner} % ${windows[axis].taps})`;
}

/** `image` + the offset of a pixel, or -1 if that is outside. */
function pixelCode(
  shader: Shader,
  image: string,
  places: string[],
  extents: number[],
  channels: number,
): string {
  const sizes = extents.map((extent) => shader.int(extent));
  const pixel = places
    .map((_, axis) => `p${axis}`)
    .reduce((outer, p, axis) => `(${outer}) * ${sizes[axis]} + ${p}`);
  return `
    ${places.map((place, axis) => `let p${axis} = ${place};`).join("\n")}
    let isInside = (${sizes.map((size, axis) => `u32(p${axis}) < u32(${size})`).join(") & (")});
    return select(-1, ${image} + (${pixel}) * ${shader.int(channels)}, isInside);`;
}

const originCode = (image: string, places: string[]): string =>
  `return vec4i(${image}, ${range(3)
    .map((axis) => places[axis] ?? 0)
    .join(", ")});`;

/** A batch is a group of channels, and a row is an output pixel. */
export function convolution(
  images: number,
  windows: readonly Window[],
  weights: WeightLayout,
): Geometry {
  const [groups, depth, columns] = [
    extentOf(weights.batches),
    weights.depth.extent,
    weights.columns.extent,
  ];
  const [inputs, outputs] = [
    windows.map(({ input }) => input),
    windows.map(({ output }) => output),
  ];
  return {
    rows: images * countOf(outputs),
    weights,
    inputStride: 1,
    isInputAligned: depth % 4 === 0,
    hasPadding: windows.some(overhangs),
    channelsPerBatch: columns,
    address(shader) {
      const corner = windows.map(
        ({ stride, before }, axis) => `o${axis} * ${shader.int(stride)} - ${shader.int(before)}`,
      );
      const places = windows.map(
        ({ dilation }, axis) =>
          `${ORIGIN_LANES[axis]} + ${tapAlong(windows, axis)} * ${shader.int(dilation)}`,
      );
      const image = `image * ${shader.int(countOf(inputs) * groups * depth)} + batch * ${shader.int(depth)}`;
      return {
        origin:
          coordinates(shader, "row", ["image", ...named("o", windows)], outputs) +
          originCode(image, corner),
        start: pixelCode(shader, "origin.x", places, inputs, groups * depth),
        destination: `return (row * ${shader.int(groups)} + batch) * ${shader.int(columns)} + column;`,
      };
    },
  };
}

/**
 * `windows` are those of the convolution that this reverses, so their `input` is the output here.
 * Outputs that are a stride apart use the same taps. They form a batch, which skips all others.
 */
export function transposedConvolution(
  images: number,
  windows: readonly Window[],
  layout: Omit<WeightLayout, "batches">,
): Geometry {
  const [inputs, outputs] = [
    windows.map(({ output }) => output),
    windows.map(({ input }) => input),
  ];
  const phases = windows.map(({ stride, input }) => Math.min(stride, input));
  const repeats = windows.map(({ stride, input }) => divideUp(input, stride));
  const [depth, columns] = [layout.depth.extent, layout.columns.extent];
  return {
    rows: images * countOf(repeats),
    weights: { ...layout, batches: [{ extent: countOf(phases), stride: 0 }] },
    inputStride: 1,
    isInputAligned: depth % 4 === 0,
    hasPadding: true,
    skipsTaps: true,
    channelsPerBatch: 0,
    address(shader) {
      const strides = windows.map(({ stride }) => shader.int(stride));
      const phase = coordinates(shader, "batch", named("phase", windows), phases.slice(1));
      const place = phase + coordinates(shader, "row", ["image", ...named("n", windows)], repeats);
      const positions = strides.map((stride, axis) => `n${axis} * ${stride} + phase${axis}`);
      const shifts = windows.map(
        ({ before, dilation }, axis) =>
          `${shader.int(before)} - ${tapAlong(windows, axis)} * ${shader.int(dilation)}`,
      );
      const sources = shifts.map(
        (shift, axis) => `(${ORIGIN_LANES[axis]} + ${shift}) / ${strides[axis]}`,
      );
      const divides = shifts.map(
        (shift, axis) => `abs(phase${axis} + ${shift}) % ${strides[axis]} == 0`,
      );
      const outputImage = `image * ${shader.int(countOf(outputs) * columns)} + column`;
      return {
        origin: place + originCode(`image * ${shader.int(countOf(inputs) * depth)}`, positions),
        start: pixelCode(shader, "origin.x", sources, inputs, depth),
        destination: place + pixelCode(shader, outputImage, positions, outputs, columns),
        isLive: `${phase} return ${divides.join(" && ")};`,
      };
    },
  };
}
