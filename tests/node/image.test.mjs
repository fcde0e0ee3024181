import { pathToFileURL } from "node:url";
import { crc32, deflateSync } from "node:zlib";
import { imageToTensor } from "flatrun";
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
  ["a WebP", colours, ".webp[Q=100]", COLOURS],
  ["a lossless WebP with alpha", quarters(SEE_THROUGH), ".webp[lossless,exact]", SEE_THROUGH],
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
  expectQuarters(image, expected, /jpg|Q=/.test(format) ? 4 : 0);
});

describe.each([".jpg", ".png", ".webp[lossless]"])("EXIF orientation in %s", (format) => {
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
  for (const format of [".jpg", ".png", ".webp[lossless]"]) {
    const file = Buffer.concat([colours.writeToBuffer(format), Buffer.from("a phone's trailer")]);
    expectQuarters(await readImage(file), COLOURS, 4);
  }
});

/** A JPEG with the standard Huffman tables: its header's segments, and all from its scan on. */
function jpegParts(picture = colours) {
  const file = Buffer.from(picture.writeToBuffer(".jpg[keep=none]"));
  const segments = [];
  let at = 2;
  while (file[at + 1] !== 0xda)
    segments.push(file.subarray(at, (at += 2 + file.readUInt16BE(at + 2))));
  return { segments, scan: file.subarray(at) };
}
const jpegOf = (...parts) => Buffer.concat([Buffer.of(0xff, 0xd8), ...parts.flat()]);
const { segments, scan } = jpegParts();
const padded = (byte) => segments.flatMap((segment) => [segment, Buffer.alloc(3, byte)]);
const noTables = segments.filter((segment) => segment[1] !== 0xc4);
const END = Buffer.of(0xff, 0xd9);

test.each([
  ["no Huffman tables, as a webcam's has", jpegOf(noTables, scan)],
  ["zeros between its segments", jpegOf(padded(0), scan)],
  ["0xff between its segments", jpegOf(padded(0xff), scan)],
  ["zeros before its end", jpegOf(segments, scan.subarray(0, -2), Buffer.alloc(999), END)],
])("reads a JPEG with %s", async (_, file) => {
  expect(noTables.length).toBeLessThan(segments.length);
  expect(await readImage(file)).toEqual(await readImage(jpegOf(segments, scan)));
  expectQuarters(await readImage(file), COLOURS, 4);
});

test.each([
  ["zeros", 0, []],
  ["spaces", 32, []],
  ["zeros and an end", 0, END],
])("refuses a JPEG that was cut short and padded with %s", (_, byte, end) => {
  const cut = scan.subarray(0, scan.length / 2);
  const file = jpegOf(segments, cut, Buffer.alloc(99_999, byte), Buffer.from(end));
  return expectError(readImage(file), "invalid_input", /cut short: its last part is only padding/);
});

test("tells padding from lost rows, in files that are read at the same time", async () => {
  const half = scan.subarray(0, scan.length / 2);
  const files = [jpegOf(padded(0), scan), jpegOf(segments, half, END), jpegOf(padded(0), half)];
  const read = (file) =>
    readImage(file).then(
      ({ width }) => width,
      ({ code }) => code,
    );
  const outcomes = await Promise.all(Array(20).fill(files).flat().map(read));
  expect(outcomes).toEqual(Array(20).fill([WIDTH, "invalid_input", "invalid_input"]).flat());
});

test("does not take a JPEG for YCbCr if Adobe's segment says that it is RGB", async () => {
  const grey = jpegParts(quarters(Array(4).fill([50, 50, 50])));
  const adobe = Buffer.from("\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0", "latin1");
  const notJfif = grey.segments.filter((segment) => segment[1] !== 0xe0);
  expectQuarters(await readImage(jpegOf(adobe, notJfif, grey.scan)), opaque([50, 128, 128]), 2);
});

test("converts a colour profile to sRGB, as a browser does", async () => {
  const orange = [220, 120, 40];
  const wideGamut = quarters(Array(4).fill(orange)).iccTransform("p3", { input_profile: "srgb" });
  expect(wideGamut.getpoint(0, 0)[2]).toBeGreaterThan(55);
  expectQuarters(await readImage(wideGamut.writeToBuffer(".png")), opaque(orange), 3);
});

test("a file that is wholly transparent shows the background", async () => {
  const blank = await readImage(quarters(Array(4).fill([9, 9, 9, 0])).writeToBuffer(".png"));
  const info = { name: "x", dtype: "uint8", shape: [1, 1, 1, 3] };
  const { tensor } = await imageToTensor(blank, info, { background: [1, 2, 3] });
  expect([...tensor.data]).toEqual([1, 2, 3]);
});

test("the caller may refill its bytes at once, and transfer the pixels", async () => {
  const file = colours.writeToBuffer(".png");
  const reading = readImage(file);
  file.fill(0);
  const image = await reading;
  expectQuarters(structuredClone(image, { transfer: [image.data.buffer] }), COLOURS, 0);
});

test("refuses what is not a whole picture, or is too large", async () => {
  const [jpeg, png] = [".jpg", ".png"].map((format) => Buffer.from(colours.writeToBuffer(format)));
  await expectError(readImage("missing.jpg"), "fetch", /"missing.jpg".*ENOENT/);
  await expectError(readImage(42), "invalid_input", /not Number/);
  await expectError(
    readImage(saved("a.jpg", "GIF89a")),
    "invalid_input",
    /a.jpg.*not a JPEG, PNG or WebP picture, but a GIF/,
  );
  for (const file of [jpeg, png, colours.writeToBuffer(".webp[keep=none]")]) {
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
  ["a PNG that lacks a row", pngOf([[8, 8]], 63), /damaged/],
  ["a PNG that claims a huge size", pngOf([[11_000, 11_000]], 72), /damaged/],
  [
    "a PNG with a second header",
    pngOf(
      [
        [8, 8],
        [1e5, 1e5],
      ],
      72,
    ),
    /damaged/,
  ],
  ["a PNG with no width", pngOf([[0, 4e9]], 72), /no pixels/],
  ["a JPEG that claims a huge size", jpegClaiming(11_000), /too little data for its size/],
])("refuses %s", (_, file, cause) => expectError(readImage(file), "invalid_input", cause));

test("keeps only the rows that a PNG declares", async () => {
  expect((await readImage(pngOf([[8, 8]], 1e7, true))).data.length).toBe(4 * 8 * 8);
});

test("reads a picture that compresses as well as any can", async () => {
  const black = vips.Image.black(1024, 1024, { bands: 3 });
  for (const format of [
    ".jpg[interlace,optimize-coding,keep=none]",
    ".png[interlace,bitdepth=1]",
  ]) {
    expect((await readImage(black.writeToBuffer(format))).data.length).toBe(4 << 20);
  }
});
