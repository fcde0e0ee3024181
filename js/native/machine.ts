import { totalmem } from "node:os";

/**
 * The memory of the machine, or of its container. Linux grants more than it has, and ends the
 * process that uses it, so this caps a model where no heap does.
 */
export const machineBytes = (): number =>
  Math.min(totalmem(), process.constrainedMemory?.() || Infinity);
