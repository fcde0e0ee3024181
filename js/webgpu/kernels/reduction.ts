import { countOf } from "../../tensors/dtypes.js";
import { computed, divideUp, type Value, widthOf } from "../graph/value.js";
import { typeOf } from "../wgsl/storage.js";
import { axesOf, coordinates, merged, offsetFunction } from "../wgsl/walk.js";
import { type Combiner, identityOf } from "./combiners.js";
import { Team } from "./team.js";

/** Longer reductions are done in parts: one workgroup would be slow, and its sums inexact. */
const PART_LENGTH = 4096;

/** Combines the elements along the axes that `isReduced` marks. The result keeps them, as 1s. */
export function reduction(input: Value, isReduced: readonly boolean[], combiner: Combiner): Value {
  const axes = axesOf(input.shape);
  const kept = merged(axes.filter((_, axis) => !isReduced[axis]));
  const along = merged(axes.filter((_, axis) => isReduced[axis]));
  const shape = input.shape.map((extent, axis) => (isReduced[axis] ? 1 : extent));
  const count = countOf(shape);
  const length = input.data.count / count;
  const parts = length > 4 * PART_LENGTH ? divideUp(length, PART_LENGTH) : 1;
  const partLength = divideUp(length, parts);
  const isContiguous = along.at(-1)?.stride === 1;
  const width = isContiguous ? 1 : widthOf(kept.at(-1)?.extent ?? 1);

  const totals = computed(
    {
      dtype: combiner.scalar === "f32" ? "float32" : "int32",
      shape: parts > 1 ? [parts, ...shape] : shape,
    },
    {
      role: "reduction",
      inputs: [input],
      inlines: [input],
      width,
      launch(shader) {
        const team = new Team(shader, (parts * count) / width, partLength, isContiguous);
        const type = typeOf(combiner.scalar, width);
        const term = shader.declare(
          "fn",
          `(start: i32, position: i32) -> ${type} {
            ${parts > 1 ? `if (position >= ${shader.int(length)}) { return ${type}(${identityOf(shader, combiner)}); }` : ""}
            return ${shader.read(input, `start + ${offsetFunction(shader, along)}(position)`, width)};
          }`,
        );
        return team.launch(`
          ${coordinates(shader, `item * ${width}`, ["part", "place"], [count])}
          let start = ${offsetFunction(shader, kept)}(place);
          let first = part * ${shader.int(partLength)};
          ${team.reduce("total", combiner, `${term}(start, first + k)`, width)}
          if (member == 0 && !isSpare) { finish(item * ${width}, total); }`);
      },
    },
  );
  return parts > 1 ? reduction(totals, [true], combiner) : totals;
}
