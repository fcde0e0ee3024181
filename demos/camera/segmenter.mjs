// Tells a person from their background.
import { imageToTensor, load } from "flatrun";
import { contextOf } from "../common/dom.mjs";

export class Segmenter {
  #mask;
  #pixels;

  static async load() {
    return new Segmenter(await load("../models/selfie_segmentation_landscape.tflite"));
  }

  /** @param {import("flatrun").Model} model */
  constructor(model) {
    this.model = model;
    const [, height, width] = model.outputs[0].shape;
    this.#mask = contextOf(new OffscreenCanvas(width, height));
    this.#pixels = new ImageData(width, height);
  }

  /**
   * A small picture that is opaque where the frame shows a person.
   * @param {HTMLCanvasElement} frame
   */
  async maskOf(frame) {
    const { tensor } = await imageToTensor(frame, this.model.inputs[0], { range: [0, 1] });
    const [{ data }] = await this.model.run(tensor);
    const person = /** @type {Float32Array} */ (data);
    person.forEach((share, i) => (this.#pixels.data[4 * i + 3] = 255 * share));
    this.#mask.putImageData(this.#pixels, 0, 0);
    return this.#mask.canvas;
  }
}
