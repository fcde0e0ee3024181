/**
 * Makes an element. A string among its children is always text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & { style?: string }} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} id
 */
export const find = (tag, id) =>
  /** @type {HTMLElementTagNameMap[Tag]} */ (document.querySelector(`${tag}#${id}`));

/** @param {HTMLCanvasElement | OffscreenCanvas} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Fills a list of big figures, each over its caption.
 * @param {HTMLDListElement} list
 * @param {Record<string, string>} figures
 */
export function showFigures(list, figures) {
  list.replaceChildren(
    ...Object.entries(figures).map(([caption, figure]) =>
      element("div", {}, element("dt", {}, caption), element("dd", {}, figure)),
    ),
  );
}

/**
 * Shows a failure in the page's alert, or with no argument, clears it.
 * @param {unknown} [error]
 */
export function showError(error) {
  find("p", "error").textContent = error ? /** @type {Error} */ (error).message : "";
}
