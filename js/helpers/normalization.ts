// How pixels from 0 to 255 become an input's real numbers.
import { invalidInput } from "../errors.js";
import { ENCODINGS } from "../tensors/dtypes.js";
import { mismatch } from "../tensors/values.js";
import type { ImageOptions, TensorInfo } from "../types.js";

/** The real value is (pixel - mean) / std. */
export type Normalization = NonNullable<TensorInfo["normalization"]>;

/** A picture with fewer shades than this is no longer the picture. */
const MIN_LEVELS = 16;

const ADVICE = "give range, such as [0, 1] or [-1, 1], or mean and std";

/** What the input asks for. Integers take pixels as they are, and int8 takes them less 128. */
function declaredBy(info: TensorInfo): Normalization {
  const { dtype, quantization, normalization } = info;
  const offset = dtype === "int8" ? 128 : 0;
  if (!quantization && (ENCODINGS[dtype]?.range?.[1] ?? 0) >= 128) {
    return { mean: [offset], std: [1] };
  }
  if (normalization) return normalization;
  if (info.damagedMetadata) {
    throw mismatch(info, `the metadata on how to normalise its pixels is damaged: ${ADVICE}`);
  }
  if (!quantization || (dtype !== "uint8" && dtype !== "int8")) {
    throw mismatch(info, `the model does not say how to normalise its pixels: ${ADVICE}`);
  }
  return {
    mean: quantization.zeroPoints.map((zeroPoint) => zeroPoint + offset),
    std: quantization.scales.map((scale) => 1 / scale),
  };
}

function perChannel(info: TensorInfo, given: ImageOptions, channels: number): Normalization {
  const [mean, std] = (["mean", "std"] as const).map((name) => {
    const values = Array.from(given[name] ?? []);
    const isValid = (value: number) => Number.isFinite(value) && (value !== 0 || name === "mean");
    if ((values.length !== 1 && values.length !== channels) || !values.every(isValid)) {
      const wanted = `one usable number, or one for each of ${channels} channel(s)`;
      throw mismatch(info, `its ${name} is [${String(values)}], not ${wanted}`);
    }
    return Array.from({ length: channels }, (_, channel) => values[channel] ?? values[0]);
  });
  return { mean, std };
}

/** (low + pixel / step - mean) / std is (pixel - (mean - low) * step) / (std * step). */
function afterRange(range: [number, number], { mean, std }: Normalization): Normalization {
  const [low, high] = range;
  if (range.length !== 2 || !range.every(Number.isFinite) || low === high) {
    throw invalidInput("range must be two different numbers: what 0 and 255 become");
  }
  const step = 255 / (high - low);
  return { mean: mean.map((it) => (it - low) * step), std: std.map((it) => it * step) };
}

/** Refuses a normalisation that an integer input would round or clamp the picture away by. */
function checkLevels(info: TensorInfo, { mean, std }: Normalization): void {
  const [least, end] = ENCODINGS[info.dtype]?.range ?? [];
  if (least === undefined || end === undefined) return;
  const { scales = [1], zeroPoints = [0] } = info.quantization ?? {};
  // A fourth channel is alpha, which may well be a mask of 0 and 1.
  for (let channel = 0; channel < Math.min(mean.length, 3); channel++) {
    const at = channel % scales.length;
    const levels = new Set<number>();
    let clamped = 0;
    for (let pixel = 0; pixel < 256; pixel++) {
      const real = (pixel - mean[channel]) / std[channel];
      const rounded = Math.round(real / scales[at]) + zeroPoints[at];
      const stored = Math.min(Math.max(rounded, least), end - 1);
      levels.add(stored);
      if (stored !== rounded) clamped++;
    }
    // Calibration may leave a quantised input a narrower range than its pixels have.
    const isClamped = !info.quantization && clamped > 256 / 4;
    if (isClamped || levels.size < Math.min(MIN_LEVELS, (end - least) / 2)) {
      const cure = info.quantization
        ? `it holds ${scales[at] * (least - zeroPoints[at])} to ${scales[at] * (end - 1 - zeroPoints[at])}`
        : "it takes the pixels with no range, mean or std";
      throw mismatch(info, `that normalisation leaves ${levels.size} of 256 shades: ${cure}`);
    }
  }
}

/** Has a mean and a std for each channel. */
export function normalizationOf(
  info: TensorInfo,
  options: ImageOptions,
  channels: number,
): Normalization {
  const { range, mean, std } = options;
  const given = mean || std ? options : range ? { mean: [0], std: [1] } : declaredBy(info);
  let normalization = perChannel(info, given, channels);
  if (range) {
    normalization = afterRange(range, normalization);
    // Such a mean is for pixels from 0 to 255, and would make every picture alike.
    if (mean && normalization.mean.every((it) => Math.abs(it) > 16 * 255)) {
      throw mismatch(info, `its mean is far outside [${String(range)}]: leave out range`);
    }
  } else if ([...normalization.mean, ...normalization.std].every((it) => it > 0 && it < 1)) {
    const cure = "give range: [0, 1] with mean and std";
    throw mismatch(info, `its mean and std are for pixels from 0 to 1, not to 255: ${cure}`);
  }
  checkLevels(info, normalization);
  return normalization;
}
