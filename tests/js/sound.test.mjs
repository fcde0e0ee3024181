import { audioToTensor, logMel } from "flatrun";
import { readAudio } from "flatrun/node";
import { readFileSync } from "node:fs";
import { wav } from "../cli/support/files.mjs";
import { expectError, valuesOf } from "./support/expectations.mjs";

const input = (shape, dtype = "float32", more) => ({ name: "x", index: 0, dtype, shape, ...more });
const sound = (sampleRate, ...samples) => ({ samples: Float32Array.from(samples), sampleRate });
const sampled = (sampleRate, seconds, wave) => ({
  samples: Float32Array.from({ length: sampleRate * seconds }, (_, i) => wave(i / sampleRate, i)),
  sampleRate,
});
const tone = (hertz) => (time) => 0.4 * Math.sin(2 * Math.PI * hertz * time);
const AT_16K = { sampleRate: 16_000 };

describe("audioToTensor", () => {
  test.each([
    [[4], [4], [0.5, -1, 0.25, 0]],
    [
      [-1, 2],
      [1, 2],
      [0.5, -1],
    ],
    [
      [-1, -1, 1],
      [1, 3, 1],
      [0.5, -1, 0.25],
    ],
  ])("cuts or pads to %j", async (declared, shape, values) => {
    const tensor = await audioToTensor(sound(16_000, 0.5, -1, 0.25), input(declared), AT_16K);
    expect(tensor).toEqual({ dtype: "float32", shape, data: Float32Array.from(values) });
  });

  test("gives int16 as PCM, at the metadata's rate", async () => {
    const tensor = await audioToTensor(sound(16_000, 0.5, -1, 1), input([3], "int16", AT_16K));
    expect(valuesOf(tensor)).toEqual([16_384, -32_768, 32_767]);
  });

  test.each([
    [44_100, 16_000],
    [48_000, 16_000],
    [8000, 16_000],
    [11_025, 48_000],
    [44_101, 16_000],
  ])("resamples %i to %i Hz, and drops what that cannot hold", async (from, to) => {
    const kept = tone(0.44 * Math.min(from, to));
    const dropped = from > to ? tone(0.505 * to) : () => 0;
    const given = sampled(from, 1, (time) => kept(time) + dropped(time));
    const { data } = await audioToTensor(given, input([-1]), { sampleRate: to });
    expect(data.length).toBe(to);
    const errors = data.map((sample, i) => Math.abs(sample - kept(i / to))).slice(400, -400);
    expect(Math.max(...errors)).toBeLessThan(4e-4);

    const start = await audioToTensor(given, input([777]), { sampleRate: to });
    expect(start.data).toEqual(data.slice(0, 777));
  });

  test("reads the samples at once", async () => {
    const given = sound(16_000, 0.5);
    const converting = audioToTensor(given, input([1]), AT_16K);
    given.samples.fill(0);
    expect(valuesOf(await converting)).toEqual([0.5]);
  });

  const clip = input([4], "float32", AT_16K);
  test.each([
    [sound(16_000, 0), input([4]), /does not say its rate: give sampleRate/],
    [sound(16_000, 0), input([80, 30], "float32", AT_16K), /mono waveform/],
    [sound(16_000, 0), input([4], "int8", AT_16K), /mono waveform/],
    [sound(16_000), clip, /no samples/],
    [sound(16_000, 0, NaN), clip, /sample 1 is NaN/],
    [sound(44.1, 0), clip, /sampleRate is 44.1 Hz/],
    [{ samples: new Int16Array(4), ...AT_16K }, clip, /not samples in Int16Array/],
    [new Float32Array(4), clip, /not Float32Array/],
    [new Blob(), clip, /Only a page.*readAudio/],
  ])("refuses bad input %#", (given, info, message) =>
    expectError(audioToTensor(given, info), "invalid_input", message),
  );

  test("refuses a result past the limit", async () => {
    const long = { samples: new Float32Array(1e5), sampleRate: 1000 };
    await expectError(
      audioToTensor(long, input([-1]), { sampleRate: 768_000 }),
      "limit",
      /67108864/,
    );
    await expectError(audioToTensor(long, input([2 ** 30]), AT_16K), "limit", /67108864/);
  });
});

