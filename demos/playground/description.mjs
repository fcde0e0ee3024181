// What `inspect` says of a file.
import { element } from "../common/dom.mjs";
import { formatNumber, formatType } from "../common/format.mjs";
import { table } from "./table.mjs";

/** @param {import("flatrun").TensorInfo} info */
function tensorRow(info) {
  const { quantization, labels } = info;
  const notes = [
    ...(quantization?.scales.length === 1 ? [`scale ${formatNumber(quantization.scales[0])}`] : []),
    ...(labels ? [`${labels.length} labels`] : []),
  ];
  const name = element("span", {}, info.name, " ", element("small", {}, notes.join(", ")));
  return [name, formatType(info)];
}

/** @param {Pick<import("flatrun").Inspection, "inputs" | "outputs">} graph */
export const tensorTables = ({ inputs, outputs }) => [
  table(["Input", "Type"], inputs.map(tensorRow)),
  table(["Output", "Type"], outputs.map(tensorRow)),
];

/** @param {import("flatrun").Inspection} inspection */
export function metadataNotes({ metadata }) {
  const { name, description, warnings = [] } = metadata ?? {};
  const summary = [name, description].filter(Boolean).join(": ");
  return [
    ...(summary ? [element("p", {}, summary)] : []),
    ...warnings.map((warning) => element("p", { className: "notice" }, warning)),
  ];
}

/** @param {import("flatrun").Inspection} inspection */
export const operatorChips = ({ operators, unsupported }) =>
  Object.entries(operators)
    .sort(([, a], [, b]) => b - a)
    .map(([op, count]) =>
      unsupported.includes(op)
        ? element("span", { className: "bad" }, `${op} × ${count}, not supported`)
        : element("span", {}, `${op} × ${count}`),
    );
