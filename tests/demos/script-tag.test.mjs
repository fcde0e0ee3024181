import sharp from "sharp";
import { samplePhoto } from "../../tools/setup/photo.mjs";
import { runScript } from "../js/support/scripts.mjs";
import { ON_PERSON, ON_SHOULDER, ON_WALL } from "./support/sample.mjs";
import { coloursAt, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos();

/** How opaque the mask is at each point. */
async function maskAt(page, points) {
  const mask = await page.locator("#photo[style*=mask-image]").evaluateHandle(async ({ style }) => {
    const image = await createImageBitmap(await (await fetch(style.maskImage.slice(5, -2))).blob());
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas;
  });
  return (await coloursAt(mask, points)).map(([, , , alpha]) => Math.round(alpha / 255));
}

test("masks all but the person, in the sample and in a chosen photo", async () => {
  const page = await openDemo("/script-tag.html", PHONE);
  const choose = (name, buffer) =>
    page.getByLabel("A photo").setInputFiles({ name, mimeType: "image/png", buffer });
  const mirrored = ([x, y]) => [1 - x, y];
  const points = [ON_PERSON, ON_WALL, ON_SHOULDER, mirrored(ON_SHOULDER)];
  expect(await maskAt(page, points)).toEqual([1, 0, 1, 0]);

  await choose("notes.png", Buffer.from("Not a picture"));
  await page.getByRole("alert").getByText("notes.png").waitFor();
  expect(await page.getAttribute("#photo", "src")).toBe("sample.png");

  await choose(
    "mirrored.png",
    await sharp(await samplePhoto())
      .flop()
      .toBuffer(),
  );
  await page.locator("#photo[src^=blob]").waitFor();
  expect(await maskAt(page, points.map(mirrored))).toEqual([1, 0, 1, 0]);
  expect(await page.textContent("#error")).toBe("");
  expect(await scrollsSideways(page)).toBe(false);
});

test("the server says what to do when its port is taken", async () => {
  const { port } = new URL((await openDemo("/script-tag.html")).url());
  const { status, stderr } = runScript("demos/serve.mjs", ["--port", port]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/EADDRINUSE.*npm run demo -- --port/);
});
