// The messages so far, on the page and as the model's next prompt.
import { element, find } from "../common/dom.mjs";
import { formatCount, formatNumber } from "../common/format.mjs";

/** A reader who is this near the end of the talk is kept there. */
const FOLLOW_PIXELS = 48;

/** A small model that always takes its likeliest token soon repeats itself. */
const SAMPLING = { temperature: 0.6, topP: 0.9 };

const log = find("div", "talk");

/** @param {() => void} change */
function following(change) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_PIXELS;
  change();
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

export class Talk {
  /** @type {import("flatrun/text").Message[]} */
  #messages = [];
  #model;

  /** @param {import("flatrun/text").LanguageModel} model */
  constructor(model) {
    this.#model = model;
    log.replaceChildren();
  }

  /**
   * Shows the answer as it comes. A stopped one is kept, and a failed one is not.
   * @param {string} content
   * @param {AbortSignal} signal
   */
  async ask(content, signal) {
    const [text, note] = [element("span"), element("small", {}, "Reading…")];
    const bubbles = [
      element("div", { className: "user", dir: "auto" }, content),
      element("div", { className: "assistant", dir: "auto" }, text, note),
    ];
    log.append(...bubbles);
    log.scrollTop = log.scrollHeight;

    const model = this.#model;
    const asked = this.#messages.concat({ role: "user", content });
    let [count, firstAt, speed] = [0, 0, ""];
    const describe = (ending = "") =>
      following(() => {
        note.textContent = [formatCount(count, "token"), speed, ending].filter(Boolean).join(" · ");
      });
    log.ariaBusy = "true";
    try {
      for await (const piece of model.generate(asked, { ...SAMPLING, signal })) {
        const now = performance.now();
        if (count++ === 0) firstAt = now;
        else speed = `${formatNumber((1000 * (count - 1)) / (now - firstAt))} tokens a second`;
        following(() => text.append(piece.text));
        describe();
      }
      describe(
        model.encode(asked).length + count === model.contextLength ? "the context is full" : "",
      );
    } catch (error) {
      if (!signal.aborted) {
        bubbles.forEach((bubble) => bubble.remove());
        throw error;
      }
      describe("stopped");
    } finally {
      log.ariaBusy = "false";
    }
    this.#messages = asked.concat({ role: "assistant", content: text.textContent });
  }
}
