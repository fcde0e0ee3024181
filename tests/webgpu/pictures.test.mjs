// A file gives one tensor: in Node, in a page, and on the GPU.
import { imageToTensor } from "flatrun";
import { readImage } from "flatrun/node";
import sharp from "sharp";
import { inPage } from "./support/page.mjs";

const raw = { width: 61, height: 37, channels: 4 };
// Noise, in stripes that are opaque, half transparent, and transparent with their colours kept.
const pixels = Uint8Array.from({ length: 4 * raw.width * raw.height }, (_, i) =>
  i % 4 === 3 ? [255, 100, 0][(i >> 4) % 3] : (i * i * 53 + i * 7) % 251,
);
const png = new Uint8Array(await sharp(pixels, { raw }).png().toBuffer());

test.each([
  [[1, 9, 11, 3], {}],
  [[1, 3, 40, 40], { fit: "contain", background: [255, 128, 10] }],
  [[1, 12, 12, 1], { fit: "contain", background: [255, 128, 10] }],
  [[1, 12, 12, 4], { fit: "contain", background: [255, 128, 10] }],
])("a transparent PNG as %j, with %j", async (shape, more) => {
  const info = { name: "x", index: 0, dtype: "float32", shape };
  const options = { range: [0, 1], mean: [0.5], std: [0.25], ...more };
  const { tensor } = await imageToTensor(await readImage(png), info, options);
  const results = await inPage(
    async ({ imageToTensor, newDevice, readBack }, png, pixels, info, options) => {
      const device = await newDevice();
      const results = [];
      for (const picture of [new Blob([png]), pixels]) {
        const { data } = (await imageToTensor(picture, info, options)).tensor;
        const { tensor } = await imageToTensor(picture, info, { ...options, device });
        results.push([...data], [...(await readBack(device, tensor, Float32Array, data.length))]);
      }
      return results;
    },
    png,
    { ...raw, data: pixels },
    info,
    options,
  );
  const oneShade = 1 / 255 / 0.25;
  const errorOf = (values) => Math.max(...tensor.data.map((it, i) => Math.abs(it - values[i])));
  expect(results.map((values) => errorOf(values) < oneShade)).toEqual([true, true, true, true]);
});
