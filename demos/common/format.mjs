/** @param {number} value */
export const formatNumber = (value) =>
  value !== 0 && Math.abs(value) < 1e-3
    ? value.toExponential(1)
    : value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });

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

const BACKEND_NAMES = { cpu: "CPU", webgpu: "WebGPU", reference: "Reference" };

/** @param {import("flatrun").Model["backend"]} backend */
export const formatBackend = (backend) => BACKEND_NAMES[backend];
