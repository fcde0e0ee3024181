/**
 * Three digits, or all of those before the point. It has no commas, since lists have those.
 * @param {number} value
 */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size > 0 && (size < 1e-3 || size >= 1e10)) return value.toExponential(1);
  return String(size >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** @param {number} share From 0 to 1. */
export const formatShare = (share) => (share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);

/**
 * @param {number} count
 * @param {string} noun
 */
export const formatCount = (count, noun) =>
  `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} ms */
export const formatTime = (ms) => `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** @param {{ dtype: string, shape: readonly number[], unknownRank?: true }} tensor */
export const formatType = ({ dtype, shape, unknownRank }) =>
  unknownRank ? `${dtype}, any shape` : `${dtype} [${shape.join(", ")}]`;

const BACKEND_NAMES = { cpu: "CPU", webgpu: "WebGPU", reference: "Reference", native: "Native" };

/** @param {import("flatrun").Model["backend"]} backend */
export const formatBackend = (backend) => BACKEND_NAMES[backend];
