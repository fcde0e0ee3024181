import { invalidInput, kindOf, readArgument } from "../../errors.js";
import type { Detection, DetectionOptions, Detector, Tensor } from "../../types.js";
import { isChannels } from "../image-plan.js";
import { dequantize } from "../quantization.js";
import type { Candidate, Reals } from "./candidate.js";
import { ssdCandidates } from "./ssd.js";
import { yoloCandidates } from "./yolo.js";

/** What Ultralytics' exporter packs with a model. */
interface ExportNotes {
  task?: string;
  head?: string;
  names?: Record<number, string>;
}

function exportNotesOf({ metadata }: Detector): ExportNotes {
  try {
    return {
      ...(JSON.parse(new TextDecoder().decode(metadata?.files["metadata.json"])) as object),
    };
  } catch {
    // It has no such file, or one of another exporter.
    return {};
  }
}

function candidatesOf(
  outputs: Reals[],
  model: Detector,
  { threshold, overlap, labels }: DetectionOptions,
  { task = "detect", head }: ExportNotes,
): Candidate[] | undefined {
  if (outputs.length > 1) return ssdCandidates(outputs, threshold);
  const shape = model.inputs[0]?.shape ?? [];
  const [height, width] = shape.slice(isChannels(shape[3]) ? 1 : 2);
  // Key points and angles would pass for scores, and RT-DETR's centres for corners.
  if (shape.length !== 4 || task !== "detect" || head === "RTDETRDecoder") return;
  const size = { width, height };
  return yoloCandidates(outputs[0], { threshold, overlap, size, classes: labels?.length });
}

/**
 * The objects in the outputs of an SSD or a YOLO model, best first. With `toImage` a box is in the
 * picture's pixels, and else from 0 to 1 of the input.
 */
export function detections(
  outputs: readonly Tensor[],
  model: Detector,
  options?: DetectionOptions,
): Detection[] {
  return readArgument("the outputs, the model or the options", () => {
    const { threshold, overlap, toImage = (x: number, y: number) => [x, y] } = options ?? {};
    if (![threshold, overlap].every((it) => it === undefined || (it >= 0 && it <= 1))) {
      throw invalidInput("threshold and overlap must be from 0 to 1");
    }
    if (!(outputs?.length > 0 && outputs.length === model.outputs.length)) {
      throw invalidInput(
        `detections takes all of a run's outputs, as an Array, not ${kindOf(outputs)}`,
      );
    }
    const notes = exportNotesOf(model);
    const labels =
      options?.labels ??
      model.outputs.find((info) => info.labels)?.labels ??
      (notes.names && Object.values(notes.names).map(String));
    const reals = outputs.map((tensor, i): Reals => ({
      shape: tensor.shape,
      values: () =>
        tensor.dtype === "float32" ? tensor.data : dequantize(tensor, model.outputs[i]),
    }));
    const candidates = candidatesOf(reals, model, { threshold, overlap, labels }, notes);
    if (!candidates) {
      const shapes = JSON.stringify(outputs.map(({ shape }) => shape));
      throw invalidInput(`The outputs, ${shapes}, are not those of an SSD or a YOLO detector`);
    }

    // A picture is centred in its tensor, so its far corner is twice as far as the centre.
    const ends = toImage(0.5, 0.5).map((centre) => 2 * centre);
    const place = (x: number, y: number): number[] =>
      toImage(x, y).map((value, axis) => Math.min(Math.max(value, 0), ends[axis]));
    return candidates
      .sort((a, b) => b.score - a.score)
      .map(({ index, score, box }) => {
        const [left, top, right, bottom] = [
          ...place(box.left, box.top),
          ...place(box.right, box.bottom),
        ];
        const label = labels?.[index];
        return {
          index,
          ...(label !== undefined && { label }),
          score,
          box: { left, top, right, bottom },
        };
      });
  });
}
