// From the steps of a subset to its dispatches, and to the buffers that they share.
import { GROUP_THREADS } from "../kernels/occupancy.js";
import { type Dispatch, ShaderWriter } from "../wgsl/shader.js";
import { bufferSize, canWrite, type Width } from "../wgsl/storage.js";
import { fuse, type Group } from "./fusion.js";
import { limit } from "./limits.js";
import {
  computed,
  type Data,
  divideUp,
  type Features,
  type KernelStep,
  scalarOf,
  widthOf,
} from "./value.js";

export interface Target {
  allowsHalves: boolean;
  /** How many storage buffers a shader may bind. */
  maxBindings: number;
}

export interface Pass extends Group {
  width: Width;
  /** The input whose buffer becomes the output's. */
  overwrites?: Data;
}

export interface Plan {
  passes: Pass[];
  /** For each wanted result, the data that holds it in a tensor's own layout. */
  exports: Data[];
  /** The size of each buffer for what is not constant, and the one that each such data is in. */
  bufferSizes: number[];
  buffers: Map<Data, number>;
}

const kernelOf = ({ kernel }: Group): KernelStep | undefined =>
  kernel?.step as KernelStep | undefined;

/** A pass of one map, which writes whole words. The last of them may run past the end. */
export function mapPass(output: Data): Pass {
  const inputs = new Set(output.step!.inputs.map(({ data }) => data));
  return { output, members: new Set([output]), kernel: undefined, inputs, width: 4 };
}

/** Copies 32-bit elements into their narrow format. */
function packingPass(wide: Data): Pass {
  const spec = { dtype: wide.dtype, shape: [wide.count] };
  const source = { ...spec, data: wide };
  const { data } = computed(spec, {
    inputs: [source],
    width: 4,
    element: (shader) => `return ${shader.read(source, "i", 4)};`,
  });
  data.node = wide.node;
  return mapPass(data);
}

/** Totals and their squares need more range and more digits than a half has. */
function chooseHalves(passes: readonly Pass[], exported: ReadonlySet<Data>): void {
  const reduced = new Set(
    passes.flatMap((pass) => (kernelOf(pass)?.role === "reduction" ? [...pass.inputs] : [])),
  );
  for (const pass of passes) {
    const { output, width } = pass;
    const isActivation =
      kernelOf(pass)?.role === "layer" && output.dtype === "float32" && width === 4;
    if (isActivation && !exported.has(output) && !reduced.has(output)) output.format = "f16";
  }
}

/** Lets an update write over its operand, and not over a copy, if nothing else reads that. */
function dropCopies(passes: readonly Pass[], exported: ReadonlySet<Data>): Pass[] {
  const readers = new Map<Data, number>();
  for (const data of passes.flatMap(({ inputs }) => [...inputs])) {
    readers.set(data, (readers.get(data) ?? 0) + 1);
  }
  const writers = new Map(passes.map((pass) => [pass.output, pass]));
  const dropped = new Set<Pass>();
  for (const pass of passes) {
    const copy = (pass.overwrites = kernelOf(pass)?.overwrites);
    if (!copy) continue;
    const { data } = copy.step!.inputs[0];
    const isSpare = readers.get(data) === 1 && !exported.has(data) && !data.constant;
    if (!isSpare || writers.get(copy)!.members.size > 1 || data.format !== copy.format) continue;
    dropped.add(writers.get(copy)!);
    pass.inputs.delete(copy);
    pass.inputs.add((pass.overwrites = data));
  }
  return passes.filter((pass) => !dropped.has(pass));
}

/**
 * A buffer is reused once its last reader has run: the one nearest in size, grown if need be. Those
 * of inputs are not, since the CPU may need their values after a fault.
 */
function assignBuffers(
  passes: readonly Pass[],
  exports: readonly Data[],
): Pick<Plan, "bufferSizes" | "buffers"> {
  const lastReader = new Map(
    passes.flatMap((pass) => [...pass.inputs].map((data) => [data, pass])),
  );
  for (const data of exports) lastReader.delete(data);
  const bufferSizes: number[] = [];
  const buffers = new Map<Data, number>();
  const free = new Set<number>();
  const place = (data: Data): void => {
    const size = bufferSize(data.format, data.count);
    let [buffer, leastRatio] = [bufferSizes.length, Infinity];
    for (const candidate of free) {
      const ratio = Math.max(bufferSizes[candidate] / size, size / bufferSizes[candidate]);
      if (ratio < leastRatio) [buffer, leastRatio] = [candidate, ratio];
    }
    free.delete(buffer);
    bufferSizes[buffer] = Math.max(bufferSizes[buffer] ?? 0, size);
    buffers.set(data, buffer);
  };
  for (const data of new Set([...lastReader.keys(), ...exports])) {
    if (!data.step && !data.constant) place(data);
  }
  const ofInputs = new Set(buffers.values());
  for (const pass of passes) {
    if (pass.overwrites) buffers.set(pass.output, buffers.get(pass.overwrites)!);
    else place(pass.output);
    for (const data of pass.inputs) {
      const isDone = lastReader.get(data) === pass && !data.constant && data !== pass.overwrites;
      if (isDone && !ofInputs.has(buffers.get(data)!)) free.add(buffers.get(data)!);
    }
  }
  return { bufferSizes, buffers };
}

/** It settles the format of each result, so a list of results can be planned only once. */
export function plan(results: readonly Data[], wanted: readonly Data[], target: Target): Plan {
  const exported = new Set(wanted);
  const packed = new Map<Data, Data>();
  // Besides its inputs, a dispatch binds its output and the fault flag.
  const fused = fuse(results, exported, target.maxBindings - 2).flatMap((group): Pass[] => {
    const { output } = group;
    const pass = { ...group, width: kernelOf(group)?.width ?? widthOf(output.count) };
    const isWideInside = output.format === "i64" && !exported.has(output);
    if (canWrite(output.format, pass.width) && !isWideInside) return [pass];
    const packing = exported.has(output) ? [packingPass(output)] : [];
    output.format = scalarOf(output);
    if (packing.length > 0) packed.set(output, packing[0].output);
    return [pass, ...packing];
  });
  limit("dispatches in its group of nodes", fused.length);
  if (target.allowsHalves) chooseHalves(fused, exported);
  const passes = dropCopies(fused, exported);
  const exports = wanted.map((data) => packed.get(data) ?? data);
  return { passes, exports, ...assignBuffers(passes, exports) };
}

export function dispatchOf(pass: Pass, features: Features): Dispatch {
  const { output, members, kernel, width } = pass;
  const shader = new ShaderWriter(features, members);
  const launch = kernelOf(pass)?.launch(shader) ?? {
    main: `let i = (group * ${GROUP_THREADS} + thread) * ${width}; if (i < ${shader.int(output.count)}) { finish(i); }`,
    threads: GROUP_THREADS,
    groups: divideUp(output.count, GROUP_THREADS * width),
  };
  return shader.assemble(launch, output, width, kernel);
}

/** About how many multiplications it takes. */
export const workOf = ({ members }: Pass): number =>
  [...members].reduce((sum, { step, count }) => sum + (step!.work ?? count), 0);
