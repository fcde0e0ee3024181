import { ToolError } from "../tools/lib/process.mjs";

/**
 * @template {string} Name
 * @param {Record<NoInfer<Name>, string>} flags
 * @param {Name} name
 */
export function countOf(flags, name) {
  if (/^[1-9]\d*$/.test(flags[name])) return Number(flags[name]);
  throw new ToolError(`--${name} takes a whole number from 1, not ${flags[name]}`);
}
