// What `compare` says of two backends.
import { element } from "../common/dom.mjs";
import { formatNumber } from "../common/format.mjs";
import { table } from "./table.mjs";

/**
 * @param {import("flatrun").Comparison} comparison
 * @param {string} pair The backends' names, as the subject of a sentence.
 */
export const agreement = ({ outputs, firstDeparture: at }, pair) => [
  at
    ? element("p", { className: "bad" }, `${pair} first differ at node ${at.node}, ${at.op}.`)
    : element("p", { className: "good" }, `${pair} agree at every node.`),
  table(
    ["Output", "Off by at most"],
    outputs.map(({ name, maxAbs }) => [name, formatNumber(maxAbs)]),
  ),
];
