// Landmarks on the picture, joined up where their number says what they are.
import { element } from "../../common/dom.mjs";
import { colourAt } from "./scene.mjs";

/** BlazePose's 33 points. Its models add six that only say where to crop next. */
const BODY = [
  [15, 13, 11, 12, 14, 16],
  [11, 23, 25, 27, 29, 31, 27],
  [12, 24, 26, 28, 30, 32, 28],
  [23, 24],
];

/** @type {Record<number, { points: number, chains: number[][] }>} By the number of points. */
const SKELETONS = {
  // COCO's key points.
  17: {
    points: 17,
    chains: [
      [9, 7, 5, 6, 8, 10],
      [5, 11, 13, 15],
      [6, 12, 14, 16],
      [11, 12],
    ],
  },
  // A hand: the wrist, and four joints of each finger.
  21: {
    points: 21,
    chains: [1, 5, 9, 13, 17].map((base) => [0, base, base + 1, base + 2, base + 3]),
  },
  33: { points: 33, chains: BODY },
  39: { points: 33, chains: BODY },
};

/**
 * @param {import("../readings/landmarks.mjs").Landmarks} reading
 * @param {import("./scene.mjs").Scene} scene
 */
export function landmarksView({ sets, absence }, scene) {
  if (absence) {
    const advice = "A landmark model needs a picture that is cropped closely around its subject.";
    return [scene.show(), element("p", {}, `The model finds nothing here. ${absence} ${advice}`)];
  }
  let [shown, total] = [0, 0];
  const layers = sets.map((all, i) => {
    const { points = all.length, chains = [] } = SKELETONS[all.length] ?? {};
    const bones = chains.flatMap((chain) =>
      chain.slice(1).map((to, at) => [all[chain[at]], all[to]]),
    );
    const dots = all.slice(0, points).filter(({ isVisible }) => isVisible);
    shown += dots.length;
    total += points;
    const lines = bones.filter((ends) => ends.every(({ isVisible }) => isVisible));
    return scene.marks(dots, lines, colourAt(i + 2), points > 50 ? 3 : 7);
  });
  const hidden = shown < total ? `, of which the model sees ${shown}` : "";
  return [scene.show(...layers), element("p", {}, `${total} landmarks${hidden}.`)];
}
