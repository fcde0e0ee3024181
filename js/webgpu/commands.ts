// From a dispatch's shader to what a compute pass is told.
import type { BufferSet } from "./buffers.js";
import { USAGE } from "./device.js";
import type { Dispatch } from "./wgsl/shader.js";

/** Some drivers fail past a few hundred dispatches in one command buffer. */
export const MAX_BATCH_DISPATCHES = 256;

export interface Command {
  /** The node of the file that its time goes to. */
  node: number;
  /** About how many multiplications it takes. */
  work: number;
  pipeline: GPUComputePipeline;
  bindGroup: GPUBindGroup;
  grid: Dispatch["grid"];
}

/** One buffer holds the uniforms of all the dispatches. */
export function uploadUniforms(
  device: GPUDevice,
  buffers: BufferSet,
  dispatches: readonly Dispatch[],
): GPUBufferBinding[] {
  const alignment = device.limits.minUniformBufferOffsetAlignment;
  const largest = dispatches.reduce((most, { uniforms }) => Math.max(most, uniforms.byteLength), 1);
  const size = Math.ceil(largest / alignment) * alignment;
  const words = new Int32Array((dispatches.length * size) / 4);
  dispatches.forEach(({ uniforms }, i) => words.set(uniforms, (i * size) / 4));
  const buffer = buffers.upload(words, words.byteLength, USAGE.uniform | USAGE.copyTarget);
  return dispatches.map((_, i) => ({ buffer, offset: i * size, size }));
}

/** Binds `resources` to the numbers from 0 on. */
export function bindGroupOf(
  device: GPUDevice,
  layout: GPUBindGroupLayout,
  resources: readonly GPUBindingResource[],
): GPUBindGroup {
  const entries = resources.map((resource, binding) => ({ binding, resource }));
  return device.createBindGroup({ layout, entries });
}

export function encodePass(
  encoder: GPUCommandEncoder,
  commands: readonly Omit<Command, "node" | "work">[],
  descriptor?: GPUComputePassDescriptor,
): void {
  const pass = encoder.beginComputePass(descriptor);
  for (const { pipeline, bindGroup, grid } of commands) {
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindGroup);
    pass.dispatchWorkgroups(grid[0], grid[1]);
  }
  pass.end();
}
