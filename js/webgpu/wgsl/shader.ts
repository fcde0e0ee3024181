import { fromHalfBits } from "../../tensors/half.js";
import { GREATEST_HALF, HALF_FRACTION_BITS } from "../halves.js";
import {
  type Data,
  type Features,
  isMap,
  isUniform,
  type KernelStep,
  type Launch,
  scalarOf,
  type Shader,
  type Value,
} from "../graph/value.js";
import { libraryFor } from "./library.js";
import {
  lanes,
  loadCode,
  type Scalar,
  storeCode,
  typeOf,
  type Width,
  wordToRead,
  wordToWrite,
} from "./storage.js";

export interface Dispatch {
  code: string;
  /** The bindings, in order: the uniforms, the output, the inputs, and perhaps the fault flag. */
  uniforms: Int32Array<ArrayBuffer>;
  output: Data;
  inputs: Data[];
  canFault: boolean;
  grid: readonly [number, number];
}

/** The least that a device may allow along one side of a dispatch. */
const MAX_GRID_SIDE = 65535;

/**
 * Writes the shader of one dispatch. Sizes and scales go in uniforms, and names are numbered as they
 * come, so that the text depends on structure alone and one pipeline serves many layers and shapes.
 */
export class ShaderWriter implements Shader {
  readonly features: Features;
  readonly #fused: ReadonlySet<Data>;
  /** The first is the library's ZERO. */
  readonly #uniforms: [Scalar, number][] = [["i32", 0]];
  readonly #inputs: Data[] = [];
  readonly #declarations: string[] = [];
  readonly #readers = new Map<Data, Partial<Record<Width, string>>>();

  /** `fused`: what this dispatch computes itself, and so does not load. */
  constructor(features: Features, fused: ReadonlySet<Data>) {
    this.features = features;
    this.#fused = fused;
  }

  int(value: number): string {
    return this.#uniform("i32", value);
  }

  float(value: number): string {
    return this.#uniform("f32", value);
  }

  opaque(floats: string, width: Width): string {
    const bits = typeOf("i32", width);
    return `bitcast<${typeOf("f32", width)}>(bitcast<${bits}>(${floats}) | ${bits}(${this.int(0)}))`;
  }

  declare(keyword: string, rest: string): string {
    const name = `d${this.#declarations.length}`;
    this.#declarations.push(`${keyword} ${name}${rest}`);
    return name;
  }

  include(code: string): void {
    this.#declarations.push(code);
  }

  read({ data }: Pick<Value, "data">, index: string, width: Width): string {
    const readers = this.#readers.get(data) ?? {};
    this.#readers.set(data, readers);
    readers[width] ??= this.declare(
      "fn",
      `(i: i32) -> ${typeOf(scalarOf(data), width)} { ${this.#elementCode(data, width)} }`,
    );
    const elements = `${readers[width]}(${index})`;
    // Fusing two steps must not change what either computes.
    const isFusedFloat = this.#fused.has(data) && scalarOf(data) === "f32";
    return isFusedFloat ? this.opaque(elements, width) : elements;
  }

  readOutput(index: string): string {
    return `before(${index})`;
  }

  readBytes(value: Value, index: string): string {
    const isPacked = value.data.format === "i8" || value.data.format === "u8";
    return isPacked
      ? `${this.#bind(value.data)}[(${index}) >> 2]`
      : `packBytes(${this.read(value, index, 4)})`;
  }

