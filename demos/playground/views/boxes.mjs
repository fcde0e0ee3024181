// A detector's boxes on the picture, and as a list.
import { element } from "../../common/dom.mjs";
import { DEFAULT_SCORE, LEAST_SCORE } from "../readings/boxes.mjs";
import { table } from "../table.mjs";
import { colourAt, swatch } from "./scene.mjs";

/**
 * @param {import("../readings/boxes.mjs").Boxes} reading
 * @param {import("./scene.mjs").Scene} scene
 */
export function boxesView({ found }, scene) {
  const labels = [...new Set(found.map(({ label }) => label))];
  const colourOf = (/** @type {string} */ label) => colourAt(labels.indexOf(label));
  const [picture, list] = [element("div"), element("div", { className: "scroller" })];
  const [min, value] = [LEAST_SCORE, DEFAULT_SCORE].map(String);
  const slider = element("input", { type: "range", min, max: "0.95", step: "0.05", value });
  const chosen = element("span");

  function draw() {
    const least = slider.valueAsNumber;
    chosen.textContent = least.toFixed(2);
    const shown = found.filter(({ score }) => score >= least);
    // The best is drawn last, and so on top.
    const layers = shown.toReversed().flatMap(({ label, score, box, points }) => [
      element(
        "div",
        {
          className: `box ${scene.edgesNear(box).join(" ")}`,
          style: `${scene.placement(scene.visiblePixelsOf(box))}; --colour: ${colourOf(label)}`,
        },
        element("span", {}, `${label} ${score.toFixed(2)}`),
      ),
      ...(points ? [scene.marks(points, [], colourOf(label), 5)] : []),
    ]);
    picture.replaceChildren(scene.show(...layers));
    const rows = shown.map(({ label, score, box }) => [
      swatch(colourOf(label), label),
      score.toFixed(2),
      scene.visiblePixelsOf(box).map(Math.round).join(", "),
    ]);
    list.replaceChildren(
      rows.length > 0
        ? table(["Found", "Score", "Left, top, right, bottom"], rows)
        : element("p", {}, `Nothing scores ${chosen.textContent} or more.`),
    );
  }
  slider.oninput = draw;
  draw();
  return [picture, element("label", { className: "slider" }, "Threshold", slider, chosen), list];
}
