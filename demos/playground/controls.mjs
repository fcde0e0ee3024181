// Makes the controls show the setup.
import { element, find } from "../common/dom.mjs";
import { feedFields } from "./inputs/fields.mjs";
import { isSound } from "./inputs/feeds.mjs";
import { GENERATE } from "./setup.mjs";

/** @typedef {import("./setup.mjs").Setup} Setup */

/** With more inputs than this, their controls start folded. */
const MOST_OPEN_INPUTS = 2;

/**
 * @param {string} id
 * @param {readonly string[]} titles
 * @param {number} selectedIndex
 */
function showChoices(id, titles, selectedIndex) {
  const select = find("select", id);
  select.replaceChildren(...titles.map((title) => new Option(title)));
  select.selectedIndex = selectedIndex;
  find("label", `${id}-field`).hidden = titles.length < 2;
}

/** @type {File | undefined} */
let playable;

/**
 * Lists the files, and says of each whether the model gets it.
 * @param {Setup} setup
 */
export function showFiles({ feeds, picture, pictureName, sound, labels }) {
  const note = (/** @type {boolean} */ isUsed) => (isUsed ? "" : "Not given to this model");
  /** @type {(id: string, name: string | undefined, remark: string) => void} */
  const show = (id, name, remark) => {
    const row = find("li", id);
    row.hidden = name === undefined;
    row.querySelector("span")?.replaceChildren(name ?? "", element("small", {}, remark));
  };

  const usesPicture = feeds.some(({ source }) => source === "picture");
  show("picture", pictureName ?? (usesPicture ? "Sample photo" : undefined), note(usesPicture));
  find("img", "thumbnail").src = picture.src;
  show("sound", sound?.name, note(feeds.some(isSound)));
  const player = find("audio", "player");
  if (sound && sound !== playable) {
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL((playable = sound));
  }
  show("labels", labels?.name, `${labels?.lines.length} labels`);
}

/** @param {Setup} setup */
export function showControls(setup) {
  const { model, feeds, signature } = setup;
  find("select", "sample").value = typeof model?.source === "string" ? model.name : "";
  const entries = model?.inspection.entries ?? [];
  showChoices("entry", entries, entries.indexOf(model?.entry ?? ""));
  const signatures = [...setup.signatures];
  const titles = signatures.map((key) => (key === GENERATE ? "All of them: generate text" : key));
  showChoices("signature", titles, signature === undefined ? -1 : signatures.indexOf(signature));

  find("div", "prompting").hidden = signature !== GENERATE;
  find("div", "feeding").hidden = signature === GENERATE;
  const isOpen = feeds.length <= MOST_OPEN_INPUTS;
  find("div", "feeds").replaceChildren(...feeds.map((feed) => feedFields(feed, setup, isOpen)));
}
