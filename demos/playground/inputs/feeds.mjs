// A feed says where one input's values come from, and has the settings that this takes.
import { audioToTensor, imageToTensor, logMel } from "flatrun";
import { readNpy } from "flatrun/files";
import { formatType } from "../../common/format.mjs";
import * as shapes from "./shapes.mjs";
import { randomValues, typedValues, zeros } from "./values.mjs";

/** @typedef {import("flatrun").TensorInfo} TensorInfo */
/** @typedef {import("./values.mjs").Shaped} Shaped */
/** @typedef {{ picture: HTMLImageElement, sound?: File }} Media */
/** @typedef {{ tensor: Shaped, toImage?: import("flatrun").ImageTensor["toImage"] }} Fed */

/**
 * @typedef {object} Feed
 * @property {TensorInfo} info
 * @property {keyof typeof SOURCES} source
 * @property {string} size As the user typed it. Left empty, it is `shapeOf`'s choice.
 * @property {keyof typeof RANGES} range
 * @property {"fill" | "contain" | "cover"} fit
 * @property {string} sampleRate
 * @property {string} text
 * @property {{ name: string, tensor: Shaped }} [array]
 */

/** More would risk the page's memory. */
const MOST_MADE_VALUES = 2 ** 26;

/** @satisfies {Record<string, import("flatrun").ImageOptions>} */
export const RANGES = {
  "0 to 1": { range: [0, 1] },
  "−1 to 1": { range: [-1, 1] },
  "0 to 255": { range: [0, 255] },
  ImageNet: { range: [0, 1], mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
};

/** @param {TensorInfo} info */
export const needsRange = (info) =>
  info.dtype.includes("float")
    ? !info.normalization
    : Boolean(info.quantization && info.damagedMetadata);

/**
 * @typedef {object} Source
 * @property {string} title
 * @property {(feed: Feed, media: Media) => boolean} isOffered
 * @property {(info: TensorInfo, feed: Feed, media: Media) => Fed | Promise<Fed>} make `info` has the chosen shape.
 */

/** @type {Record<"picture" | "sound" | "logMel" | "array" | "typed" | "random" | "zeros", Source>} */
export const SOURCES = {
  picture: {
    title: "The picture",
    isOffered: ({ info }) => shapes.isReal(info) && Boolean(shapes.pictureLayout(info.shape)),
    make: (info, { fit, range }, { picture }) =>
      imageToTensor(picture, info, { fit, ...(needsRange(info) && RANGES[range]) }),
  },
  sound: {
    title: "The sound",
    isOffered: ({ info }, { sound }) => Boolean(sound && shapes.waveformLength(info)),
    make: async (info, feed, { sound }) => ({
      tensor: await audioToTensor(/** @type {File} */ (sound), info, {
        sampleRate: sampleRateOf(feed),
      }),
    }),
  },
  logMel: {
    title: "The sound, as Whisper's log-mel",
    isOffered: ({ info }, { sound }) => Boolean(sound) && shapes.isLogMel(info),
    make: async (info, _, { sound }) => ({
      tensor: await logMel(/** @type {File} */ (sound), info),
    }),
  },
  array: {
    title: "The .npy file",
    isOffered: ({ array }) => Boolean(array),
    make: (_, { array }) => /** @type {Fed} */ (array),
  },
  typed: {
    title: "Typed values",
    isOffered: () => true,
    make: (info, { text }) => ({ tensor: typedValues(info, text) }),
  },
  random: {
    title: "Random data",
    isOffered: () => true,
    make: (info) => ({ tensor: randomValues(info) }),
  },
  zeros: { title: "Zeros", isOffered: () => true, make: (info) => ({ tensor: zeros(info) }) },
};

/** @param {Feed} feed */
export const sampleRateOf = ({ info, sampleRate }) => info.sampleRate ?? Number(sampleRate);

/** @param {Feed} feed */
export const isSound = ({ source }) => source === "sound" || source === "logMel";

/**
 * The shape to feed. A sound's dynamic length stays -1, since it follows the sound.
 * @param {Feed} feed
 */
export function shapeOf(feed) {
  const { info, size, source } = feed;
  if (!size.trim()) {
    const settled = shapes.settledShape(info, source === "picture");
    const followsSound = (/** @type {number} */ axis) =>
      isSound(feed) && (axis > 0 || settled.length === 1);
    return settled.map((dim, axis) => (followsSound(axis) ? info.shape[axis] : dim));
  }
  const dims = size.match(/[^\s,x×[\]]+/g) ?? [];
  if (dims.every((dim) => /^\d+$/.test(dim))) return dims.map(Number);
  throw new Error(`The shape of "${info.name}" must be whole numbers, such as 1, 224, 224, 3.`);
}

/**
 * The first input that looks like a picture gets it, and state gets zeros. The rest are random.
 * @param {{ inputs: readonly TensorInfo[], outputs: readonly TensorInfo[] }} graph
 * @returns {Feed[]}
 */
export function defaultFeeds({ inputs, outputs }) {
  const outputNames = new Set(outputs.map(({ name }) => name));
  const isState = (/** @type {TensorInfo} */ it) => inputs.length > 1 && outputNames.has(it.name);
  const forPicture = inputs.find((info) => shapes.isPicture(info) && !isState(info));
  // Padding keeps a picture's proportions, which boxes and landmarks need more than scores do.
  const fit = outputs.length === 1 && outputs[0].shape.length !== 3 ? "fill" : "contain";
  return inputs.map((info) => {
    const isText = info.dtype === "string";
    const otherwise = isText ? "typed" : isState(info) ? "zeros" : "random";
    return {
      info,
      source: info === forPicture ? "picture" : otherwise,
      size: "",
      range: "0 to 1",
      fit,
      sampleRate: "16000",
      text: isText ? "Hello, world" : "1",
    };
  });
}

/**
 * Gives the sound to the first input that looks as if it takes one.
 * @param {Feed[]} feeds
 */
export function feedSound(feeds) {
  if (feeds.some(isSound)) return;
  const feed = feeds.find(
    ({ info }) =>
      shapes.isWaveform(info) || shapes.isLogMel(info) || shapes.waveformLength(info) === -1,
  );
  if (feed) feed.source = shapes.isLogMel(feed.info) ? "logMel" : "sound";
}

/** @param {Feed[]} feeds */
export function feedPicture(feeds) {
  if (feeds.some(({ source }) => source === "picture")) return;
  const feed =
    feeds.find(({ info }) => shapes.isPicture(info)) ??
    feeds.find(({ info }) => shapes.pictureLayout(info.shape)?.channels === 3);
  if (feed) feed.source = "picture";
}

/**
 * Floats are real numbers, which a quantised input rounds. Integers are the tensor's own.
 * @param {TensorInfo} info
 * @param {Uint8Array} bytes
 */
function arrayFor(info, bytes) {
  const values = readNpy(bytes).dtype.includes("float") ? "real" : undefined;
  const tensor = readNpy(bytes, info, { values });
  const fits =
    tensor.shape.length === info.shape.length &&
    info.shape.every((dim, axis) => dim === -1 || dim === tensor.shape[axis]);
  if (fits || info.unknownRank) return tensor;
  throw new Error(`It is [${tensor.shape.join(", ")}], but "${info.name}" is ${formatType(info)}.`);
}

/**
 * Gives a .npy file to the input that it is named after, or else to the first that it fits.
 * Inputs that have no file yet come first.
 * @param {Feed[]} feeds
 * @param {File} file
 */
export async function feedArray(feeds, file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const { name } = file;
  const named = feeds.filter(({ info, array }) => [`${info.name}.npy`, array?.name].includes(name));
  const hasFile = (/** @type {Feed} */ feed) => Number(feed.source === "array");
  const errors = [];
  for (const feed of named.length > 0 ? named : feeds.toSorted((a, b) => hasFile(a) - hasFile(b))) {
    try {
      feed.array = { name, tensor: arrayFor(feed.info, bytes) };
      feed.source = "array";
      return;
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors[0] ?? new Error("This model has no input to give it to.");
}

/**
 * @param {Feed[]} feeds
 * @param {Media} media
 */
export async function makeInputs(feeds, media) {
  const infos = feeds.map((feed) => ({
    ...feed.info,
    shape: feed.source === "array" ? [] : shapeOf(feed),
    unknownRank: undefined,
  }));
  const total = infos.reduce((sum, { shape }) => sum + Math.abs(shapes.countOf(shape)), 0);
  if (total > MOST_MADE_VALUES) {
    throw new Error(`These inputs have ${total} values. The playground makes ${MOST_MADE_VALUES}.`);
  }
  return Promise.all(feeds.map((feed, i) => SOURCES[feed.source].make(infos[i], feed, media)));
}
