import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { samplePhoto } from "../../tools/setup/photo.mjs";
import { saved } from "../js/support/scripts.mjs";
import { FACE_WIDTH, NOSE, ON_PERSON, ON_WALL, SIDE } from "./support/sample.mjs";
import { coloursAt, figureOf, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

// The fake camera films the sample photo, moved to the right and cut to 640 x 480.
const SHIFT = 128;
const vips = await createRequire(import.meta.url)("wasm-vips")({ dynamicLibraries: [] });
const sample = vips.Image.newFromBuffer(new Uint8Array(readFileSync(await samplePhoto())));
const film = saved("film.mjpeg", sample.embed(SHIFT, 0, 640, 480).writeToBuffer(".jpg"));
vips.shutdown();

const openDemo = await startDemos([
  "--use-fake-device-for-media-stream",
  `--use-file-for-fake-video-capture=${film}`,
]);

const waitForFrames = (page) => figureOf(page, "Frames a second").getByText(/[1-9]/).waitFor();

const expectBlank = (page, id) =>
  page.waitForFunction((id) => {
    const canvas = document.querySelector(id);
    return !canvas
      .getContext("2d")
      .getImageData(0, 0, canvas.width, canvas.height)
      .data.some(Boolean);
  }, id);

/** The centre and width of what the landmarks' layer shows, in the frame's pixels. */
const dotsOn = (page) =>
  page.evaluate(() => {
    const [frame, dots] = ["#background", "#landmarks"].map((id) => document.querySelector(id));
    const { data, width } = dots.getContext("2d").getImageData(0, 0, dots.width, dots.height);
    const [xs, ys] = [new Set(), new Set()];
    for (let i = 0; i < data.length / 4; i++) {
      if (data[4 * i + 3] === 0) continue;
      xs.add((i % width) * (frame.width / width));
      ys.add(Math.floor(i / width) * (frame.width / width));
    }
    const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
    return { x: middle(xs), y: middle(ys), width: Math.max(...xs) - Math.min(...xs) };
  });

function expectOnFace({ x, y, width }, shift) {
  expect(Math.hypot(x - shift - NOSE[0], y - NOSE[1])).toBeLessThan(FACE_WIDTH / 8);
  expect(Math.abs(width - FACE_WIDTH)).toBeLessThan(FACE_WIDTH / 5);
}

test("marks the face on camera, keeps only the person sharp, and counts frames", async () => {
  const page = await openDemo("/camera/", { ...PHONE, permissions: ["camera"] });
  await page.getByText("Start the camera").click();
  await waitForFrames(page);
  expectOnFace(await dotsOn(page), SHIFT);

  const inFilm = ([x, y]) => [(x * SIDE + SHIFT) / 640, (y * SIDE) / 480];
  const [person, wall] = await coloursAt(page.locator("#person"), [ON_PERSON, ON_WALL].map(inFilm));
  expect(person[3]).toBeGreaterThan(200);
  expect(wall[3]).toBeLessThan(50);
  const filter = () => page.locator("#background").evaluate((it) => getComputedStyle(it).filter);
  expect(await filter()).toMatch(/blur/);
  await page.getByLabel("Background blur").uncheck();
  expect(await filter()).toBe("none");
  await page.getByLabel("Face landmarks").uncheck();
  await expectBlank(page, "#landmarks");
  expect(await scrollsSideways(page)).toBe(false);
});

test("releases the camera when it stops, switches or is lost", async () => {
  const page = await openDemo("/camera/", { permissions: ["camera"] });
  await page.evaluate(() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    globalThis.tracks = [];
    navigator.mediaDevices.getUserMedia = async (constraints) => {
      const stream = await open(constraints);
      globalThis.tracks.push(...stream.getTracks());
      return stream;
    };
  });
  const states = () => page.evaluate("tracks.map((track) => track.readyState)");
  async function expectIdle() {
    await page.getByText("Start the camera").waitFor();
    expect(await figureOf(page, "Frames a second").textContent()).toBe("–");
    await expectBlank(page, "#background");
  }

  await page.getByText("Start the camera").click();
  await waitForFrames(page);
  await page.getByLabel("Source").selectOption("Sample photo");
  await waitForFrames(page);
  expect(await states()).toEqual(["ended"]);
  expectOnFace(await dotsOn(page), 0);

  await page.getByLabel("Source").selectOption({ index: 0 });
  await waitForFrames(page);
  expect(await states()).toEqual(["ended", "live"]);
  // This is what a page sees when the camera is unplugged.
  await page.evaluate("tracks[1].stop(), tracks[1].dispatchEvent(new Event('ended'))");
  await expectIdle();
  expect(await page.getByRole("alert").textContent()).toMatch(/camera was disconnected/);

  await page.getByText("Start the camera").click();
  await waitForFrames(page);
  await page.getByRole("button", { name: "Stop" }).click();
  await expectIdle();
  expect(await states()).toEqual(["ended", "ended", "ended"]);
  expect(await page.textContent("#error")).toBe("");
});

test("says so when the camera is refused, and runs on the sample instead", async () => {
  const page = await openDemo("/camera/", { permissions: [] });
  await page.getByText("Start the camera").click();
  await page.getByRole("alert").getByText("The camera did not start").waitFor();
  await page.getByText("Use a sample photo").click();
  await waitForFrames(page);
  expectOnFace(await dotsOn(page), 0);
});
