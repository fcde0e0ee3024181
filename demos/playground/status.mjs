import { find } from "../common/dom.mjs";

/**
 * Says what a trial does next, or ends it here if a later one has begun.
 * @param {AbortSignal} signal
 * @param {string} step
 */
export function announce(signal, step) {
  signal.throwIfAborted();
  find("p", "status").textContent = step;
}
