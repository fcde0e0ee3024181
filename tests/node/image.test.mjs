// libvips writes the files, so that no encoder shares a mistake with our decoders.
import { pathToFileURL } from "node:url";
import { crc32, deflateSync } from "node:zlib";
import { readImage } from "flatrun/node";
import Vips from "wasm-vips";
import { expectError } from "../js/support/expectations.mjs";
import { saved } from "../js/support/scripts.mjs";

const vips = await Vips({ dynamicLibraries: [] });
afterAll(() => vips.shutdown());

const [WIDTH, HEIGHT] = [64, 32];
const [RED, GREEN, BLUE, WHITE] = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [255, 255, 255],
];
const opaque = (...colours) => colours.map((colour) => [...colour, 255]);

/** A picture with one colour in each quarter, in reading order. */
function quarters(colours) {
  const pixels = Array.from({ length: WIDTH * HEIGHT }, (_, i) => {
    const [isRight, isLow] = [i % WIDTH >= WIDTH / 2, i >= (WIDTH * HEIGHT) / 2];
    return colours[2 * isLow + isRight];
  });
  const bands = colours[0].length;
  const image = vips.Image.newFromMemory(
    Uint8Array.from(pixels.flat()),
    WIDTH,
    HEIGHT,
    bands,
    "uchar",
  );
  return image.copy({ interpretation: bands < 3 ? "b-w" : "srgb" });
}

function expectQuarters({ data, width, height }, colours, tolerance) {
  expect(data.length).toBe(4 * width * height);
  colours.forEach((colour, quarter) => {
    const [x, y] = [(width / 4) * (1 + 2 * (quarter % 2)), (height / 4) * (1 + 2 * (quarter >> 1))];
    const errors = colour.map((value, band) => Math.abs(data[4 * (y * width + x) + band] - value));
    expect(Math.max(...errors)).toBeLessThanOrEqual(tolerance);
  });
}

const colours = quarters([RED, GREEN, BLUE, WHITE]);
const COLOURS = opaque(RED, GREEN, BLUE, WHITE);
const greys = quarters([[0], [80], [160], [255]]);
const GREYS = opaque(...[0, 80, 160, 255].map((grey) => [grey, grey, grey]));
const SEE_THROUGH = [
  [...RED, 255],
  [...GREEN, 128],
  [...BLUE, 1],
  [...WHITE, 0],
];
const wide = (image, interpretation) =>
  image.linear(257, 0).cast("ushort").copy({ interpretation });

test.each([
  ["a baseline JPEG", colours, ".jpg", COLOURS],
  ["a progressive JPEG", colours, ".jpg[interlace]", COLOURS],
  ["a grey JPEG", greys, ".jpg", GREYS],
  ["a PNG", colours, ".png", COLOURS],
  ["an interlaced PNG", colours, ".png[interlace]", COLOURS],
  ["a palette PNG", colours, ".png[palette,bitdepth=2]", COLOURS],
  ["a grey PNG", greys, ".png", GREYS],
  ["a PNG with alpha", quarters(SEE_THROUGH), ".png", SEE_THROUGH],
  ["a 16-bit PNG", wide(colours, "rgb16"), ".png[bitdepth=16]", COLOURS],
  ["a 16-bit grey PNG", wide(greys, "grey16"), ".png[bitdepth=16]", GREYS],
])("reads %s", async (_, picture, format, expected) => {
  const image = await readImage(picture.writeToBuffer(format));
  expect([image.width, image.height]).toEqual([WIDTH, HEIGHT]);
  expectQuarters(image, expected, format.startsWith(".jpg") ? 4 : 0);
});

describe.each([".jpg", ".png"])("EXIF orientation in %s", (format) => {
  test.each([
    [1, RED, GREEN, BLUE, WHITE],
    [2, GREEN, RED, WHITE, BLUE],
    [3, WHITE, BLUE, GREEN, RED],
    [4, BLUE, WHITE, RED, GREEN],
    [5, RED, BLUE, GREEN, WHITE],
    [6, BLUE, RED, WHITE, GREEN],
    [7, WHITE, GREEN, BLUE, RED],
    [8, GREEN, WHITE, RED, BLUE],
  ])("%i", async (orientation, ...upright) => {
    const picture = colours.copy();
    picture.setInt("orientation", orientation);
    const image = await readImage(picture.writeToBuffer(format));
    expect(image.width).toBe(orientation < 5 ? WIDTH : HEIGHT);
    expectQuarters(image, opaque(...upright), 4);
  });
});

