/* global flatrun */
import { readFileSync } from "node:fs";
import { wav } from "../cli/support/files.mjs";
import { startSite } from "./support/site.mjs";

const tone = (i, rate) => Math.sin((2 * Math.PI * 440 * i) / rate);
// On the left only.
const samples = Int16Array.from({ length: 2 * 4410 }, (_, i) =>
  i % 2 ? 0 : 16_384 * tone(i / 2, 44_100),
);
const { openPage } = await startSite({
  "tone.wav": readFileSync(wav(samples, { channels: 2, rate: 44_100 })),
});

test.each([
  ["./flatrun.min.js", 1],
  ["./flatrun.mjs", 0],
])("%s takes a file and an AudioBuffer, and fetches %i more script", async (script, fetches) => {
  const page = await openPage("strict", script);
  const { waveforms, ...rest } = await page.evaluate(async () => {
    const fetched = () =>
      performance.getEntries().filter(({ name }) => name.endsWith("-sound.js")).length;
    const before = fetched();
    const file = await (await fetch("tone.wav")).blob();
    const buffer = await new OfflineAudioContext(1, 1, 44_100).decodeAudioData(
      await file.arrayBuffer(),
    );
    const info = { name: "x", dtype: "float32", shape: [1000], sampleRate: 16_000 };
    const convert = async (sound) => [...(await flatrun.audioToTensor(sound, info)).data];
    return {
      waveforms: [await convert(file), await convert(buffer)],
      shape: (await flatrun.logMel(file, { ...info, shape: [1, 80, -1] })).shape,
      failure: await convert(new Blob(["text"])).catch(
        (error) => error instanceof flatrun.FlatrunError && error.code,
      ),
      fetches: [before, fetched()],
    };
  });
  expect(rest).toEqual({ shape: [1, 80, 10], failure: "invalid_input", fetches: [0, fetches] });
  for (const waveform of waveforms) {
    const errors = waveform.map((sample, i) => Math.abs(sample - tone(i, 16_000) / 4));
    expect(Math.max(...errors.slice(100))).toBeLessThan(0.002);
  }
});