describe("logMel", () => {
  const sweep = (time, i) =>
    0.3 * Math.sin(2 * Math.PI * (100 + 3900 * time) * time) + 0.01 * Math.sin((i * i) % 7919);

  // [band, frame, value] and the mean, from Transformers' WhisperFeatureExtractor.
  test.each([
    [
      [1, 80, 3000],
      -0.672038,
      [
        [0, 0, 1.21601],
        [3, 1, 1.26046],
        [20, 9, 1.27029],
        [62, 50, 1.2138],
        [79, 99, 1.10773],
        [10, 2999, -0.69807],
      ],
    ],
    [
      [1, 128, 100],
      0.053376,
      [
        [0, 0, 1.14025],
        [20, 9, 0.15289],
        [40, 20, -0.13497],
        [127, 99, 1.19486],
        [10, 99, -0.64486],
      ],
    ],
  ])("gives Whisper's features for %j", async (shape, mean, points) => {
    const tensor = await logMel(sampled(16_000, 1, sweep), input(shape));
    expect(tensor.shape).toEqual(shape);
    expect(tensor.data.reduce((sum, value) => sum + value) / tensor.data.length).toBeCloseTo(
      mean,
      5,
    );
    const found = points.map(([band, frame]) => tensor.data[band * shape[2] + frame]);
    expect(found).toEqual(points.map(([, , value]) => expect.closeTo(value, 3)));
  });

  test("resamples, and gives a dynamic input a frame for each hop", async () => {
    const [low, high] = await Promise.all(
      [16_000, 44_100].map((rate) => logMel(sampled(rate, 6, tone(1000)), input([1, 80, -1]))),
    );
    expect([low.shape, high.shape]).toEqual(Array(2).fill([1, 80, 600]));
    // 1 kHz is 15 of the 45.2 mel up to 8 kHz, and so nearest to the peak of band 26.
    const band = high.data.slice(26 * 600 + 5, 27 * 600 - 5);
    expect(band[0]).toBeGreaterThan(1);
    expect([...band]).toEqual(Array(590).fill(expect.closeTo(low.data[26 * 600 + 5], 3)));
  });

  test.each([
    [[1, 3000, 80], {}, /\[1, bands, frames\], with 1 to 201 bands/],
    [[15_600], {}, /\[1, bands, frames\]/],
    [[1, 80, 30], { hopLength: 0 }, /1 <= hopLength/],
  ])("refuses %j with %j", (shape, options, message) =>
    expectError(logMel(sound(16_000, 0), input(shape), options), "invalid_input", message),
  );
});

describe("readAudio", () => {
  const stereo = wav(Int16Array.of(16_384, 0, -32_768, -32_768, 8, 8), {
    channels: 2,
    rate: 44_100,
  });
  const bytes = readFileSync(stereo);

  test("averages the channels, from a path or from bytes", async () => {
    for (const source of [stereo, bytes]) {
      expect(await readAudio(source)).toEqual(sound(44_100, 0.25, -1, 2 ** -12));
    }
  });

  test("reads 8 and 32 bits", async () => {
    expect(await readAudio(wav(Uint8Array.of(0, 192)))).toEqual(sound(16_000, -1, 0.5));
    expect(await readAudio(wav(Int32Array.of(-(2 ** 31), 2 ** 30)))).toEqual(
      sound(16_000, -1, 0.5),
    );
  });

  test("reads what a recorder left unfinished, or wrote to a pipe", async () => {
    expect(await readAudio(bytes.subarray(0, -1))).toEqual(sound(44_100, 0.25, -1));
    for (const unknown of [0, 0xffffffff]) {
      const piped = Buffer.from(bytes);
      for (const at of [4, piped.indexOf("data") + 4]) piped.writeUInt32LE(unknown, at);
      expect(await readAudio(piped)).toEqual(await readAudio(bytes));
    }
  });

  test("names what else a file is", async () => {
    await expectError(readAudio("missing.wav"), "fetch", /"missing.wav".*ENOENT/);
    await expectError(readAudio(Buffer.from("ID3\x04")), "invalid_input", /but a compressed sound/);
    await expectError(readAudio(bytes.subarray(0, 20)), "invalid_input", /damaged/);
    await expectError(readAudio(wav(new Int16Array())), "invalid_input", /no samples/);
  });
});