test("takes a path, a URL, a buffer and a view", async () => {
  const png = new Uint8Array(colours.writeToBuffer(".png"));
  const path = saved("picture.png", png);
  for (const source of [
    path,
    pathToFileURL(path),
    png.buffer,
    Uint8Array.of(0, ...png).subarray(1),
  ]) {
    expectQuarters(await readImage(source), COLOURS, 0);
  }
});

test("ignores what follows a picture", async () => {
  for (const format of [".jpg", ".png"]) {
    const file = Buffer.concat([colours.writeToBuffer(format), Buffer.from("a phone's trailer")]);
    expectQuarters(await readImage(file), COLOURS, 4);
  }
});

test("does not take a JPEG for YCbCr if Adobe's segment says that it is RGB", async () => {
  const grey = Buffer.from(quarters(Array(4).fill([50, 50, 50])).writeToBuffer(".jpg"));
  const segment = Buffer.from("\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0", "latin1");
  const file = Buffer.concat([grey.subarray(0, 2), segment, grey.subarray(2)]);
  expectQuarters(await readImage(file), opaque([50, 128, 128]), 2);
});

test("refuses what is not a whole picture, or is too large", async () => {
  const [jpeg, png] = [".jpg", ".png"].map((format) => Buffer.from(colours.writeToBuffer(format)));
  await expectError(readImage("missing.jpg"), "fetch", /"missing.jpg".*ENOENT/);
  await expectError(readImage(42), "invalid_input", /not Number/);
  await expectError(
    readImage(saved("a.jpg", "GIF89a")),
    "invalid_input",
    /a.jpg.*not a JPEG or a PNG/,
  );
  for (const file of [jpeg, png]) {
    await expectError(readImage(file.subarray(0, -30)), "invalid_input", /damaged or cut short/);
  }
  png.fill(0x7f, 16, 24);
  const frame = jpeg.lastIndexOf(Buffer.of(0xff, 0xc0));
  jpeg.fill(0x7f, frame + 5, frame + 9);
  for (const file of [jpeg, png]) await expectError(readImage(file), "limit", /128 million pixels/);
});

function pngOf(sizes, rowBytes, isInterlaced = false) {
  const word = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type, ...parts) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  };
  const grey = Buffer.of(8, 0, 0, 0, isInterlaced);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    ...sizes.map((size) => chunk("IHDR", ...size.map(word), grey)),
    chunk("IDAT", deflateSync(Buffer.alloc(rowBytes))),
    chunk("IEND"),
  ]);
}

function jpegClaiming(side) {
  const jpeg = Buffer.from(colours.writeToBuffer(".jpg"));
  const frame = jpeg.lastIndexOf(Buffer.of(0xff, 0xc0));
  for (const at of [5, 7]) jpeg.writeUInt16BE(side, frame + at);
  return jpeg;
}

test.each([
  ["a PNG that lacks a row", pngOf([[8, 8]], 63), /not that of 8 x 8 pixels/],
  ["a PNG that claims a huge size", pngOf([[11_000, 11_000]], 72), /not that of 11000 x 11000/],
  ["a PNG that inflates past its size", pngOf([[8, 8]], 1e6, true), /not that of 8 x 8 pixels/],
  [
    "a PNG with a second header",
    pngOf(
      [
        [8, 8],
        [1e5, 1e5],
      ],
      72,
    ),
    /one whole header/,
  ],
  ["a PNG with no width", pngOf([[0, 4e9]], 72), /no pixels/],
  ["a JPEG that claims a huge size", jpegClaiming(11_000), /too little data for its size/],
])("refuses %s", (_, file, cause) => expectError(readImage(file), "invalid_input", cause));

test("reads a picture that compresses as well as any can", async () => {
  const black = vips.Image.black(1024, 1024, { bands: 3 });
  for (const format of [
    ".jpg[interlace,optimize-coding,keep=none]",
    ".png[interlace,bitdepth=1]",
  ]) {
    expect((await readImage(black.writeToBuffer(format))).data.length).toBe(4 << 20);
  }
});
