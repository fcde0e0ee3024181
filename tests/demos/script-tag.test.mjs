import { runScript } from "../js/support/scripts.mjs";
import { ON_PERSON, ON_WALL } from "./support/sample.mjs";
import { coloursAt, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos();

test("masks all of the photo but the person", async () => {
  const page = await openDemo("/script-tag.html", PHONE);
  await page.locator("#photo[style*=mask-image]").waitFor();
  const mask = await page.locator("#photo").evaluateHandle(async ({ style }) => {
    const image = await createImageBitmap(await (await fetch(style.maskImage.slice(5, -2))).blob());
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas;
  });
  const [person, wall] = await coloursAt(mask, [ON_PERSON, ON_WALL]);
  expect(person[3]).toBeGreaterThan(200);
  expect(wall[3]).toBeLessThan(50);
  expect(await scrollsSideways(page)).toBe(false);
});

test("the server says what to do when its port is taken", async () => {
  const { port } = new URL((await openDemo("/script-tag.html")).url());
  const { status, stderr } = runScript("demos/serve.mjs", ["--port", port]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/EADDRINUSE.*npm run demo -- --port/);
});
