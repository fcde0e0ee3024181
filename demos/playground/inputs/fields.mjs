// The controls of one input. They write to its feed.
import { element } from "../../common/dom.mjs";
import { formatType } from "../../common/format.mjs";
import { needsRange, RANGES, shapeOf, SOURCES } from "./feeds.mjs";

/** @typedef {import("./feeds.mjs").Feed} Feed */

const FITS = { contain: "Pad", fill: "Stretch", cover: "Crop" };

/** @param {string[][]} choices Each is a value and its title. */
const selectOf = (choices) =>
  element("select", {}, ...choices.map(([value, title]) => new Option(title, value)));

/**
 * @param {Feed} feed
 * @param {import("./feeds.mjs").Media} media
 * @param {boolean} isOpen
 */
export function feedFields(feed, media, isOpen) {
  const { info } = feed;
  /**
   * @param {string} caption
   * @param {"source" | "size" | "range" | "fit" | "sampleRate" | "text"} key
   * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
   */
  function field(caption, key, control) {
    control.value = feed[key];
    control.addEventListener("change", () => {
      Object.assign(feed, { [key]: control.value });
      showRelevant();
    });
    return element("label", { className: `field ${key}` }, caption, control);
  }

  const sources = Object.entries(SOURCES)
    .filter(([, { isOffered }]) => isOffered(feed, media))
    .map(([key, { title }]) => [key, (key === "array" && feed.array?.name) || title]);
  const sizeInput = element("input", { spellcheck: false });
  const source = field("Values", "source", selectOf(sources));
  const range = field("Pixel range", "range", selectOf(Object.keys(RANGES).map((it) => [it, it])));
  const fit = field("Fit", "fit", selectOf(Object.entries(FITS)));
  const rate = field("Sample rate, Hz", "sampleRate", element("input", { inputMode: "numeric" }));
  const text = field("One for all, or each in order", "text", element("textarea", { rows: 2 }));
  const size = field("Shape", "size", sizeInput);
  const unstated = element("p", {}, "The model does not state its pixel range.");

  function showRelevant() {
    fit.hidden = feed.source !== "picture";
    unstated.hidden = range.hidden = fit.hidden || !needsRange(info);
    rate.hidden = feed.source !== "sound" || Boolean(info.sampleRate);
    text.hidden = feed.source !== "typed";
    size.hidden = feed.source === "array";
    const shape = shapeOf({ ...feed, size: "" });
    sizeInput.placeholder = shape.includes(-1) ? "As long as the sound" : shape.join(", ");
  }
  showRelevant();

  return element(
    "details",
    { className: "feed", open: isOpen },
    element("summary", {}, element("span", {}, info.name), element("small", {}, formatType(info))),
    element("div", { className: "fields" }, source, text, rate, range, fit, unstated, size),
  );
}
