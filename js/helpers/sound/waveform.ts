import { kindOf, wrapError } from "../../errors.js";
import { countOf } from "../../tensors/dtypes.js";
import { mismatch } from "../../tensors/values.js";
import type { AudioOptions, SoundSource, Tensor, TensorInfo } from "../../types.js";
import { checkInfo, tensorOf } from "../quantization.js";
import { checkLength, checkRate, withSamples } from "./source.js";

/** The samples lie along the one axis that is longer than 1, or else the last dynamic one. */
function timeAxisOf(info: TensorInfo, shape: readonly number[]): number {
  const takesSound = info.dtype === "int16" || info.dtype.includes("float");
  if (!takesSound || shape.length === 0 || shape.filter((dim) => dim > 1).length > 1) {
    throw mismatch(info, "a sound needs an input that takes a mono waveform, as floats or int16");
  }
  const fixed = shape.findIndex((dim) => dim > 1);
  return fixed >= 0 ? fixed : Math.max(shape.lastIndexOf(-1), 0);
}

function rateOf(info: TensorInfo, rate = info.sampleRate): number {
  if (rate !== undefined) return checkRate("The model's sampleRate", rate);
  const problem = info.damagedMetadata
    ? "the metadata that would say its rate is damaged"
    : "the model does not say its rate";
  throw mismatch(info, `${problem}: give sampleRate`);
}

/**
 * Makes a waveform for the input `info`. It resamples to the model's rate, and cuts the sound or pads
 * it with silence to a fixed length.
 */
export async function audioToTensor(
  sound: SoundSource,
  info: TensorInfo,
  options?: AudioOptions,
): Promise<Tensor> {
  try {
    checkInfo(info);
    const declared = info.unknownRank ? [-1] : info.shape;
    const axis = timeAxisOf(info, declared);
    const most = declared[axis] === -1 ? Infinity : declared[axis];
    return await withSamples(sound, rateOf(info, options?.sampleRate), most, (samples) => {
      const shape = declared.map((dim, at) => (dim >= 0 ? dim : at === axis ? samples.length : 1));
      checkLength(countOf(shape));
      const waveform = new Float32Array(countOf(shape));
      waveform.set(samples);
      const pcm =
        info.dtype === "int16" ? { scales: [2 ** -15], zeroPoints: [0], axis } : undefined;
      return tensorOf(waveform, shape, { ...info, quantization: info.quantization ?? pcm });
    });
  } catch (error) {
    throw wrapError("invalid_input", `Could not make a tensor of ${kindOf(sound)}`, error);
  }
}
