// Class maps and masks over the picture, and outputs that are pictures themselves.
import { contextOf, element } from "../../common/dom.mjs";
import { formatNumber, formatShare } from "../../common/format.mjs";
import { sharesOf } from "../readings/maps.mjs";
import { table } from "../table.mjs";
import { colourAt, Scene, swatch } from "./scene.mjs";

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };
/** Of 255, so that the picture shows through. */
const OVERLAY_ALPHA = 150;
/** What dims the background. */
const SHADE = { colour: "#171a21", alpha: 200 };

/**
 * A canvas that covers the model's input.
 * @param {Scene} scene
 * @param {{ width: number, height: number }} size
 * @param {(pixel: number) => ArrayLike<number>} rgbaAt
 */
function layer(scene, { width, height }, rgbaAt) {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) image.data.set(rgbaAt(pixel), 4 * pixel);
  const style = scene.placement(scene.pixelsOf(WHOLE));
  const canvas = element("canvas", { width, height, style });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @param {string} colour Any that CSS has. */
function rgbOf(colour) {
  const context = contextOf(new OffscreenCanvas(1, 1));
  Object.assign(context, { fillStyle: colour }).fillRect(0, 0, 1, 1);
  return context.getImageData(0, 0, 1, 1).data.subarray(0, 3);
}

/**
 * @param {number[]} ends
 * @param {string} colours
 */
const ramp = ([least, greatest], colours) =>
  element(
    "div",
    { className: "ramp" },
    formatNumber(least),
    element("span", { style: `background: linear-gradient(to right, ${colours})` }),
    formatNumber(greatest),
  );

/**
 * Class 0 is dimmed, since it is the background by convention.
 * @param {import("../readings/maps.mjs").ClassMap} reading
 * @param {Scene} scene
 */
export function classesView(reading, scene) {
  const { classes, width, height, labelOf } = reading;
  const isInPicture = (/** @type {number} */ pixel) =>
    scene.contains(((pixel % width) + 0.5) / width, (Math.floor(pixel / width) + 0.5) / height);
  const legend = sharesOf(classes.filter((_, pixel) => isInPicture(pixel)));
  const coloured = legend.filter(({ index }) => index > 0);
  const colours = new Map(coloured.map(({ index }, i) => [index, colourAt(i)]));
  const rgbas = new Map([...colours].map(([index, it]) => [index, [...rgbOf(it), OVERLAY_ALPHA]]));
  rgbas.set(0, [...rgbOf(SHADE.colour), SHADE.alpha]);
  const rows = legend.map(({ index, share }) => [
    swatch(colours.get(index) ?? SHADE.colour, labelOf(index)),
    formatShare(share),
  ]);
  return [
    scene.show(layer(scene, reading, (pixel) => rgbas.get(classes[pixel]) ?? [])),
    element("div", { className: "scroller" }, table(["Class", "Share of the picture"], rows)),
  ];
}

/**
 * The picture is clear where the mask is 1, and dimmed where it is 0.
 * @param {import("../readings/maps.mjs").Plane} reading
 * @param {Scene} scene
 */
export function maskView(reading, scene) {
  const shade = rgbOf(SHADE.colour);
  const mask = layer(scene, reading, (pixel) => [
    ...shade,
    SHADE.alpha * (1 - reading.valueAt(pixel, 0)),
  ]);
  return [scene.show(mask), ramp([0, 1], `${SHADE.colour}, #fff`)];
}

/**
 * Black is the least value, and white the greatest.
 * @param {import("../readings/maps.mjs").Plane} reading
 */
export function pictureView(reading) {
  const { width, height, channels, valueAt, least, greatest } = reading;
  const scene = new Scene({ width, height });
  const rgbaAt = (/** @type {number} */ pixel) =>
    [0, 1, 2, 3].map((i) =>
      i === 3 ? 255 : (255 * (valueAt(pixel, i % channels) - least)) / (greatest - least),
    );
  return [scene.show(layer(scene, reading, rgbaAt)), ramp([least, greatest], "#000, #fff")];
}