  /** `result`: the step whose value `finish` is given, if it is not a map. */
  assemble(launch: Launch, output: Data, width: Width, result: Data | undefined): Dispatch {
    const columns = Math.min(launch.groups, MAX_GRID_SIDE);
    const usesSubgroups = this.#declarations.some((code) => code.includes("subgroupWidth"));
    const entry = `
      ${this.#finishCode(output, width, result)}
      @compute @workgroup_size(${launch.threads})
      fn main(@builtin(workgroup_id) cell: vec3u, @builtin(local_invocation_index) local: u32,
        ${usesSubgroups ? "@builtin(subgroup_size) laneCount: u32, @builtin(subgroup_invocation_id) laneIndex: u32" : ""}) {
        let group = i32(cell.x) + i32(cell.y) * ${this.int(columns)};
        if (group >= ${this.int(launch.groups)}) { return; }
        let thread = i32(local);
        ${usesSubgroups ? "subgroupWidth = i32(laneCount); subgroupLane = i32(laneIndex);" : ""}
        ${launch.main}
      }`;
    const body = [...this.#declarations, entry].join("\n");
    const library = libraryFor(body);
    const canFault = library.has("fault") || library.has("hasFaulted");
    const bindings = [
      "var<uniform> u: Uniforms",
      `var<storage, read_write> output: array<${wordToWrite(output.format, width)}>`,
      ...this.#inputs.map(({ format }, i) => `var<storage> in${i}: array<${wordToRead(format)}>`),
      ...(canFault ? ["var<storage, read_write> faulted: atomic<u32>"] : []),
    ];
    const code = [
      usesSubgroups
        ? "enable subgroups; var<private> subgroupWidth: i32; var<private> subgroupLane: i32;"
        : "",
      `struct Uniforms { ${this.#uniforms.map(([type], i) => `v${i}: ${type}`).join(", ")} }`,
      ...bindings.map((binding, i) => `@group(0) @binding(${i}) ${binding};`),
      ...library.values(),
      body,
    ].join("\n");
    const grid = [columns, Math.ceil(launch.groups / columns)] as const;
    return { code, uniforms: this.#uniformWords(), output, inputs: this.#inputs, canFault, grid };
  }

  #finishCode(output: Data, width: Width, result: Data | undefined): string {
    const type = result && typeOf(scalarOf(result), width);
    const narrows = output.format === "f16" && output.dtype === "float32";
    const before = `fn before(i: i32) -> ${type} { ${loadCode("output", output.format, 4)} }`;
    return `${type ? `var<private> result: ${type};` : ""}
      ${(result?.step as KernelStep | undefined)?.overwrites && width === 4 ? before : ""}
      fn finish(i: i32${type ? `, value: ${type}` : ""}) {
        ${type ? "result = value;" : ""}
        let v = ${this.read({ data: output }, "i", width)};
        ${narrows ? `if (!all(abs(v) <= vec4f(${GREATEST_HALF}))) { fault(); }` : ""}
        ${storeCode("output", output.format, width)}
      }`;
  }

  #elementCode(data: Data, width: Width): string {
    if (isUniform(data)) {
      const stored = Number(data.constant!.elements()[0]);
      const name = this.#uniform(
        scalarOf(data),
        data.format === "f16" ? fromHalfBits(stored, HALF_FRACTION_BITS) : stored,
      );
      return `return ${lanes(width, () => name)};`;
    }
    const step = this.#fused.has(data) ? data.step : undefined;
    if (!step) return loadCode(this.#bind(data), data.format, width);
    if (!isMap(step)) return "return result;";
    if (step.width >= width) return step.element(this, width);
    return `return ${lanes(width, (j) => this.read({ data }, `i + ${j}`, 1))};`;
  }

  #bind(data: Data): string {
    if (!this.#inputs.includes(data)) this.#inputs.push(data);
    return `in${this.#inputs.indexOf(data)}`;
  }

  #uniform(type: Scalar, value: number): string {
    return `u.v${this.#uniforms.push([type, value]) - 1}`;
  }

  #uniformWords(): Int32Array<ArrayBuffer> {
    const ints = new Int32Array(Math.ceil(this.#uniforms.length / 4) * 4);
    const floats = new Float32Array(ints.buffer);
    this.#uniforms.forEach(([type, value], i) => ((type === "f32" ? floats : ints)[i] = value));
    return ints;
  }
}
