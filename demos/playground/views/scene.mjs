// The picture that a model was given, as a ground to draw its findings on.
import { element } from "../../common/dom.mjs";

/** @typedef {{ x: number, y: number }} Point */

/** Okabe and Ito's colours, which people with colour blindness can tell apart, lightened for black text. */
const COLOURS = ["#56b4e9", "#e69f00", "#2fc79b", "#f0e442", "#e08cbc", "#ff8a50"];

/** @param {number} index */
export const colourAt = (index) => COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 70% 65%)`;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Element[]} children
 */
function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** Its methods take coordinates from 0 to 1 of the model's input. */
export class Scene {
  #picture;
  #toImage;

  /**
   * @param {{ width: number, height: number, src?: string }} picture With no `src`, it is blank.
   * @param {import("flatrun").ImageTensor["toImage"]} [toImage]
   */
  constructor(picture, toImage = (x, y) => [x * picture.width, y * picture.height]) {
    this.#picture = picture;
    this.#toImage = toImage;
  }

  /** @param {Node[]} layers */
  show(...layers) {
    const { width, height, src } = this.#picture;
    const ground = src ? [element("img", { src, alt: "The model's input" })] : [];
    const style = `--ratio: ${width / height}`;
    return element("div", { className: "scene", style }, ...ground, ...layers);
  }

  /**
   * Whether a point is in the picture, and not in its padding.
   * @param {number} x
   * @param {number} y
   */
  contains(x, y) {
    const [column, row] = this.#toImage(x, y);
    return column >= 0 && row >= 0 && column < this.#picture.width && row < this.#picture.height;
  }

  /**
   * The box in the picture's pixels.
   * @param {import("flatrun").Box} box
   */
  pixelsOf({ left, top, right, bottom }) {
    return [...this.#toImage(left, top), ...this.#toImage(right, bottom)];
  }

  /**
   * The same, cut off at the picture's edges.
   * @param {import("flatrun").Box} box
   */
  visiblePixelsOf(box) {
    const { width, height } = this.#picture;
    return this.pixelsOf(box).map((it, i) => Math.min(Math.max(it, 0), i % 2 ? height : width));
  }

  /**
   * The edges of the picture that would cut off a label above the box's top left corner.
   * @param {import("flatrun").Box} box
   */
  edgesNear(box) {
    const [left, top] = this.pixelsOf(box);
    const { width, height } = this.#picture;
    return [...(top < 0.08 * height ? ["top"] : []), ...(left > 0.7 * width ? ["right"] : [])];
  }

  /**
   * The style that lays an element over a rectangle of the picture's pixels.
   * @param {number[]} pixels
   */
  placement([left, top, right, bottom]) {
    const [x, y] = [100 / this.#picture.width, 100 / this.#picture.height];
    const size = `width: ${x * (right - left)}%; height: ${y * (bottom - top)}%`;
    return `left: ${x * left}%; top: ${y * top}%; ${size}`;
  }

  /**
   * Dots and lines that keep their thickness at any size of the picture.
   * @param {Point[]} dots
   * @param {Point[][]} lines
   * @param {string} colour
   * @param {number} dotSize
   */
  marks(dots, lines, colour, dotSize) {
    const at = (/** @type {Point} */ { x, y }) => this.#toImage(x, y).join(" ");
    const viewBox = `0 0 ${this.#picture.width} ${this.#picture.height}`;
    return svgElement(
      "svg",
      { viewBox, stroke: colour },
      svgElement("path", {
        d: lines.map((ends) => `M${ends.map(at).join("L")}`).join(""),
        "stroke-width": 2,
      }),
      svgElement("path", {
        class: "dots",
        d: dots.map((dot) => `M${at(dot)}h0`).join(""),
        "stroke-width": dotSize,
      }),
    );
  }
}

/**
 * @param {string} colour
 * @param {string} text
 */
export const swatch = (colour, text) =>
  element("span", { className: "swatch", style: `--colour: ${colour}` }, text);
