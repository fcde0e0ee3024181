// What the user has chosen: a model, a part of it, and what to feed it.
import { audioToTensor, inspect } from "flatrun";
import { parseLabels } from "flatrun/files";
import { element } from "../common/dom.mjs";
import { defaultFeeds, feedArray, feedPicture, feedSound } from "./inputs/feeds.mjs";

/** @typedef {import("flatrun").Inspection} Inspection */

/** Stands for a language model as a whole, beside the signatures of its graph. */
export const GENERATE = Symbol("generate");

const MOST_LABEL_MIB = 16;

/** What a bundle calls the graph of a language model. */
const isDecoder = (/** @type {string} */ entry) => /prefill_decode$/i.test(entry);

/** @param {string} src */
async function decodePicture(src) {
  const picture = element("img", { src, alt: "" });
  await picture.decode().catch(() => {
    URL.revokeObjectURL(src);
    throw new Error("This browser cannot read that picture. Try a JPEG or a PNG.");
  });
  return picture;
}

/**
 * Rejects if the browser cannot decode it.
 * @param {File} file
 */
const checkSound = (file) =>
  audioToTensor(file, {
    name: "sound",
    index: 0,
    dtype: "float32",
    shape: [1],
    sampleRate: 16_000,
  });

/**
 * Whatever is of no other kind is tried as a model, since `inspect` says what is wrong with it.
 * @param {File} file
 */
export function kindOfFile({ name, type }) {
  if (type.startsWith("image/")) return "picture";
  if (/^(audio|video)\//.test(type)) return "sound";
  if (/\.npy$/i.test(name)) return "array";
  return type === "text/plain" ? "labels" : "model";
}

/** A method that throws leaves every choice as it was. */
export class Setup {
  /** @type {{ source: File | string, name: string, entry?: string, inspection: Inspection } | undefined} */
  model;
  /** @type {string | typeof GENERATE | undefined} Undefined is the first subgraph. */
  signature;
  /** @type {import("./inputs/feeds.mjs").Feed[]} */
  feeds = [];
  picture = element("img");
  /** @type {string | undefined} Of the user's own picture. */
  pictureName;
  /** @type {File | undefined} */
  sound;
  /** @type {{ name: string, lines: string[] } | undefined} */
  labels;

  get isLanguageModel() {
    return isDecoder(this.model?.entry ?? "");
  }

  /** The signatures to choose from. With one or none, the first subgraph is all there is. */
  get signatures() {
    const keys = Object.keys(this.model?.inspection.signatures ?? {});
    if (this.isLanguageModel) return /** @type {const} */ ([GENERATE, ...keys]);
    return keys.length > 1 ? keys : [];
  }

  /** The inputs and outputs of the chosen signature. */
  get graph() {
    const { model, signature } = this;
    if (!model) return { inputs: [], outputs: [] };
    return typeof signature === "string"
      ? model.inspection.signatures[signature]
      : model.inspection;
  }

  /**
   * @param {File | string} source
   * @param {string} name
   * @param {string} [entry] Which model of a bundle.
   */
  async chooseModel(source, name, entry) {
    let inspection = await inspect(source, { entry });
    if (entry === undefined && inspection.entries.length > 0) {
      entry = inspection.entries.find(isDecoder) ?? inspection.entries[0];
      inspection = await inspect(source, { entry });
    }
    // Labels belong to one model. Those that came while a sample was shown were meant for this one.
    if (this.model?.source instanceof File && this.model.source !== source) this.labels = undefined;
    this.model = { source, name, entry, inspection };
    this.chooseSignature(this.signatures[0]);
  }

  /** @param {Setup["signature"]} signature */
  chooseSignature(signature) {
    this.signature = signature;
    const { inputs, outputs } = this.graph;
    // A language model feeds itself its cache.
    const carried = new Set(this.isLanguageModel ? outputs.map(({ name }) => name) : []);
    const fed = signature === GENERATE ? [] : inputs.filter(({ name }) => !carried.has(name));
    this.feeds = defaultFeeds({ inputs: fed, outputs });
    if (this.sound) feedSound(this.feeds);
  }

  /**
   * It gives way to a picture of the user's own.
   * @param {string} url
   */
  async chooseSamplePicture(url) {
    if (this.pictureName === undefined) this.picture = await decodePicture(url);
  }

  /** @param {File} file */
  async addFile(file) {
    switch (kindOfFile(file)) {
      case "model":
        await this.chooseModel(file, file.name);
        return this.chooseSamplePicture("../sample.png");
      case "array":
        return feedArray(this.feeds, file);
      case "sound":
        await checkSound(file);
        this.sound = file;
        return feedSound(this.feeds);
      case "labels": {
        if (file.size > MOST_LABEL_MIB << 20)
          throw new Error(`Labels may take ${MOST_LABEL_MIB} MiB at most.`);
        const lines = parseLabels(await file.text());
        if (lines.length === 0) throw new Error("It has no labels. Put one on each line.");
        this.labels = { name: file.name, lines };
        return;
      }
      case "picture": {
        const picture = await decodePicture(URL.createObjectURL(file));
        URL.revokeObjectURL(this.picture.src);
        Object.assign(this, { picture, pictureName: file.name });
        return feedPicture(this.feeds);
      }
    }
  }
}
