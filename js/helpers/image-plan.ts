// What an input asks of a picture, apart from the pixels: layout, placement and normalisation.
import { invalidInput } from "../errors.js";
import { mismatch } from "../tensors/values.js";
import type { ImageOptions, ImageTensor, Pixels, TensorInfo } from "../types.js";
import { type Normalization, normalizationOf } from "./normalization.js";

const MAX_TENSOR_PIXELS = 2 ** 26;
const MAX_TENSOR_SIDE = 2 ** 16;

/** The shares of red, green and blue in grey, by ITU-R BT.601. */
export const LUMA = [0.299, 0.587, 0.114] as const;

export type Size = Pick<Pixels, "width" | "height">;

interface Layout extends Size {
  shape: number[];
  /** Grey, RGB or RGBA. */
  channels: number;
  /** NCHW, rather than NHWC. */
  isPlanar: boolean;
}

/** The part of the picture that the tensor shows, as fractions of it. It may reach past its edges. */
export interface Window extends Size {
  left: number;
  top: number;
}

export interface ImagePlan extends Normalization {
  layout: Layout;
  window: Window;
  /** Red, green and blue: what shows through the picture, and around it. */
  background: number[];
  toImage: ImageTensor["toImage"];
}

export const isChannels = (dim: number | undefined): boolean => dim === 1 || dim === 3 || dim === 4;

/** A dynamic side is the picture's own, or keeps its proportions if the other is fixed. */
function layoutOf(info: TensorInfo, picture: Size): Layout {
  const shape = info.unknownRank ? [1, -1, -1, -1] : [...info.shape];
  const rank = shape.length;
  const isPlanar = !isChannels(shape.at(-1)) && isChannels(shape.at(-3));
  // [batch, height, width] is grey.
  const isBare = rank === 3 && shape[0] === -1 && shape[2] > 4;
  const channelAxis = isBare ? undefined : rank - (isPlanar ? 3 : 1);
  const rowAxis = rank - (isPlanar || isBare ? 2 : 3);
  if (channelAxis !== undefined && shape[channelAxis] === -1) shape[channelAxis] = 3;
  const channels = channelAxis === undefined ? 1 : shape[channelAxis];
  const hasBatch = rank === 4 || isBare;
  if (hasBatch && shape[0] === -1) shape[0] = 1;
  if (rank < 3 || rank > 4 || !isChannels(channels) || (hasBatch && shape[0] !== 1)) {
    throw mismatch(info, "a picture needs NHWC or NCHW, with a batch of 1 and 1, 3 or 4 channels");
  }

  const [rows, columns] = shape.slice(rowAxis);
  const zoom = rows !== -1 ? rows / picture.height : columns !== -1 ? columns / picture.width : 1;
  const settle = (dim: number, side: number): number =>
    dim === -1 ? Math.max(Math.round(side * zoom), 1) : dim;
  const height = (shape[rowAxis] = settle(rows, picture.height));
  const width = (shape[rowAxis + 1] = settle(columns, picture.width));
  const pixels = height * width;
  if (!(pixels > 0 && pixels <= MAX_TENSOR_PIXELS) || Math.max(height, width) > MAX_TENSOR_SIDE) {
    const most = `${MAX_TENSOR_PIXELS} pixels, and at most ${MAX_TENSOR_SIDE} a side`;
    throw mismatch(info, `a picture's tensor has 1 to ${most}`);
  }
  return { shape, height, width, channels, isPlanar };
}

function windowOf(layout: Size, picture: Size, fit: ImageOptions["fit"] = "fill"): Window {
  if (!["fill", "contain", "cover"].includes(fit)) {
    throw invalidInput(`fit must be one of fill, contain, cover, not ${String(fit)}`);
  }
  // How much wider the tensor's proportions are than the picture's.
  const excess = (layout.width * picture.height) / (layout.height * picture.width);
  const keepsHeight = excess > 1 === (fit === "contain");
  const [width, height] = fit === "fill" ? [1, 1] : keepsHeight ? [excess, 1] : [1, 1 / excess];
  return { left: (1 - width) / 2, top: (1 - height) / 2, width, height };
}

function backgroundOf({ background = [0, 0, 0] }: ImageOptions): number[] {
  const colour = Array.from(background);
  const isValid = (value: number) => Number.isFinite(value) && value >= 0 && value <= 255;
  if (colour.length === 3 && colour.every(isValid)) return colour;
  throw invalidInput("background must be [red, green, blue], each from 0 to 255");
}

export function planImage(info: TensorInfo, picture: Size, options: ImageOptions): ImagePlan {
  const layout = layoutOf(info, picture);
  const window = windowOf(layout, picture, options.fit);
  const { width, height } = picture;
  return {
    layout,
    window,
    background: backgroundOf(options),
    ...normalizationOf(info, options, layout.channels),
    toImage: (x, y) => [
      (window.left + x * window.width) * width,
      (window.top + y * window.height) * height,
    ],
  };
}
