// Three layers: the frame, which the style sheet may blur, the person, and the landmarks.
import { contextOf, find } from "../common/dom.mjs";

const DOT_COLOUR = "#5cffd0";
/** The radius of a dot, as a share of the face's width. */
const DOT_SHARE = 1 / 120;
/** So that dots stay sharp when a small frame is shown large. */
const DOT_RESOLUTION = 2;

/**
 * Gives a layer's context, cleared.
 * @param {string} id
 * @param {HTMLCanvasElement} frame
 */
function layer(id, { width, height }, scale = 1) {
  const size = { width: width * scale, height: height * scale };
  const context = contextOf(Object.assign(find("canvas", id), size));
  context.scale(scale, scale);
  return context;
}

export function clear() {
  for (const canvas of find("div", "stage").querySelectorAll("canvas")) contextOf(canvas).reset();
}

/**
 * @param {HTMLCanvasElement} frame
 * @param {CanvasImageSource | undefined} mask
 * @param {DOMPoint[]} landmarks
 */
export function draw(frame, mask, landmarks) {
  layer("background", frame).drawImage(frame, 0, 0);

  const person = layer("person", frame);
  if (mask) {
    person.drawImage(mask, 0, 0, frame.width, frame.height);
    person.globalCompositeOperation = "source-in";
    person.drawImage(frame, 0, 0);
  }

  const dots = layer("landmarks", frame, DOT_RESOLUTION);
  const xs = landmarks.map(({ x }) => x);
  const radius = DOT_SHARE * (Math.max(...xs) - Math.min(...xs));
  for (const { x, y } of landmarks) {
    dots.moveTo(x, y);
    dots.arc(x, y, radius, 0, 2 * Math.PI);
  }
  dots.fillStyle = DOT_COLOUR;
  dots.fill();
}
