// What is left to the CPU because of its size. There a time-out can stop it; on a GPU nothing can,
// and a driver answers seconds of work with a lost device.
import { decline } from "./value.js";

const LIMITS = {
  "operations in one step": 1e12,
  // One thread may add all of these in turn, and a longer sum in float32 drifts.
  "pixels under a pool's window": 2 ** 16,
  "terms in a layer's sums": 2 ** 16,
  // Resizes list their source pixels as float32.
  "pixels along a side": 2 ** 20,
  "dispatches in its group of nodes": 2 ** 14,
};

export function limit(what: keyof typeof LIMITS, count: number): void {
  if (count > LIMITS[what]) decline(`it has more than ${LIMITS[what]} ${what}`);
}
