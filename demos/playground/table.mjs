import { element } from "../common/dom.mjs";

/**
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
export const table = (headings, rows) =>
  element(
    "table",
    {},
    element("tr", {}, ...headings.map((heading) => element("th", {}, heading))),
    ...rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)))),
  );
