// npm run demo [-- --port N] [--host ADDRESS]: serves the web demos.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import express from "express";
import sharp from "sharp";
import { main, ROOT, ToolError } from "../tools/lib/process.mjs";
import { samplePhoto } from "../tools/setup/photo.mjs";

const MEDIAPIPE = join(ROOT, "node_modules/@mediapipe");
const MODEL_PACKAGES = ["face_detection", "selfie_segmentation"];
/** A landmark model takes a close crop. */
const FACE_IN_PHOTO = { left: 140, top: 36, width: 170, height: 170 };

/** Its package holds this model inside a larger file, at the offsets that its loader gives. */
async function faceLandmarkModel() {
  const packed = await readFile(join(MEDIAPIPE, "face_mesh/face_mesh_solution_packed_assets.data"));
  return packed.subarray(2_495_952, 3_737_848);
}

async function createSite() {
  const [photo, landmarks] = [await readFile(await samplePhoto()), await faceLandmarkModel()];
  const face = await sharp(photo).extract(FACE_IN_PHOTO).resize(480).toBuffer();
  return express()
    .use((_, response, next) => {
      // Threads need a cross-origin isolated page.
      response.set("Cross-Origin-Opener-Policy", "same-origin");
      response.set("Cross-Origin-Embedder-Policy", "require-corp");
      next();
    })
    .get("/", (_, response) => response.redirect("/playground/"))
    .get("/sample.png", (_, response) => response.type("png").send(photo))
    .get("/face.png", (_, response) => response.type("png").send(face))
    .get("/models/face_landmark.tflite", (_, response) => response.send(landmarks))
    .use("/models", ...MODEL_PACKAGES.map((name) => express.static(join(MEDIAPIPE, name))))
    .use("/flatrun", express.static(join(ROOT, "dist")))
    .use(express.static(join(ROOT, "demos")));
}

await main(async () => {
  const { port, host } = parseArgs({
    options: {
      port: { type: "string", default: "8080" },
      host: { type: "string", default: "127.0.0.1" },
    },
  }).values;
  const site = await createSite();
  try {
    const server = site.listen(Number(port), host);
    await once(server, "listening");
    const address = /** @type {import("node:net").AddressInfo} */ (server.address());
    console.log(`The demos are at http://${host}:${address.port}/ (Ctrl+C stops them)`);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    throw new ToolError(`${message}. Try another address: npm run demo -- --port 8081`);
  }
});
