// DYNAMIC_UPDATE_SLICE: writes a box whose corner is only known in a run, as into a cache.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower } from "../graph/op.js";
import { computed, decline, divideUp, isUniform, range, widthOf } from "../graph/value.js";
import { MAX_INPUTS } from "../kernels/elementwise.js";
import { GROUP_THREADS } from "../kernels/occupancy.js";
import { canWrite } from "../wgsl/storage.js";
import { axesOf, coordinates, offsetFunction, stridesOf } from "../wgsl/walk.js";

export const updateSlice: Lower = (op) => {
  if (op.kind === "rowUpdate") decline("it stands for a write to a list");
  const [operand, update, ...lists] = range(op.inputCount).map((index) => op.input(index));
  const { shape } = operand;
  const strides = stridesOf(shape);
  const [length, columns] = [shape, update.shape].map((extents) => extents.at(-1) ?? 1);
  const width = widthOf(length);
  const copy = computed(operand, {
    inputs: [operand],
    inlines: [operand],
    width: 4,
    element: (shader, width) => `return ${shader.read(operand, "i", width)};`,
  });
  if (operand.dtype === "int64" || !canWrite(copy.data.format, width)) {
    decline("its rows are not whole words of 32-bit or narrower elements");
  }
  if (lists.filter(({ data }) => !isUniform(data)).length + 2 > MAX_INPUTS) {
    decline(`it has more than ${MAX_INPUTS} inputs`);
  }
  const indices = lists.flatMap((list) => range(list.data.count).map((n) => ({ list, n })));
  // A thread has one word of a row. A box may begin and end inside words, and keeps their rest.
  const isAligned = width === 1 || columns === length;
  const words = isAligned ? columns / width : divideUp(columns + 3, 4);
  const items = countOf(update.shape.slice(0, -1)) * words;

  return computed(op.output, {
    role: "update",
    overwrites: copy.data,
    inputs: [copy, update, ...lists],
    inlines: [update, ...lists],
    width,
    work: update.data.count,
    launch(shader) {
      const corner = indices.map(({ list, n }, axis) => {
        const most = shader.int(shape[axis] - update.shape[axis]);
        return `clamp(${shader.read(list, `${n}`, 1)}, 0, ${most}) * ${shader.int(strides[axis])}`;
      });
      const rowAt = offsetFunction(shader, axesOf(update.shape.slice(0, -1), strides));
      const count = shader.int(columns);
      const whole = `finish(start + word * ${width}, ${shader.read(update, `row * ${count} + word * ${width}`, isAligned ? width : 1)});`;
      const inPart = (): string => `
        let at = (start & ~3) + 4 * word;
        if (at >= start + ${count}) { return; }
        var merged = ${shader.readOutput("at")};
        for (var j = max(start - at, 0); j < min(start + ${count} - at, 4); j++) {
          merged[j] = ${shader.read(update, `row * ${count} + at + j - start`, 1)};
        }
        finish(at, merged);`;
      // After a fault the corner may be wrong, and the CPU is to start from the same operand.
      const main = `
        let item = group * ${GROUP_THREADS} + thread;
        if (item >= ${shader.int(items)}) { return; }
        ${coordinates(shader, "item", ["row", "word"], [words])}
        let start = ${[`${rowAt}(row)`, ...corner].join(" + ")};
        if (hasFaulted()) { return; }
        ${isAligned ? whole : inPart()}`;
      return { main, threads: GROUP_THREADS, groups: divideUp(items, GROUP_THREADS) };
    },
  });
};
