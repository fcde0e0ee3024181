// One output as numbers: its range, every value a page at a time, and a file to save.
import { dequantize } from "flatrun";
import { writeNpy } from "flatrun/files";
import { element } from "../../common/dom.mjs";
import { formatNumber, formatType } from "../../common/format.mjs";
import { countOf } from "../inputs/shapes.mjs";

/** @typedef {import("flatrun").Tensor} Tensor */
/** @typedef {import("flatrun").TensorInfo} TensorInfo */

const PREVIEWED_VALUES = 6;
const PAGE_VALUES = 1000;
const LINE_VALUES = 10;

/**
 * The real numbers that a tensor stands for. Types that float32 would round stay as they are.
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 * @returns {ArrayLike<number | bigint | string | Uint8Array>}
 */
const valuesOf = (tensor, info) =>
  info.quantization || tensor.dtype.endsWith("float16") ? dequantize(tensor, info) : tensor.data;

/**
 * @param {Tensor} tensor
 * @param {ReturnType<typeof valuesOf>} values
 * @param {(value: number) => string} format
 * @returns {(index: number) => string}
 */
function formatterOf({ dtype }, values, format) {
  const at = (/** @type {number} */ i) => format(/** @type {number} */ (values[i]));
  if (dtype.startsWith("complex")) return (i) => `(${at(2 * i)}, ${at(2 * i + 1)}i)`;
  return (i) => {
    const value = values[i];
    if (value instanceof Uint8Array) return `bytes(${value.join(" ")})`;
    if (typeof value === "string") return JSON.stringify(value);
    return typeof value === "bigint" || Number.isInteger(value) ? String(value) : at(i);
  };
}

/** @param {ArrayLike<unknown>} values */
function statistics(values) {
  let [least, greatest, total, count] = [Infinity, -Infinity, 0, 0];
  for (let i = 0; i < values.length; i++) {
    const value = Number(values[i]);
    if (Number.isNaN(value)) continue;
    least = Math.min(least, value);
    greatest = Math.max(greatest, value);
    total += value;
    count++;
  }
  const [from, to, mean] = [least, greatest, total / count].map(formatNumber);
  const range = count > 0 ? `From ${from} to ${to}, with a mean of ${mean}.` : "";
  return count < values.length ? `${range} ${values.length - count} are NaN.` : range;
}

/**
 * @param {number} index
 * @param {readonly number[]} shape
 */
const coordinatesOf = (index, shape) =>
  `[${shape.map((dim, axis) => Math.floor(index / countOf(shape.slice(axis + 1))) % dim).join(", ")}]`;

/**
 * Each line starts with the index of its first value, and stays within the last axis.
 * @param {readonly number[]} shape
 * @param {(index: number) => string} textAt
 * @param {number} page
 */
function pageText(shape, textAt, page) {
  const rowLength = shape.findLast((dim) => dim > 1) ?? 1;
  const end = Math.min((page + 1) * PAGE_VALUES, countOf(shape));
  /** @type {string[][]} */
  const lines = [];
  for (let i = page * PAGE_VALUES; i < end; i++) {
    const startsLine = lines.length === 0 || (i % rowLength) % LINE_VALUES === 0;
    if (startsLine) lines.push([coordinatesOf(i, shape)]);
    lines[lines.length - 1].push(textAt(i));
  }
  // Long text is not lined up, or one string would widen all.
  const width = Math.min(
    12,
    Math.max(...lines.flatMap(([, ...texts]) => texts.map((it) => it.length))),
  );
  const margin = Math.max(...lines.map(([index]) => index.length));
  return lines
    .map(([index, ...texts]) =>
      [index.padEnd(margin), ...texts.map((it) => it.padStart(width))].join("  "),
    )
    .join("\n");
}

/**
 * @param {Tensor} tensor
 * @param {string} name
 */
function saveButton(tensor, name) {
  const extension = tensor.dtype === "string" ? "json" : "npy";
  const button = element("button", {}, `Save as .${extension}`);
  button.onclick = () => {
    const content =
      tensor.dtype === "string"
        ? JSON.stringify({
            shape: tensor.shape,
            data: tensor.data.map((it) => (typeof it === "string" ? it : [...it])),
          })
        : /** @type {Uint8Array<ArrayBuffer>} */ (writeNpy(tensor));
    const href = URL.createObjectURL(new Blob([content]));
    const download = `${name.replace(/[^\w-]+/g, "_").slice(-100) || "output"}.${extension}`;
    element("a", { href, download }).click();
    URL.revokeObjectURL(href);
  };
  return button;
}

/**
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 * @param {ReturnType<typeof valuesOf>} values
 */
function wholeOutput(tensor, info, values) {
  const pages = Math.max(1, Math.ceil(countOf(tensor.shape) / PAGE_VALUES));
  const digits = /float64|complex128/.test(tensor.dtype) ? 16 : 6;
  const textAt = formatterOf(tensor, values, (it) => String(Number(it.toPrecision(digits))));
  const listing = element("pre", { tabIndex: 0 });
  const page = element("input", { type: "number", min: "1", max: String(pages), value: "1" });
  const showPage = () => {
    const index = Math.min(Math.max(Math.floor(page.valueAsNumber) || 1, 1), pages) - 1;
    listing.textContent = pageText(tensor.shape, textAt, index);
  };
  page.oninput = showPage;
  showPage();

  const remarks = [
    !/string|complex/.test(tensor.dtype) && statistics(values),
    info.quantization && "These are dequantised. The file has the stored integers.",
  ];
  const pager = element(
    "label",
    { hidden: pages === 1 },
    "Page ",
    page,
    ` of ${formatNumber(pages)}`,
  );
  return element(
    "div",
    { className: "values" },
    element("p", {}, remarks.filter(Boolean).join(" ")),
    listing,
    element("div", { className: "row" }, element("div", {}, pager), saveButton(tensor, info.name)),
  );
}

/**
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 */
export function outputPanel(tensor, info) {
  const values = valuesOf(tensor, info);
  const count = countOf(tensor.shape);
  const textAt = formatterOf(tensor, values, formatNumber);
  const first = Array.from({ length: Math.min(count, PREVIEWED_VALUES) }, (_, i) => textAt(i));
  const preview = [...first, ...(count > first.length ? ["…"] : [])].join(", ") || "no values";
  const details = element(
    "details",
    {},
    element(
      "summary",
      {},
      element("span", {}, info.name),
      element("small", {}, formatType(tensor)),
      element("code", {}, preview),
    ),
  );
  // A model may have hundreds of large outputs, so one is listed only when it is opened.
  details.addEventListener("toggle", () => details.append(wholeOutput(tensor, info, values)), {
    once: true,
  });
  return details;
}
