// A profile as a chart: a bar for each node, in order, and the total of each operator.
import { element } from "../common/dom.mjs";
import { formatTime } from "../common/format.mjs";
import { table } from "./table.mjs";

/** @typedef {import("flatrun").NodeTime} NodeTime */

// For the slowest operators. People with colour blindness can tell them apart.
const COLOURS = ["#3b6fe8", "#e69f00", "#009e73", "#cc79a7"];
const OTHER_COLOUR = "#9aa2b1";

/** @param {NodeTime[]} nodes */
const totalMs = (nodes) => nodes.reduce((sum, { ms }) => sum + ms, 0);

/** @param {NodeTime[]} profile */
export function timeline(profile) {
  const nodes = profile.filter(({ ms }) => ms > 0);
  if (nodes.length === 0) return [element("p", {}, "No node took long enough to measure.")];

  const byOperator = [...Map.groupBy(nodes, ({ op }) => op)].sort(
    ([, a], [, b]) => totalMs(b) - totalMs(a),
  );
  const groups = byOperator.slice(0, COLOURS.length);
  const others = byOperator.slice(COLOURS.length).flatMap(([, members]) => members);
  if (others.length > 0) groups.push(["Others", others]);
  const colourOf = (/** @type {string} */ op) =>
    `--colour: ${COLOURS[groups.findIndex(([name]) => name === op)] ?? OTHER_COLOUR}`;

  const slowest = nodes.reduce((a, b) => (b.ms > a.ms ? b : a));
  const describe = (/** @type {NodeTime} */ { node, op, ms }) =>
    `node ${node}, ${op}, ${formatTime(ms)}`;
  const bars = nodes.map((node) =>
    element("div", {
      title: describe(node),
      style: `height: ${(100 * node.ms) / slowest.ms}%; ${colourOf(node.op)}`,
    }),
  );
  const rows = groups.map(([op, members]) => [
    element("span", { className: "swatch", style: colourOf(op) }, op),
    formatTime(totalMs(members)),
    `${Math.round((100 * totalMs(members)) / totalMs(nodes))}%`,
  ]);
  return [
    element(
      "figure",
      {},
      element("div", { className: "bars" }, ...bars),
      element("p", {}, `The slowest is ${describe(slowest)}.`),
    ),
    table(["Operator", "Time", "Share"], rows),
  ];
}
