// Index arithmetic: from a position in a row-major box to coordinates, or to a place in a tensor.
import type { Axis, Shader, Value } from "../graph/value.js";
import { lanes, type Width } from "./storage.js";

export function stridesOf(shape: readonly number[]): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

export const axesOf = (shape: readonly number[], strides = stridesOf(shape)): Axis[] =>
  shape.map((extent, axis) => ({ extent, stride: strides[axis] }));

/** Walks `shape` over an operand that broadcasts to it. */
export function broadcastAxes(operand: readonly Axis[], shape: readonly number[]): Axis[] {
  return shape.map((extent, axis) => {
    const own = operand[axis - shape.length + operand.length] as Axis | undefined;
    return { extent, stride: own?.extent === extent ? own.stride : 0 };
  });
}

/** The same walk in the fewest axes, since each one costs a division. */
export function merged(axes: readonly Axis[]): Axis[] {
  const result: Axis[] = [];
  for (const { extent, stride } of axes.filter((axis) => axis.extent > 1)) {
    const joins = result.at(-1)?.stride === extent * stride;
    result.push({ extent: joins ? result.pop()!.extent * extent : extent, stride });
  }
  return result;
}

/** The same walk with innermost axes of these extents, if each of them has a single stride. */
export function splitInto(
  walk: readonly Axis[],
  extents: readonly number[],
): { outer: Axis[]; inner: Axis[] } | undefined {
  const [outer, inner]: Axis[][] = [merged(walk), []];
  for (const extent of [...extents].reverse()) {
    const last = outer.pop() ?? { extent: 1, stride: 0 };
    if (last.extent % extent !== 0) return undefined;
    inner.unshift({ extent, stride: last.stride });
    const rest = last.extent / extent;
    if (rest > 1) outer.push({ extent: rest, stride: last.stride * extent });
  }
  return { outer, inner };
}

/** Declares `names` as the coordinates of `index` in a box. The outermost needs no extent. */
export function coordinates(
  shader: Shader,
  index: string,
  names: readonly string[],
  innerExtents: readonly number[],
): string {
  let [code, rest] = ["", `u32(${index})`];
  for (let axis = names.length - 1; axis > 0; axis--) {
    const [name, extent] = [names[axis], `u32(${shader.int(innerExtents[axis - 1])})`];
    code += `let ${name}_ = ${rest} / ${extent}; let ${name} = i32(${rest} - ${name}_ * ${extent});\n`;
    rest = `${name}_`;
  }
  return `${code}let ${names[0]} = i32(${rest});`;
}

/** Declares a function from a position in the walk to its offset. */
export function offsetFunction(shader: Shader, walk: readonly Axis[], start = 0): string {
  const axes = merged(walk);
  const names = axes.map((_, axis) => `c${axis}`);
  const extents = axes.slice(1).map(({ extent }) => extent);
  const terms = axes.flatMap(({ stride }, axis) =>
    stride === 0 ? [] : `${names[axis]} * ${shader.int(stride)}`,
  );
  return shader.declare(
    "fn",
    `(i: i32) -> i32 {
      ${terms.length > 0 ? coordinates(shader, "i", names, extents) : ""}
      return ${[shader.int(start), ...terms].join(" + ")};
    }`,
  );
}

/** Whether every offset of these walks is a multiple of four. */
export const isAligned = (axes: readonly Axis[]): boolean =>
  axes.every(({ extent, stride }) => extent === 1 || stride % 4 === 0);

/** The elements at positions `i` on of a walk over `value`. */
export function readAlong(
  shader: Shader,
  value: Value,
  walk: readonly Axis[],
  width: Width,
  start = 0,
): string {
  const axes = merged(walk);
  const offset = offsetFunction(shader, axes, start);
  const row = axes.at(-1);
  if (width === 4 && row && row.extent % 4 === 0) {
    if (row.stride === 0) return `vec4(${shader.read(value, `${offset}(i)`, 1)})`;
    if (row.stride === 1 && start % 4 === 0 && isAligned(axes.slice(0, -1))) {
      return shader.read(value, `${offset}(i)`, 4);
    }
  }
  return lanes(width, (j) => shader.read(value, `${offset}(i + ${j})`, 1));
}

/** Positions `first` to `first + 3` along an axis. Past its end, the last one is repeated. */
export function readFour(
  shader: Shader,
  value: Value,
  start: string,
  first: string,
  axis: Axis,
  isStartAligned: boolean,
): string {
  if (isStartAligned && axis.stride === 1 && axis.extent % 4 === 0) {
    return shader.read(value, `${start} + ${first}`, 4);
  }
  const [last, stride] = [shader.int(axis.extent - 1), shader.int(axis.stride)];
  return lanes(4, (j) =>
    shader.read(value, `${start} + min(${first} + ${j}, ${last}) * ${stride}`, 1),
  );
}
